"""Numbers for cells of text, at the speed of Polars."""

from collections.abc import Callable

import numpy as np
import polars as pl


class Codebook:
    """Converts a column of cells to numbers, calling `convert` once for each distinct cell."""

    def __init__(self, convert: Callable[[list[str]], np.ndarray], empty: int) -> None:
        self.convert, self.categories = convert, pl.Categories.random()
        self.values = np.array([empty], np.int32)
        # Polars forgets its categories when no series uses them.
        self.anchor = pl.Series([], dtype=pl.Categorical(self.categories))

    def __call__(self, frame: pl.DataFrame) -> list[np.ndarray]:
        codes = frame.select((pl.all().cast(self.anchor.dtype).to_physical() + 1).fill_null(0))
        newest = max(codes.max().row(0))
        fresh = [str(self.categories[code] or "") for code in range(len(self.values) - 1, newest)]
        self.values = np.concatenate([self.values, self.convert(fresh)], dtype=np.int32)
        return [self.values.take(column.to_numpy()) for column in codes]
