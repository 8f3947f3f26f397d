"""Reads lines of "path, dataset, frame, target", tab-separated, and writes each image to its target as float32."""

import sys

import fabio
import h5py
import hdf5plugin  # noqa: F401

for line in sys.stdin:
    path, dataset, frame, target = line.rstrip("\n").split("\t")
    image = h5py.File(path)[dataset][int(frame)] if dataset else fabio.open(path).data
    image.astype("<f4").tofile(target)
