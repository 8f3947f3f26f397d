"""Write seeded random HDF5 files, and what h5py reads from them to expected.json.

generate.py FOLDER COUNT    COUNT random files, and one with very large indexes
generate.py FOLDER          the two small files that are kept in testdata/small
"""

import ctypes
import math
import os
import random
import sys

import h5py
import hdf5plugin
import numpy as np
from describe import write_expected
from h5py import h5d, h5f, h5p, h5s, h5t
from virtual import add_virtual

LIBRARY = ctypes.CDLL(h5p.__file__)  # for the settings that h5py does not wrap
VERSIONS = [
    h5f.LIBVER_EARLIEST,
    h5f.LIBVER_V18,
    h5f.LIBVER_V110,
    h5f.LIBVER_V112,
    h5f.LIBVER_LATEST,
]
NUMBERS = [order + kind for order in "<>" for kind in ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]]
FILTERS = [
    {},
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf"},
    {"fletcher32": True},
    hdf5plugin.LZ4(),
    hdf5plugin.Bitshuffle(),
    hdf5plugin.Zstd(),
    hdf5plugin.Blosc(),
]
BLOSC2 = [hdf5plugin.Blosc2(cname=name, filters=code) for name, code in [("lz4", 1), ("zstd", 2), ("blosclz", 3)]]


def create(name, version, user_block=0, sizes=(8, 8), shared=False):
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_userblock(user_block)
    creation.set_sizes(*sizes)
    creation.set_obj_track_times(False)
    if shared:
        every_kind = 0x182A
        LIBRARY.H5Pset_shared_mesg_nindexes(ctypes.c_int64(creation.id), 1)
        LIBRARY.H5Pset_shared_mesg_index(ctypes.c_int64(creation.id), 0, every_kind, 1)
    access.set_libver_bounds(version, h5f.LIBVER_LATEST)
    return h5py.File(h5f.create(name.encode(), h5f.ACC_TRUNC, creation, access))


def numbers(rng, shape, kind):
    values = np.random.default_rng(rng.getrandbits(32))
    if np.dtype(kind).kind == "f":
        return (values.normal(size=shape) * rng.choice([1e-6, 1, 1e3])).astype(kind)
    return values.integers(*rng.choice([(0, 4), (-(2**62), 2**62)]), size=shape).astype(kind)


def value(rng):
    shape = rng.choice([(), (), (3,), (2, 3), (0,)])
    words = np.array(
        [rng.choice(["", "a", "1/Å", "two words", "x" * 70]) for _ in range(math.prod(shape))],
        object,
    ).reshape(shape)
    return rng.choice(
        [
            lambda: numbers(rng, shape, rng.choice(NUMBERS)),
            lambda: numbers(rng, shape, "u1") > 1,
            lambda: numbers(rng, shape, "u1").astype(h5py.enum_dtype({"off": 0, "on": 1}, ">i2")),
            lambda: words.astype(h5py.string_dtype()),
            lambda: np.array([w.encode() for w in words.flat], "S72").reshape(shape),
            lambda: np.zeros(shape, [("a", "i4"), ("b", "f8")]),
            lambda: h5py.Empty("f4"),
        ]
    )()


def add_attributes(rng, owner, count):
    for i in range(count):
        owner.attrs[f"a{i}"] = value(rng)


def add_chunked(rng, group, name, shape, chunks, limits, filters, early=False):
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_chunk(chunks)
    if early:
        creation.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    raw_edges = bool(filters) and rng.random() < 0.3
    if raw_edges:
        LIBRARY.H5Pset_chunk_opts(ctypes.c_int64(creation.id), 2)
    kind = rng.choice(NUMBERS)
    fill = rng.choice([None, 7])
    options = {
        "chunks": None if raw_edges else chunks,
        "maxshape": limits,
        "fillvalue": fill,
        "dcpl": creation,
    }
    if raw_edges:  # h5py would set the chunks again, which forgets the option
        creation.set_deflate(1)
        space = h5s.create_simple(shape, tuple(h5s.UNLIMITED if n is None else n for n in limits))
        dataset = h5py.Dataset(h5d.create(group.id, name.encode(), h5t.py_create(kind), space, creation))
    else:
        dataset = group.create_dataset(name, shape, kind, **options, **filters)
    part = tuple(slice(rng.randrange(n), n) if rng.random() < 0.2 else slice(0, n) for n in shape)
    if filters and not raw_edges and not early and rng.random() < 0.3:
        dataset.id.write_direct_chunk((0,) * len(shape), numbers(rng, chunks, kind).tobytes(), filter_mask=0xFF)
        part = (
            slice(chunks[0], None),
            *part[1:],
        )  # libhdf5 may keep a stale mask when it rewrites a chunk
    dataset[part] = numbers(rng, shape, kind)[part]


