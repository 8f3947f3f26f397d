"""Times jobrunner beside pyFAI on frames, and checks every timed table against pyFAI's answer.

Prints a line of JSON for each workload. docs/performance.md describes them.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from product import Doc, Product, common_arguments, is_like_pyfai
from scan_lengths import FRAMES_PER_FILE, SHORT_SCAN

HERE = Path(__file__).resolve().parent
SETTINGS: dict[str, Doc] = {
    "cake": {"azimuth_bins": 360},
    "clip": {"split": "none", "errors": "azimuthal", "clip": {"sigma": 3, "rounds": 5}},
}
# Each workload's kind of data, and its frames on a GPU and on the CPU.
DATA = {
    "curve": ("scan", 50_000, 500),
    "cake": ("scan", 50_000, 500),
    "clip": ("scan", 50_000, 500),
    "tuning": ("scan", 20_000, 500),
    "startup": ("scan", 1, 1),
    "scans": ("scans", 50_000, 500),
    "cold": ("cold", 4000, 2000),
    "empty": ("empty", 20_000, 500),
    "dense": ("dense", 10_000, 500),
    "uint16": ("uint16", 20_000, 500),
    "16M": ("16M", 5000, 200),
    "series": ("series", 2000, 2000),
}
BY_HAND = [("--threads", "8"), ("--threads", "12"), ("--threads", "32"), ("--memory", "4GiB"), ("--memory", "2GiB")]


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
        if not is_like_pyfai(error):
            sys.exit(f"{table} differs from pyFAI by up to {error.max():.2g} in the rows from {rows}")
        rows += len(batch)
    if rows != len(which):
        sys.exit(f"{table} has {rows} rows for {frames} frames")


def evict(data: Path) -> None:
    os.sync()
    for path in data.glob("*.h5"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def disk_rate(data: Path) -> float:
    """The most bytes a second that dd reads from the cold files: all at once, through the page cache or past it."""
    files, rates = list(data.glob("*_data_*.h5")), []
    for flags in ["iflag=direct"], []:
        evict(data)
        began = time.monotonic()
        readers = [subprocess.Popen(["dd", f"if={path}", "of=/dev/null", "bs=16M", "status=none", *flags]) for path in files]
        if not any([reader.wait() for reader in readers]):
            rates.append(sum(path.stat().st_size for path in files) / (time.monotonic() - began))
    return max(rates)


class Workload:
    """One workload's data, pipeline and comparisons."""

    def __init__(self, options: argparse.Namespace, name: str) -> None:
        self.options, self.name, self.on_cpu = options, name, options.device == "cpu"
        self.kind, on_gpu, on_cpu = DATA[name]
        self.frames = options.frames or (on_cpu if self.on_cpu else on_gpu)
        self.method = name if name in SETTINGS else "curve"
        self.data = options.work / f"{self.kind}{self.frames}"
        self.answer = self.data / f"{self.method}.npy"
        self.inputs = self.data / ("*.cbf" if self.kind == "series" else "*_master.h5")
        integrate = {"use": "integrate", "poni": self.data / "scan.poni", "bins": 1000, "polarization": 0.99} | SETTINGS.get(name, {})
        self.stages = [{"use": "load_frames"}, integrate] + [{"use": "merge"}] * (name == "cake")
        self.product = Product(options.binary.resolve(), options.device, options.work, options.repeats)

    def with_peers(self, script: str, *arguments: object) -> str:
        command = [self.options.peers, str(HERE / script), *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def make_data(self) -> None:
        self.with_peers("make_frames.py", self.kind, self.data, self.frames)

    def make_answer(self) -> None:
        self.with_peers("pyfai_peer.py", "answer", self.method, self.data, self.answer)

    def measure(self) -> Doc:
        check = partial(check_table, np.load(self.answer), SHORT_SCAN if self.kind == "scans" else self.frames, self.name == "cake")
        result: Doc = {"workload": self.name} | self.product.measure(self.inputs, self.stages, check)
        if result["records"] != self.frames:
            sys.exit(f"{result['records']} of {self.frames} frames were reduced")
        if self.name == "cold":
            cold = self.product.measure(self.inputs, self.stages, check, partial(evict, self.data))
            disk = disk_rate(self.data) / result["bytes_per_record"]
            return (
                {"workload": self.name} | cold | {"warm": result["rate"], "dd": disk, "of_limit": cold["rate"] / min(result["rate"], disk)}
            )
        if self.name == "tuning":
            by_hand = {" ".join(flags): statistics.median(self.rate_with(flags, check) for _ in result["rates"]) for flags in BY_HAND}
            return result | {"by_hand": by_hand, "of_best": result["rate"] / max(by_hand.values())}
        return result if self.options.alone else result | self.limits(result) | self.peer(result)

    def rate_with(self, setting: tuple[str, str], check: Callable[[Path], None]) -> float:
        run = self.product.run(self.inputs, self.stages, *setting)
        run.check_tables(check)
        return run.rate

    def limits(self, ours: Doc) -> Doc:
        if self.on_cpu or self.name != "curve":
            return {}
        rates = self.product.bench("bus", "--file", self.data / "scan_data_000001.h5", "--rounds", 10)
        bus, feed = rates["pinned memory to device"], rates["feed limit: read and send"]
        moved = ours["rate"] * ours["bytes_per_record"]
        return {"bus": bus, "feed": feed, "of_bus": moved / bus, "of_feed_limit": moved / feed}

    def peer(self, ours: Doc) -> Doc:
        """The best of the ways to use pyFAI on this device."""
        if self.name == "startup":
            seconds = statistics.median(timeit.repeat(self.make_answer, number=1, repeat=self.options.repeats))
            return {"pyfai": {"wall_seconds": seconds}, "times_pyfai": seconds / ours["wall_seconds"]}
        if self.kind not in ("scan", "series"):
            return {}
        if self.on_cpu or self.kind == "series":
            ways = [("cython", processes, 400 if self.kind == "series" else 30) for processes in sorted({1, len(os.sched_getaffinity(0))})]
        else:
            ways = [("opencl", processes, 600) for processes in self.options.peer_processes]
        results: list[Doc] = [json.loads(self.with_peers("pyfai_peer.py", "time", self.method, self.data, *way)) for way in ways]
        best = max(results, key=lambda result: result["rate"])
        return {"pyfai": best, "times_pyfai": ours["rate"] / best["rate"]}


def prepare(workloads: list[Workload]) -> None:
    """Makes whatever is missing, side by side and before any timing."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(Workload.make_data, {w.data: w for w in workloads if not w.data.exists()}.values()))
        list(pool.map(Workload.make_answer, {w.answer: w for w in workloads if not w.answer.exists()}.values()))
    os.sync()


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("workloads", nargs="+", choices=DATA)
    parser.add_argument("--frames", type=int, help="in place of each workload's own number")
    parser.add_argument("--peers", default=sys.executable, help="a Python with pyFAI, if this one has none")
    parser.add_argument("--peer-processes", type=int, nargs="+", default=[4], help="to try with pyFAI on a GPU")
    parser.add_argument("--alone", action="store_true", help="do not time pyFAI")
    options = parser.parse_args()
    options.work = options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    workloads = [Workload(options, name) for name in options.workloads]
    prepare(workloads)
    for workload in workloads:
        print(json.dumps(workload.measure()), flush=True)


if __name__ == "__main__":
    main()
