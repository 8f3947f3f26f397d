"""Virtual datasets with every kind of mapping."""

import functools
import math

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

UNLIMITED = h5s.UNLIMITED


def select(shape, *slabs):
    """The union of hyperslabs, each given as start, count, stride and block."""
    space = h5s.create_simple(shape, (UNLIMITED,) * len(shape))
    for i, slab in enumerate(slabs):
        space.select_hyperslab(*map(tuple, slab), op=h5s.SELECT_OR if i else h5s.SELECT_SET)
    return space


def random_selection(rng, shape):
    def axis(extent):
        block = rng.randint(1, min(3, extent))
        stride, start = block + rng.randrange(3), rng.randint(0, extent - block)
        return (
            start,
            rng.randint(1, (extent - start - block) // stride + 1),
            stride,
            block,
        )

    return select(shape, *(zip(*map(axis, shape), strict=False) for _ in range(rng.choice([1, 1, 2, 3]))))


def first_elements(shape, count):
    """The first elements of a two-dimensional array."""
    rows, rest = divmod(count, shape[1])
    slabs = [((0, 0), (rows, shape[1])), ((rows, 0), (1, rest))]
    return select(shape, *(slab for slab in slabs if math.prod(slab[1])))


def create_virtual(group, name, shape, mappings, kind="<i4"):
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_layout(h5d.VIRTUAL)
    creation.set_obj_track_times(False)
    creation.set_fill_value(np.array([9], kind))
    for target, (file, dataset), selection in mappings:
        creation.set_virtual(target, file.encode(), dataset.encode(), selection)
    h5d.create(group.id, name.encode(), h5t.py_create(kind), select(shape), creation)


def add_virtual(rng, f, stem, own_file=False):
    group = f.create_group("virtual")

    def source(name, shape, kind="<i4"):
        data = (np.arange(math.prod(shape)).reshape(shape) * 3 + rng.randint(-200, 200)).astype(kind)
        if own_file or name.startswith("own"):
            group[name] = data
        else:
            with h5py.File(f"{stem}_{name}.h5", "w") as other:
                other.create_dataset(
                    "d",
                    data=data,
                    chunks=tuple(rng.randint(1, n) for n in shape),
                    compression="gzip",
                )
        return names(name)

    def names(name):
        return (".", f"/virtual/{name}") if own_file or name.startswith("own") else (f"{stem}_{name}.h5", "d")

    define = functools.partial(create_virtual, group)
    shape, flat = (4, 5, 6), (20, 7)
    one, two = random_selection(rng, shape), random_selection(rng, shape)
    from_flat = first_elements(flat, one.get_select_npoints())
    define("scattered", shape, [(one, source("flat", flat), from_flat)])
    to_flat = first_elements(flat, two.get_select_npoints())
    kind = rng.choice(["<i1", "<u1", ">f8", ">i4"])
    define(
        "gathered",
        flat,
        [(to_flat, source("own", shape, rng.choice([">i2", "<f4"])), two)],
        kind,
    )
    define(
        "nested",
        (2, *flat),
        [
            (
                select((2, *flat), ((1, 0, 0), (1, *flat))),
                (".", "/virtual/gathered"),
                select(flat),
            )
        ],
        kind,
    )
    modules = [
        (
            select((3, 5, 4), ((0, 3 * i, 0), (3, 2, 4))),
            source(f"module{i}", (3, 2, 4)),
            select((3, 2, 4)),
        )
        for i in range(2)
    ]
    define("modules", (3, 5, 4), modules)
    frames = source("frames", (3, 4))
    define(
        "reversed",
        (3, 4),
        [
            (
                select((3, 4), ((i, 0), (1, 4))),
                frames,
                select((3, 4), ((2 - i, 0), (1, 4))),
            )
            for i in range(3)
        ],
    )
    define("empty", (2,), [])

    block = rng.randint(1, 3)
    endless = select((1, 4), ((0, 0), (1, 1), (1, 1), (UNLIMITED, 4)))
    turns = [select((1, 4), ((i * block, 0), (UNLIMITED, 1), (2 * block, 1), (block, 4))) for i in range(2)]
    define(
        "growing",
        (1, 4),
        [(turn, source(f"turn{i}", (rng.randint(1, 7), 4)), endless) for i, turn in enumerate(turns)],
    )
    for i in range(rng.randint(1, 3)):
        source(f"part{i}", (2, 3))
    series = select((2, 3), ((0, 0), (1, UNLIMITED), (1, rng.randint(3, 4)), (2, 3)))
    define("series", (2, 3), [(series, names("part%b"), select((2, 3)))])
