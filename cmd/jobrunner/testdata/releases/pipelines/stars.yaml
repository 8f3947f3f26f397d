# Events as a table, and drawn.
version: 1
root: raw/cluster
inputs: [raw/cluster/*.txt]
output: reduced/stars
stages:
  - use: load_events
  - use: splat
  - {use: preview, factor: 16}
  - {use: write, table: images}
  - {use: filter, from: load_events, where: {x: [100, 130]}}
  - {use: write, table: events}
