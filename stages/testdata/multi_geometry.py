"""Print, as JSON, pyFAI's combined curve of the two detectors in a folder."""

import json
import sys
from pathlib import Path

import numpy as np
import pyFAI
from pyFAI.multi_geometry import MultiGeometry

folder = Path(sys.argv[1])
names = ["detector", "far"]
images = [np.load(folder / f"{name}.npy") for name in names]
integrators = [pyFAI.load(str(folder / f"{name}.poni")) for name in names]
for integrator, image in zip(integrators, images, strict=True):
    integrator.detector.shape = integrator.detector.max_shape = image.shape
# pyFAI folds what lies just outside the range into the end bins, so it gets a spare bin at the top.
both = MultiGeometry(integrators, unit="2th_deg", radial_range=(0, 19 * 41 / 40), azimuth_range=(-180, 180))
curve = both.integrate1d(images, 41, error_model="poisson", method=("bbox", "csr", "cython"))
columns = ["radial", "intensity", "sigma", "sum_signal", "sum_variance", "sum_normalization", "count"]
json.dump({name: getattr(curve, name)[:40].tolist() for name in columns}, sys.stdout)
