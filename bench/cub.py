"""Sets jobrunner's sums and histograms beside CUB's, on resident values of the same types and sizes.

usage: cub.py REPORT.json [PROGRAM]

REPORT.json is the output of `jobrunner bench reduce histogram --json`, just taken on the first NVIDIA card.
PROGRAM is cub.cu compiled; without it, nvcc builds one. The exit status is 1 if a goal is missed.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

GOALS = {"reduce": 0.9, "histogram": 0.8}
# The variants that stages use name their type. The others are only there for comparison.
VARIANT = re.compile(r"(?P<type>(?:uint|float)\d+)(?: \w+, (?P<bins>\d+) bins)?")


def build(folder: Path) -> Path:
    program = folder / "cub"
    subprocess.run(["nvcc", "-O2", "-std=c++17", "-arch=native", "-o", program, Path(__file__).with_suffix(".cu")], check=True)
    return program


def medians(program: Path, cases: list[str]) -> list[float]:
    """Each case's median time in one process."""
    lines = subprocess.run([program, *cases], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [statistics.median(map(float, line.split())) for line in lines]


def compare(report: dict[str, Any], program: Path) -> bool:
    ours = [
        (benchmark["name"], result, f"{match['type']}:{result['items']}:{match['bins'] or 0}")
        for benchmark in report["benchmarks"]
        for result in benchmark["results"]
        if benchmark["name"] in GOALS and (match := VARIANT.search(result["variant"]))
    ]
    if not ours or report["device"]["name"] != "cuda:0":
        sys.exit("the report holds no sums or histograms on cuda:0")
    processes = [medians(program, [case for _, _, case in ours]) for _ in range(report["processes"])]
    print(f"{report['device']['model']} ({report['device']['driver']}), in G values/s, with the range of the processes' medians")
    print(f"{'':28}{'jobrunner':>22}{'CUB':>22}{'ratio':>8}{'goal':>6}")
    met = []
    for (name, result, _), theirs in zip(ours, zip(*processes, strict=True), strict=True):
        billions, cub = result["items"] / 1e9, statistics.median(theirs)
        rates = (
            f"{billions / median:.0f} ({billions / max(times):.0f}-{billions / min(times):.0f})".rjust(22)
            for median, times in ((result["median"], result["range"]), (cub, theirs))
        )
        ratio = cub / result["median"]
        met.append(ratio >= GOALS[name])
        print(f"{result['variant']:28}{''.join(rates)}{ratio:8.2f}{GOALS[name]:6.2f}{'' if met[-1] else '  missed'}")
    return all(met)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        cub_program = Path(sys.argv[2]).resolve() if sys.argv[2:] else build(Path(scratch))
        sys.exit(not compare(json.loads(Path(sys.argv[1]).read_text()), cub_program))
