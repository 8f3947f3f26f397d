# A beam centre, and curves that depend on it.
version: 1
root: raw/drift
inputs: [raw/drift/*_master.h5]
output: reduced/centre
stages:
  - use: load_frames
  - {use: mask, file: raw/drift/beamstop.tif.gz}
  - {use: beam_centre, poni: raw/drift/detector.poni}
  - {use: write, table: centres}
  - {use: write, table: poni, format: poni}
  - {use: integrate, from: mask, centre_from: beam_centre, bins: 40}
  - {use: write, table: curves}
  - {use: frame_stats, from: mask}
  - {use: write, table: stats}
