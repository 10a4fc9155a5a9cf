import pytest

from tools import fuzz

RUNS = 60


@pytest.mark.parametrize("reader", fuzz.READERS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(reader):
    read, faults = fuzz.fuzz(reader, RUNS, seed=1)
    assert not faults
    assert 0 < read < RUNS  # the damage is neither harmless nor always fatal
