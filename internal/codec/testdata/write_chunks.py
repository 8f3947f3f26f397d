"""Write chunks as libhdf5's filters store them to the folder given, and list them on standard output as JSON."""

import json
import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np


def filters():
    yield "gzip", {"compression": "gzip"}
    yield "shuffle-gzip-fletcher32", {"compression": "gzip", "shuffle": True, "fletcher32": True}
    yield "fletcher32", {"fletcher32": True}
    yield "lzf", {"compression": "lzf", "shuffle": True}
    yield "bzip2", hdf5plugin.BZip2()
    yield "zstd", hdf5plugin.Zstd()
    yield "lz4", hdf5plugin.LZ4()
    yield "lz4-blocks", hdf5plugin.LZ4(nbytes=5000)
    for cname in ("none", "lz4", "zstd"):
        for elements in (0, 1000):
            yield f"bitshuffle-{cname}-{elements}", hdf5plugin.Bitshuffle(nelems=elements, cname=cname)
    for cname in ("blosclz", "lz4", "lz4hc", "zlib", "zstd", "snappy"):
        for shuffle in (0, 1, 2):
            yield f"blosc-{cname}-{shuffle}", hdf5plugin.Blosc(cname=cname, clevel=2 + 3 * shuffle, shuffle=shuffle)
    yield "blosc-far-matches", hdf5plugin.Blosc(cname="blosclz", clevel=9, shuffle=0)
    yield "blosc-stored", hdf5plugin.Blosc(clevel=0)
    for cname, filter_code in zip(("blosclz", "lz4", "zstd", "zlib"), (1, 2, 3, 0), strict=True):
        yield f"blosc2-{cname}", hdf5plugin.Blosc2(cname=cname, filters=filter_code)
    yield "blosc2-stored", hdf5plugin.Blosc2(clevel=0)
    for coding, pixels in (("nn", 8), ("nn", 32), ("ec", 10)):
        yield f"szip-{coding}-{pixels}", {"compression": "szip", "compression_opts": (coding, pixels)}


def arrays():
    rng = np.random.default_rng(1)
    counts = rng.poisson(2, 150_003)
    counts[1000:9000] = -1
    yield "uint8", counts[:20_001].astype("u1")
    yield "uint16", counts[:50_000].astype("u2")
    yield "uint32", counts.astype("u4")
    yield "float64", rng.normal(size=3001)
    yield "repeats", np.tile(np.repeat(rng.integers(0, 256, 2500, "u1"), 4), 9)
    yield "ones", np.full(3000, 0xFFFF, "u2")
    yield "frames", counts[: 2 * 301 * 211].astype(">i4").reshape(2, 301, 211)
    yield "sparse", (rng.random((90, 1000)) < np.linspace(0, 0.2, 90)[:, None] ** 2).astype("u2")
    yield "zeros", np.zeros((40, 50), "u2")
    yield "tiny", counts[:5].astype("i4")


def main(folder):
    cases = []
    with h5py.File("memory", "w", driver="core", backing_store=False) as f:
        for kind, values in arrays():
            values.tofile(folder / kind)
            for label, options in filters():
                if label.startswith("szip") and values.size < 32:
                    continue  # libhdf5 refuses a chunk of less than a block
                name = f"{kind}-{label}"
                dataset = f.create_dataset(name, data=values, chunks=values.shape, **options)
                skipped, chunk = dataset.id.read_direct_chunk((0,) * values.ndim)
                (folder / name).write_bytes(chunk)
                plist = dataset.id.get_create_plist()
                applied = [plist.get_filter(i) for i in range(plist.get_nfilters()) if not skipped >> i & 1]
                cases.append({"chunk": name, "raw": kind, "filters": [{"id": a[0], "params": a[2]} for a in applied]})
    json.dump(cases, sys.stdout)


main(Path(sys.argv[1]))
