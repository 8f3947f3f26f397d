# Each frame as a cake, intensity by angle and azimuth, also in NeXus for silx; and the mean cake of each scan as a picture.
version: 1
root: ../samples/powder
inputs:
  - ../samples/powder/*_master.h5
output: ../out/cake
stages:
  - use: load_frames
  - use: mask
    file: ../samples/powder/beamstop.tif.gz
  - use: integrate
    poni: ../samples/powder/detector.poni
    unit: 2th_deg
    range: [5, 30]
    bins: 250
    azimuth_bins: 36
    polarization: 0.99
  - use: write
    table: cakes
  - use: write
    table: nexus
    format: nexus
  - use: merge
  - use: write
    table: pictures
    format: png
