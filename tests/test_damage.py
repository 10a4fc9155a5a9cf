"""Stored files that are damaged, or open in another program."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import fastajl
from fastajl.io import hdf5
from fastajl.io.long_columns import ColumnWriter
from tests.conftest import ROOT, write
from tests.test_resilience import CHECKPOINT, stopped


def test_a_flipped_bit_changes_nothing_or_is_called_damage(corpus, model):
    stopped(corpus)
    with hdf5.claim("columns", "corpus") as file, hdf5.writing(file, "corpus") as writer:
        writer.update({"summary": {}})
        columns = ColumnWriter(writer, 1)
        for part in np.random.default_rng(0).integers(4, size=(5, 60_000), dtype=np.uint8):
            columns.append("group/column", part)
        columns.finish()
    sources = [corpus, model, CHECKPOINT, "columns"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.flips", "25", *sources],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        timeout=300,
    )
    for source, outcomes in json.loads(printed).items():
        assert set(outcomes) <= {"unchanged", "damaged"} and outcomes["damaged"] > 25, source


def test_a_hole_of_zeros_is_damage_and_real_zeros_are_not():
    with hdf5.claim("file", "model") as file:
        hdf5.write(file, "model", {"ones": np.ones(99), "zeros": np.zeros(99)})
    assert not hdf5.is_damaged("file", "model")
    with h5py.File("file") as root:
        chunk = root["ones"].id.get_chunk_info(0)
    with open("file", "r+b") as file:
        file.seek(chunk.byte_offset)
        file.write(bytes(chunk.size))
    with pytest.raises(fastajl.FastajlError, match="damaged"), hdf5.read("file") as stored:
        stored.array("ones", np.float64, 99)


@pytest.mark.parametrize("size", [300, 20_000, -1])
def test_a_truncated_file_can_be_made_anew(cli, corpus, model, size):
    stopped(corpus)
    for name, source in (("corpus.h5", corpus), ("model.h5", model), (CHECKPOINT, CHECKPOINT)):
        assert "truncated or damaged" in cli("info", write(name, source.read_bytes()[:size])).err
    tuples = corpus.with_name("tuples.txt")
    assert "is not a fastajl corpus" in cli("preprocess", tuples, "-o", "model.h5").err
    assert cli("preprocess", tuples).status == 0
    assert "remove it to train afresh" in cli("train").err
    CHECKPOINT.unlink()
    assert cli("train", "--epochs", 1).status == 0 and fastajl.rank(top=1)


def test_a_damaged_model_is_not_taken_for_done(corpus):
    (row,) = fastajl.sweep(corpus, seeds=1, epochs=1)
    data = bytearray(Path(row["model"]).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 8] = b"damaged!"
    assert hdf5.is_damaged(write(row["model"], bytes(data)), "model")
    fastajl.sweep(corpus, seeds=1, epochs=1)
    assert not hdf5.is_damaged(row["model"], "model") and fastajl.rank("sweep/best.h5", top=1)


def test_the_damaged_file_of_another_program_is_not_replaced(cli, corpus):
    with h5py.File("theirs", "w") as root:
        root["values"] = np.arange(9999)
    write("theirs", Path("theirs").read_bytes()[:5000])
    assert "is not a fastajl model" in cli("train", corpus, "-o", "theirs").err


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_file_that_is_open_elsewhere_is_read(cli, model, mode):
    shutil.copy(model, "model.h5")
    with h5py.File("model.h5", mode):
        assert cli("rank", "--json").json == cli("rank", "-m", model, "--json").json
