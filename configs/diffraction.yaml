# Time-of-flight powder diffraction: a pattern in d for each bank, per proton charge and over vanadium, for Rietveld refinement.
version: 1
root: ../samples/diffraction
inputs:
  - ../samples/diffraction/silicon.nxs
output: ../out/diffraction
stages:
  - use: load_events
  - use: filter
    bad_pulses: 0.95
  - use: convert
    to: [dspacing]
  - use: derive
    columns:
      bank: event_id // 100
  - use: histogram
    axes:
      - {column: bank, range: [1, 3], bins: 2}
      - {column: dspacing, range: [1, 2], bins: 140, scale: log}
  - use: curve
  - use: normalize
    monitor: charge
  - use: divide
    reference: ../samples/diffraction/vanadium.nxs
  - use: write
    table: patterns
  - use: write
    table: rietveld
    format: xye
