"""Times the three methods of splat on events from crowded to scattered, and checks every timed image against numpy.

One file holds a stretch of events for each density, so that one run times them all, by the device's own clock.
Prints a line of JSON for each density and number of channels. docs/events.md describes them.
"""

import json
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from product import Doc, Product, Run, common_arguments

WIDTH, HEIGHT, CHUNK = 3840, 2160, 16384
FWHM, BETA, TAIL = 2.7, 4.5, 1e-4
ALPHA = FWHM / (2 * np.sqrt(2 ** (1 / BETA) - 1))
RADIUS = ALPHA * np.sqrt(TAIL ** (1 / (1 - BETA)) - 1)
REACH, PHASES = int(np.ceil(RADIUS)) + 1, 32
METHODS = ("tile_owned", "atomic", "adaptive")
COLOURS = ("red", "green", "blue")
# Each stretch has the same events, shifted by whole pixels within a box around the image's centre.
# The first few are not timed, as kernels are still being loaded and slots pinned while they run.
WARM_UP = (256, 1408, 256, 1408, 1408)
BOXES = [(side, side) for side in (*WARM_UP, 32, 160, 352, 704, 1408)] + [(WIDTH - 64, HEIGHT - 64)]
NAMES = {len(WARM_UP): "crowded", len(BOXES) - 1: "scattered"}
WINDOW = 4  # pixels are checked in a square at the centre, where four tiles meet
LEFT, TOP = WIDTH // 2 - WINDOW // 2, HEIGHT // 32 * 16 - WINDOW // 2


def stamps(fx: np.ndarray, fy: np.ndarray) -> np.ndarray:
    """The weights around events at these places within a pixel, by a phase table and the footprint's rule."""
    points, weights = np.polynomial.legendre.leggauss(4)
    d = np.arange(-REACH, REACH + 1)
    squares = ((d[None, :, None] + 0.5 - np.arange(PHASES + 1)[:, None, None] / PHASES + points / 2) / ALPHA) ** 2
    profile = (1 + squares[:, None, :, None, :, None] + squares[None, :, None, :, None, :]) ** -BETA
    table = (profile @ weights @ weights * (BETA - 1) / (4 * np.pi * ALPHA**2)).astype(np.float32)
    i, j = (fx * PHASES).astype(int), (fy * PHASES).astype(int)
    u, v = (fx * PHASES - i)[:, None, None], (fy * PHASES - j)[:, None, None]
    blend = (1 - v) * ((1 - u) * table[j, i] + u * table[j, i + 1]) + v * ((1 - u) * table[j + 1, i] + u * table[j + 1, i + 1])
    inside = (d + 0.5 - fy[:, None])[:, :, None] ** 2 + (d + 0.5 - fx[:, None])[:, None, :] ** 2 <= RADIUS**2
    return np.asarray(blend * inside)


@dataclass
class Workload:
    """A file of events, and what numpy makes of it."""

    path: Path
    stretch: int
    per_square: list[float]
    totals: np.ndarray
    window: np.ndarray


