"""Write seeds.zip beside this script: small files from other writers, one for each path through our readers."""

import bz2
import gzip
import itertools
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tifffile
from astropy.io import fits
from fabio import cbfimage, edfimage

HERE = Path(__file__).resolve().parent
SHAPE = (7, 18)
rng = np.random.default_rng(7)


def sample(code, shape=SHAPE):
    data = rng.poisson(20, shape) << rng.choice([0, 0, 0, 0, 0, 0, 8, 20], shape)
    data[..., 2:4, :] = 7
    return data.astype(code)


def write_tiff(folder):
    def write(name, data, **options):
        tifffile.imwrite(folder / f"{name}.tif", data, photometric="minisblack", **options)

    blocks = [{"rowsperstrip": 3}, {"tile": (16, 16), "bigtiff": True, "byteorder": ">"}]
    for method, block in itertools.product([None, "lzw", "zlib", "packbits", "zstd"], blocks):
        write(f"{method}{len(block)}", sample("u2", (2, *SHAPE)), compression=method, **block)
    for code in "i4", "f4":
        write(f"predicted_{code}", sample(code), compression="lzw", predictor=True)
    write("bilevel", sample("u1") > 20)
    write("bits", sample("u2") % 4096, bitspersample=12)
    write("halves", sample("u1").astype("f2"))
    write("map", sample("u1", (2, 2, *SHAPE)))
    write("imagej", sample("u1", (2, 2, *SHAPE)), imagej=True, truncate=True)
    write("tags", sample("u1"), extratags=[(65010, "s", 0, "Current:199.5", True), (65000, "d", 1, 0.125, True)], resolution=(2.5, 2.5))


def write_fits(folder):
    for code, method in [("u1", "RICE_1"), ("i2", "RICE_1"), ("i4", "RICE_1"), ("u2", "GZIP_1"), ("i4", "GZIP_2"), ("i2", "NOCOMPRESS")]:
        tiles = fits.CompImageHDU(sample(code, (3, *SHAPE)), compression_type=method, tile_shape=(2, 4, 10))
        tiles.writeto(folder / f"image_{code}_{method}.fits")
    for (code, method), dither in itertools.product([("f4", "RICE_1"), ("f8", "GZIP_2")], [-1, 2]):
        data = sample(code) * rng.normal(size=SHAPE).astype(code)
        data[1, 5], data[2] = np.nan, 2.5
        tiles = fits.CompImageHDU(data, compression_type=method, quantize_method=dither, dither_seed=9950)
        tiles.writeto(folder / f"image_{code}_{dither}.fits")
    scaled = fits.ImageHDU(sample("i2"))
    scaled.header.update({"BSCALE": 0.1, "BZERO": 5.5, "BLANK": 7, "HIERARCH ESO DET DIT": 2.5, "NOTE": "it's / " * 12})
    fits.HDUList([fits.PrimaryHDU(), scaled]).writeto(folder / "image_scaled.fits")
    fits.PrimaryHDU(sample("u2", (2, 2, *SHAPE))).writeto(folder / "image_cube.fits")


def write_edf_and_cbf(folder):
    header = {"counter_mne": "i0 sec", "counter_pos": "1.5e6 0.25", "motor_mne": "x", "motor_pos": "-3.5", "Dummy": "-1", "DDummy": "0.5"}
    edfimage.EdfImage(data=sample("f4"), header=header).write(str(folder / "fabio.edf"))
    for method, pack in {"None": bytes, "gzip": gzip.compress, "Z": zlib.compress, "bz2": bz2.compress}.items():
        stored = pack(sample(">u2", (2, *SHAPE)).tobytes())
        keys = {"Dim_1": SHAPE[1], "Dim_2": SHAPE[0], "Dim_3": 2, "Size": len(stored), "Compression": method}
        keys |= {"DataType": "UnsignedShort", "ByteOrder": "HighByteFirst"}
        text = "{\n" + "".join(f"{key} = {value:>9} ;\n" for key, value in keys.items())
        (folder / f"{method}.edf").write_bytes(f"{text:254}}}\n".encode() + stored)
    for code in "u1", "i2", "i4", "i8":
        cbfimage.CbfImage(data=sample(code)).write(str(folder / f"{code}.cbf"))


