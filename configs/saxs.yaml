# Solution scattering: each sample's frames averaged, put on one scale, and freed of its own buffer.
version: 1
root: ../samples/saxs
inputs:
  - ../samples/saxs/spheres_*_master.h5
per_job: ../samples/saxs/samples.csv  # gives each job its sample, thickness and buffer
output: ../out/saxs
stages:
  - use: load_frames
    carry:
      i0: /entry/instrument/i0/data
  - use: mask
    file: ../samples/saxs/beamstop.tif.gz
  - use: average
  - use: integrate
    poni: ../samples/saxs/detector.poni
    range: [0.12, 1.8]
    bins: 100
    polarization: 0.99
  - use: normalize
    monitor: i0
    thickness: ${thickness}
  - use: subtract
    reference: ${job.dir}/${buffer}  # goes through the stages above too
  - use: write
    table: curves
  - use: write
    table: sasview
    format: xye
