"""Flips bits of a stored file, and prints what came of each flip.

It runs in a process of its own, so that a hang or crash in HDF5 fails a test and ends nothing else:

    python -m tests.flips COUNT FILE...
"""

import collections
import json
import random
import sys
from pathlib import Path

import h5py

import fastajl
from fastajl.io import hdf5
from fastajl.io.long_columns import Column


def layout(path):
    """The names of the arrays, and the offsets of the bytes that hold their values."""
    arrays, offsets = {}, set()

    def visit(name, data):
        if isinstance(data, h5py.Dataset):
            arrays[name] = data.dtype, data.shape, data.maxshape == (None,)
            if data.chunks:
                data.id.chunk_iter(
                    lambda one: offsets.update(range(one.byte_offset, one.byte_offset + one.size))
                )

    with h5py.File(path) as root:
        root.visititems(visit)
    return arrays, offsets


def contents(path, arrays):
    """Everything in the file, taken as the product takes it."""
    found = {"info": fastajl.info(path)}
    with hdf5.read(path) as stored:
        for name, (dtype, shape, is_column) in arrays.items():
            if name in stored and is_column:
                found[name] = Column(stored, name, dtype)[:].tobytes()
            elif name in stored:
                found[name] = stored.array(name, dtype, *[None] * len(shape)).tobytes()
    return found


def outcome(path, arrays, expected, kind):
    try:
        return "unchanged" if contents(path, arrays) == expected else "changed in silence"
    except fastajl.FastajlError as error:
        if "damaged" not in str(error):
            return str(error)
    try:
        hdf5.clear_way(path, kind, [])
    except fastajl.FastajlError as error:
        return str(error)
    return "damaged"


def flip(source, count):
    """`count` flips each in the first 200 bytes, in HDF5's other structures and in the values."""
    chance, data, copy = random.Random(0), Path(source).read_bytes(), Path("flipped")
    arrays, values = layout(source)
    expected = contents(source, arrays)
    structures = [at for at in range(200, len(data)) if at not in values]
    outcomes = collections.Counter()
    for region in (range(200), structures, sorted(values)):
        for at in chance.choices(region, k=count):
            flipped = bytearray(data)
            flipped[at] ^= 1 << chance.randrange(8)
            copy.write_bytes(flipped)
            outcomes[outcome(copy, arrays, expected, expected["info"]["kind"])] += 1
    return outcomes


if __name__ == "__main__":
    count, *sources = sys.argv[1:]
    print(json.dumps({source: flip(source, int(count)) for source in sources}))
