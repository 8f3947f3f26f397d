"""Writes a FITS event table with astropy, with every kind of column and two good-time tables."""

import json
import sys
from pathlib import Path

import numpy as np
from astropy.io import fits

folder = Path(sys.argv[1])
Column = fits.Column
bits = np.array([[1] + [0] * 18 + [1], [0] * 20, [1] * 20], bool)
events = fits.BinTableHDU.from_columns(
    [
        Column("Time", "D", "s", array=[1.5, 2.5, np.nan]),
        Column("label", "5A", array=["a", "b", "c"]),
        Column("u16", "I", bzero=2**15, null=32767, array=np.array([0, 40000, 65535], "u2")),
        Column("u64", "K", bzero=2**63, array=np.array([1, 3, 2**63], "u8")),
        Column("phas", "3J", array=np.arange(9).reshape(3, 3)),
        Column("status", "20X", array=bits),
        Column("good", "L", array=[True, False, True]),
        Column("trace", "PE()", array=np.array([[1], [2, 3], []], object)),
        Column("pha", "I", null=-1, array=[4, -1, 6]),
    ],
    name="EVENTS",
)
events.header.update(TSCAL9=0.5, TZERO9=100, EXPOSURE=12.5)


def good_times(name, start, stop):
    return fits.BinTableHDU.from_columns([Column("START", "D", array=start), Column("STOP", "D", array=stop)], name=name)


tables = [good_times("STDGTI01", [20, 0, 5], [30, 6, 10]), events, good_times("GTI", [8, 25], [22, 40])]
for name in "events.fits", "events.fits.gz":
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(folder / name)
expected = {
    "time": [1.5, 2.5, None],
    "U16": [0, 40000, None],
    "u64": [1, 3, 2**63],
    "phas_2": [1, 4, 7],
    "status": [2**19 + 1, 0, 2**20 - 1],
    "good": [1, 0, 1],
    "pha": [102, None, 103],
}
(folder / "expected.json").write_text(json.dumps(expected))
