# yaml-language-server: $schema=pipeline.schema.json
#
# Powder rings to a curve for each frame. Paths are relative to this file.
#   jobrunner check pipeline.yaml    says what would run, and why
#   jobrunner run pipeline.yaml      runs what is new or has changed
#   jobrunner stages integrate       describes a stage's fields
version: 1
root: raw                      # jobs are named after their paths below this folder
inputs:
  - raw/**/*_master.h5         # a master file with its data files is one job
output: reduced
stages:
  - use: load_frames           # finds the frames, and applies the detector's own pixel mask
  - use: mask
    file: calib/beamstop.tif.gz  # pixels that are not zero are left out
  - use: integrate
    poni: calib/detector.poni  # as pyFAI-calib2 saves it
    bins: 500
    unit: q_nm^-1              # or q_A^-1, 2th_deg, 2th_rad, r_mm
    polarization: 0.99
  - use: write
    table: curves              # reduced/curves/<job>.parquet, a row for each frame
  - use: frame_stats
    from: mask                 # a branch, which shares the one read of the data
  - use: write
    table: stats
    format: csv
