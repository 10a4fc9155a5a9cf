"""The user's cache folder, and results that are kept there to shorten the next start."""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
import platformdirs

Result = TypeVar("Result")
_SEAL = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("FASTAJL_CACHE") or platformdirs.user_cache_dir("fastajl"))


def remembered(make: Callable[[], Result], inputs: Iterable[bytes]) -> Result:
    """What `make` gives, which must depend only on `inputs` and on the package's own files.

    Results share sixteen files. A seal tells when one is damaged, or holds another result.
    """
    package = Path(__file__).parent.parent
    files = sorted([*package.glob("*/*.py"), *package.glob("data/*.tsv")])
    parts = (hashlib.sha256(one).digest() for one in (*map(Path.read_bytes, files), *inputs))
    key = hashlib.sha256(b"".join([sys.version.encode(), np.__version__.encode(), *parts])).digest()
    path = cache_folder() / "remembered" / key.hex()[0]
    with contextlib.suppress(OSError):
        data = path.read_bytes()
        if data[:_SEAL] == hashlib.sha256(key + data[_SEAL:]).digest():
            return pickle.loads(data[_SEAL:])
    data = pickle.dumps(result := make())
    with contextlib.suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(key + data).digest() + data)
    return result
