"""Writes NeXus event files and a calibration with h5py, in the ways that facilities differ."""

import json
import sys
from pathlib import Path

import h5py
import numpy as np

folder = Path(sys.argv[1])
rng = np.random.default_rng(1)
START = "2026-03-01T12:00:00+01:00"
START_NS = 1772362800 * 10**9


def group(parent, name, nx_class):
    made = parent.create_group(name)
    made.attrs["NX_class"] = nx_class
    return made


def field(parent, name, data, units=None, **attrs):
    parent[name] = data
    parent[name].attrs.update(attrs | ({"units": units} if units else {}))


def bank(parent, name, ids, times, units, index, pulses, **storage):
    made = group(parent, name, "NXevent_data")
    made.create_dataset("event_id", data=ids, **storage)
    made.create_dataset("event_time_offset", data=times, **storage).attrs["units"] = units
    made["event_index"] = index
    pulses = np.asarray(pulses)
    if pulses.dtype.kind == "f":
        field(made, "event_time_zero", pulses, "s", offset=START)
    else:
        field(made, "event_time_zero", pulses, "ns")
    return made


def small_bank(parent, name="events"):
    return bank(parent, name, [1, 2], [5.0, 6.0], "us", [0, 1], [0.0, 1.0])


def write_storage():
    """The same events in every layout."""
    ids, times = rng.integers(0, 1000, 5000, "u4"), rng.random(5000, "f4")
    index = np.sort(np.append(rng.integers(0, 5000, 49), 0))
    pulses = np.arange(50) / 4
    layouts = {
        "contiguous": {},
        "chunked": {"chunks": (64,)},
        "gzip": {"chunks": (300,), "compression": "gzip", "shuffle": True},
        "one_chunk": {"chunks": (5000,), "compression": "gzip"},
    }
    with h5py.File(folder / "storage.nxs", "w", userblock_size=512) as f:
        entry = group(f, "entry", "NXentry")
        for name, storage in layouts.items():
            bank(entry, name, ids, times, "us", index, pulses, **storage)
        bank(entry, "swapped", ids.astype(">u4"), times.astype(">f4"), "us", index, pulses, chunks=(64,))
    per_event = np.repeat(pulses, np.diff(index, append=5000))
    return {"event_id": ids.tolist(), "tof_us": times.tolist(), "pulse_time": per_event.tolist()}


def write_mixed():
    """Banks that differ in types, units, clocks and pulses, beside some that are set aside."""
    with h5py.File(folder / "mixed.nxs", "w") as f:
        entry = group(f, "entry", "NXentry")
        entry["start_time"] = START
        stamps = [START_NS + 11 * 10**9, START_NS + 13 * 10**9]
        bank(entry, "bank10_events", np.array([7, 8], "i2"), np.array([9, 4000], "u4"), "ns", [0, 1], stamps)
        index = np.array([0, 2, 2, 2**64 - 1], "u8")
        first = bank(entry, "bank2_events", np.array([1, 2, 3], "u4"), np.array([1, 2, 3], "f4"), "us", index, [10.0, 11, 12, 13])
        group(entry, "bank3_events", "NXevent_data")["event_time_offset"] = np.zeros(0)
        small_bank(entry, "bank_error_events")
        small_bank(group(entry, "m1", "NXmonitor"))
        group(group(entry, "instrument", "NXinstrument"), "bank2", "NXdetector")["events"] = first
        charge = group(entry, "proton_charge", "NXlog")
        field(charge, "time", [5, 10.001, 10.999, 12, 13], "s")
        field(charge, "value", [100.0, 1, 2, 3, 4], "pC")
        log = group(group(group(entry, "selog", "IXselog"), "Temp", "IXseblock"), "value_log", "NXlog")
        field(log, "time", [72000, 69000, 70500], "ms", start="2026-03-01T10:59:00Z")
        field(log, "value", [3, 1, 2], "K")
        ticks = group(entry, "field", "NXlog")
        field(ticks, "time", [42, 48], "s", start="2026-03-01 12:00", scaling_factor=0.25)
        field(ticks, "value", [1, 2], "T")


