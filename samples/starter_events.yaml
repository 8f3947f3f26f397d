# yaml-language-server: $schema=pipeline.schema.json
#
# Neutron events to a powder pattern in d. Paths are relative to this file.
#   jobrunner inspect raw/silicon.nxs    shows the columns that the events have
#   jobrunner run pipeline.yaml          runs what is new or has changed
#   jobrunner stages histogram           describes a stage's fields
version: 1
root: raw                      # jobs are named after their paths below this folder
inputs:
  - raw/*.nxs                  # each file is one job
exclude: [vanadium.nxs]
output: reduced
stages:
  - use: load_events
  - use: filter
    bad_pulses: 0.95           # rejects the pulses with under 95% of the mean charge
  - use: convert
    to: [dspacing]             # from each event's time of flight and its pixel's place
  - use: histogram
    axes:
      - {column: dspacing, range: [1, 2], bins: 140, scale: log}
  - use: curve                 # a row with intensity and sigma
  - use: normalize
    monitor: charge            # that of the pulses that were kept
  - use: divide
    reference: raw/vanadium.nxs  # goes through the stages above too
  - use: write
    table: patterns            # reduced/patterns/<job>.parquet
