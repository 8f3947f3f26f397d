"""Times jobrunner beside pyFAI on frames, and checks every timed table against pyFAI's answer.

Prints a line of JSON for each workload. docs/performance.md describes them.
"""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from product import Doc, Product, common_arguments

HERE = Path(__file__).resolve().parent
FRAMES_PER_FILE = 1000
SETTINGS: dict[str, Doc] = {
    "curve": {},
    "cake": {"azimuth_bins": 360},
    "clip": {"split": "none", "errors": "azimuthal", "clip": {"sigma": 3, "rounds": 5}},
    "series": {},
}


def check_table(expected: np.ndarray, frames: int, merged: bool, table: Path) -> None:
    """expected holds pyFAI's intensities for the few distinct frames, which the data repeat in turn."""
    which = np.arange(frames) % FRAMES_PER_FILE % len(expected)
    if merged:
        expected = np.average(expected, axis=0, weights=np.bincount(which, minlength=len(expected)))[None]
        which = np.zeros(1, int)
    rows = 0
    for batch in pq.ParquetFile(table).iter_batches(1000, columns=["intensity"]):
        want = expected[which[rows : rows + len(batch)]]
        got = batch["intensity"].flatten().to_numpy().reshape(want.shape)
        compared = np.isfinite(want)
        error = np.abs(got - want)[compared] / (np.abs(want) + 1e-3 * np.nanmean(want))[compared]
        # pyFAI works in float32, which moves a few pixels over a bin's edge or a clipping limit.
        if not (np.percentile(error, 99) <= 3e-4 and error.max() <= 1e-2):
            sys.exit(f"{table} differs from pyFAI by up to {error.max():.2g} in the rows from {rows}")
        rows += len(batch)
    if rows != len(which):
        sys.exit(f"{table} has {rows} rows for {frames} frames")


def with_peers(options: argparse.Namespace, script: str, *arguments: object) -> str:
    command = [options.peers, str(HERE / script), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def time_peer(options: argparse.Namespace, workload: str, data: Path) -> Doc:
    """The best of the ways to use pyFAI on this device."""
    cores = len(os.sched_getaffinity(0))
    if options.device == "cpu" or workload == "series":
        ways = [("cython", processes, 400 if workload == "series" else 30) for processes in sorted({1, cores})]
    else:
        ways = [("opencl", processes, 600) for processes in options.peer_processes]
    results: list[Doc] = [json.loads(with_peers(options, "pyfai_peer.py", "time", workload, data, *way)) for way in ways]
    return max(results, key=lambda result: result["rate"])


def measure(options: argparse.Namespace, workload: str) -> Doc:
    kind, frames = ("series", 2000) if workload == "series" else ("scan", options.frames)
    data = options.work / f"{kind}{frames}"
    if not data.exists():
        with_peers(options, "make_frames.py", kind, data, frames)
    answer = data / f"{workload}.npy"
    if not answer.exists():
        with_peers(options, "pyfai_peer.py", "answer", workload, data, answer)
    integrate = {"use": "integrate", "poni": data / "scan.poni", "bins": 1000, "polarization": 0.99} | SETTINGS[workload]
    stages = [{"use": "load_frames"}, integrate] + [{"use": "merge"}] * (workload == "cake")
    product = Product(options.binary.resolve(), options.device, options.work, options.repeats)
    inputs = data / ("*.cbf" if kind == "series" else "scan_master.h5")
    result = {"workload": workload} | product.measure(inputs, stages, partial(check_table, np.load(answer), frames, workload == "cake"))
    if not options.alone:
        peer = time_peer(options, workload, data)
        result |= {"pyfai": peer, "times_pyfai": round(result["rate"] / peer["rate"], 1)}
    return result


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("workloads", nargs="+", choices=SETTINGS)
    parser.add_argument("--frames", type=int, help="in the scan: 500 on the CPU and 50,000 on a GPU by default")
    parser.add_argument("--peers", default=sys.executable, help="a Python with pyFAI, if this one has none")
    parser.add_argument("--peer-processes", type=int, nargs="+", default=[1, 4, 8], help="to try with pyFAI on a GPU")
    parser.add_argument("--alone", action="store_true", help="do not time pyFAI")
    options = parser.parse_args()
    options.frames = options.frames or (500 if options.device == "cpu" else 50_000)
    options.work = options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    for workload in options.workloads:
        print(json.dumps(measure(options, workload)), flush=True)


if __name__ == "__main__":
    main()