def add_random_chunked(rng, group, name):
    shape = tuple(rng.randint(1, 12) for _ in range(rng.randint(1, 3)))
    chunks = shape if rng.random() < 0.15 else tuple(rng.randint(1, n) for n in shape)
    limits = shape if rng.random() < 0.4 else tuple(rng.choice([n, n + 9, None]) for n in shape)
    add_chunked(
        rng,
        group,
        name,
        shape,
        chunks,
        limits,
        rng.choice(FILTERS),
        early=rng.random() < 0.3,
    )


def add_unusual(rng, group, external):
    compact = h5p.create(h5p.DATASET_CREATE)
    compact.set_layout(h5d.COMPACT)
    group.create_dataset("compact", data=numbers(rng, (3, 4), rng.choice(NUMBERS)), dcpl=compact)
    group.create_dataset("unwritten", (2, 3), ">i4", fillvalue=-5)
    group.create_dataset("words", data=["a", "", "Å"] * 3, chunks=(2,), compression="gzip")
    group["type"] = np.dtype(rng.choice(NUMBERS))
    group.create_dataset("committed", data=np.arange(5), dtype=group["type"]).attrs.create("a", 3, dtype=group["type"])
    parts = [(external + ".a", 5, 21), (external + ".b", 0, h5f.UNLIMITED)]
    group.create_dataset("external", data=numbers(rng, (5, 6), ">u2"), external=parts)
    narrow = rng.choice([h5t.STD_I32BE, h5t.STD_I32LE, h5t.STD_U32LE]).copy()
    narrow.set_precision(13)
    narrow.set_offset(3)
    narrow.set_size(rng.choice([3, 4]))
    dataset = h5d.create(group.id, b"narrow", narrow, h5s.create_simple((9,)))
    dataset.write(h5s.ALL, h5s.ALL, np.arange(-4000, 5000, 1000))
    padded = h5t.C_S1.copy()
    padded.set_size(8)
    padded.set_strpad(h5t.STR_SPACEPAD)
    h5d.create(group.id, b"padded", padded, h5s.create_simple((2,))).write(h5s.ALL, h5s.ALL, np.array([b"a b", b""]))


def add_packed(rng, group):
    """The filters that depend on the type, or on chunks of some size."""
    shape = tuple(rng.randint(6, 40) for _ in range(rng.randint(2, 3)))
    chunks = tuple(rng.randint(6, n) for n in shape)
    kind = rng.choice([kind for kind in NUMBERS if not kind.endswith("f2")])
    data = numbers(rng, shape, kind)
    szip = (rng.choice(["nn", "ec"]), rng.choice([4, 10, 16, 32]))
    group.create_dataset("szip", data=data, chunks=chunks, compression="szip", compression_opts=szip)
    group.create_dataset("blosc2", data=data, chunks=chunks, **rng.choice(BLOSC2))
    digits = rng.choice([0, 2, 7] if "f" in kind else [0, 0, 5, 8 * data.itemsize])
    if h5py.version.hdf5_version_tuple < (2,):  # it writes a chunk that needs all its bits, but cannot read it back
        data = (data % 100).astype(kind)
    group.create_dataset("scaled", data=data, chunks=chunks, scaleoffset=digits, fillvalue=rng.choice([None, 2]))

    narrow = h5t.py_create(rng.choice(NUMBERS[:8] + NUMBERS[11:19])).copy()
    narrow.set_precision(rng.randint(4 * narrow.get_size() + 1, 8 * narrow.get_size()))  # HDF5 2 refuses fewer
    narrow.set_offset(rng.randint(0, 8 * narrow.get_size() - narrow.get_precision()))
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_chunk(chunks)
    creation.set_filter(h5py.h5z.FILTER_NBIT)
    h5d.create(group.id, b"nbit", narrow, h5s.create_simple(shape), creation).write(h5s.ALL, h5s.ALL, numbers(rng, shape, "i8"))


