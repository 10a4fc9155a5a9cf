"""Reading as several jobs. Each makes a corpus file of some of the inputs, and those are merged."""

import dataclasses
import hashlib
import itertools
import shutil
import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastajl.cluster.jobs import Placement, run_pieces
from fastajl.corpus.corpus import table_contents
from fastajl.corpus.gathering import Gathered
from fastajl.corpus.parsed import SavedParse
from fastajl.io import hdf5, outputs
from fastajl.io.files import STDIN
from fastajl.io.inputs import Source, files_among
from fastajl.io.options import Reading
from fastajl.support.errors import SettingError


@dataclass(frozen=True)
class Shard:
    name: str
    sources: list[Source]
    reading: Reading
    output: Path  # named by a hash of the inputs and options, so a stale one is never taken
    keep_sentences: bool
    keep_parse: bool

    def is_done(self) -> bool:
        return self.output.exists()

    def run(self, threads: int, stop: threading.Event) -> None:
        with (
            hdf5.claim(self.output, "corpus") as file,
            outputs.claim(self.output.with_suffix(".conllu"), "parse", Path.is_file) as parse,
            hdf5.writing(file, "corpus") as writer,
        ):
            saved = SavedParse(parse, self.output.with_suffix(".pieces"))
            kept = writer if self.keep_sentences else None, saved if self.keep_parse else None
            gathered = Gathered(self.reading, threads, *kept).read(self.sources)
            table, made = gathered.finish(), dataclasses.asdict(self.reading)
            summary = {"shard": True, **gathered.sizes, "skipped": dict(gathered.tally.skipped)}
            summary["preprocessing"] = made | {"min_count": 1}
            writer.update(table_contents(table) | {"summary": summary})
        shutil.rmtree(saved.pieces, ignore_errors=True)


def read_sharded(
    sources: list[Source],
    reading: Reading,
    count: int,
    placement: Placement,
    folder: Path,
    keep_sentences: bool,
    parse: BinaryIO | None,
) -> list[Source]:
    """The shards' corpus files, in the order of the inputs. Any saved parse goes to `parse`."""
    files = files_among(sources)
    if len(files) < len(sources) or STDIN in files:
        raise SettingError("only files can be sharded, not standard input or objects; name files")
    sizes = np.array([Path(source).stat().st_size + 1 for source in files])
    owners = (np.cumsum(sizes) - sizes / 2) * count // sizes.sum()
    owners = np.arange(len(files)) if count >= len(files) else owners
    outputs.make_folder(folder)
    shards: list[Shard] = []
    for _, members in itertools.groupby(zip(owners, files, strict=True), lambda pair: pair[0]):
        group = [source for _, source in members]
        states = [
            (Path(s).resolve(), (at := Path(s).stat()).st_size, at.st_mtime_ns) for s in group
        ]
        kept = keep_sentences, bool(parse)
        key = repr((version("fastajl"), dataclasses.astuple(reading), kept, states))
        output = folder.resolve() / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.h5"
        name = f"shard {len(shards) + 1} ({group[0]}…)"
        shards.append(Shard(name, list(group), reading, output, *kept))
    run_pieces(shards, placement, folder / "logs")
    for shard in shards:
        if parse:
            with shard.output.with_suffix(".conllu").open("rb") as piece:
                shutil.copyfileobj(piece, parse)
    return [shard.output for shard in shards]
