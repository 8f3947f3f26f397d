# An image of any size: its histogram, Otsu's threshold, an equalised copy, and small pictures from before and after.
version: 1
root: ../samples/sky
inputs:
  - ../samples/sky/*.fits
output: ../out/image
stages:
  - use: load_frames
  - use: histogram
    axes:
      - {column: value, range: [0, 256], bins: 256}
  - use: write
    table: levels
  - use: threshold
    from: load_frames
  - use: write
    table: foreground
  - use: preview
    id: small
    from: load_frames
    factor: 2
  - use: write
    table: before
    format: png
  - use: equalize
    from: load_frames
  - use: write
    table: equalized
    format: fits
  - use: preview
    factor: 2
  - use: write
    table: after
    format: png
