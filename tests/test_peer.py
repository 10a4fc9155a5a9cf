"""The benchmarks' handling of the peer, with a script in its place."""

import shutil

import pytest

from benchmarks import peer

pytestmark = pytest.mark.skipif(not shutil.which("stdbuf"), reason="needs GNU stdbuf")

ONE_EPOCH = "#!/bin/sh\necho '### NTF'; echo '100%'; echo 'Dev Acc: 57.6'\n"


@pytest.fixture
def files(tmp_path):
    return [tmp_path / "svo", tmp_path / "svo_pn"]


def test_a_peer_that_ends_early_is_an_error(tmp_path, files):
    program = tmp_path / "peer"
    program.write_text(ONE_EPOCH)
    program.chmod(0o755)
    epochs = peer.epochs(program, files, 2)
    assert next(epochs).accuracy == pytest.approx(0.576)
    with pytest.raises(SystemExit, match="1 epoch"):
        next(epochs)


def test_a_missing_peer_is_an_error(tmp_path, files):
    with pytest.raises(SystemExit, match="check its path"):
        list(peer.epochs(tmp_path / "missing", files, 1))
