"""Writes benchmark data: LaB6 rings on a falling background, with Poisson noise.

usage: make_frames.py KIND FOLDER FRAMES

A `scan` is an Eiger2 4M's, in bitshuffle-LZ4. Its data files are hard links to one, so it fits the page cache at any length.
`empty`, `dense`, `uint16` and `16M` each differ from it in one way. `cold` has data files that are copies, and `scans` a master
file for every 100 frames. A `series` is a Pilatus 1M's, in CBF files, and `jobs` is the same from a Pilatus 100K.
"""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from fabio.cbfimage import CbfImage
from pyFAI.calibrant import get_calibrant
from pyFAI.detectors import detector_factory
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from scan_lengths import FRAMES_PER_FILE, SHORT_SCAN

DISTINCT_FRAMES = 16


def expose(detector: str, folder: Path, frames: int, gap: np.integer, counts: float | None = None) -> list[np.ndarray]:
    """Saves the calibration, and gives the distinct frames with gap in the detector's gaps and so many counts in the average pixel."""
    setup = AzimuthalIntegrator(0.15, 0.083, 0.076, 0.01, -0.02, detector=detector_factory(detector), wavelength=0.7e-10)
    setup.save(str(folder / "scan.poni"))
    q = setup.center_array(unit="q_nm^-1")
    rings = sum(20 * d * np.exp(-(((q - 20 * np.pi / d) / 0.05) ** 2) / 2) for d in get_calibrant("LaB6").dspacing[:30])
    mean, noise = rings + 3 * np.exp(-q / 15) + 0.4, np.random.default_rng(1)
    mean *= counts / mean.mean() if counts else 1
    return [np.where(setup.detector.mask, gap, noise.poisson(mean)).astype(gap.dtype) for _ in range(min(frames, DISTINCT_FRAMES))]


def write_data_file(path: Path, images: list[np.ndarray], frames: int) -> None:
    with h5py.File(path, "w") as file:
        shape = images[0].shape
        data = file.create_dataset("entry/data/data", (frames, *shape), images[0].dtype, chunks=(1, *shape), **hdf5plugin.Bitshuffle())
        for frame in range(frames):
            if frame < len(images):
                data[frame] = images[frame]
                file.flush()
            else:
                data.id.write_direct_chunk((frame, 0, 0), data.id.read_direct_chunk((frame % len(images), 0, 0))[1])


def write_scan(
    folder: Path, frames: int, detector: str = "Eiger2_4M", dtype: str = "uint32", counts: float | None = None, copies: bool = False
) -> None:
    per_file = min(frames, FRAMES_PER_FILE)
    if frames % per_file:
        sys.exit(f"a long scan has a multiple of {FRAMES_PER_FILE} frames")
    gap = np.dtype(dtype).type(np.iinfo(dtype).max)
    images, first = expose(detector, folder, frames, gap, counts), folder / "scan_data_000001.h5"
    write_data_file(first, images, per_file)
    with h5py.File(folder / "scan_master.h5", "w") as master:
        for path, kind in ("entry", "NXentry"), ("entry/data", "NXdata"):
            master.create_group(path).attrs["NX_class"] = kind
        mask = (images[0] == gap).astype(np.uint32)
        master.create_dataset("entry/instrument/detector/detectorSpecific/pixel_mask", data=mask, compression="gzip")
        for number in range(1, frames // per_file + 1):
            linked = folder / f"scan_data_{number:06}.h5"
            master[f"entry/data/data_{number:06}"] = h5py.ExternalLink(linked.name, "entry/data/data")
            if linked != first:
                (shutil.copy if copies else os.link)(first, linked)


def write_scans(folder: Path, frames: int) -> None:
    write_scan(folder, SHORT_SCAN)
    for number in range(1, frames // SHORT_SCAN):
        shutil.copy(folder / "scan_master.h5", folder / f"scan{number}_master.h5")


def write_series(folder: Path, frames: int, detector: str = "Pilatus1M") -> None:
    paths = [folder / f"scan_{frame + 1:05}.cbf" for frame in range(frames)]
    for image, path in zip(expose(detector, folder, frames, np.int32(-1)), paths, strict=False):
        CbfImage(image).write(str(path))
    for frame in range(DISTINCT_FRAMES, frames):
        paths[frame].write_bytes(paths[frame % FRAMES_PER_FILE % DISTINCT_FRAMES].read_bytes())


KINDS: dict[str, Callable[[Path, int], None]] = {
    "scan": write_scan,
    "empty": partial(write_scan, counts=0.01),
    "dense": partial(write_scan, counts=1000),
    "uint16": partial(write_scan, dtype="uint16"),
    "16M": partial(write_scan, detector="Eiger2_16M"),
    "cold": partial(write_scan, copies=True),
    "scans": write_scans,
    "series": write_series,
    "jobs": partial(write_series, detector="Pilatus100k"),
}

if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True)
    KINDS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
