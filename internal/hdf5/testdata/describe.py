"""What h5py reads from a file, in the form that peer_test.go compares.

describe.py DESTINATION.json FILE...
"""

import hashlib
import json
import random
import sys

import h5py
import hdf5plugin  # noqa: F401  (registers the filters)
import numpy as np

LAYOUTS = ["compact", "contiguous", "chunked", "virtual"]


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


def content(values):
    values = np.zeros(0, values.dtype) if isinstance(values, h5py.Empty) else np.asarray(values)
    shape = list(values.shape)
    if values.dtype.kind in "OSU":
        texts = (v.encode(errors="surrogateescape") if isinstance(v, str) else v for v in values.flat)
        return {"shape": shape, "type": "string", "digest": digest(b"\n".join(texts))}
    if values.dtype.kind == "V":
        return {"shape": shape, "type": "compound"}
    name = {"bool": "int8", "float16": "float32"}.get(values.dtype.name, values.dtype.name)
    return {
        "shape": shape,
        "type": name,
        "digest": digest(values.astype(name).tobytes()),
    }


def read(dataset):
    stored = dataset.id.get_type()
    if stored.get_class() != h5py.h5t.INTEGER or stored.get_size() != 3:
        return dataset[()]
    values = np.empty(dataset.shape, "i4" if stored.get_sign() else "u4")  # NumPy has no type of 3 bytes
    dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def describe_dataset(dataset, rng):
    values = read(dataset)
    entry = {"content": content(values)}
    entry["layout"] = "external" if dataset.external else LAYOUTS[dataset.id.get_create_plist().get_layout()]
    if dataset.chunks:
        chunks = []
        dataset.id.chunk_iter(lambda c: chunks.append((c.byte_offset, c.size)))
        entry["chunks"] = digest(np.array(sorted(chunks), "<i8").tobytes())
    if entry["content"]["type"] not in ("string", "compound") and dataset.shape and dataset.size:
        entry["boxes"] = []
        for _ in range(2):
            start = [rng.randrange(n) for n in dataset.shape]
            count = [rng.randint(1, n - s) for s, n in zip(start, dataset.shape, strict=False)]
            part = values[tuple(slice(s, s + n) for s, n in zip(start, count, strict=False))]
            entry["boxes"].append({"start": start, "count": count, "digest": content(part)["digest"]})
    return entry


def describe_link(group, name):
    link = group.get(name, getlink=True)
    return f"{name}|{getattr(link, 'filename', '')}|{getattr(link, 'path', '')}"


def describe(item, rng):
    entry = {"attributes": {name: content(value) for name, value in item.attrs.items()}}
    if isinstance(item, h5py.Dataset):
        entry |= describe_dataset(item, rng)
    if isinstance(item, h5py.Group):
        entry["links"] = digest("\n".join(describe_link(item, name) for name in sorted(item)).encode())
    return entry


def describe_file(name):
    rng = random.Random(name)
    with h5py.File(name, "r") as f:
        paths = ["/"]
        f.visit(paths.append)
        if "a/b" in f:
            paths += [f"a/b/{link}" for link in list(f["a/b"])[:8] if link not in ("dangling", "absent")]
        return {path: describe(f[path], rng) for path in paths}


def write_expected(names, destination="expected.json"):
    with open(destination, "w") as out:
        json.dump({name: describe_file(name) for name in names}, out, separators=(",", ":"))


if __name__ == "__main__":
    write_expected(sys.argv[2:], sys.argv[1])
