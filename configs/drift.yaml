# Follows a drifting beam: each scan's centre is found from its water ring, saved as a calibration, and used for its curves.
version: 1
root: ../samples/drift
inputs:
  - ../samples/drift/*_master.h5
output: ../out/drift
stages:
  - use: load_frames
  - use: mask
    file: ../samples/drift/beamstop.tif.gz
  - use: beam_centre
    poni: ../samples/drift/detector.poni
    polarization: 0.99
  - use: write
    table: centres
  - use: write
    table: calibrations
    format: poni
  - use: integrate
    from: mask
    centre_from: beam_centre
    bins: 200
    polarization: 0.99
  - use: write
    table: curves
