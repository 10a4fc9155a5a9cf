"""Write a seeded, Zipf-shaped corpus in the paper's count format, by default of the paper's size.

python tools/generate_corpus.py FOLDER [--scale 0.1] [--seed 1]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

SVO, SVOPN, NOUNS, VERBS, PREPOSITIONS = 23_600_000, 17_300_000, 500_000, 15_000, 100
PIECE = 1_000_000
REPEATS = 0.2  # of tuples; it is 16% in the Wikipedia tuples and 21% in the news


def zipf(random: np.random.Generator, words: int, size: int, exponent: float, shift: float):
    """Ranks with probability near (rank + shift) ** -exponent, by inverting the distribution."""
    low, high = shift ** (1 - exponent), (words + shift) ** (1 - exponent)
    ranks = random.uniform(high, low, size) ** (1 / (1 - exponent)) - shift
    return np.minimum(ranks.astype(np.int64), words - 1)


def generate(folder: Path, scale: float = 1, words: float = 1, seed: int = 1) -> list[Path]:
    random, nouns, verbs = np.random.default_rng(seed), int(NOUNS * words), int(VERBS * words)
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / "svo.txt": int(SVO * scale), folder / "svo_pn.txt": int(SVOPN * scale)}
    for path, total in files.items():
        with path.open("wb") as file:
            for start in range(0, total, PIECE):
                size = min(PIECE, total - start)
                v = zipf(random, verbs, size, 1.5, 20)
                s, o, n = (zipf(random, nouns, size, 1.15, 10) for _ in range(3))
                # Half the time a verb picks from nouns of its own, so there is something to learn.
                for words in (s, o, n):
                    own = random.random(size) < 0.5
                    words[own] = (words[own] // 4 + 31 * v[own]) % nouns
                p = zipf(random, PREPOSITIONS, size, 2, 3)
                frame = pl.DataFrame({"v": v, "s": s, "o": o, "p": p, "n": n})
                frame = frame[
                    np.where(
                        random.random(size) < REPEATS,
                        zipf(random, size, size, 1.1, 300),
                        np.arange(size),
                    )
                ]
                if path.stem == "svo":
                    line = pl.format("1 v{} n{} n{}", "v", "s", "o")
                else:
                    line = pl.format("1 p{} v{},n{},n{} n{}", "p", "v", "s", "o", "n")
                frame.select(line).write_csv(file, include_header=False, quote_style="never")
    return list(files)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the tuples")
    parser.add_argument("--words", type=float, default=1, help="the scale of the vocabularies")
    parser.add_argument("--seed", type=int, default=1)
    print(*generate(**vars(parser.parse_args())))
