"""Writes the events that events.py bins, and times other ways to bin them. Each timing prints JSON.

usage: events_peer.py make FILE EVENTS BANKS
       events_peer.py boost FILE WORKLOAD PROCESSES THREADS
       events_peer.py cupy FILE WORKLOAD
       events_peer.py feed FILE WORKLOAD READERS

All banks keep their events in the same two raw files beside it, so a file fits the page cache at any length. The peers write no table.
"""

import importlib
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

ID, TIME = "event_id", "event_time_offset"
PIXELS, FRAME_US, PULSE_EVENTS = 2**20, 20_000, 2**14
COLUMNS = {"spectrum": [TIME], "image": [ID], "map": [ID, TIME]}
AXES = {"spectrum": [(4096, 0, FRAME_US)], "image": [(1024, 0, 1024)] * 2, "map": [(1024, 0, PIXELS), (1024, 0, FRAME_US)]}
BANK = "entry/bank0_events"
PIECE = 2**22
FEED_BYTES = 32 << 20


def coordinates(workload: str, columns: list[Any]) -> list[Any]:
    return [columns[0] >> 10, columns[0] & 1023] if workload == "image" else columns


def pieces(bank: h5py.Group, workload: str, piece: int, share: int = 0, shares: int = 1) -> Iterator[list[np.ndarray]]:
    """Reads the columns into buffers that are used again."""
    datasets = [bank[name] for name in COLUMNS[workload]]
    buffers = [np.empty(piece, dataset.dtype) for dataset in datasets]
    for first in range(share * piece, len(datasets[0]), shares * piece):
        for dataset, buffer in zip(datasets, buffers, strict=True):
            dataset.read_direct(buffer, np.s_[first : first + piece])
        yield buffers


def exact_counts(bank: h5py.Group, workload: str) -> np.ndarray:
    """Every edge is a whole multiple of a width that float64 holds, so a quotient is as good as a search."""
    shape = [bins for bins, _, _ in AXES[workload]]
    counts = np.zeros(np.prod(shape), np.int64)
    for columns in pieces(bank, workload, PIECE):
        values = zip(coordinates(workload, columns), AXES[workload], strict=True)
        bins = [(value.astype(np.float64) / (top / bins)).astype(np.int64) for value, (bins, _, top) in values]
        counts += np.bincount(np.ravel_multi_index(bins, shape), minlength=len(counts))
    return counts


def make(path: Path, events: int, banks: int) -> None:
    """Pixels are hit evenly. Half of the flight times lie in forty peaks."""
    noise = np.random.default_rng(1)
    with h5py.File(path, "w") as file:
        file.create_group("entry").attrs["NX_class"] = "NXentry"
        for number in range(banks):
            bank = file.create_group(f"entry/bank{number}_events")
            bank.attrs["NX_class"] = "NXevent_data"
            for name, kind in (ID, np.uint32), (TIME, np.float32):
                bank.create_dataset(name, (events,), kind, external=[(str(path.with_suffix(f".{name}")), 0, 4 * events)])
            bank[TIME].attrs["units"] = "microsecond"
            bank["event_index"] = np.arange(0, events, PULSE_EVENTS, dtype=np.uint64)
            bank.create_dataset("event_time_zero", data=np.arange(events // PULSE_EVENTS) / 50).attrs["units"] = "second"
        for first in range(0, events, PIECE):
            peaks = 480 * noise.integers(1, 41, PIECE) + 20 * noise.standard_normal(PIECE, np.float32)
            bank[TIME][first : first + PIECE] = np.where(noise.random(PIECE) < 0.5, peaks, noise.uniform(0, FRAME_US - 1, PIECE))
            bank[ID][first : first + PIECE] = noise.integers(0, PIXELS, PIECE, np.uint32)
        answers: dict[str, Any] = {workload: exact_counts(bank, workload) for workload in AXES}
    np.savez(path.with_suffix(".npz"), **answers)


def rate_of(count: Callable[[], int]) -> float:
    """The median of three runs, after one that warms up."""
    rates = []
    for _ in range(4):
        began = time.monotonic()
        rates.append(count() / (time.monotonic() - began))
    return statistics.median(rates[1:])


def boost_share(path: Path, workload: str, threads: int, shares: int, share: int) -> np.ndarray:
    bh = importlib.import_module("boost_histogram")
    histogram = bh.Histogram(*(bh.axis.Regular(*axis) for axis in AXES[workload]), storage=bh.storage.Int64())
    with h5py.File(path) as file:
        # Threads each fill a copy of the bins, which takes long pieces to pay off. One is fastest within its cache.
        for columns in pieces(file[BANK], workload, 4 * PIECE if threads > 1 else 2**18, share, shares):
            histogram.fill(*coordinates(workload, columns), threads=threads)
    return np.asarray(histogram.view())


def boost(path: Path, workload: str, processes: int, threads: int) -> dict[str, float]:
    with multiprocessing.Pool(processes) as pool:
        work = partial(boost_share, path, workload, threads, processes)
        rate = rate_of(lambda: int(np.sum(pool.map(work, range(processes), 1))))
    return {"rate": rate, "processes": processes, "threads": threads}


def cupy(path: Path, workload: str) -> dict[str, float]:
    cp = importlib.import_module("cupy")
    edges = [cp.linspace(lo, hi, bins + 1) for bins, lo, hi in AXES[workload]]

    def count() -> int:
        counts = cp.zeros([len(axis) - 1 for axis in edges])
        with h5py.File(path) as file:
            for columns in pieces(file[BANK], workload, 4 * PIECE):
                values = coordinates(workload, [cp.asarray(column) for column in columns])
                counts += (cp.histogram(values[0], edges[0]) if len(edges) == 1 else cp.histogram2d(*values, edges))[0]
        return int(counts.sum())

    return {"rate": rate_of(count)}


def feed(path: Path, workload: str, readers: int) -> dict[str, float]:
    """Copies the workload's columns from the page cache through pinned memory to the device, and runs no kernel."""
    cp = importlib.import_module("cupy")
    with h5py.File(path) as file:
        stored = [bank[name].external[0] for bank in file["entry"].values() for name in COLUMNS[workload]]
    descriptors = {name: os.open(name, os.O_RDONLY) for name, _, _ in set(stored)}
    spans = [(descriptors[name], at) for name, _, size in stored for at in range(0, size, FEED_BYTES)]
    slots = [
        (cp.cuda.alloc_pinned_memory(FEED_BYTES), cp.cuda.alloc(FEED_BYTES), cp.cuda.Stream(non_blocking=True)) for _ in range(2 * readers)
    ]

    def read(reader: int) -> None:
        for turn, (descriptor, offset) in enumerate(spans[reader::readers]):
            pinned, target, stream = slots[2 * reader + turn % 2]
            stream.synchronize()
            os.preadv(descriptor, [np.frombuffer(pinned, np.uint8, FEED_BYTES).data], offset)
            target.copy_from_host_async(pinned.ptr, FEED_BYTES, stream)

    def copy() -> int:
        with ThreadPoolExecutor(readers) as pool:
            list(pool.map(read, range(readers)))
        cp.cuda.Device().synchronize()
        return len(spans) * FEED_BYTES

    return {"bytes_per_second": rate_of(copy), "readers": readers}


if __name__ == "__main__":
    commands: dict[str, Callable[..., object]] = {"make": make, "boost": boost, "cupy": cupy, "feed": feed}
    arguments = [int(word) if word.isdigit() else word for word in sys.argv[3:]]
    print(json.dumps(commands[sys.argv[1]](Path(sys.argv[2]), *arguments)))
