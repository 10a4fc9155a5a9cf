"""The opening tokens of the parsed Wikipedia."""

import itertools
from pathlib import Path

from benchmarks.common import WORK


def wiki_slice(folder: Path, tokens: int) -> Path:
    """Whole sentences of the files that `parsed/unpack` wrote, up to about so many tokens."""
    if not (files := sorted(folder.glob("*.conllu"))):
        raise SystemExit(f"{folder} holds no CoNLL-U; fill it with parsed/unpack")
    if not (path := WORK / f"wiki-{tokens}.conllu").exists():
        with open(partial := path.with_suffix(".part"), "wb") as out:
            for line in itertools.chain.from_iterable(file.open("rb") for file in files):
                out.write(line)
                tokens -= line[:1].isdigit()
                if tokens <= 0 and line == b"\n":
                    break
        partial.rename(path)
    return path
