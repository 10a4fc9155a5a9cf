"""Compressed HDF5 columns that are too long to hold in memory.

Their chunks are packed and unpacked here, since HDF5 lets one thread in at a time, and its own
filters are several times as slow. Any HDF5 reader still opens them.
"""

import io
import threading
import weakref
from collections import defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from fastajl.io.hdf5 import COLUMN_CHUNK, DEFLATED, Stored, Writer, damage, deflated, inflated

HELD = 16  # chunks of a column that are packed as one task


class ColumnWriter:
    """Packs chunks on some threads, and writes them in order on the caller's."""

    def __init__(self, writer: Writer, threads: int) -> None:
        self.writer, self.threads, self.pool = writer, threads, ThreadPoolExecutor(threads)
        self.held: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self.pending: deque[tuple[str, int, Future[list[bytes]]]] = deque()
        self.columns: dict[str, Any] = {}

    def append(self, name: str, values: np.ndarray) -> None:
        """Nothing may change `values` afterwards."""
        if name not in self.columns:
            self.columns[name] = self.writer.root.create_dataset(
                name, (0,), values.dtype, maxshape=(None,), chunks=(COLUMN_CHUNK,), **DEFLATED
            ).id
        (held := self.held[name]).append(values)
        while (spare := sum(map(len, held)) - HELD * COLUMN_CHUNK) >= 0:
            cut = len(held[-1]) - spare
            self._pack(name, [*held[:-1], held[-1][:cut]])
            held[:] = [held[-1][cut:]]
        if len(held) > 100:  # thousands of tiny files
            held[:] = [np.concatenate(held)]

    def finish(self) -> None:
        for name, held in self.held.items():
            self._pack(name, held)
        self._write(0)
        self.pool.shutdown()

    def _pack(self, name: str, pieces: list[np.ndarray]) -> None:
        self.pending.append((name, sum(map(len, pieces)), self.pool.submit(_packed, pieces)))
        self._write(2 * (self.threads - 1))

    def _write(self, left: int) -> None:
        while len(self.pending) > left:
            name, size, chunks = self.pending.popleft()
            (start,) = (column := self.columns[name]).shape
            column.set_extent((start + size,))
            for at, chunk in enumerate(chunks.result()):
                column.write_direct_chunk((start + at * COLUMN_CHUNK,), chunk)
            if self.writer.sink.error:
                raise self.writer.sink.error


def _packed(pieces: list[np.ndarray]) -> list[bytes]:
    return deflated(np.concatenate(pieces), COLUMN_CHUNK)


class Column:
    """Any number of threads may slice one, even after `hdf5.read` has ended."""

    def __init__(self, stored: Stored, name: str, dtype: Any) -> None:
        data, chunks = stored.root[name], list[Any]()
        data.id.chunk_iter(chunks.append)
        self.name, self.location, self.dtype = name, stored.file.name, np.dtype(dtype)
        (self.size,), (self.chunk,) = data.shape, data.chunks
        self.places = [(chunk.size, chunk.byte_offset) for chunk in chunks]
        stored.require(data.dtype == dtype and len(chunks) == -(-self.size // self.chunk), name)
        self.file, self.lock = io.FileIO(self.location), threading.Lock()
        weakref.finalize(self, self.file.close)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self.size)
        first = start // self.chunk
        try:
            with self.lock:
                packed = [self._bytes(*x) for x in self.places[first : -(-stop // self.chunk)]]
            values = inflated(packed, self.chunk, self.dtype)
        except (OSError, ValueError) as error:
            raise damage(self.location, f"{self.name}: {error}") from None
        return values[start - first * self.chunk : stop - first * self.chunk]

    def _bytes(self, size: int, offset: int) -> bytes:
        self.file.seek(offset)
        return self.file.read(size)
