"""Write image files with the peers, and what a reader should find in them.

Usage: write_variants.py GROUP FOLDER. Each file gets a FILE.raw of its little-endian pixels, and cases.json lists them.
"""

import bz2
import gzip
import itertools
import json
import sys
import zlib
from pathlib import Path

import numpy as np

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
TYPES = [*INTEGERS, "f4", "f8"]
SHAPE = (37, 53)

folder = Path(sys.argv[2])
rng = np.random.default_rng(7)
cases = []


def sample(code, shape=SHAPE):
    """Counts, flat stretches and values of every size, so that each codec takes all its paths."""
    kind = np.dtype(code)
    data = rng.poisson(20, shape).astype(kind)
    data[..., 3:6, :] = 7
    if kind.kind == "f":
        return (data * rng.normal(size=shape)).astype(kind)
    wild = np.frombuffer(rng.bytes(data.nbytes), kind).reshape(shape) >> rng.integers(0, 8 * kind.itemsize, shape).astype(kind)
    data = np.where(rng.random(shape) < 0.05, wild, data).astype(kind)
    data[..., 8:10, :] = np.frombuffer(rng.bytes(2 * shape[-1] * kind.itemsize), kind).reshape(2, -1)
    return data


def expect(name, data, **more):
    """Record a case, and give the path at which to write it."""
    data = np.asarray(data)
    widened = {"bool": "uint8", "float16": "float32"}.get(data.dtype.name, data.dtype.name)
    (folder / f"{name}.raw").write_bytes(data.astype(np.dtype(widened).newbyteorder("<")).tobytes())
    cases.append({"name": name, "shape": data.shape, "type": widened, **more})
    return folder / name


def refuse(name, message):
    cases.append({"name": name, "refusal": message})
    return folder / name


def numpy_files():
    for code, order, layout in itertools.product([*TYPES, "f2", "?"], "<>", "CF"):
        data = sample("u1", (2, 3, *SHAPE)) > 20 if code == "?" else sample(code, (2, 3, *SHAPE))
        np.save(expect(f"{data.dtype}{order == '>'}{layout}.npy", data), data.astype(order + code, order=layout))
    halves = np.arange(1 << 16, dtype="u2").view("f2").reshape(256, 256)
    np.save(expect("every_half.npy", halves), halves)
    tall = np.asfortranarray(sample("f8", (700, 60, 3)))
    np.save(expect("many_frames.npy", tall), tall)
    for version in (1, 2, 3):
        data = sample("i2")
        with expect(f"version{version}.npy", data).open("wb") as file:
            np.lib.format.write_array(file, data, version=(version, 0))
    plain = (folder / "version3.npy").read_bytes()
    expect("gzipped", data).write_bytes(gzip.compress(plain[:200]) + gzip.compress(plain[200:]))
    expect("bzipped", data).write_bytes(bz2.compress(plain))
    np.save(refuse("complex.npy", "c16"), np.zeros(SHAPE, complex))
    np.save(refuse("records.npy", "save integers"), np.zeros(SHAPE, [("a", "i4"), ("b", "f4")]))
    np.save(refuse("curve.npy", "two axes"), np.zeros(5))


def edf_by_hand(name, data, stored, **header):
    """fabio reads these variants but does not write them."""
    import fabio

    header = {"HeaderID": "EH:000001:000000:000000", "Dim_1": SHAPE[1], "Dim_2": SHAPE[0], "Size": len(stored), **header}
    text = "{\n" + "".join(f"{key} = {value} ;\n" for key, value in header.items())
    path = expect(name, data)
    path.write_bytes(f"{text:510}}}\n".encode() + stored)
    np.testing.assert_array_equal(fabio.open(path).data, data)