def write_numpy(folder):
    for code, order in [(">f2", "C"), ("<i4", "F"), ("?", "F"), (">u8", "C")]:
        np.save(folder / f"{code[-2:].replace('?', 'b')}.npy", sample("u1", (2, 2, *SHAPE)).astype(code, order=order))


def write_scans(folder):
    """A .chunk holds a filter's number and 23 parameters, and then a chunk that went through it."""
    filters = {"gzip": {"compression": "gzip"}, "lzf": {"compression": "lzf"}, "shuffle": {"shuffle": True}, "sum": {"fletcher32": True}}
    filters |= {"lz4": hdf5plugin.LZ4(300), "zstd": hdf5plugin.Zstd(), "bzip2": hdf5plugin.BZip2()}
    filters |= {f"bits_{name}": hdf5plugin.Bitshuffle(128, name) for name in ["none", "lz4", "zstd"]}
    for shuffle, name in enumerate(["blosclz", "lz4", "snappy", "zlib", "zstd"]):
        filters[f"blosc_{name}"] = hdf5plugin.Blosc(name, 9, (shuffle + 1) % 3)
    filters |= {f"blosc2_{code}": hdf5plugin.Blosc2("lz4", 9, code) for code in (1, 2, 3)}
    filters |= {"szip": {"compression": "szip"}, "scaled": {"scaleoffset": 0}}
    narrow = h5py.h5t.STD_U16BE.copy()
    narrow.set_precision(11)
    filters |= {
        "nbit": {"compression": h5py.h5z.FILTER_NBIT, "dtype": h5py.Datatype(narrow)},
        "decimals": {"scaleoffset": 2, "dtype": "f4"},
    }
    for name, options in filters.items():
        with h5py.File(name, "w", driver="core", backing_store=False) as file:
            data = file.create_dataset("data", data=sample("u2", (16, 32)) % 4, chunks=(16, 32), **options)
            number, _, params, _ = data.id.get_create_plist().get_filter(0)
            head = np.array([number, *params, *[0] * 23][:24], "<u4").tobytes()
            (folder / f"{name}.chunk").write_bytes(head + data.id.read_direct_chunk((0, 0))[1])
    for version in "earliest", "latest":
        with h5py.File(folder / f"{version}.scan", "w", libver=version) as file:
            frames = sample("u2", (4, 6, 8))
            packed = file.create_dataset("a", data=frames, chunks=(1, 6, 8), maxshape=(None, 6, 8), **filters["bits_lz4"])
            deep = file.create_dataset("b", data=frames, chunks=(3, 4, 5), compression="gzip")
            layout = h5py.VirtualLayout((8, 6, 8), "u2")
            layout[0::2], layout[1::2] = (h5py.VirtualSource(".", part.name, part.shape) for part in (packed, deep))
            file.create_virtual_dataset("entry/data/data", layout, fillvalue=9)
        with h5py.File(folder / f"{version}.links", "w", libver=version) as file:
            for i in range(300 if version == "earliest" else 60):
                file[f"{i}"] = file


def write_tables(folder):
    whole = np.arange(40) % 7
    columns = {"label": [str(i) for i in whole], "id": pa.array(whole.astype("i2"), mask=whole == 3), "trace": [[1.0]] * 40}
    table = pa.table(columns | {"flag": whole < 3, "time": whole / 4})
    pq.write_table(table, folder / "default.parquet")
    pq.write_table(table, folder / "groups.parquet", row_group_size=25, compression="zstd", data_page_version="2.0")
    pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, write_statistics=False)
    for compression in None, "lz4", "zstd":
        with pa.ipc.new_file(folder / f"{compression}.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
            out.write_table(table, 25)


def write_events(folder):
    for script in "write_nexus.py", "write_fits.py":
        subprocess.run([sys.executable, HERE / "../../eventfile/testdata" / script, folder], check=True)
    wanted = {"mixed.nxs", "geometry.nxs", "events.fits"}
    for path in list(folder.iterdir()):
        if path.name not in wanted:
            path.unlink()


with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(HERE / "seeds.zip", "w") as archive:
    for write in write_events, write_tiff, write_fits, write_edf_and_cbf, write_numpy, write_scans, write_tables:
        write(Path(scratch))
    for path in sorted(Path(scratch).iterdir()):
        archive.writestr(zipfile.ZipInfo(path.name), path.read_bytes(), zipfile.ZIP_DEFLATED, 9)
