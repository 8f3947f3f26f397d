# A serial experiment: find the Bragg spots of every shot, and integrate only the shots that hit a crystal.
version: 1
root: ../samples/serial
inputs:
  - ../samples/serial/*_master.h5
output: ../out/serial
stages:
  - use: load_frames
  - use: mask
    file: ../samples/serial/beamstop.tif.gz
  - use: find_hits
    threshold: 50
    window: 3
    rule: sum
    local_maxima: true
  - use: write
    table: spots
  - use: select
    from: [mask, find_hits]
    min: 8
  - use: integrate
    poni: ../samples/serial/detector.poni
    bins: 100
  - use: write
    table: curves
