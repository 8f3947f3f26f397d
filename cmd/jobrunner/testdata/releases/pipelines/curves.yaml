# A sample sheet, a reference, and curves in every format that takes them.
version: 1
vars: {bins: 40}
root: raw/saxs
inputs: [raw/saxs/*_master.h5]
exclude: ["{water,saline}_*"]
per_job: raw/saxs/samples.csv
output: reduced/curves
stages:
  - use: load_frames
    carry: {i0: /entry/instrument/i0/data}
  - {use: mask, file: raw/saxs/beamstop.tif.gz}
  - use: integrate
    id: radial
    poni: raw/saxs/detector.poni
    unit: q_A^-1
    range: [0.012, 0.18]
    bins: ${bins}
    polarization: 0.99
    sums: true
  - {use: normalize, monitor: i0, thickness: "${thickness}"}
  - {use: subtract, reference: "${job.dir}/${buffer}"}
  - {use: write, table: parquet}
  - {use: write, table: arrow, format: arrow}
  - {use: write, table: nexus, format: nexus}
  - {use: merge, outliers: {chi2: 3}}
  - {use: write, table: csv, format: csv}
  - {use: write, table: xye, format: xye}
  - {use: write, table: png, format: png}
  - {use: divide, from: radial, reference: raw/saxs/water_master.h5}
  - {use: write, table: ratio}
