# Stars drawn through a Moffat profile: an image and a picture for each colour, and the flux that was lost.
# The file gives the image's size and the profile. For other events set width, height, x_range, y_range and fwhm.
version: 1
root: ../samples/cluster
inputs:
  - ../samples/cluster/*.txt
output: ../out/splat
stages:
  - use: load_events
  - use: splat
  - use: write
    table: images
  - use: write
    table: pictures
    format: png
  - use: frame_stats
  - use: write
    table: flux
