"""The whole job on the bundled cut of Wikipedia."""

import tempfile
from pathlib import Path
from typing import Any

import fastajl
from fastajl.support import outputs

TUPLES = Path(__file__).parent.parent / "data" / "wikipedia-tuples.txt.xz"
FAMILIAR = 60  # occurrences, so that the list shows phrases a reader knows


def run_demo(folder: Path | None, threads: int | None = None) -> list[dict[str, Any]]:
    """The ranked phrases. The corpus and the model stay in `folder`, if there is one."""
    with tempfile.TemporaryDirectory() as temporary:
        outputs.make_folder(folder := folder or Path(temporary))
        fastajl.preprocess(TUPLES, folder / "corpus.h5", threads=threads)
        fastajl.train(folder / "corpus.h5", folder / "model.h5", threads=threads, epochs=6)
        return fastajl.rank(folder / "model.h5", min_count=FAMILIAR)
