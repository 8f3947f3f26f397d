"""Writes into the given folder PONI files from pyFAI, and peer.json with what pyFAI says about each."""

import hashlib
import json
import logging
import sys
from pathlib import Path

import numpy as np
import pyFAI
from pyFAI import detectors
from pyFAI.geometry import Geometry

logging.disable(logging.ERROR)
folder = Path(sys.argv[1])
rng = np.random.default_rng(1)
SHAPE = 21, 34
UNITS = ["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm", "d_nm", "d_A"]


def save(name, detector):
    path = folder / f"{name}.poni"
    Geometry(0.02, 0.004, -0.002, *rng.uniform(-1.5, 1.5, 3), detector=detector, wavelength=1e-10).save(str(path))
    return path


def describe(name, detector):
    mask = detector.mask
    blind = hashlib.sha256((mask != 0).tobytes()).hexdigest() if mask is not None and mask.any() else ""
    names = [name, *detector.aliases] if name == type(detector).__name__ else []
    return {
        "PONI": str(save(name, detector)), "Names": names, "Shape": detector.shape,
        "Pixel": [detector.pixel1, detector.pixel2], "Blind": blind,
    }  # fmt: skip


def pixels(name, detector):
    path = save(name, detector)
    g = pyFAI.load(str(path))
    columns = {unit: g.center_array(SHAPE, unit) for unit in [*UNITS, "chi_rad"]}
    columns["correction"] = g.solidAngleArray(SHAPE) * g.polarization(SHAPE, 0.9)
    columns["corners"] = g.corner_array(SHAPE, "2th_deg")[..., 0]
    columns["mask"] = np.zeros(SHAPE) if g.detector.mask is None else g.detector.mask
    return {"PONI": str(path), "Shape": SHAPE, "Columns": {k: np.nan_to_num(v).ravel().tolist() for k, v in columns.items()}}


def from_file(name, detector):
    detector.mask = rng.random(SHAPE) < 0.1
    detector.save(str(folder / f"{name}.h5"))
    return pixels(name, detectors.NexusDetector(str(folder / f"{name}.h5")))


def irregular(orientation=3, depth=0.0, apart=False):
    detector = detectors.Detector(1e-3, 2e-3, max_shape=SHAPE)
    corners = detector.get_pixel_corners().astype(np.float64)
    corners[..., 0] = depth * corners[..., 2] ** 2
    corners[..., 1] += 3e-4 * np.sin(200 * corners[..., 2])
    if apart:
        corners[:, 17:, :, 2] += 5e-3
        corners[3, 4] = np.nan
    detector = detectors.Detector(1e-3, 2e-3, max_shape=SHAPE, orientation=orientation)
    detector.set_pixel_corners(corners)
    detector.IS_CONTIGUOUS = not apart
    return detector


def fit2d():
    numbers = [rng.uniform(50, 900), *rng.uniform(-200, 2000, 2), rng.uniform(-60, 60), rng.uniform(-180, 180)]
    g = Geometry()
    g.setFit2D(*numbers, pixelX=100, pixelY=150)
    names = "DistanceMM", "CentreX", "CentreY", "Tilt", "TiltPlaneRotation"
    return {"Numbers": dict(zip(names, numbers, strict=True)), "Want": [g.dist, g.poni1, g.poni2, g.rot1, g.rot2, g.rot3]}


models = [describe(name, detectors.detector_factory(name)) for name in sys.argv[2:]]
for name, binning in ("Eiger2CdTe_1M", (2, 2)), ("Perkin", (4, 4)), ("RayonixSx165", (2, 2)), ("Dexela2923", (2, 4)):
    binned = detectors.detector_factory(name)
    binned.binning = binning
    models.append(describe(f"binned_{name}", binned))
models.append(describe("coarse_Mar345", detectors.Mar345(150e-6, 150e-6, max_shape=(3450, 3450))))
models.append(describe("small_modules", detectors.Pilatus1M(max_shape=(300, 400), module_size=(100, 120))))
tables = [pixels(f"regular{k}", detectors.Detector(1e-3, 2e-3, max_shape=SHAPE, orientation=k)) for k in range(1, 5)]
tables += [from_file(f"distorted{k}", irregular(orientation=k)) for k in range(1, 5)]
tables += [from_file("curved", irregular(depth=-3)), from_file("modules", irregular(apart=True))]
tables += [from_file("masked", detectors.Detector(1e-3, 2e-3, max_shape=SHAPE, orientation=2))]
detectors.Pixirad1().save(str(folder / "hexagons.h5"))
with_flat = detectors.Detector(1e-3, 2e-3, max_shape=SHAPE)
with_flat.flatfield = np.ones(SHAPE)
with_flat.save(str(folder / "flat.h5"))
(folder / "peer.json").write_text(json.dumps({"Models": models, "Tables": tables, "Fit2D": [fit2d() for _ in range(30)]}))
