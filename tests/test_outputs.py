"""Edited outputs are kept, and no output is read back from a folder."""

import gzip
import shutil
from pathlib import Path

import pytest

import fastajl
from fastajl.io import outputs
from tests.conftest import CASES, command, write

PARSE, BOM = CASES / "ud.conllu", b"\xef\xbb\xbf"
WRITERS = {
    "marks.csv": ("tag", PARSE, "-m", "en"),
    "marks.json": ("tag", PARSE, "-m", "en"),
    "marks.jsonl.gz": ("tag", PARSE, "-m", "en"),
    "marks.html": ("tag", PARSE, "-m", "en"),
    "tuples.tsv": ("extract", PARSE),
    "uses.json": ("extract", PARSE, "--occurrences"),
    "scores.csv": ("export", "-m", None),
    "vectors.txt": ("export", "-m", None),
    "vectors.bin": ("export", "-m", None),
    "report.html": ("report", "-m", None),
}


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("name", WRITERS)
def test_a_rerun_replaces_only_what_nobody_edited(cli, model, name, caplog):
    line = [*(part or model for part in WRITERS[name]), "-o", name]
    assert cli(*line).status == cli(*line).status == 0 and names() == [name]
    fresh, note = Path(name).read_bytes(), gzip.compress(b"!") if ".gz" in name else b"!"
    for copy in ("old", "old2"):
        write(name, edited := fresh + note * len(copy))
        assert cli(*line).status == 0 and Path(name).read_bytes() == fresh
        kept = Path(name.replace(".", f".{copy}.", 1))
        assert kept.read_bytes() == edited and f"kept as {kept.resolve()}" in caplog.text
    write("mine.txt", "My own words.")
    assert outputs.without_outputs([*map(Path, names())], ".") == [Path("mine.txt")]


def put(name, content, kind="sweep table"):
    with outputs.write(name, kind) as file:
        file.write(content)


def test_without_a_receipt_a_file_is_kept_unless_it_is_the_same():
    old = b"learning_rate,l2,seed,1\n"
    put(write("same.txt", old), old)
    put(write("other.csv", old), old + b"2\n")
    put(write("plain.gz", old), old)
    assert names() == ["other.csv", "other.old.csv", "plain.gz", "plain.old.gz", "same.txt"]
    assert Path("other.old.csv").read_bytes() == old


def test_a_table_that_a_spreadsheet_saved_again_is_still_known():
    resaved = write("a.csv", '"phrase";"kind";"class";"score";"literal";"found";"text"\r\n')
    assert outputs.kind_of(Path(resaved)) == "table of marks"


def test_an_edit_made_during_the_run_is_kept():
    put("table.txt", b"learning_rate,l2,seed,1\n")
    with outputs.write("table.txt", "sweep table") as file:
        write("table.txt", "all mine now")
        file.write(b"new")
    assert Path("table.old.txt").read_text() == "all mine now"


def test_an_output_with_no_telling_start_is_known_by_its_receipt():
    put("merged.txt", b"one", "merged text")
    put("merged.txt", b"two", "merged text")
    assert names() == ["merged.txt"] and outputs.kind_of(Path("merged.txt")) == "merged text"
    assert outputs.kind_of(Path(shutil.copy("merged.txt", "copy.txt"))) is None
    with pytest.raises(fastajl.FastajlError, match="is not a fastajl"):
        put(write("merged.txt", "edited"), b"three", "merged text")


def test_csv_files_have_a_byte_order_mark_and_pipes_have_none(cli, model):
    cli("tag", PARSE, "-m", "en", "-o", "marks.csv")
    fastajl.export("scores.csv.gz", model)
    with open("ranks.csv", "w") as file:
        command("rank", "-m", model, "--csv", stdout=file)
    scores = gzip.decompress(Path("scores.csv.gz").read_bytes())
    for data in (Path("marks.csv").read_bytes(), scores, Path("ranks.csv").read_bytes()):
        assert data.startswith(BOM) and data.count(BOM) == 1
    assert cli("rank", "-m", model, "--csv").out.startswith("phrase,")


def test_vectors_are_compressed_as_their_name_says(model):
    for name in ("v.txt", "v.gz", "v.bin", "v.bin.gz"):
        fastajl.export(name, model)
    assert gzip.decompress(Path("v.gz").read_bytes()) == Path("v.txt").read_bytes()
    assert gzip.decompress(Path("v.bin.gz").read_bytes()) == Path("v.bin").read_bytes()


def test_a_folder_gives_the_same_corpus_among_its_outputs(model):
    Path("texts").mkdir()
    shutil.copy(PARSE, "texts")
    first = fastajl.preprocess("texts", "texts/corpus.h5")
    for name in ("marks.cupt", "marks.csv", "marks.json", "marks.html"):
        fastajl.tag("texts", "en", f"texts/{name}")
    fastajl.extract("texts", "texts/tuples.tsv")
    with open("texts/printed.txt", "w") as file:
        assert command("extract", "texts", stdout=file).status == 0
    shutil.copy(model, "texts")
    assert fastajl.preprocess("texts", "texts/corpus.h5") == first


def test_a_folder_of_outputs_alone_gives_those_of_one_kind(corpus, model):
    files = [Path(shutil.copy(corpus, name)) for name in ("a.h5", "b.h5")]
    fastajl.export("scores.csv", model)
    assert outputs.without_outputs([*files, model, Path("scores.csv")], ".") == files
    with pytest.raises(fastajl.FastajlError, match="only fastajl's own outputs"):
        outputs.without_outputs([Path("scores.csv")], ".")
    theirs = Path(write("mine.tsv", "subject\tverb\tobject\tpreposition\tnoun\tcount\n"))
    assert outputs.kind_of(theirs) is None
