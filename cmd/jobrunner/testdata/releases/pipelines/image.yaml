# An image, and every format that takes frames.
version: 1
root: raw/sky
inputs: [raw/sky/*.fits]
output: reduced/image
stages:
  - use: load_frames
  - use: threshold
  - {use: write, table: foreground}
  - {use: histogram, from: load_frames, axes: [{column: value, range: [0, 256], bins: 256}]}
  - use: quantiles
  - {use: write, table: quartiles}
  - {use: equalize, from: load_frames}
  - {use: preview, factor: 16}
  - {use: write, table: fits, format: fits}
  - {use: write, table: tiff, format: tiff}
  - {use: write, table: npy, format: npy}
  - {use: write, table: png, format: png}