def add_links(rng, group, count, other):
    target = group.create_dataset("target", data=1)
    for i in range(count):
        choices = [
            target,
            h5py.SoftLink("target"),
            h5py.SoftLink(target.name),
            h5py.ExternalLink(other, "/d"),
        ]
        group[f"{i}" + "é" * rng.randrange(9)] = rng.choice(choices)
    group["dangling"] = h5py.SoftLink("/nowhere")
    group["absent"] = h5py.ExternalLink("absent.h5", "/d")
    group["root"] = group.file["/"]
    for name in rng.sample(sorted(set(group) - {"target"}), count // 5):
        del group[name]


def random_file(seed):
    rng, stem = random.Random(seed), f"random{seed}"
    version = rng.choice(VERSIONS)
    with create(stem + "_linked.h5", version) as linked:
        linked["d"] = value(rng)
    sizes = rng.choice([(8, 8), (8, 8), (4, 8)])
    with create(stem + ".h5", version, rng.choice([0, 0, 512, 2048]), sizes, rng.random() < 0.2) as f:
        for i in range(8):
            add_random_chunked(rng, f, f"chunked{i}")
            f[f"plain/{i}"] = value(rng)
        group = f.create_group("a/b", track_order=rng.random() < 0.5)
        add_attributes(rng, group, rng.choice([3, 12, 40]))
        add_attributes(rng, f["chunked0"], rng.choice([1, 10]))
        if version != h5f.LIBVER_EARLIEST:
            group.attrs["huge"] = numbers(rng, (9000,), "f8")
        add_links(rng, group, rng.choice([2, 20, 150]), stem + "_linked.h5")
        add_unusual(rng, f.create_group("unusual"), stem)
        add_virtual(rng, f, stem)
        add_packed(rng, f.create_group("packed"))


def large_file():
    """Paged arrays, trees of several levels, and heaps with nested indirect blocks."""
    rng = random.Random(0)
    with create("large.h5", h5f.LIBVER_LATEST) as f:
        for name, limits in {"fixed": (150_000,), "extensible": (None,)}.items():
            for filters in [{}, {"compression": "gzip"}]:
                dataset = f.create_dataset(
                    f"{name}{len(filters)}",
                    (150_000,),
                    "i4",
                    chunks=(1,),
                    maxshape=limits,
                    **filters,
                )
                for start in [0, 5000, 131_000, 140_500, 149_700]:
                    dataset[start : start + 300] = numbers(rng, (300,), "i4")
        f.create_dataset(
            "tree",
            data=numbers(rng, (90, 90), "u1"),
            chunks=(1, 1),
            maxshape=(None, None),
        )
        f["wide"] = numbers(rng, (3, 300, 500), ">f4")
        group = f.create_group("links")
        for i in range(3000):
            group[f"{i:0400}"] = h5py.SoftLink("/nowhere")


def small_file(stem, version):
    rng = random.Random(stem)
    with create(stem + ".h5", version) as f:
        gzip = {"compression": "gzip"}
        add_chunked(rng, f, "single", (3, 4), (3, 4), (3, 4), gzip)
        add_chunked(rng, f, "implicit", (3, 4), (2, 3), (3, 4), {}, early=True)
        add_chunked(rng, f, "fixed", (3, 4), (2, 3), (3, 9), gzip)
        add_chunked(rng, f, "extensible", (2, 130), (1, 1), (2, None), {})
        add_chunked(rng, f, "tree", (3, 4), (2, 3), (None, None), gzip)
        add_attributes(rng, f["single"], 10)
        add_links(rng, f.create_group("links"), 10, "absent.h5")
        add_unusual(rng, f.create_group("unusual"), stem)
        add_virtual(rng, f, stem, own_file=True)


def main(folder, count=None):
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    if count is None:
        small_file("old", h5f.LIBVER_EARLIEST)
        small_file("new", h5f.LIBVER_LATEST)
        write_expected(["old.h5", "new.h5"])
        return
    large_file()
    for seed in range(int(count)):
        random_file(seed)
    write_expected(["large.h5", *(f"random{seed}.h5" for seed in range(int(count)))])


if __name__ == "__main__":
    main(*sys.argv[1:])
