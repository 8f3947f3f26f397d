"""Check with h5py and fabio that the folder given holds the scans that scan_test.go wrote."""

import sys
from pathlib import Path

import fabio
import h5py
import hdf5plugin  # noqa: F401 (registers the filters)
import numpy as np
from numpy.testing import assert_array_equal

folder = Path(sys.argv[1])


def ramp(dtype):
    frames = (np.arange(61 * 73) % 100 + np.arange(5)[:, None]).astype(dtype)
    frames[:, :2] = (np.inf, -np.inf) if frames.dtype.kind == "f" else (np.iinfo(dtype).max, np.iinfo(dtype).min)
    return frames.reshape(5, 61, 73)


masters = list(folder.glob("*-?_master.h5"))
assert len(masters) == 40
for master in masters:
    with h5py.File(master) as f:
        assert list(f["entry/data"]) == ["data_000001", "data_000002", "data_000003"]
        frames = np.concatenate([part[()] for part in f["entry/data"].values()])
        assert_array_equal(frames, ramp(master.name.split("-")[0]), strict=True)

with h5py.File(folder / "virtual_master.h5") as f:
    assert f["entry/data/data"].is_virtual
    assert_array_equal(f["entry/data/data"], ramp("u4"))

with h5py.File(folder / "damaged_master.h5") as f:
    assert [part.id.get_num_chunks() for part in f["entry/data"].values()] == [2, 1, 1]
    assert_array_equal(f["entry/data/data_000002"][1], ramp("u4")[3])
    assert f["entry/data/data_000003"].id.read_direct_chunk((0, 0, 0))[1][0] == 0xFF

with h5py.File(folder / "header_master.h5") as f:
    detector = f["entry/instrument/detector"]
    assert detector.attrs["NX_class"] == b"NXdetector"
    for name, want in {"nimages": 3, "ntrigger": 2, "countrate_correction_count_cutoff": 999}.items():
        assert detector["detectorSpecific"][name][()] == want
    for name, want in {"saturation_value": 1000, "beam_center_x": 30, "beam_center_y": 20, "detector_distance": 0.1}.items():
        assert detector[name][()] == want
    assert_array_equal(np.argwhere(detector["detectorSpecific/pixel_mask"][()]), [[1, 2]])
    assert f["entry/instrument/beam/incident_wavelength"].attrs["units"] == b"angstrom"
    assert_array_equal(f["entry/instrument/i0/data"], [1, 2, 3, 4, 5])
    assert dict(f["entry/data/data_000002"].attrs) == {"image_nr_low": 3, "image_nr_high": 4}

with fabio.open(str(folder / "header_master.h5")) as image:
    assert image.classname == "EigerImage"
    assert_array_equal([image.getframe(i).data for i in range(image.nframes)], ramp("u4"))
