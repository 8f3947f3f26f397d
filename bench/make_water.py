"""Writes benchmark data: one Eiger2 4M frame of a water ring with Bragg spots, and a calibration that is 10 pixels off.

usage: make_water.py FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
from make_frames import write_data_file
from pyFAI.detectors import detector_factory
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

PIXEL = 75e-6
X, Y = 1021.3, 1090.8


def setup(x: float, y: float) -> AzimuthalIntegrator:
    return AzimuthalIntegrator(0.2, (y + 0.5) * PIXEL, (x + 0.5) * PIXEL, detector=detector_factory("Eiger2_4M"), wavelength=1e-10)


def write_water(folder: Path) -> None:
    true, noise = setup(X, Y), np.random.default_rng(1)
    q = true.center_array(unit="q_A^-1")
    mean = (4 + 16 * np.exp(-(((q - 1.95) / 0.3) ** 2) / 2)) * true.polarization(factor=0.99) * true.solidAngleArray()
    mean.flat[noise.integers(mean.size, size=4000)] += noise.exponential(600, 4000)
    frame = np.where(true.detector.mask, 2**32 - 1, noise.poisson(mean)).astype(np.uint32)
    write_data_file(folder / "water.h5", [frame], 1)
    setup(X + 8, Y - 6).save(str(folder / "water.poni"))
    (folder / "centre.json").write_text(json.dumps([X, Y]))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    write_water(Path(sys.argv[1]))
