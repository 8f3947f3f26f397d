"""Write files from which libhdf5 would lose data without a word: incomplete.py FOLDER"""

import os
import shutil
import sys

import h5py
import numpy as np
from virtual import UNLIMITED, create_virtual, select

os.chdir(sys.argv[1])
for i in (0, 1, 3):
    with h5py.File(f"part{i}.h5", "w") as f:
        f["d"] = np.full((1, 2), i, "i4")

with h5py.File("virtual.h5", "w") as f:
    endless = select((1, 2), ((0, 0), (UNLIMITED, 1), (1, 1), (1, 2)))
    create_virtual(f, "holed", (1, 2), [(endless, ("part%b.h5", "d"), select((1, 2)))])
    create_virtual(f, "no_series", (0, 2), [(endless, ("absent%b.h5", "d"), select((1, 2)))])
    create_virtual(f, "no_growing", (0, 2), [(endless, ("absent.h5", "d"), endless)])
    create_virtual(f, "cycle", (2,), [(select((2,)), (".", "cycle"), select((2,)))])

with h5py.File("live.h5", "w", libver="latest") as f:
    frames = f.create_dataset("d", data=np.arange(6).reshape(3, 2), chunks=(1, 2), maxshape=(None, 2))
    f.swmr_mode = True
    frames.flush()
    shutil.copy("live.h5", "writing.h5")

for version in ("earliest", "latest"):
    name = f"cut_{version}.h5"
    with h5py.File(name, "w", libver=version) as f:
        frames = f.create_dataset("d", (500, 1024), "i4", chunks=(1, 1024), maxshape=(None, 1024))
        for i in range(500):
            frames.id.write_direct_chunk((i, 0), np.full(1024, i, "i4").tobytes())
    os.truncate(name, 250 * 4096)
