"""Measures the whole table of docs/performance.md on this machine, peers included, and prints it in Markdown.

Each part runs another script here. Their lines of JSON are added to results.jsonl in the work folder, from which chart.py draws.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from product import Doc, Product, common_arguments

HERE = Path(__file__).resolve().parent
VARIANTS = ["empty", "dense", "uint16", "16M"]
EVENTS = ["events.py", "spectrum", "image", "map"]
GPU_PARTS = {"frames": ["frames.py", "curve", "scans", "cake", "clip", "startup", "tuning", "cold", *VARIANTS], "events": EVENTS}
CPU_PARTS = {
    "cpu-frames": ["frames.py", "curve", "startup"],
    "cpu-variants": ["frames.py", "curve", *VARIANTS, "--alone"],
    "cpu-one": ["frames.py", "curve", "--alone"],
    "cpu-long": ["frames.py", "curve", "--alone", "--frames", "5000"],
    "cpu-events": EVENTS,
    "jobs": ["jobs.py"],
}
RATIOS = {
    "times_pyfai": "{:.1f} × pyFAI",
    "times_boost": "{:.1f} × boost-histogram",
    "times_cupy": "{:.1f} × CuPy",
    "of_feed_limit": "{:.0%} of the feed limit",
    "of_bus": "{:.0%} of the bus",
    "of_limit": "{:.0%} of dd",
    "of_best": "{:.0%} of the best setting by hand",
    "of_curve": "{:.0%} of `curve`",
    "efficiency": "{:.0%} parallel efficiency",
}


def measure(options: argparse.Namespace, part: str) -> Iterator[Doc]:
    if part == "kernels":
        rates = Product(options.binary.resolve(), options.device, options.work, options.repeats).bench("integrate")
        yield {"workload": "kernels", "rate": rates["decode, census and integrate"], "variants": rates}
        return
    script, *arguments = (GPU_PARTS | CPU_PARTS)[part]
    peers = sys.executable if part == "events" else options.peers
    command = [sys.executable, HERE / script, options.binary, *arguments, "--work", options.work, "--repeats", options.repeats]
    command += ["--device", options.device if part in GPU_PARTS else "cpu", "--peers", peers]
    pinning = ["taskset", "-c", min(os.sched_getaffinity(0))] * (part == "cpu-one")
    with subprocess.Popen(list(map(str, pinning + command)), stdout=subprocess.PIPE) as child:
        yield from map(json.loads, child.stdout or [])
    if child.returncode:
        sys.exit(f"{script} failed")


def latest(path: Path) -> dict[tuple[str, str], Doc]:
    """The last result of each part and workload, with the ratios between them."""
    results = {(result["part"], result["workload"]): result for result in map(json.loads, path.read_text().splitlines())}
    for (part, workload), result in results.items():
        if workload in ("scans", *VARIANTS) and (part, "curve") in results:
            result["of_curve"] = result["rate"] / results[part, "curve"]["rate"]
        if part in ("cpu-frames", "cpu-long") and workload == "curve" and ("cpu-one", "curve") in results:
            result["efficiency"] = result["rate"] / results["cpu-one", "curve"]["rate"] / result["cores"]
        if workload == "jobs":
            result["times_pyfai"] = min(way["times_pyfai"] for way in result["pyfai"])
    return results


def row(result: Doc) -> str:
    machine = "GPU" if result["part"] not in CPU_PARTS else f"CPU × {result['cores']}"
    machine += f", {result['records']:,} frames" if result["part"] == "cpu-long" else ""
    rate = f"{result['rate']:,.0f} frames/s"
    if result["workload"] == "startup":
        rate = f"{result['wall_seconds']:.2f} s"
    elif result["workload"] in EVENTS:
        rate = f"{result['rate'] / 1e9:.2f} G events/s"
    ratios = ", ".join(text.format(result[key]) for key, text in RATIOS.items() if key in result)
    return f"| `{result['workload']}` | {machine} | {rate} | {ratios} | {result.get('peak_mib', '')} |"


def main() -> None:
    parser = common_arguments(__doc__)
    every = [*GPU_PARTS, "kernels", *CPU_PARTS]
    parser.add_argument("--parts", nargs="*", choices=every, help="to measure: by default all that the device allows")
    parser.add_argument("--peers", default=sys.executable, help="a Python with pyFAI and boost-histogram, if this one has none")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    path = options.work / "results.jsonl"
    with path.open("a") as results:
        for part in options.parts if options.parts is not None else CPU_PARTS if options.device == "cpu" else every:
            cores = 1 if part == "cpu-one" else len(os.sched_getaffinity(0))
            for result in measure(options, part):
                print(json.dumps({"part": part, "cores": cores} | result), file=results, flush=True)
    print("| Workload | On | Rate | Beside | Peak host MiB |\n|---|---|---|---|---|", *map(row, latest(path).values()), sep="\n")


if __name__ == "__main__":
    main()
