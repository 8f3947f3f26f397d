# Powder rings to a curve for each frame, with the frames' statistics beside them.
version: 1
root: ../samples/powder
inputs:
  - ../samples/powder/*_master.h5
output: ../out/powder
stages:
  - use: load_frames
  - use: mask
    file: ../samples/powder/beamstop.tif.gz
  - use: integrate
    poni: ../samples/powder/detector.poni
    bins: 1000
    polarization: 0.99
  - use: write
    table: curves
  - use: frame_stats
    from: mask
  - use: write
    table: stats
