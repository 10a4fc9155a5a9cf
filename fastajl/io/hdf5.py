"""fastajl's stored files: versioned HDF5, checked as it is read."""

import contextlib
import functools
import io
import json
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import h5py
import numpy as np

from fastajl.io import outputs
from fastajl.io.outputs import Location
from fastajl.support.errors import Damaged, FastajlError
from fastajl.support.parallel import in_order

VERSIONS = {"corpus": 2, "model": 3, "checkpoint": 2, "lsa": 2}
CHUNK = 1 << 20  # bytes under one checksum
COLUMN_CHUNK = 1 << 16  # values of a long column, likewise
DEFLATED: dict[str, Any] = {"compression": "gzip", "shuffle": True}  # zlib has a checksum
FEW_PARTS = 4  # of a stored array, after which the whole is read
_MADE_BY = {"corpus": "preprocess", "model": "train", "checkpoint": "train", "lsa": "lsa"}
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_HEAD = 4096  # bytes, among which every format names its kind
_FAILED_CHECKS = (
    OSError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    AttributeError,
    OverflowError,
)


def claim(
    location: Location, kind: str, inputs: Iterable[Location] = ()
) -> contextlib.AbstractContextManager[BinaryIO]:
    def is_kind(path: Path) -> bool:
        try:
            with read(path, kind):
                return True
        except Damaged:
            return _marked_kind(path) == kind
        except FastajlError:
            return False

    return outputs.claim(location, f"{kind} file", is_kind, inputs)


def clear_way(location: Location, kind: str, inputs: Iterable[Location]) -> None:
    """Check now that a file could be written later, and remove what a killed job left of it."""
    with contextlib.suppress(InterruptedError), claim(location, kind, inputs):
        raise InterruptedError


class _Sink(io.RawIOBase):
    """Keeps a write error for later, since HDF5 cannot close a file after one."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = io.FileIO(file.fileno(), "r+", closefd=False)
        self.error: OSError | None = None

    def seek(self, offset: int, whence: int = 0) -> int:
        return self.file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(buffer) or 0

    def truncate(self, size: int | None = None) -> int:
        return size or 0 if self.error else self.file.truncate(size)

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.error:
                rest = rest[self.file.write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)


class Writer:
    """A file that is being written. Every array carries a checksum."""

    def __init__(self, root: h5py.File, sink: _Sink) -> None:
        self.root, self.sink = root, sink

    def update(self, contents: Mapping[str, Any], packing: str = "none", threads: int = 1) -> None:
        """Store arrays as they are, and anything else as UTF-8 JSON in an array of bytes.

        `packing` is "none", "quick" for all but floats, or "tight".
        """
        chunks: list[tuple[Any, int, np.ndarray]] = []  # that are still to be packed
        for name, value in contents.items():
            if not isinstance(value, np.ndarray):
                text = json.dumps(value, ensure_ascii=False).encode(errors="replace")
                value = np.frombuffer(text, np.uint8)
            if not value.size:
                self.root[name] = value
                continue
            # Even chunks, since the last one is padded to the size of the rest.
            rows = math.ceil(len(value) / math.ceil(value.nbytes / CHUNK))
            create = functools.partial(
                self.root.create_dataset, name, chunks=(rows, *value.shape[1:])
            )
            if packing == "quick" and value.dtype.kind in "iub":
                data = create(value.shape, value.dtype, **DEFLATED).id
                chunks += [(data, at, value[at : at + rows]) for at in range(0, len(value), rows)]
            else:
                filters = DEFLATED | {"compression_opts": 9} if packing == "tight" else {}
                data = create(data=value, fletcher32=True, **filters)
                data.attrs["blank_chunks"] = _blank_chunks(value, rows)
        sizes = (math.prod(data.get_create_plist().get_chunk()) for data, _, _ in chunks)
        work = zip((values for _, _, values in chunks), sizes, strict=True)
        packed = in_order(lambda chunk: deflated(*chunk), work, threads)
        for (data, at, values), (chunk,) in zip(chunks, packed, strict=True):
            data.write_direct_chunk((at, *[0] * (values.ndim - 1)), chunk)


def deflated(values: np.ndarray, size: int) -> list[bytes]:
    """Chunks of `size` integers as the DEFLATED filters store them, in a fraction of their time."""
    from isal import isal_zlib

    values = np.ascontiguousarray(values).reshape(-1).view(f"u{values.itemsize}")
    values = (np.pad(values, (0, spare)) if (spare := -len(values) % size) else values).reshape(
        -1, size
    )
    planes = np.empty((len(values), values.itemsize, size), np.uint8)
    for byte in range(values.itemsize):  # which is quicker than transposing
        np.right_shift(values, 8 * byte, out=planes[:, byte], casting="unsafe")
    return [isal_zlib.compress(chunk.data, 1) for chunk in planes]


def inflated(chunks: Sequence[bytes], size: int, dtype: np.dtype) -> np.ndarray:
    """The reverse of `deflated`. zlib's own checksum is checked."""
    from isal import isal_zlib

    values = np.empty((len(chunks), size), f"u{dtype.itemsize}")
    for some, chunk in zip(values, chunks, strict=True):
        try:
            plain = isal_zlib.decompress(chunk, bufsize=some.nbytes + 1)
        except isal_zlib.error as error:  # type: ignore[misc]
            raise ValueError(error) from None
        some[:], *planes = np.frombuffer(plain, np.uint8).reshape(dtype.itemsize, size)[::-1]
        for plane in planes:
            some <<= 8
            some |= plane
    return values.reshape(-1).view(dtype)


