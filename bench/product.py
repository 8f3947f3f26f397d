"""Runs jobrunner for a benchmark, and reads what its run record says."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

Doc = dict[str, Any]

# A child's peak memory starts at its parent's, so the command is started from a process that holds nothing.
PEAK_MEMORY = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


def common_arguments(description: str | None) -> argparse.ArgumentParser:
    """What every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the data, which are kept, and the output")
    parser.add_argument("--repeats", type=int, default=3)
    return parser


def is_like_pyfai(error: np.ndarray) -> bool:
    """error is relative. pyFAI works in float32, which moves a few pixels over a bin's edge or a clipping limit."""
    return bool(np.percentile(error, 99) <= 3e-4 and error.max() <= 1e-2)


@dataclass
class Run:
    """One finished run."""

    output: Path
    folder: Path
    record: Doc
    wall_seconds: float
    peak_mib: float

    @property
    def rate(self) -> float:
        """Frames or events a second, from the first read to the last table synced."""
        return float(self.record["records"] / self.record["steady_seconds"])

    def check_tables(self, check: Callable[[Path], None]) -> None:
        with ThreadPoolExecutor() as pool:
            if not list(pool.map(check, (self.output / "result").iterdir())):
                sys.exit(f"{self.output} has no table")

    @property
    def bytes_per_record(self) -> float:
        """As read from the files."""
        return float(sum(phase["bytes"] for phase in self.record["phases"] if phase["phase"] == "read") / self.record["records"])

    def upload_overlap(self) -> float | None:
        """The share of the uploads' time during which another tile's kernels ran."""
        timings = pq.read_table(self.folder / "timings.parquet")
        phase = np.array(timings["phase"].to_pylist())
        start = timings["start_ns"].to_numpy()
        end = start + timings["duration_ns"].to_numpy()
        if "upload" not in phase:
            return None
        edges = np.unique(np.concatenate([start, end]))

        def busy(name: str) -> np.ndarray:
            begun, ended = (np.searchsorted(np.sort(t[phase == name]), edges[:-1], "right") for t in (start, end))
            return np.asarray(begun > ended)

        # A tile's own kernels wait for its upload, so any that run during it are another's.
        uploading, spans = busy("upload"), np.diff(edges)
        return float(spans[uploading & busy("compute")].sum() / spans[uploading].sum())


@dataclass
class Product:
    """The binary under test, and where it works."""

    binary: Path
    device: str
    work: Path
    repeats: int

    def run(self, inputs: Path, stages: list[Doc], *options: str) -> Run:
        """Runs the stages and writes the table `result`, into an empty output folder."""
        output, pipeline = self.work / "output", self.work / "pipeline.yaml"
        shutil.rmtree(output, ignore_errors=True)
        stages = [*stages, {"use": "write", "table": "result"}]
        pipeline.write_text(json.dumps({"version": 1, "inputs": [inputs], "output": output, "stages": stages}, default=str))
        command = [sys.executable, "-S", "-c", PEAK_MEMORY, str(self.binary), "run", str(pipeline), "--device", self.device, *options]
        began = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        wall_seconds = time.monotonic() - began
        if done.returncode:
            sys.exit(f"jobrunner ended with status {done.returncode}:\n{done.stderr}")
        folder = max((output / "_runs").iterdir())
        return Run(output, folder, json.loads((folder / "run.json").read_text()), wall_seconds, int(done.stdout) / 1024)

    def bench(self, *arguments: object) -> dict[str, float]:
        """The rate of each variant in `jobrunner bench`."""
        command = [str(self.binary), "bench", *map(str, arguments), "--device", self.device, "--json", "--processes", "1"]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
        return {result["variant"]: result["rate"] for benchmark in report["benchmarks"] for result in benchmark["results"]}

    def measure(self, inputs: Path, stages: list[Doc], check: Callable[[Path], None], before: Callable[[], None] | None = None) -> Doc:
        """Times several runs, each after before or else after one run that warms the page cache. check is given every table."""
        if not before:
            self.run(inputs, stages)
        runs = []
        for _ in range(self.repeats):
            if before:
                before()
            runs.append(self.run(inputs, stages))
            runs[-1].check_tables(check)
        last = runs[-1]
        return {
            "device": last.record["devices"][0]["model"],
            "records": last.record["records"],
            "rate": statistics.median(run.rate for run in runs),
            "rates": [round(run.rate, 1) for run in runs],
            "bytes_per_record": round(last.bytes_per_record),
            "wall_seconds": round(statistics.median(run.wall_seconds for run in runs), 3),
            "peak_mib": round(max(run.peak_mib for run in runs)),
            "upload_overlap": last.upload_overlap(),
            "seconds": {f"{p['stage']} {p['phase']}": round(p["seconds"], 3) for p in last.record["phases"]},
        }
