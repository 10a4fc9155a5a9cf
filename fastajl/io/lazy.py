"""Parts of a stored file that are read, and checked for damage, only if they are asked for."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

from fastajl.io import hdf5
from fastajl.io.hdf5 import Stored


class KeptOpen(Stored):
    """A file that stays open for as long as what is loaded from it is used."""

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Reports a failed check as damage, as `hdf5.read` does."""
        try:
            yield
        except hdf5._FAILED_CHECKS as error:
            raise hdf5.damage(self.file.name, error) from None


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

    if not TYPE_CHECKING:  # which would take any name for a field

        def __getattr__(self, name: str) -> Any:
            stored, readers = vars(self).get("_unread", (None, ()))
            if name not in readers:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            with stored.checking():
                return vars(self).setdefault(name, readers[name](self))
