# A diffraction map: at each point of a raster scan, the counts in one ring of each phase, and the whole curve.
version: 1
root: ../samples/map
inputs:
  - ../samples/map/*_master.h5
output: ../out/mapping
stages:
  - use: load_frames
    carry:
      x: /entry/sample/x
      y: /entry/sample/y
  - use: mask
    file: ../samples/map/beamstop.tif.gz
  - use: roi
    poni: ../samples/map/detector.poni
    regions:
      lab6: {range: [14, 16.2]}       # the 100 ring, in 1/nm
      silicon: {range: [18.8, 20.2]}  # the side of the 111 ring that is clear of LaB6
  - use: write
    table: phases
  - use: integrate
    from: mask
    poni: ../samples/map/detector.poni
    bins: 40
    polarization: 0.99
  - use: write
    table: curves