def fabio_files():
    from fabio import cbfimage, edfimage, fit2dmaskimage, tifimage

    for code in TYPES:
        data = sample(code, (3, *SHAPE))
        header = {"counter_mne": "i0 sec", "counter_pos": "1.5e6 0.25", "motor_mne": "samx", "motor_pos": "-3.5", "acq": "0.1 s"}
        image = edfimage.EdfImage(data=data[0], header=header)
        for frame in data[1:]:
            image.append_frame(data=frame)
        image.write(str(expect(f"{code}.edf", data, numbers={"i0": 1.5e6, "motor.samx": -3.5, "ACQ": 0.1})))
        big = data[0].astype(">" + code).tobytes()
        kind = {"DataType": edfimage.NUMPY_EDF_DTYPE[data.dtype.name], "ByteOrder": "HighByteFirst"}
        for method, pack in {"None": bytes, "gzip": gzip.compress, "Z": zlib.compress, "bz2": bz2.compress}.items():
            edf_by_hand(f"{code}_{method}.edf", data[0], pack(big), Compression=method, **kind)
    for code in INTEGERS:
        data = sample(code, (300, 487))
        if data.itemsize == 8:
            data >>= 2
        cbfimage.CbfImage(data=data).write(str(expect(f"{code}.cbf", data)))
    for width in (31, 32, 33, 100):
        mask = (rng.random((20, width)) < 0.3).astype("u1")
        fit2dmaskimage.Fit2dMaskImage(data=mask).write(str(expect(f"{width}.msk", mask)))
    data = sample("i4")
    tifimage.TifImage(data=data, header={"monitor": "12.5"}).write(str(expect("fabio.tif", data, numbers={"monitor": 12.5})))


def tifffile_files():
    import tifffile

    def write(name, data, **options):
        numbers = options.pop("numbers", {})
        tifffile.imwrite(expect(f"{name}.tif", data, numbers=numbers), data, **{"photometric": "minisblack", **options})

    blocks = [{"rowsperstrip": 5}, {"tile": (16, 32), "bigtiff": True}]
    for code, order, method, block in itertools.product([*TYPES, "f2"], "<>", [None, "lzw", "zlib", "packbits", "zstd"], blocks):
        for predictor in [False, True] if method in ("lzw", "zlib") and code not in ("u8", "i8") else [False]:
            name = f"{code}_{order == '>'}_{method}_{len(block)}_{predictor}"
            write(name, sample(code, (2, *SHAPE)), byteorder=order, compression=method, predictor=predictor, **block)
    write("long_lzw", sample("u2", (700, 900)), compression="lzw", rowsperstrip=700)
    write("long_deflate", sample("u2", (700, 900)), compression="zlib", rowsperstrip=700)
    write("bilevel", sample("u1") > 20)
    for bits, code in [(4, "u1"), (12, "u2"), (14, "u2")]:
        write(f"bits{bits}", sample(code) % (1 << bits), bitspersample=bits)
    write("map", sample("u2", (2, 5, *SHAPE)))
    for truncate in (False, True):
        write(f"imagej_{truncate}", sample("f4", (2, 5, *SHAPE)), imagej=True, truncate=truncate, byteorder=">")
    tags = [(65010, "s", 0, "Ring current:199.5", True), (65000, "d", 1, 0.125, True)]
    numbers = {"Ring current": 199.5, "65000": 0.125, "XResolution": 2.5, "Exposure_time": 0.2}
    write("tags", sample("u2"), extratags=tags, resolution=(2.5, 2.5), description="# Exposure_time 0.2 s", numbers=numbers)
    data = sample("u2")
    with tifffile.TiffWriter(expect("thumbnail.tif", data)) as file:
        file.write(np.zeros((8, 8, 3), "u1"), subfiletype=1, metadata=None)
        file.write(data, metadata=None)
    tifffile.imwrite(refuse("colour.tif", "colour"), np.zeros((*SHAPE, 3), "u1"))
    tifffile.imwrite(refuse("jpeg.tif", "JPEG"), sample("u1"), compression="jpeg")
    tifffile.imwrite(refuse("complex.tif", "SampleFormat 6"), np.zeros(SHAPE, "c8"))