def write_refused():
    def entry(f):
        return group(f, "entry", "NXentry")

    with h5py.File(folder / "no_units.nxs", "w") as f:
        made = small_bank(entry(f))
        del made["event_time_offset"].attrs["units"], made["event_time_zero"].attrs["units"]
    with h5py.File(folder / "entries.nxs", "w") as f:
        small_bank(entry(f))
        small_bank(group(f, "entry2", "NXentry"))
    with h5py.File(folder / "linked.nxs", "w") as f:
        small_bank(entry(f))
        f["entry/more_events"] = h5py.ExternalLink("gone.h5", "/events")
    with h5py.File(folder / "short.nxs", "w") as f:
        bank(entry(f), "events", [1, 2], [5.0, 6.0], "us", [0, 9], [0.0, 1.0])
    with h5py.File(folder / "backwards.nxs", "w") as f:
        bank(entry(f), "events", [1, 2], [5.0, 6.0], "us", [0, 2, 1], [0.0, 1.0, 2.0])
    with h5py.File(folder / "unwritten.nxs", "w") as f:
        made = small_bank(entry(f))
        del made["event_id"]
        made.create_dataset("event_id", (2,), "u4", chunks=(1,))[0] = 1


def write_geometry(name, angles):
    """A grid of pixels on a chain with a logged rotation, and two tubes placed by the older fields."""
    with h5py.File(folder / name, "w") as f:
        entry = group(f, "entry", "NXentry")
        small_bank(entry)
        instrument = group(entry, "instrument", "NXinstrument")
        field(group(instrument, "moderator", "NXmoderator"), "distance", -1500.0, "cm")
        sample = group(entry, "sample", "NXsample")
        sample["depends_on"] = "up"
        field(sample, "up", 0.1, "m", transformation_type="translation", vector=[0, 1, 0], depends_on="gravity")
        field(sample, "gravity", np.nan, vector=[0, -1, 0], depends_on=".")
        panel = group(instrument, "panel", "NXdetector")
        panel["detector_number"] = np.arange(1, 7).reshape(2, 3)
        field(panel, "x_pixel_offset", [-10.0, 0, 10], "mm")
        field(panel, "y_pixel_offset", [-0.5, 0.5], "m")
        panel["depends_on"] = "transformations/arm"
        steps = group(panel, "transformations", "NXtransformations")
        field(steps, "arm", 2000.0, "mm", transformation_type="translation", vector=[0, 0, 1], depends_on="swing")
        swing = group(steps, "swing", "NXlog")
        swing.attrs.update(transformation_type="rotation", vector=[0, 1, 0], offset=[0, 0, 5], offset_units="cm", depends_on=".")
        field(swing, "time", [-9.0, -1.0, 0.5], "s", start=START)
        field(swing, "value", angles, "degrees")
        tubes = group(instrument, "tubes", "NXdetector")
        tubes["detector_number"] = [9, 10]
        field(tubes, "distance", 3.0, "metre")
        field(tubes, "polar_angle", [-45.0, 135.0], "degree")
    x, y = (a.ravel() for a in np.meshgrid([-0.01, 0, 0.01], [-0.5, 0.5]))
    c, s = np.cos(np.pi / 6), np.sin(np.pi / 6)
    paths = np.array([x * c + 2 * s, y - 0.1, 2 * c - x * s + 0.05])
    l2 = np.linalg.norm(paths, axis=0)
    return {"L2": [*l2, None, None, 3, 3], "two_theta": [*np.arccos(paths[2] / l2), None, None, np.pi / 4, 3 * np.pi / 4]}


write_mixed()
write_refused()
write_geometry("moving.nxs", [0.0, 30.0, 31.0])
(folder / "expected.json").write_text(json.dumps(write_storage() | write_geometry("geometry.nxs", [0.0, 30.0, 30.0])))
