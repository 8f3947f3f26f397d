"""pyFAI's side of frames.py.

usage: pyfai_peer.py answer WORKLOAD DATA OUT.npy
       pyfai_peer.py time WORKLOAD DATA cython|opencl PROCESSES FRAMES_EACH

pyFAI is timed after its set-up and writes nothing. With OpenCL it gets raw chunks, which silx decodes on the card.
"""

import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import fabio
import h5py
import numpy as np
import pyFAI
from make_frames import DISTINCT_FRAMES  # its hdf5plugin also lets h5py read the scan


class Peer:
    """One workload's frames and integrator."""

    def __init__(self, workload: str, data: Path, engine: str) -> None:
        self.workload, self.engine = workload, engine
        self.integrator = pyFAI.load(str(data / "scan.poni"))
        self.errors = "azimuthal" if workload == "clip" else "poisson"
        self.frames: Any = sorted(data.glob("*.cbf")) or h5py.File(data / "scan_data_000001.h5")["entry/data/data"]

    def reduce(self, frame: int, safe: bool = True) -> Any:
        stored = self.frames[frame % len(self.frames)]
        image = fabio.open(str(stored)).data if isinstance(stored, Path) else stored
        method = ("no" if self.workload == "clip" else "bbox", "csr", self.engine)
        shared = {"unit": "q_nm^-1", "polarization_factor": 0.99, "error_model": self.errors, "method": method, "safe": safe}
        if self.workload == "cake":
            return self.integrator.integrate2d(image, 1000, 360, azimuth_range=(-180, 180), **shared)
        if self.workload == "clip":
            return self.integrator.sigma_clip(image, 1000, thres=3, max_iter=5, **shared)
        return self.integrator.integrate1d(image, 1000, **shared)

    def on_the_card(self, method: Any) -> Callable[[int], Any]:
        """Goes beneath the integrator, so that no decoded frame crosses the bus."""
        from pyFAI.containers import ErrorModel
        from silx.opencl.codec.bitshuffle_lz4 import BitshuffleLz4

        csr, image = self.integrator.engines[method].engine, self.frames[0]
        decoder = BitshuffleLz4(image.nbytes, image.size, image.dtype, ctx=csr.ctx)
        decoder.queue, decoder.program = csr.queue, decoder.kernels
        resident = {
            "error_model": ErrorModel.parse(self.errors),
            "solidangle": True,
            "solidangle_checksum": csr.on_device["solidangle"],
            "polarization": True,
            "polarization_checksum": csr.on_device["polarization"],
        }

        def reduce(frame: int) -> Any:
            _, chunk = self.frames.id.read_direct_chunk((frame % len(self.frames), 0, 0))
            if self.workload == "clip":
                return csr.sigma_clip(decoder.decompress(chunk), cutoff=3, cycle=5, **resident)
            return csr.integrate_ng(decoder.decompress(chunk), **resident)

        return reduce


def save_answer(workload: str, data: Path, path: Path) -> None:
    """NaN marks what is not compared: bins of few pixels; the edges, into which pyFAI folds what lies beyond; and bins
    that hold only a sliver of one photon, since its float32 weights are good to 1e-4 of a photon."""
    peer, rows = Peer(workload, data, "cython"), []
    for frame in range(min(DISTINCT_FRAMES, len(peer.frames))):
        result = peer.reduce(frame)
        sliver = (result.sum_signal > 0) & (result.sum_signal < 0.1)
        intensity = np.atleast_2d(np.where((result.count > 3) & ~sliver, result.intensity, np.nan))
        intensity[:, [0, -1]] = np.nan
        if len(intensity) > 1:
            intensity[[0, -1]] = np.nan
        rows.append(intensity.ravel())
    np.save(path, rows)


def timed_share(workload: str, data: Path, engine: str, frames: int, ready: Barrier, spans: "SimpleQueue[tuple[float, float]]") -> None:
    peer = Peer(workload, data, engine)
    ordinary = peer.reduce(0)
    if ordinary.method.impl_lower != engine:
        raise RuntimeError(f"pyFAI chose {ordinary.method}")
    reduce = peer.on_the_card(ordinary.method) if engine == "opencl" else lambda frame: peer.reduce(frame, safe=False)
    np.testing.assert_allclose(np.nansum(reduce(0).intensity), np.nansum(ordinary.intensity), rtol=1e-5)
    ready.wait(90)
    began = time.monotonic()
    for frame in range(frames):
        reduce(frame)
    spans.put((began, time.monotonic()))


def print_rate(workload: str, data: Path, engine: str, processes: int, frames: int) -> None:
    os.environ |= {"OMP_NUM_THREADS": str(max(1, len(os.sched_getaffinity(0)) // processes)), "OPENBLAS_NUM_THREADS": "1"}
    context = multiprocessing.get_context("spawn")
    ready, spans = context.Barrier(processes), context.SimpleQueue()
    shares = [context.Process(target=timed_share, args=(workload, data, engine, frames, ready, spans)) for _ in range(processes)]
    for share in shares:
        share.start()
    for share in shares:
        share.join()
        if share.exitcode != 0:
            sys.exit("pyFAI failed")
    began, ended = zip(*(spans.get() for _ in shares), strict=True)
    rate = processes * frames / (max(ended) - min(began))
    print(json.dumps({"version": pyFAI.version, "engine": engine, "processes": processes, "rate": round(rate, 1)}))


if __name__ == "__main__":
    command, name, folder, *rest = sys.argv[1:]
    if command == "answer":
        save_answer(name, Path(folder), Path(rest[0]))
    else:
        print_rate(name, Path(folder), rest[0], int(rest[1]), int(rest[2]))
