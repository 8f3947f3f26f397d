"""Write configurations of every version into a folder, with the curves that pyFAI's Worker gives for them."""

import json
import logging
import os
import sys

import fabio
import h5py
import numpy as np
import pyFAI
from pyFAI.containers import ErrorModel
from pyFAI.io.integration_config import normalize
from pyFAI.worker import Worker

logging.disable(logging.WARNING)
os.chdir(sys.argv[1])
SHAPE = (195, 487)
random = np.random.default_rng(1)
ai = pyFAI.load(
    {
        "dist": 0.1,
        "poni1": 0.015,
        "poni2": 0.03,
        "rot1": 0.02,
        "rot2": -0.03,
        "rot3": 0.0,
        "detector": "Pilatus100k",
        "detector_config": {},
        "wavelength": 1e-10,
    }
)
ai.save("old.poni")
frame = random.poisson(100 + 60 * np.sin(ai.array_from_unit(SHAPE, unit="q_nm^-1"))).astype("int32")
frame.flat[::997] = 3000
np.save("frame.npy", frame)
frame.flat[::101] = -2
np.save("gaps.npy", frame)
mask = np.zeros(SHAPE, "uint8")
mask[60:80, 200:] = 1
fabio.edfimage.EdfImage(mask).write("mask.edf")
with h5py.File("masks.h5", "w") as f:
    f["unused"], f["stop"] = 1 - mask, mask
for name, level in ("dark1", 3), ("dark2", 9), ("flat", 1):
    fabio.edfimage.EdfImage((level * random.uniform(0.8, 1.2, SHAPE)).astype("float32")).write(name + ".edf")

# No range cuts through split pixels, since pyFAI folds what lies outside into the end bins.
FIRST = {
    "poni": "old.poni",
    "dist": 0.11,
    "nbpt_rad": 80,
    "unit": "2th_deg",
    "do_2D": False,
    "do_OpenCL": False,
    "do_mask": True,
    "mask_file": "mask.edf",
    "do_dark": True,
    "dark_current": "dark1.edf, dark2.edf",
    "do_flat": False,
    "flat_field": "absent.edf",
    "do_polarization": True,
    "polarization_factor": 0.9,
    "do_dummy": False,
    "val_dummy": 100.0,
    "delta_dummy": 10.0,
    "do_solid_angle": True,
    "chi_discontinuity_at_0": False,
    "do_radial_range": True,
    "radial_range_min": 0.0,
    "radial_range_max": 35.0,
    "do_azimuthal_range": False,
    "azimuth_range_min": 10.0,
    "azimuth_range_max": 20.0,
}
LOOSE = {
    "dist": 0.1,
    "poni1": 0.015,
    "poni2": 0.03,
    "rot1": 0,
    "rot2": 0.1,
    "rot3": 0,
    "wavelength": 1e-10,
    "nbpt_rad": 50,
    "detector": "detector",
    "pixel1": 2e-4,
    "pixel2": 1e-4,
    "splineFile": "",
    "shape": SHAPE,
    "do_poisson": True,
}
configs = {f"version{v}": normalize(FIRST, target_version=v) for v in (2, 3, 4, 5)} | {"version1": FIRST, "loose": LOOSE}
for name, config in configs.items():
    with open(name + ".json", "w") as f:
        json.dump(config, f)

WORKERS = {
    "plain": {},
    "full": {"method": "full_csr", "unit": "q_A^-1", "error_model": "poisson", "correct_solid_angle": False},
    "unnamed_split": {"method": "csr", "error_model": "azimuthal"},
    "sector": {"azimuth_range": (-40, 70), "flat_field_image": "flat.edf", "mask_image": "silx:masks.h5::/stop"},
    "scaled": {"normalization_factor": 4.0, "error_model": "poisson"},
    "gaps": {"dummy": -1.0, "delta_dummy": 1.5},
    "cake": {"nbpt_azim": 12, "azimuth_range": (-180, 180), "radial_range": (0, 12), "method": "nosplit_csr"},
    "clip": {
        "method": "nosplit_csr",
        "integrator_name": "sigma_clip_ng",
        "extra_options": {"thres": 4, "max_iter": 3, "error_model": "azimuthal"},
    },
}
for name, settings in WORKERS.items():
    worker = Worker(pyFAI.load("old.poni"), shapeIn=SHAPE, shapeOut=(1, 60), unit="q_nm^-1")
    for key, value in settings.items():
        setattr(worker, key, value)
    worker.save_config(name + ".json")

answers = {}
for name in [*configs, *WORKERS]:
    worker = Worker()
    worker.set_json_config(name + ".json")
    worker.output = "raw"
    source = "gaps.npy" if name == "gaps" else "frame.npy"
    result = worker.process(np.load(source))
    columns = {"radial": result.radial, "intensity": result.intensity, "sigma": result.sigma}
    answers[name] = {
        "frame": source,
        "azimuthal": result.error_model == ErrorModel.AZIMUTHAL,
        "columns": {k: v.ravel().tolist() for k, v in columns.items() if v is not None},
    }
with open("answers.json", "w") as f:
    json.dump(answers, f)
