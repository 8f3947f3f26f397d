"""Times many jobs of one Pilatus 100K frame beside pyFAI-integrate, and checks every timed table against the curve that it wrote.

Prints a line of JSON. Both programs are timed from start to exit. Only jobrunner syncs its files.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from product import Doc, Product, Run, common_arguments, is_like_pyfai

BINS = 1000
POLARIZATION = 0.99


def run_peer(program: Path, data: Path, output: Path, processes: int) -> float:
    """Shares the files among the processes, which leave a curve for each in output. Gives the seconds."""
    output.mkdir()
    poni = dict(line.split(": ", 1) for line in (data / "scan.poni").read_text().splitlines() if line[0] != "#")
    geometry = {key.lower(): value if key == "Detector" else json.loads(value) for key, value in poni.items()}
    geometry["dist"] = geometry.pop("distance")
    settings = {"application": "pyfai-integrate", "version": 5, "poni": geometry, "nbpt_rad": BINS, "nbpt_azim": 1, "unit": "q_nm^-1"}
    settings |= {"method": ["bbox", "csr", "cython"], "error_model": "poisson", "polarization_description": [POLARIZATION, 0]}
    config = output / "settings.json"
    config.write_text(json.dumps(settings))
    files = sorted(path.name for path in data.glob("*.cbf"))
    threads = {"OMP_NUM_THREADS": str(len(os.sched_getaffinity(0)) // processes), "OPENBLAS_NUM_THREADS": "1"}
    command = [str(program), "--no-gui", "--json", str(config), "--output", str(output)]
    os.sync()
    began = time.monotonic()
    shares = [
        subprocess.Popen(command + files[i::processes], cwd=data, env=os.environ | threads, stdout=subprocess.DEVNULL)
        for i in range(processes)
    ]
    statuses = [share.wait() for share in shares]
    if any(statuses):
        sys.exit("pyFAI-integrate failed")
    return time.monotonic() - began


def check_tables(run: Run, curves: dict[str, np.ndarray]) -> None:
    """curves holds pyFAI's intensities by job. It gives 0 for an empty bin, and folds what lies beyond into the outer ones."""
    table = pq.read_table(run.output / "result", columns=["job", "intensity"])
    jobs = table["job"].to_pylist()
    if sorted(jobs) != sorted(curves):
        sys.exit(f"{run.output} has {len(jobs)} rows for {len(curves)} files")
    got = table["intensity"].combine_chunks().flatten().to_numpy().reshape(-1, BINS)[:, 1:-1]
    want = np.array([curves[job] for job in jobs])[:, 1:-1]
    error = np.abs(np.nan_to_num(got) - want) / (np.abs(want) + 1e-3 * want.mean())
    if not is_like_pyfai(error):
        sys.exit(f"{run.output} differs from pyFAI by up to {error.max():.2g}")


def compare(options: argparse.Namespace, data: Path, scratch: Path) -> tuple[list[Run], dict[int, float]]:
    """Our runs, and pyFAI's seconds by its processes. Each has a new folder: ext4 is slow to make files just after deleting many."""
    program, ways = options.peers.with_name("pyFAI-integrate"), sorted({1, len(os.sched_getaffinity(0))})
    peer = {processes: run_peer(program, data, scratch / f"pyfai{processes}", processes) for processes in ways}
    curves = {f"{data.name}__{path.stem}": np.loadtxt(path, usecols=1) for path in (scratch / "pyfai1").glob("*.dat")}

    integrate = {"use": "integrate", "poni": data / "scan.poni", "bins": BINS, "polarization": POLARIZATION}
    stages: list[Doc] = [{"use": "load_frames", "series": False}, integrate]
    product, runs = Product(options.binary.resolve(), options.device, data.parent, options.repeats), []
    for repeat in range(options.repeats):
        os.sync()  # or the run's syncs would wait for what came before
        runs.append(product.run(data / "*.cbf", stages))
        check_tables(runs[-1], curves)
        runs[-1].output.rename(scratch / f"output{repeat}")
    return runs, peer


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--peers", type=Path, default=sys.executable, help="a Python with pyFAI, if this one has none")
    options = parser.parse_args()
    work = options.work.resolve()
    data = work / f"jobs{options.jobs}"
    if not data.exists():
        subprocess.run([options.peers, Path(__file__).with_name("make_frames.py"), "jobs", data, str(options.jobs)], check=True)

    with tempfile.TemporaryDirectory(dir=work) as scratch:
        runs, peer = compare(options, data, Path(scratch))
    seconds = statistics.median(run.wall_seconds for run in runs)
    result = {
        "workload": "jobs",
        "device": runs[-1].record["devices"][0]["model"],
        "jobs": options.jobs,
        "rate": round(options.jobs / seconds),
    }
    result |= {"wall_seconds": [round(run.wall_seconds, 2) for run in runs], "peak_mib": round(max(run.peak_mib for run in runs))}
    result["pyfai"] = [
        {"processes": n, "wall_seconds": round(wall, 1), "times_pyfai": round(wall / seconds, 1)} for n, wall in peer.items()
    ]
    print(json.dumps(result))


if __name__ == "__main__":
    main()