def make_workload(path: Path, stretch: int) -> Workload:
    random = np.random.default_rng(1)
    fx, fy = random.integers(0, 2**30, (2, 4096)) / 2**30
    kind, weights = random.integers(0, len(fx), stretch), stamps(fx, fy)
    colours = random.random((len(COLOURS), stretch), np.float32)
    made = Workload(path, stretch, [], len(BOXES) * (colours @ weights.sum((1, 2))[kind]), np.zeros((len(COLOURS), WINDOW, WINDOW)))
    padded, batches = np.pad(weights, ((0, 0), (WINDOW, WINDOW), (WINDOW, WINDOW))), []
    for across, down in BOXES:
        x, y = LEFT - across // 2 + random.integers(0, across, stretch), TOP - down // 2 + random.integers(0, down, stretch)
        batches.append(pa.record_batch([x + fx[kind], y + fy[kind], *colours], ["x", "y", *COLOURS]))
        made.per_square.append(CHUNK / len(np.unique(y[:CHUNK] // 32 * WIDTH + x[:CHUNK] // 32)))
        near = np.flatnonzero((abs(x - LEFT - WINDOW // 2) <= REACH + WINDOW // 2) & (abs(y - TOP - WINDOW // 2) <= REACH + WINDOW // 2))
        rows, columns = TOP - y[near] + REACH + WINDOW, LEFT - x[near] + REACH + WINDOW
        for row, column in np.ndindex(WINDOW, WINDOW):
            made.window[:, row, column] += colours[:, near] @ padded[kind[near], rows + row, columns + column]
    with pa.ipc.new_file(path, batches[0].schema) as writer:
        writer.write_table(pa.Table.from_batches(batches))
    return made


def stages(method: str, channels: int) -> list[Doc]:
    """The image stays on the device. A histogram with a bin for each pixel of the window brings those back."""
    window = (("frame", 0, channels), ("y", TOP, WINDOW), ("x", LEFT, WINDOW))
    axes = [{"column": column, "range": [first, first + bins], "bins": bins} for column, first, bins in window]
    return [
        {"use": "load_events"},
        {"use": "splat", "width": WIDTH, "height": HEIGHT, "channels": COLOURS[:channels], "method": method},
        {"use": "frame_stats"},
        {"use": "write", "table": "totals"},
        {"use": "histogram", "from": "splat", "axes": axes, "weight": "value"},
    ]


def error_of(run: Run, workload: Workload, channels: int) -> float:
    got = np.concatenate([pq.read_table(run.output / table)["sum"].to_numpy() for table in ("totals", "result")])
    error = float(np.abs(got / np.concatenate([workload.totals[:channels], workload.window[:channels].ravel()]) - 1).max())
    if not error < 1e-10:
        sys.exit(f"{run.output} differs from numpy by {error}")
    return error


def chunk_times(run: Run, stretch: int) -> list[float]:
    """Microseconds for a chunk in each stretch. A tile's first row is its events', and the last tile has one more."""
    rows = pq.read_table(run.folder / "timings.parquet", filters=[("stage", "=", "splat"), ("phase", "=", "compute")])
    tiles: dict[int, int] = {}
    for row in rows.sort_by("start_ns").to_pylist():
        tiles.setdefault(row["tile"], row["duration_ns"])
    if len(tiles) % len(BOXES):
        sys.exit(f"{len(tiles)} tiles cannot tell {len(BOXES)} densities apart: raise --events")
    stretches = np.array([tiles[tile] for tile in sorted(tiles)]).reshape(len(BOXES), -1)
    return list(stretches.sum(1) / 1e3 / (stretch / CHUNK))


def measure(product: Product, workload: Workload, seconds: float) -> list[Doc]:
    """Each round runs the methods in another order. None starts unless it should end in time."""
    times: defaultdict[tuple[int, str], list[list[float]]] = defaultdict(list)
    began, error = time.monotonic(), 0.0
    for done in range(product.repeats):
        if done and (time.monotonic() - began) * (done + 1) / done > seconds:
            break
        for channels in (3, 1):
            for method in METHODS[done % 3 :] + METHODS[: done % 3]:
                run = product.run(workload.path, stages(method, channels))
                error = max(error, error_of(run, workload, channels))
                times[channels, method].append(chunk_times(run, workload.stretch))
    lines: list[Doc] = [{"device": run.record["devices"][0], "events_per_density": workload.stretch, "greatest_error": error}]
    for channels in (3, 1):
        for box in range(len(WARM_UP), len(BOXES)):
            samples = {method: [round(sample[box], 1) for sample in times[channels, method]] for method in METHODS}
            tiled, atomic, adaptive = (statistics.median(samples[method]) for method in METHODS)
            line = {"events": NAMES.get(box, "between"), "channels": channels, "per_square": round(workload.per_square[box], 1)}
            ratios = {"tile_owned_over_atomic": round(tiled / atomic, 2), "adaptive_over_best": round(adaptive / min(tiled, atomic), 2)}
            lines.append(line | ratios | {"us_per_chunk": samples})
    return lines


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--events", type=int, default=20, help="2 to this power for each density")
    parser.add_argument("--seconds", type=float, default=20, help="make fewer repeats rather than take longer")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    workload = make_workload(work / "splat.arrow", 2**options.events)
    for line in measure(Product(options.binary.resolve(), options.device, work, options.repeats), workload, options.seconds):
        print(json.dumps(line))


if __name__ == "__main__":
    main()
