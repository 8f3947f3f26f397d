"""Takes pairs of files. Each first must hold the values of the second, in the type that the second is named for."""

import sys
from pathlib import Path

import fabio
import numpy as np


def read(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".tif":
        return fabio.open(str(path)).data
    content = path.read_bytes()
    assert len(content) % 2880 == 0, path
    cards = {content[i : i + 8].strip(): content[i + 10 : i + 30] for i in range(0, 2880, 80)}
    bits, shape = int(cards[b"BITPIX"]), (int(cards[b"NAXIS2"]), int(cards[b"NAXIS1"]))
    stored = {8: "u1", 16: ">i2", 32: ">i4", -32: ">f4"}[bits]
    return np.frombuffer(content, stored, shape[0] * shape[1], 2880).reshape(shape)


for written, expected in zip(map(Path, sys.argv[1::2]), map(Path, sys.argv[2::2]), strict=True):
    pixels = read(written)
    assert pixels.dtype.name == expected.stem, (written, pixels.dtype)
    assert np.array_equal(pixels, np.load(expected)), written
