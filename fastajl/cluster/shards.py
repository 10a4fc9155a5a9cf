"""Reading as several jobs, each with some of the files. Their tallies merge exactly."""

import dataclasses
import hashlib
import pickle
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fastajl.cluster.jobs import Placement, run_pieces
from fastajl.reading.options import Reading
from fastajl.reading.reader import PARSE_HEADER, read
from fastajl.reading.tally import Tally
from fastajl.support import outputs
from fastajl.support.errors import SettingError
from fastajl.support.outputs import Location
from fastajl.support.textfiles import STDIN


@dataclass(frozen=True)
class Shard:
    name: str
    sources: list[Location]
    reading: Reading
    output: Path  # named by a hash of the inputs and options, so a stale one is never taken
    keep_parse: bool

    def is_done(self) -> bool:
        return self.output.exists()

    def run(self, threads: int, stop: threading.Event) -> None:
        parse = self.output.with_suffix(".conllu")
        with (
            outputs.claim(self.output, "shard", Path.is_file) as file,
            outputs.claim(parse, "parse", Path.is_file) as parsed,
        ):
            tally = read(self.sources, self.reading, threads, parsed if self.keep_parse else None)
            pickle.dump(tally, file)


def read_sharded(
    sources: list[Location],
    reading: Reading,
    count: int,
    placement: Placement,
    folder: Path,
    parse: BinaryIO | None,
) -> Tally:
    from importlib.metadata import version

    if STDIN in sources:
        raise SettingError("standard input cannot be sharded; name files")
    groups: list[list[Location]] = [[] for _ in range(min(count, len(sources)))]
    sizes = [0] * len(groups)
    for source in sorted(sources, key=lambda source: -Path(source).stat().st_size):
        lightest = sizes.index(min(sizes))
        groups[lightest].append(source)
        sizes[lightest] += Path(source).stat().st_size + 1
    outputs.make_folder(folder)
    shards = []
    for number, group in enumerate(groups, 1):
        states = [
            (Path(s).resolve(), (at := Path(s).stat()).st_size, at.st_mtime_ns) for s in group
        ]
        key = repr((version("fastajl"), dataclasses.astuple(reading), bool(parse), states))
        output = folder.resolve() / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.tally"
        shards.append(Shard(f"shard {number} ({group[0]}…)", group, reading, output, bool(parse)))
    run_pieces(shards, placement, folder / "logs")
    total = Tally(reading)
    if parse:
        parse.write(PARSE_HEADER.encode())
    for shard in shards:
        total.absorb(pickle.loads(shard.output.read_bytes()))
        if parse:
            with shard.output.with_suffix(".conllu").open("rb") as piece:
                piece.seek(len(PARSE_HEADER))
                shutil.copyfileobj(piece, parse)
    return total
