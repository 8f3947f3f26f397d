# An X-ray observation: an image of the sky in the good times, and the light curve of one star in it.
version: 1
root: ../samples/xray
inputs:
  - ../samples/xray/*.evt
output: ../out/lightcurve
stages:
  - use: load_events
  - use: filter
    gti: true
    where:
      energy: [500, 7000]
  - use: derive
    columns:
      t: {value: time - 500000000, unit: s}
      r: sqrt((x - 40.5) ** 2 + (y - 22.5) ** 2)

  - use: histogram
    id: sky
    axes:
      - {column: y, range: [0, 64], bins: 64}
      - {column: x, range: [0, 64], bins: 64}
  - use: as_frame
  - use: write
    table: image
  - use: write
    table: picture
    format: png

  - use: filter
    id: aperture
    from: derive
    where:
      r: [0, 6]
  - use: histogram
    axes:
      - {column: t, range: [0, 1000], bins: 20}
  - use: derive
    id: rate
    columns:
      rate: {value: count / exposure, unit: 1/s}
      sigma: {value: sqrt(count) / exposure, unit: 1/s}
  - use: write
    table: lightcurve
