"""Writes one table as Parquet and Arrow with pyarrow, in many layouts, among columns that are not plain numbers."""

import json
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(sys.argv[1])
rng = np.random.default_rng(2)
ROWS = 1500
gaps = rng.random(ROWS) < 0.2
whole = rng.integers(0, 100, ROWS)
words = [f"a word that is number {i}" for i in whole]

columns = {
    "label": pa.array(words),
    "u8": pa.array(whole.astype("u1") + 150),
    "trace": pa.array([[1.0] * (i % 3) for i in whole]),
    "i16": pa.array((-whole).astype("i2")),
    "kind": pa.array(words).dictionary_encode(),
    "u32": pa.array((whole + 2**31).astype("u4")),
    "motor": pa.array([{"name": "a", "steps": [1]}] * ROWS),
    "holes": pa.array(whole.astype("i4"), mask=gaps),
    "view": pa.array(words, pa.string_view()),
    "f32": pa.array(rng.random(ROWS, "f4"), mask=gaps),
    "flag": pa.array(whole < 50),
    "maybe": pa.array(whole < 50, mask=gaps),
    "f64": pa.array(rng.random(ROWS)),
    "when": pa.array(whole * 250, pa.timestamp("ms")),
    "flight": pa.array(whole * 1000, pa.duration("ns")),
    "chopper": pa.array([{"delay": int(i)} for i in whole], pa.struct([("delay", pa.duration("ms"))])),
    "clock": pa.array((whole * 250).astype("i4"), pa.time32("ms")),
    "fine_clock": pa.array(whole * 250_000_000, pa.time64("ns")),
    "price": pa.array([Decimal(int(i) - 50) / 4 for i in whole], pa.decimal128(9, 2), mask=gaps),
    "sum": pa.array([Decimal(int(i) - 50) * 10**9 / 4 for i in whole], pa.decimal128(21, 1)),
}
schema = pa.schema(
    pa.field(name, a.type, name not in ("u8", "f64"), {"unit": "keV"} if name == "f64" else None) for name, a in columns.items()
)
table = pa.table(columns, schema)

pq.write_table(table, folder / "default.parquet")
pq.write_table(
    table,
    folder / "groups.parquet",
    row_group_size=400,
    compression="zstd",
    data_page_version="2.0",
    data_page_size=200,
    write_batch_size=50,
)
pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, write_statistics=False)
split = dict.fromkeys(["i16", "holes", "f32", "f64", "when", "sum"], "BYTE_STREAM_SPLIT")
for version in "1.0", "2.0":
    pq.write_table(
        table,
        folder / f"split{version}.parquet",
        compression="lz4",
        use_dictionary=False,
        column_encoding=split,
        data_page_version=version,
        data_page_size=2000,
        write_batch_size=100,
        store_decimal_as_integer=True,
    )
for compression, rows in [(None, 333), ("lz4", ROWS), ("zstd", 700)]:
    with pa.ipc.new_file(folder / f"{compression}.arrow", schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
        out.write_table(table, rows)

damaged = bytearray((folder / "plain.parquet").read_bytes())
page = pq.read_metadata(folder / "plain.parquet").row_group(0).column(3).data_page_offset
levels = damaged.index(b"\x03\0\0\0\xb8\x17\x01", page)  # the length of the levels, and one run of 1500 values
damaged[levels + 5] ^= 0x10
(folder / "few_levels.parquet").write_bytes(damaged)

expected = {
    name: columns[name].cast("double", safe=False).to_pylist() for name in ["u8", "i16", "u32", "holes", "f32", "flag", "maybe", "f64"]
}
expected["when"] = (whole / 4).tolist()
expected["whole"] = whole.tolist()
expected |= {name: [x if x is None else float(x) for x in columns[name].to_pylist()] for name in ["price", "sum"]}
(folder / "expected.json").write_text(json.dumps(expected))
