"""Standard streams that are a terminal, or closed."""

import contextlib
import json
import os
import pty
import subprocess
import sys
import threading
import tty

from fastajl.support.parallel import ahead
from tests.conftest import COMMAND, ROOT, command, write

HOSTILE = "a\x1b[2jb\x9bc\x07"
SHOWN = "a\\u001b[2jb\\u009bc\\u0007"
PRINTER = f"""
import json, sys
from fastajl.cli.console import highlighted, prepare_streams
prepare_streams()
print(json.dumps({HOSTILE!r}, ensure_ascii=False))
print(highlighted({HOSTILE!r}), "é\\tx\\ry", end="\\r\\n")
for byte in {HOSTILE!r}.encode():
    sys.stdout.buffer.write(bytes([byte]))
"""


def on_terminal(*arguments, **variables):
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(arguments, stdout=terminal, env=environment | variables, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as file:
        while part := file.read(4096):
            shown += part
    return shown.decode()


def test_only_highlighting_steers_a_terminal():
    as_json, marked, as_bytes = on_terminal(sys.executable, "-c", PRINTER).split("\n")
    assert json.loads(as_json) == HOSTILE and as_json.isascii()
    assert marked == f"\x1b[1;4m{SHOWN}\x1b[0m é\tx\\u000dy\r"
    assert as_bytes == SHOWN
    assert "\x1b" not in on_terminal(sys.executable, "-c", PRINTER, NO_COLOR="1")


def test_a_command_spells_escapes_out_on_a_terminal_and_keeps_them_in_a_pipe():
    source = write("tuples", f"dog\tchase\t{HOSTILE}\n")
    assert f"dog\tchase\t{SHOWN}" in on_terminal(*COMMAND, "extract", source)
    assert f"dog\tchase\t{HOSTILE}" in command("extract", source).out


def test_closed_streams(model):
    def closing(number, *arguments):
        return command(*arguments, preexec_fn=lambda: os.close(number))

    outcome = closing(1, "rank", "-m", model)
    assert outcome.status == 1
    assert outcome.err == "error: standard output is closed; send it to a file instead\n"
    assert closing(2, "rank", "-m", model, "--json").json
    assert "cannot read standard input" in closing(0, "extract", "-").err


def test_abandoned_items_are_dropped_without_waiting_for_their_thread():
    begun, release, ended = (threading.Event() for _ in range(3))

    def items():
        yield 1
        begun.set()
        release.wait(20)
        ended.set()

    made = ahead(items(), threads=2)
    assert next(made) == 1 and begun.wait(20)
    made.close()
    assert not ended.is_set()
    release.set()