def astropy_files():
    from astropy.io import fits

    def tiled(name, data, exact=True, **options):
        path = folder / f"{name}.fits"
        fits.CompImageHDU(data, **options).writeto(path)
        expect(path.name, data if exact else fits.getdata(path))

    for code in TYPES:
        data = sample(code, (2, 3, *SHAPE))
        fits.PrimaryHDU(data).writeto(expect(f"{code}.fits", data))
    tilings = [None, (1, 16, 20), (2, 37, 53), (3, 5, 7)]
    for (i, code), (j, method) in itertools.product(enumerate(TYPES[:6]), enumerate(["RICE_1", "GZIP_1", "GZIP_2", "NOCOMPRESS"])):
        tiled(f"{code}_{method}", sample(code, (5, *SHAPE)), compression_type=method, tile_shape=tilings[(i + j) % 4])
    tiled("four_axes", sample("i2", (3, 5, *SHAPE)), tile_shape=(2, 3, 20, 30))
    for code, method in itertools.product(["f4", "f8", "i8"], ["GZIP_1", "GZIP_2"]):
        tiled(f"lossless_{code}_{method}", sample(code), compression_type=method, quantize_level=0)
    for code, method, dither, tile in itertools.product(["f4", "f8"], ["RICE_1", "GZIP_2"], [-1, 1, 2], [None, (150, 160)]):
        data = sample(code, (160, 160))
        data[1, 5], data[2, 9], data[20] = np.nan, 0, 2.5
        options = {"compression_type": method, "quantize_method": dither, "dither_seed": 9950, "tile_shape": tile}
        tiled(f"quantised_{code}_{method}_{dither}_{bool(tile)}", data, exact=False, **options)

    stored = sample("i2")
    scaled = fits.ImageHDU(stored)
    scaled.header.update({"BSCALE": 0.1, "BZERO": 5.5, "BLANK": 7, "HIERARCH ESO DET DIT": 2.5, "NOTE": "it's / " * 30 + "long"})
    primary = fits.PrimaryHDU(header=fits.Header({"EXPTIME": 30.0}))
    table = fits.BinTableHDU.from_columns([fits.Column("x", "PJ()", array=[[1, 2], [3] * 900])])
    second = sample("f4")
    physical = np.where(stored == 7, np.nan, stored * 0.1 + 5.5)
    path = expect("extensions.fits", physical, numbers={"EXPTIME": 30, "ESO DET DIT": 2.5}, texts={"NOTE": scaled.header["NOTE"]})
    fits.HDUList([primary, table, scaled, fits.ImageHDU(second)]).writeto(path)
    expect("chosen.fits", second, hdu=3).write_bytes(path.read_bytes())
    unsigned = fits.PrimaryHDU(sample("u2"))
    unsigned.header["BLANK"] = 32767
    unsigned.writeto(expect("blank.fits", unsigned.data, validity={"hasBlank": True, "blank": 65535}))
    tiled("integer_tiles", stored, compression_type="GZIP_1")

    def with_column(path, name, form, values):
        with fits.open(folder / "integer_tiles.fits", disable_image_compression=True) as file:
            tiles = fits.Column("COMPRESSED_DATA", "1PB()", array=list(file[1].data["COMPRESSED_DATA"]))
            more = fits.Column(name, form, array=np.broadcast_to(values, SHAPE[0]))
            fits.BinTableHDU.from_columns([tiles, more], header=file[1].header).writeto(path)

    with_column(expect("blank_column.fits", stored, validity={"hasBlank": True, "blank": 7}), "ZBLANK", "J", 7)
    with_column(refuse("many_blanks.fits", "differ in ZBLANK"), "ZBLANK", "J", np.arange(SHAPE[0]))
    with_column(refuse("scaled_tiles.fits", "ZSCALE or ZZERO"), "ZSCALE", "D", 0.5)
    table.writeto(refuse("table.fits", "no HDU holds an image"))
    fits.CompImageHDU(sample("i2"), compression_type="HCOMPRESS_1").writeto(refuse("hcompress.fits", "HCOMPRESS_1"))


{"numpy": numpy_files, "fabio": fabio_files, "tifffile": tifffile_files, "astropy": astropy_files}[sys.argv[1]]()
(folder / "cases.json").write_text(json.dumps(cases))
