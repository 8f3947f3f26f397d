"""Write seeded random frames with their calibrations, and list in cases.json the stages for each and what pyFAI gives.

random_integrations.py FOLDER COUNT
"""

import json
import logging
import sys
from pathlib import Path

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

UNITS = ["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"]
COLUMNS = ["radial", "intensity", "sigma", "count"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def integrator(rng, shape):
    """The beam may meet the detector or miss it, at any turn about the beam."""
    pixel = rng.uniform(50e-6, 300e-6) * np.array([1, pick(rng, 1, 1.3)])
    size = pixel * shape
    detector = Detector(*pixel, max_shape=shape, orientation=int(rng.integers(1, 5)))
    poni, tilt = size * rng.uniform(-0.2, 1.2, 2), rng.uniform(-1, 1, 2) * pick(rng, 0, 0.03, 0.5)
    turn = pick(rng, 0, rng.uniform(-np.pi, np.pi))
    return AzimuthalIntegrator(size[1] * rng.uniform(0.5, 4), *poni, *tilt, turn, detector=detector, wavelength=rng.uniform(3e-11, 16e-11))


def binning(rng, ai, shape):
    """The fields of integrate."""
    fields = {
        "unit": pick(rng, *UNITS),
        "split": pick(rng, "none", "bbox", "full"),
        "bins": int(rng.integers(10, 80)),
        "solid_angle": pick(rng, True, False),
    }
    if rng.random() < 0.6:
        fields["polarization"] = round(rng.uniform(-1, 1), 2)
    if rng.random() < 0.4:
        fields["range"] = np.quantile(ai.center_array(shape, fields["unit"]), [rng.uniform(0.02, 0.3), rng.uniform(0.7, 1)]).tolist()
    if rng.random() < 0.4:
        fields["azimuth_range"] = np.quantile(ai.center_array(shape, "chi_deg"), [rng.uniform(0.05, 0.3), rng.uniform(0.7, 0.95)]).tolist()
    if rng.random() < 0.3:
        fields |= {"azimuth_bins": int(rng.integers(6, 40)), "bins": fields["bins"] // 4 + 4}
    return fields


def disputed(ai, shape, fields):
    """The pixels that a range cuts. If pyFAI splits them fully, it presses all of each into the range."""
    cut = np.zeros(shape, bool)
    if fields["split"] != "full":
        return cut
    corners = ai.corner_array(shape, fields["unit"], scale=True)
    limits = [(corners[..., 0], limit) for limit in fields.get("range", [])]
    if "azimuth_bins" in fields:
        limits += [(np.degrees(corners[..., 1]), limit) for limit in fields.get("azimuth_range", [])]
        cut |= ai.center_array(shape, "2th_rad") < 2 * ai.detector.pixel2 / ai.dist  # the one in the beam gets weights outside 0 to 1
    for values, limit in limits:
        cut |= (values.min(axis=-1) <= limit) & (limit <= values.max(axis=-1))
    return cut


def reference(ai, image, fields, **arguments):
    arguments |= {
        "unit": fields["unit"],
        "method": (fields["split"].replace("none", "no"), "csr", "cython"),
        "error_model": "poisson",
        "correctSolidAngle": fields["solid_angle"],
        "polarization_factor": fields.get("polarization"),
        "radial_range": fields.get("range"),
        "azimuth_range": fields.get("azimuth_range"),
    }
    if "azimuth_bins" in fields:
        arguments["azimuth_range"] = fields.get("azimuth_range", (-180, 180))
        result = ai.integrate2d(image, fields["bins"], fields["azimuth_bins"], **arguments)
    else:
        result = ai.integrate1d(image, fields["bins"], **arguments)
    # pyFAI folds some of what lies outside a range into its end bins.
    compared = np.atleast_2d(result.count >= 1)
    if "range" in fields:
        compared[:, [0, -1]] = False
    if "azimuth_range" in fields and "azimuth_bins" in fields:
        compared[[0, -1]] = False
    return {name: np.ravel(getattr(result, name)).tolist() for name in COLUMNS}, np.flatnonzero(compared).tolist()


def case(seed, folder):
    rng = np.random.default_rng(seed)
    shape = int(rng.integers(50, 90)), int(rng.integers(50, 90))
    ai = integrator(rng, shape)
    fields = binning(rng, ai, shape)
    image = rng.integers(20, 250, shape).astype(pick(rng, "u1", "u2", "i4", "f4"))
    mask = (rng.random(shape) < pick(rng, 0, 0.05, 0.3)) | disputed(ai, shape, fields)
    flat = pick(rng, None, rng.uniform(0.8, 1.2, shape).astype("f4"))
    ai.save(str(folder / f"{seed}.poni"))
    np.save(folder / f"{seed}.npy", image)
    np.save(folder / f"{seed}_mask.npy", mask)
    stages = [{"use": "mask", "file": f"{seed}_mask.npy"}]
    if flat is not None:
        np.save(folder / f"{seed}_flat.npy", flat)
        stages.append({"use": "correct", "flat": f"{seed}_flat.npy"})
    stages.append({"use": "integrate", "poni": f"{seed}.poni", "errors": "poisson_pyfai", "sums": True, **fields})
    want, compared = reference(ai, image, fields, mask=mask, flat=flat)
    return {"stages": [json.dumps(stage)[1:-1] for stage in stages], "split": fields["split"], "want": want, "compared": compared}


logging.disable(logging.WARNING)
# With full splitting in 2-D, pyFAI adds the first pixel's areas to a buffer that it has not cleared.
np.empty = np.zeros
destination = Path(sys.argv[1])
(destination / "cases.json").write_text(json.dumps([case(seed, destination) for seed in range(int(sys.argv[2]))]))
