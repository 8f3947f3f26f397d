"""Check with h5py and silx that the file given holds what h5write_test.go wrote."""

import sys

import h5py
import hdf5plugin  # noqa: F401 (registers the filters)
import numpy as np
from numpy.testing import assert_array_equal
from silx.io import nxdata

NUMBERS = {
    "u1": np.uint8(200),
    "u2": np.array([1, 65535], "u2"),
    "u4": np.uint32(2**31),
    "u8": np.uint64(2**63),
    "i1": np.int8(-1),
    "i2": np.int16(-2),
    "i4": np.array([-3], "i4"),
    "int": np.int64(-4),
    "ints": np.array([0, -1], "i8"),
    "f4": np.float32(0.1),
    "f8": np.array([-0.1, np.inf]),
    "empty": np.array([], "f4"),
    "matrix": np.arange(-2, 4, dtype="i2").reshape(2, 3),
}
TEXTS = {"Å": "2θ", "blank": "", "long": "x" * 5000, "texts": [".", "q"]}


def check_values(f):
    values = f["values"]
    assert set(values) == set(values.attrs) == {*NUMBERS, *TEXTS, "fixed"}
    for name, want in NUMBERS.items():
        assert_array_equal(values[name][()], want, strict=True)
        assert_array_equal(values.attrs[name], want, strict=True)
    for name, want in TEXTS.items():
        assert_array_equal(values[name].asstr()[()], want)
        assert_array_equal(values.attrs[name], want)
    assert values["fixed"][()] == values.attrs["fixed"] == b"Si"
    assert list(f["names"].asstr()) == [f"file{i}" for i in range(1000)]
    assert f.get("links/soft", getlink=True).path == "/values/u2"
    assert_array_equal(f["links/external"], [-3])


def check_chunked(f):
    assert len(f["rows"]) == 5
    for n, rows in f["rows"].items():
        assert_array_equal(rows, np.arange(int(n)))
        assert rows.id.get_num_chunks() == int(n)
    chunks = np.arange(8)[:, None] * 100 + np.arange(32)
    chunks[2] = 0
    assert_array_equal(f["tiles"], chunks.reshape(2, 2, 2, 2, 4, 4).transpose(0, 3, 1, 4, 2, 5).reshape(4, 8, 8)[:3, :5, :7])
    assert f["tiles"].id.get_num_chunks() == 7
    virtual = np.full((3, 64), -1)
    virtual[0], virtual[2, 5] = np.arange(64), 0
    assert_array_equal(f["virtual"], virtual)


def check_nxdata(f):
    plot = nxdata.get_default(f)
    assert_array_equal(plot.signal, np.arange(150_000).reshape(150, 1000))
    assert_array_equal(plot.axes[0], np.arange(150))
    assert plot.axes[1].attrs["units"] == "1/nm"


def amend(f):
    """libhdf5 checks more of a structure when it changes it."""
    rows = f["rows/4097"]
    rows.resize((4300,))
    rows[4097:] = np.arange(4097, 4300)
    f["values/added"] = f["values"].attrs["added"] = "text"


with h5py.File(sys.argv[1]) as file:
    check_values(file)
    check_chunked(file)
    check_nxdata(file)
with h5py.File(sys.argv[1], "r+") as file:
    amend(file)
with h5py.File(sys.argv[1]) as file:
    assert_array_equal(file["rows/4097"], np.arange(4300))
    assert file["values"].attrs["added"] == "text"
    assert file["values"].attrs["Å"] == "2θ"
