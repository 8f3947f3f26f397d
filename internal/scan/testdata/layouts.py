"""Write scans in many layouts with h5py, each beside the frames that h5py reads back from it."""

import shutil
import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

folder = Path(sys.argv[1])
random = np.random.default_rng(1)
DATA = "entry/data/data"
BITSHUFFLE = hdf5plugin.Bitshuffle(cname="lz4")


def write(name, shape=(7, 12, 16), dtype="<u2", **storage):
    with h5py.File(folder / f"{name}.h5", "w") as file:
        file.create_dataset(DATA, data=random.integers(0, 999, shape).astype(dtype), **storage)
    return h5py.VirtualSource(f"{name}.h5", DATA, shape)


def virtual(name, shape, dtype, *parts):
    layout = h5py.VirtualLayout(shape, dtype)
    for where, source in parts:
        layout[where] = source
    with h5py.File(folder / f"{name}.h5", "w") as file:
        file.create_virtual_dataset(DATA, layout, fillvalue=1234)
    return h5py.VirtualSource(f"{name}.h5", DATA, shape)


a = write("packed_a", chunks=(1, 12, 16), **BITSHUFFLE)
b = write("packed_b", chunks=(1, 12, 16), **BITSHUFFLE)
write("packed_map", (2, 3, 12, 16), chunks=(1, 1, 12, 16), **BITSHUFFLE)
write("big_endian", dtype=">u2", chunks=(1, 12, 16), **BITSHUFFLE)
write("checksummed", chunks=(1, 12, 16), fletcher32=True, **BITSHUFFLE)
write("zstd", chunks=(1, 12, 16), **hdf5plugin.Bitshuffle(cname="zstd"))
write("large_blocks", (2, 128, 128), chunks=(1, 128, 128), **hdf5plugin.Bitshuffle(nelems=8192))
write("half_frames", chunks=(1, 6, 16), **BITSHUFFLE)
deep = write("deep_chunks", chunks=(3, 5, 7), compression="gzip")
write("deep_map", (5, 7, 12, 16), "f4", chunks=(2, 3, 12, 8), compression="lzf")

woven = virtual("packed_woven", (14, 12, 16), "u2", (np.s_[0::2], a), (np.s_[1::2], b))
virtual("packed_nested", (4, 12, 16), "u2", (np.s_[:], woven[3:7]))
virtual("packed_widened", (7, 12, 16), "i8", (np.s_[:], a))
virtual("packed_reshaped", (2, 3, 12, 16), "u2", (np.s_[0], a[:3]), (np.s_[1], b[4:]))
virtual("mixed", (14, 12, 16), "u2", (np.s_[:7], a), (np.s_[7:], deep))
virtual("cropped", (7, 4, 16), "i4", (np.s_[:], a[:, 2:6]))
virtual("modules", (7, 26, 16), "u2", (np.s_[:, :12], a), (np.s_[:, 14:], b))
virtual("module_late", (7, 26, 16), "u2", (np.s_[:, :12], a), (np.s_[2:, 14:], b[2:]))

for path in folder.glob("*.h5"):
    with h5py.File(path) as file:
        np.save(path.with_suffix(".npy"), file[DATA][()].astype("f8"))

with h5py.File(folder / "writer.hdf5", "w", libver="latest") as file:
    file.create_dataset(DATA, data=np.ones((2, 4, 4), "u2"), maxshape=(None, 4, 4))
    file.swmr_mode = True
    file.flush()
    shutil.copy(folder / "writer.hdf5", folder / "open.hdf5")
