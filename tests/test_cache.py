import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT, write

PROBE = """
import logging, numpy as np
logging.basicConfig(level=logging.INFO)
from fastajl.kernels.sampling import noise_tables
print(noise_tables([(np.arange(2), np.array([1, 16]))]).entries[0, 0])
"""


def probe(**environment):
    """A kernel's answer from the copy of the package in this folder, and what was said."""
    environment = (
        os.environ | {"FASTAJL_CACHE": "cache", "PYTHONDONTWRITEBYTECODE": "1"} | environment
    )
    result = subprocess.run(
        [sys.executable, "-c", PROBE], env=environment, capture_output=True, text=True
    )
    return int(result.stdout), result.stderr


def test_the_cache_follows_source_and_cpu_and_never_writes_to_the_install():
    shutil.copytree(
        ROOT / "fastajl", "fastajl", ignore=shutil.ignore_patterns("__pycache__", "data")
    )
    installed = set(Path("fastajl").rglob("*"))
    answer, said = probe()
    assert "compiling" in said and probe() == (answer, "")
    assert "compiling" in probe(NUMBA_CPU_NAME="generic")[1] and probe() == (answer, "")
    assert "set FASTAJL_CACHE" in probe(FASTAJL_CACHE=write("file", ""))[1]
    for stored in Path("cache").rglob("*.nbc"):
        stored.write_bytes(stored.read_bytes()[:99])
    assert probe()[0] == answer
    for edited, recompiles in (("tuples/gate.py", False), ("simd/flat.py", True)):
        source = Path("fastajl/kernels", edited)
        source.write_text(source.read_text("utf-8") + "\n", "utf-8")
        assert ("compiling" in probe()[1]) == recompiles
    assert set(Path("fastajl").rglob("*")) == installed
