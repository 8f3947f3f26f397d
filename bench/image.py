"""Thresholds, equalises and previews a huge 8-bit image under two budgets, and checks both against NumPy and each other.

Prints a line of JSON for each budget. docs/images.md describes it.
"""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from product import Doc, Product, Run, common_arguments

BOX, STRIP_ROWS, BRIGHTNESSES = 64, 256, 4


def previews(source: str, table: str) -> list[Doc]:
    return [
        {"use": "preview", "id": table, "from": source, "factor": BOX},
        {"use": "write", "table": table, "format": "png"},
        {"use": "write", "table": f"{table}_values", "format": "npy"},
    ]


STAGES: list[Doc] = [
    {"use": "load_frames"},
    *previews("load_frames", "before"),
    {"use": "equalize", "from": "load_frames"},
    *previews("equalize", "after"),
    {"use": "threshold", "from": "load_frames"},
]


class Sky:
    """A square image of one strip, moved along and brightened as it repeats, so that its answers are cheap to find."""

    def __init__(self, side: int) -> None:
        random = np.random.default_rng(1)
        x = np.arange(side)
        glow = 10 + 20 * x / side + 25 * np.sin(x / 3000) ** 8
        strip = glow.astype(np.uint8) + random.integers(0, 12, (STRIP_ROWS, side), np.uint8)
        squares = np.arange(-8, 8) ** 2
        star = 180 * np.exp(-(squares[:, None] + squares) / 18)
        for left in range(0, side, 32):
            top = random.integers(STRIP_ROWS - 16)
            strip[top : top + 16, left : left + 16] += (star * random.uniform(0.3, 1)).astype(np.uint8)
        self.side, self.repeats = side, range(side // STRIP_ROWS)
        self.strips = [strip + np.uint8(extra) for extra in range(BRIGHTNESSES)]

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (self.side, self.side)})
            for k in self.repeats:
                file.write(np.roll(self.strips[k % BRIGHTNESSES], k * BOX, 1).data)

    def preview(self, greys: np.ndarray) -> np.ndarray:
        boxes = [greys[strip].reshape(-1, BOX, self.side // BOX, BOX).sum((1, 3)) // BOX**2 for strip in self.strips]
        return np.concatenate([np.roll(boxes[k % BRIGHTNESSES], k, 1) for k in self.repeats])

    def answers(self) -> tuple[Doc, dict[str, np.ndarray]]:
        """The threshold's row, and the previews."""
        each = [np.bincount(strip.ravel(), minlength=256) for strip in self.strips]
        counts, levels = np.sum([each[k % BRIGHTNESSES] for k in self.repeats], axis=0), np.arange(256)
        n, sums = np.cumsum(counts), np.cumsum(counts * levels)
        with np.errstate(invalid="ignore"):
            t = int(np.nanargmax(1.0 * n * (n[-1] - n) * (sums / n - (sums[-1] - sums) / (n[-1] - n)) ** 2))
        row = {"threshold": t, "count": n[-1] - n[t], "sum": sums[-1] - sums[t], "max": levels[counts > 0][-1]}
        return row, {"before": self.preview(levels.astype(np.uint8)), "after": self.preview((255 * n // n[-1]).astype(np.uint8))}


def check(output: Path, row: Doc, pictures: dict[str, np.ndarray]) -> None:
    got = pq.read_table(next((output / "result").iterdir()), columns=list(row)).to_pylist()
    if got != [row]:
        sys.exit(f"the threshold's row is {got}, and should be {row}")
    for name, picture in pictures.items():
        if not np.array_equal(np.load(next((output / f"{name}_values").glob("*/*.npy"))), picture):
            sys.exit(f"the preview {name} differs from NumPy's")


def table_files(output: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in output.glob("[a-z]*/**/*") if path.is_file()}


def pass_seconds(run: Run) -> list[float]:
    """From the first read of each pass to the end of its last tile."""
    timings = pq.read_table(run.folder / "timings.parquet", filters=[("tile", ">=", 0)])
    number, start = timings["pass"].to_numpy(), timings["start_ns"].to_numpy()
    end = start + timings["duration_ns"].to_numpy()
    return [float(end[number == k].max() - start[number == k].min()) / 1e9 for k in np.unique(number)]


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--side", type=int, default=131072, help=f"in pixels, a multiple of {STRIP_ROWS}; the default makes 16 GiB")
    parser.add_argument("--memory", default="256MiB", help="the budget to compare with the default")
    options = parser.parse_args()
    work, sky = options.work.resolve(), Sky(options.side)
    work.mkdir(parents=True, exist_ok=True)
    image = work / f"sky{options.side}.npy"
    if not image.exists() or image.stat().st_size < options.side**2:
        sky.write(image)
    product, answers = Product(options.binary.resolve(), options.device, work, options.repeats), sky.answers()
    first = table_files(product.run(image, STAGES).output)  # which also warms the page cache
    for budget in [[], ["--memory", options.memory]]:
        runs, passes = [], []
        for _ in range(options.repeats):
            runs.append(product.run(image, STAGES, *budget))
            passes.append(pass_seconds(runs[-1]))
            check(runs[-1].output, *answers)
            if table_files(runs[-1].output) != first:
                sys.exit(f"the files differ from the first run's with {budget}")
        result = {
            "memory": options.memory if budget else "default",
            "device": runs[-1].record["devices"][0]["model"],
            "pass_gb_per_s": [round(options.side**2 / 1e9 / seconds, 2) for seconds in np.median(passes, axis=0)],
            "wall_seconds": round(statistics.median(run.wall_seconds for run in runs), 2),
            "peak_mib": round(max(run.peak_mib for run in runs)),
            "seconds": {f"{p['stage']} {p['phase']}": round(p["seconds"], 3) for p in runs[-1].record["phases"]},
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
