# NeXus events to patterns and to an image.
version: 1
root: raw/diffraction
inputs: [raw/diffraction/*.nxs]
output: reduced/neutrons
stages:
  - use: load_events
  - {use: filter, bad_pulses: 0.95}
  - {use: convert, to: [dspacing]}
  - {use: derive, columns: {bank: event_id // 100}}
  - use: histogram
    axes:
      - {column: bank, range: [1, 3], bins: 2}
      - {column: dspacing, range: [1, 2], bins: 40, scale: log}
  - {use: write, table: counts}
  - use: curve
  - {use: normalize, monitor: charge}
  - {use: write, table: patterns}
  - {use: as_frame, from: histogram}
  - {use: write, table: image}
