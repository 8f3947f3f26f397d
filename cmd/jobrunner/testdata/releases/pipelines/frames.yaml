# The other ways to reduce frames.
version: 1
root: raw/serial
inputs: [raw/serial/*_master.h5]
output: reduced/frames
stages:
  - use: load_frames
  - {use: mask, file: raw/serial/beamstop.tif.gz, circles: [{x: 20, y: 30, radius: 4}]}
  - use: frame_stats
  - {use: write, table: stats}
  - {use: roi, from: mask, poni: raw/serial/detector.poni, regions: {ring: {range: [14, 16]}, box: {x: [0, 32], y: [8, 64]}}}
  - {use: write, table: regions}
  - {use: find_hits, from: mask, threshold: 50, window: 3, rule: sum, local_maxima: true}
  - {use: write, table: spots}
  - {use: select, from: [mask, find_hits], min: 8}
  - {use: integrate, id: clipped, poni: raw/serial/detector.poni, bins: 30, errors: azimuthal, clip: {sigma: 3}}
  - {use: write, table: clipped}
  - {use: integrate, id: median, from: select, poni: raw/serial/detector.poni, bins: 30, split: none, percentile: 50}
  - {use: write, table: medians}
  - {use: correct, from: mask, dark: raw/serial/beamstop.tif.gz}
  - {use: average, every: 20, method: sum}
  - {use: integrate, id: cake, poni: raw/serial/detector.poni, unit: 2th_deg, bins: 20, azimuth_bins: 8, split: full}
  - {use: write, table: cakes}
  - {use: integrate, id: upper, from: average, poni: raw/serial/detector.poni, bins: 30, range: [2, 25], azimuth_range: [0, 180]}
  - {use: integrate, id: lower, from: average, poni: raw/serial/detector.poni, bins: 30, range: [2, 25], azimuth_range: [-180, 0]}
  - {use: combine, from: [upper, lower]}
  - {use: write, table: combined}