@contextlib.contextmanager
def writing(file: BinaryIO, kind: str) -> Iterator[Writer]:
    sink = _Sink(file)
    with h5py.File(sink, "w", libver=("v110", "v110")) as root:  # which checksums its structures
        root.attrs.update(format=np.bytes_(f"fastajl {kind}"), version=VERSIONS[kind])
        yield Writer(root, sink)
    if sink.error:
        raise sink.error


def write(
    file: BinaryIO, kind: str, contents: Mapping[str, Any], compress: bool = False, threads: int = 1
) -> None:
    """People share models, so those are always packed; with `compress`, as tightly as can be."""
    with writing(file, kind) as writer:
        packing = "tight" if compress else "quick" if kind == "model" else "none"
        writer.update(contents, packing, threads)


class Stored:
    """An open file. Any failed check is reported as damage by `read`."""

    def __init__(self, root: h5py.File, kind: str, file: BinaryIO) -> None:
        self.root, self.kind, self.file = root, kind, file

    def __contains__(self, name: str) -> bool:
        return name in self.root

    def json(self, name: str) -> Any:
        return json.loads(_values(self.root[name]).tobytes())

    def words(self, name: str) -> list[str]:
        words = self.json(name)
        self.require(isinstance(words, list) and set(map(type, words)) <= {str}, name)
        return words

    def array(
        self, name: str, dtype: Any, *shape: int | None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """For some `rows` of a packed array, only the chunks that hold them are read."""
        data = self.root[name]
        fits = len(data.shape) == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, data.shape, strict=True)
        )
        self.require(fits and data.dtype == dtype, name)
        if rows is not None and len(rows) and _is_packed(data):
            chunks, which = np.unique(rows // (size := data.chunks[0]), return_inverse=True)
            return _unpacked(data, chunks * size)[which * size + rows % size]
        array = _checked_values(name, data)
        if array.dtype.kind == "f" and array.size:
            self.require(np.isfinite([array.min(), array.max()]).all(), name)
        return array if rows is None else array[rows]

    def ids(self, name: str, *ranges: tuple[int, int]) -> np.ndarray:
        """A table whose columns index other arrays: low <= value < high in each."""
        table = self.array(name, np.int32, None, len(ranges))
        # Folding many rows into one lets NumPy use whole SIMD registers.
        whole = len(table) // 64 * 64
        folded = table[:whole].reshape(-1, 64, len(ranges))
        extremes = [table[whole:]] + ([folded.min(axis=0), folded.max(axis=0)] if whole else [])
        (low, high), values = np.transpose(ranges), np.concatenate(extremes)
        self.require(((low <= values) & (values < high)).all(), name)
        return table

    def require(self, holds: Any, name: str) -> None:
        if not holds:
            raise ValueError(f"{name} has the wrong shape, type or values")


@contextlib.contextmanager
def read(location: Location, *kinds: str) -> Iterator[Stored]:
    """Open a file of one of these kinds, or of any kind if none is named."""
    wanted = kinds[0] if kinds else "corpus"
    remedy = f"make a {wanted} file with `fastajl {_MADE_BY[wanted]}`"
    if not Path(location).is_file():
        raise FastajlError(f"{location}: no such file; check the name, or {remedy}")
    try:
        # Given a name, HDF5 takes locks, which fail on network mounts, and shares the file with
        # any other handle that this process has on it.
        with open(location, "rb", buffering=0) as file:
            if not _resembles(start := file.read(len(_SIGNATURE)), _SIGNATURE):
                if start and _SIGNATURE.startswith(start):
                    raise ValueError("it ends in its header")
                raise FastajlError(f"{location} is not a fastajl file; {remedy}")
            with h5py.File(file, "r") as root:
                kind = _kind(location, root)
                if kind is None:
                    raise FastajlError(f"{location} is not a fastajl file; {remedy}")
                if kinds and kind not in kinds:
                    raise FastajlError(f"{location} is a {kind} file, not a {wanted}; {remedy}")
                if (version := root.attrs["version"]) > VERSIONS[kind]:
                    raise FastajlError(
                        f"{location} has {kind} format {version}, newer than this release reads "
                        f"({VERSIONS[kind]}); upgrade fastajl"
                    )
                yield Stored(root, kind, file)
    except PermissionError:
        raise FastajlError(f"cannot read {location}: permission denied") from None
    except _FAILED_CHECKS as error:
        raise damage(location, error) from None


def _kind(location: Location, root: h5py.File) -> str | None:
    if "format" not in root.attrs:
        if _marked_kind(location):
            raise ValueError("its header is incomplete")
        return None
    # Format 1 keeps this string in a heap without a checksum, where damage can hang HDF5.
    if root.attrs.get("version") == 1 and (marked := _marked_kind(location)):
        return marked
    kind = str(np.array(root.attrs["format"], str)).removeprefix("fastajl ")
    return kind if kind in VERSIONS else None


def _marked_kind(location: Location) -> str | None:
    """The kind that the first bytes name, whether or not HDF5 can still read them."""
    with open(location, "rb") as file:
        head = file.read(_HEAD)
    for kind in VERSIONS:
        mark = f"fastajl {kind}".encode()
        if any(_resembles(head[at : at + len(mark)], mark) for at in range(len(head))):
            return kind
    return None


def _resembles(found: bytes, expected: bytes) -> bool:
    """Whether they differ in one byte at most."""
    return len(found) == len(expected) and sum(map(operator.ne, found, expected)) <= 1


def damage(location: Location, error: object) -> Damaged:
    kind = _marked_kind(location)
    remedy = "remove it and make it anew"
    if kind:
        remedy = f"make it anew with `fastajl {_MADE_BY[kind]}`"
    if kind == "checkpoint":
        remedy = "remove it to train afresh"
    return Damaged(f"{location} is truncated or damaged ({error}); copy it again, or {remedy}")


def is_damaged(location: Location, kind: str) -> bool:
    """Whether a file of this kind is there, and reading the whole of it fails a check."""
    try:
        with read(location, kind) as stored:
            stored.root.visititems(_read_through)
    except Damaged:
        return _marked_kind(location) == kind
    return False


def _read_through(name: str, data: Any) -> None:
    if isinstance(data, h5py.Dataset):
        _checked_values(name, data)


def _is_packed(data: h5py.Dataset) -> bool:
    """In chunks of whole rows, as `Writer` does it. Those unpack sooner here than in HDF5."""
    is_deflated = data.compression == "gzip" and data.shuffle and data.dtype.kind in "iu"
    return is_deflated and data.size > 0 and data.chunks[1:] == data.shape[1:]


def _unpacked(data: h5py.Dataset, starts: Iterable[int]) -> np.ndarray:
    rest, end = [0] * (data.ndim - 1), -4 if data.fletcher32 else None
    chunks = [data.id.read_direct_chunk((int(at), *rest))[1][:end] for at in starts]
    return inflated(chunks, math.prod(data.chunks), data.dtype).reshape(-1, *data.shape[1:])


def _values(data: h5py.Dataset) -> np.ndarray:
    if _is_packed(data):
        return _unpacked(data, range(0, len(data), data.chunks[0]))[: len(data)]
    return data[()]


def _checked_values(name: str, data: h5py.Dataset) -> np.ndarray:
    values = _values(data)
    blank = _blank_chunks(values, data.chunks[0]) if data.chunks else 0
    if blank and blank != data.attrs.get("blank_chunks", blank):
        raise ValueError(f"part of {name} is overwritten with zeros")
    return values


def _blank_chunks(values: np.ndarray, rows: int) -> int:
    """Zeros have a checksum of zero, so HDF5 misses a hole that takes a whole chunk."""
    chunks = (values[at : at + rows] for at in range(0, len(values), rows))
    return sum(not chunk[:16].tobytes().strip(b"\0") and not chunk.any() for chunk in chunks)


def summary(location: Location, *kinds: str) -> dict[str, Any]:
    with read(location, *kinds) as stored:
        return {"kind": stored.kind, "format": int(stored.root.attrs["version"])} | stored.json(
            "summary"
        )


class KeptOpen(Stored):
    """A file that stays open for as long as what is loaded from it is used."""

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Reports a failed check as damage, as `hdf5.read` does."""
        try:
            yield
        except _FAILED_CHECKS as error:
            raise damage(self.file.name, error) from None


class Lazy:
    """A base for a dataclass that is stored."""

    @classmethod
    def read(cls, stored: Stored, **readers: Callable[[Self], Any]) -> Self:
        """An instance whose fields are read at once, or on first use if the file is `KeptOpen`.

        Args:
            stored: The file.
            readers: For each field, a function from the instance to the field's value.
        """
        instance = object.__new__(cls)
        if isinstance(stored, KeptOpen):
            vars(instance)["_unread"] = stored, readers
        else:
            for name, reader in readers.items():
                vars(instance)[name] = reader(instance)
        return instance

    def file_to_read(self, name: str) -> KeptOpen | None:
        """For the first few parts that are wanted of a field, if it has not been read whole."""
        own = vars(self)
        own["_parts"] = own.get("_parts", 0) + 1
        return None if name in own or own["_parts"] > FEW_PARTS else own["_unread"][0]

    if not TYPE_CHECKING:  # which would take any name for a field

        def __getattr__(self, name: str) -> Any:
            stored, readers = vars(self).get("_unread", (None, ()))
            if name not in readers:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            with stored.checking():
                return vars(self).setdefault(name, readers[name](self))
