"""Check the tables in a folder with pyarrow, DuckDB, h5py and silx, or write some as other programs do."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import silx.io.nxdata

RECIPE = '{"bins": 1000, "note": "Å"}'
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
TIMES = [datetime(2026, 12, 24, 3, 0, 0, 1, UTC), None, datetime(1970, 1, 1, tzinfo=UTC)]
SCALARS = pa.table(
    {"text": ["Å", None, ""], "flag": [True, None, False]}
    | {t[0] + str(np.iinfo(t).bits): pa.array([np.iinfo(t).min, None, np.iinfo(t).max], t) for t in INTEGERS}
    | {"f32": pa.array([0.5, None, -np.inf], "float32"), "f64": [0.1, None, 1e300], "when": TIMES}
)
# For each file: the signal, its shape, its axes, and the unit of radial as the table and as NeXus spell it.
GRIDS = {
    "curves": ("intensity", (1100, 1000), ["frame", "radial"], "q_nm^-1", "1/nm"),
    "cakes": ("intensity", (3, 4, 5), ["frame", "azimuth", "radial"], "2th_deg", "degree"),
    "frames": ("signal", (2, 1500, 1450), ["frame", None, None], None, None),
}


def check_ramp(values, shape):
    """Compare bits, so that NumPy's NaN is the only one that passes."""
    want = np.arange(np.prod(shape), dtype="float32").reshape(shape[0], -1) / 2
    want[:, 1] = np.nan
    assert values.dtype == want.dtype
    assert values.tobytes() == want.tobytes()


def flat(table, column):
    return table[column].combine_chunks().flatten().to_numpy()


def read_four_ways(folder, name):
    parquet = str(folder / f"{name}.parquet")
    tables = [pq.read_table(parquet), pa.ipc.open_file(folder / f"{name}.arrow").read_all()]
    for table in tables:
        table.validate(full=True)
        assert table.schema.metadata[b"jobrunner.recipe"].decode() == RECIPE
    pairs = duckdb.execute("select decode(key), decode(value) from parquet_kv_metadata(?)", [parquet]).fetchall()
    assert dict(pairs)["jobrunner.recipe"] == RECIPE
    return [*tables, pa.table(duckdb.read_parquet(parquet)), pa.table(duckdb.from_arrow(tables[1]))]


def check_columnar(folder):
    for name, (signal, shape, _, unit, _) in GRIDS.items():
        tables = read_four_ways(folder, name)
        for table in tables:
            check_ramp(flat(table, signal), shape)
            assert table["frame"].to_pylist() == list(range(shape[0]))
            assert set(table["job"].to_pylist()) == {"scan7"}
            if unit:
                assert np.array_equal(flat(table, "radial"), np.tile(np.arange(1, shape[-1] + 1) / 10, shape[0]))
        for table in tables[:2] if unit else []:
            assert table.schema.field("radial").metadata == {b"unit": unit.encode(), b"axis": b"true"}
    assert [len(table) for table in read_four_ways(folder, "empty")] == [0] * 4
    for table in read_four_ways(folder, "scalars"):
        assert table.cast(SCALARS.schema).equals(SCALARS)
    assert pq.read_schema(folder / "scalars.parquet").types == SCALARS.schema.types
    curves = str(folder / "curves.parquet")
    assert duckdb.read_parquet(curves).filter("job = 'scan7' and frame = 1099").project("i0").fetchall() == [(1199,)]
    bounds = pq.read_metadata(curves).row_group(0).column(2).statistics
    assert (bounds.min, bounds.max + 1) == (0, pq.read_metadata(curves).row_group(0).num_rows)


def check_nexus(folder):
    for name, (signal, shape, axes, _, unit) in GRIDS.items():
        with h5py.File(folder / f"{name}.nxs") as file:
            data = silx.io.nxdata.get_default(file)
            assert data.is_valid and not data.issues, data.issues
            assert (data.signal_dataset_name, data.signal.shape, data.axes_dataset_names) == (signal, shape, axes)
            check_ramp(data.signal[()], shape)
            assert np.array_equal(data.axes[0], range(shape[0]))
            if unit:
                assert np.array_equal(data.axes[-1], np.arange(1, shape[-1] + 1) / 10)
                assert data.group["radial"].attrs["units"] == unit
            if name == "curves":
                assert np.array_equal(data.errors[()].ravel(), flat(pq.read_table(folder / "curves.parquet"), "sigma"))
            assert data.group["job"].asstr()[()] == "scan7"
            assert file["entry/process"].attrs["NX_class"] == "NXprocess"
            assert file["entry/process/metadata/jobrunner.recipe"].asstr()[()] == RECIPE
    with h5py.File(folder / "empty.nxs") as file:
        assert file["entry/data/intensity"].shape == (0, 0)
    with h5py.File(folder / "scalars.nxs") as file:
        assert silx.io.nxdata.is_valid_nxdata(file["entry/data"])
        assert list(file["entry/data/text"].asstr()) == ["Å", "", ""]
        np.testing.assert_array_equal(file["entry/data/i16"], [-32768, np.nan, 32767])
        np.testing.assert_array_equal(file["entry/data/f32"], [0.5, np.nan, -np.inf])


def write_arrow(table, path, **options):
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=2)


def write(folder):
    table = SCALARS.append_column("a.b", pa.array([[-1, 2, 3], None, []], pa.list_(pa.int16())))
    table = table.append_column("sums", pa.array([[], [1.5], None]))
    large = table.set_column(0, "text", table["text"].cast(pa.large_string()))
    large = large.set_column(14, "sums", table["sums"].cast(pa.large_list(pa.float64())))
    categories = table.set_column(0, "text", table["text"].dictionary_encode())
    views = large.set_column(0, "text", table["text"].cast(pa.string_view()))
    pq.write_table(table, folder / "types.parquet")
    pq.write_table(large, folder / "types_v2.parquet", data_page_version="2.0", compression="zstd", row_group_size=2)
    pq.write_table(categories, folder / "types_categories.parquet", compression="gzip")
    pq.write_table(views, folder / "types_views.parquet", compression="none")
    duckdb.from_arrow(table).write_parquet(str(folder / "types_duckdb.parquet"))
    write_arrow(large, folder / "types_large.arrow", compression="lz4")
    write_arrow(categories, folder / "types_categories.arrow", compression="zstd")
    write_arrow(views, folder / "types_views.arrow")
    nested = pa.table({"motor": [{"x": 1, "y": 2}]})
    pq.write_table(nested, folder / "nested.parquet")
    write_arrow(nested, folder / "nested.arrow")


if __name__ == "__main__":
    for step in {"check": [check_columnar, check_nexus], "write": [write]}[sys.argv[1]]:
        step(Path(sys.argv[2]))
