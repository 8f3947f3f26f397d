"""pyFAI's sums for random geometries: writes case N as N.poni and N.json in the given folder."""

import json
import logging
import sys
from pathlib import Path

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

UNITS = ["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm", "d_nm", "d_A"]
KINDS = ["curve", "range", "sector", "cake", "wedge"]


def integrator(rng, shape, beam_inside):
    pixel = rng.uniform(100e-6, 300e-6) * np.array([1, rng.choice([1, 1.3])])
    size = pixel * shape
    detector = Detector(*pixel, max_shape=shape, orientation=int(rng.integers(1, 5)))
    distance = size[1] * rng.uniform(0.5, 3)
    if beam_inside:
        poni, tilt = size * rng.uniform(0.35, 0.65, 2), rng.uniform(-0.03, 0.03, 2)
        rot3 = rng.uniform(-0.4, 0.4)
    else:
        # Clear of azimuths 0 and 180, where pyFAI tears pixels apart if the unit falls as the angle rises.
        poni = size * rng.uniform(0.3, 0.7, 2)
        tilt = rng.choice([-1, 1]) * rng.uniform(1.2, 2), rng.uniform(-0.2, 0.2)
        rot3 = rng.uniform(1.4, 1.7)
    return AzimuthalIntegrator(distance, *poni, *tilt, rot3, detector=detector, wavelength=rng.uniform(3e-11, 16e-11))


def case(seed, folder):
    rng = np.random.default_rng(seed)
    split, kind, unit = ["no", "bbox", "full"][seed % 3], KINDS[seed % 5], UNITS[seed % 7]
    shape = int(rng.integers(70, 110)), int(rng.integers(70, 110))
    whole_circle = kind in ("sector", "cake", "wedge")
    if whole_circle and unit.startswith("d_"):
        unit = UNITS[seed % 4]
    ai = integrator(rng, shape, whole_circle or not unit.startswith("d_") and seed % 2 == 0)
    ai.save(str(folder / f"{seed}.poni"))
    image = rng.integers(1, 1000, shape).astype(np.float32)
    mask = (rng.random(shape) < 0.05).astype(np.int8)
    flat = rng.uniform(0.8, 1.2, shape).astype(np.float32)
    options = {
        "Height": shape[0], "Width": shape[1], "Unit": unit, "Split": {"no": "none"}.get(split, split),
        "Bins": int(rng.integers(15, 40 if kind in ("range", "wedge") else 200)),
        "SolidAngle": bool(rng.integers(2)), "Polarization": [None, 0.99, -0.4][rng.integers(3)],
        "Flat": flat.ravel().tolist(),
    }  # fmt: skip
    if kind == "range":
        options["Range"] = np.quantile(ai.center_array(shape, unit), [0.05, 0.97]).tolist()
    if kind in ("sector", "wedge"):
        options["AzimuthRange"] = [rng.uniform(-170, -20), rng.uniform(10, 170)]
    if kind == "wedge":
        # Near the beam a pixel spans many bins, and pyFAI presses all of it into the range.
        mask[ai.center_array(shape, "r_mm") < 8e3 * ai.detector.pixel2] = 1
        options["AzimuthBins"] = 8
    if kind == "cake":
        options |= {"AzimuthBins": int(rng.choice([12, 36, 90])), "Bins": options["Bins"] // 3}
        if split == "full":
            # pyFAI gives the pixel in the beam weights far below 0 and above 1.
            mask[ai.center_array(shape, "r_mm") < 1e3 * ai.detector.pixel2] = 1
    options["Mask"] = mask.ravel().tolist()
    arguments = {
        "mask": mask, "flat": flat, "unit": unit, "method": (split, "csr", "cython"), "error_model": "poisson",
        "correctSolidAngle": options["SolidAngle"], "polarization_factor": options["Polarization"],
        "radial_range": options.get("Range"), "azimuth_range": options.get("AzimuthRange"),
    }  # fmt: skip
    if "AzimuthBins" in options:
        arguments["azimuth_range"] = options.get("AzimuthRange", (-180, 180))
        result = ai.integrate2d(image, options["Bins"], options["AzimuthBins"], **arguments)
    else:
        result = ai.integrate1d(image, options["Bins"], **arguments)
    want = {
        "Radial": result.radial, "Azimuth": getattr(result, "azimuthal", []), "Signal": result.sum_signal,
        "Variance": result.sum_variance, "Norm": result.sum_normalization, "Count": result.count,
    }  # fmt: skip
    want = {name: np.ravel(values).tolist() for name, values in want.items()}
    (folder / f"{seed}.json").write_text(json.dumps({"Options": options, "Image": image.ravel().tolist(), "Want": want}))


logging.disable(logging.WARNING)
# With full splitting in 2-D, pyFAI adds the first pixel's areas to a buffer that it has not cleared.
np.empty = np.zeros
for number in range(int(sys.argv[2])):
    case(number, Path(sys.argv[1]))
