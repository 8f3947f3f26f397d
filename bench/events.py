"""Times jobrunner on events, and checks every timed table against numpy's counts.

On the CPU the peer is h5py with boost-histogram. On a GPU it is CuPy, which also measures the feed limit.
Prints a line of JSON for each workload. docs/events.md describes them.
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
BANK_EVENTS = 2**27


def axis(column: str, top: int, bins: int) -> Doc:
    return {"column": column, "range": [0, top], "bins": bins}


STAGES: dict[str, list[Doc]] = {
    "spectrum": [{"use": "histogram", "axes": [axis("tof_us", 20_000, 4096)]}],
    "image": [
        {"use": "derive", "columns": {"y": "event_id // 1024", "x": "event_id % 1024"}},
        {"use": "histogram", "axes": [axis("y", 1024, 1024), axis("x", 1024, 1024)]},
    ],
    "map": [{"use": "histogram", "axes": [axis("event_id", 2**20, 1024), axis("tof_us", 20_000, 1024)]}],
}
EVENT_BYTES = {"spectrum": 4, "image": 4, "map": 8}


def check_table(expected: np.ndarray, table: Path) -> None:
    if not np.array_equal(pq.read_table(table, columns=["count"])["count"].to_numpy(), expected):
        sys.exit(f"{table} differs from numpy's counts")


def with_peers(options: argparse.Namespace, *arguments: object) -> str:
    command = [options.peers, str(HERE / "events_peer.py"), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(options: argparse.Namespace, workload: str, data: Path, rate: float) -> Doc:
    """The peer is given the best of several ways to use the cores."""
    cores = len(os.sched_getaffinity(0))
    if options.device == "cpu":
        ways = [json.loads(with_peers(options, "boost", data, workload, *way)) for way in sorted({(1, 1), (1, cores), (cores, 1)})]
        best = max(ways, key=lambda way: way["rate"])
        return {"boost_histogram": best, "times_boost": round(rate / best["rate"], 2)}
    cupy = json.loads(with_peers(options, "cupy", data, workload))
    feed = json.loads(with_peers(options, "feed", data, workload, cores))
    share = rate * EVENT_BYTES[workload] / feed["bytes_per_second"]
    return {"cupy": cupy, "times_cupy": round(rate / cupy["rate"], 1), "feed": feed, "of_feed_limit": round(share, 2)}


def measure(options: argparse.Namespace, workload: str) -> Doc:
    data = options.work / f"events{options.banks}.nxs"
    if not data.exists():
        with_peers(options, "make", data, BANK_EVENTS, options.banks)
    expected = np.load(data.with_suffix(".npz"))[workload] * options.banks
    product = Product(options.binary.resolve(), options.device, options.work, options.repeats)
    stages: list[Doc] = [{"use": "load_events"}, *STAGES[workload]]
    result: Doc = {"workload": workload} | product.measure(data, stages, partial(check_table, expected))
    return result if options.alone else result | compare(options, workload, data, result["rate"])


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("workloads", nargs="+", choices=STAGES)
    parser.add_argument("--banks", type=int, help="of 2**27 events each: 1 on the CPU and 32 on a GPU by default")
    parser.add_argument("--peers", default=sys.executable, help="a Python with h5py and the peer, if this one has none")
    parser.add_argument("--alone", action="store_true", help="do not time the peer")
    options = parser.parse_args()
    options.banks = options.banks or (1 if options.device == "cpu" else 32)
    options.work = options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    for workload in options.workloads:
        print(json.dumps(measure(options, workload)), flush=True)


if __name__ == "__main__":
    main()
