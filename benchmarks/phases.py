"""Each phase of `preprocess` and `train` on one thread and on two, and its serial share.

    python -m benchmarks.phases WIKI [--tokens N]

The serial share is found in two ways. It is *counted* as the processor time of the command's own
thread, plus the time for which any other holds the interpreter's lock, over all processor time.
That misses what threads lose to each other in memory, and a helper thread that falls behind.
And it is *inferred* from the two timings by Amdahl's law, which takes those in, but also any drift
of the machine. The speeds on 8 and 32 cores are projections from these two shares, and no
measurement.
"""

import atexit
import ctypes
import itertools
import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict

START, EXIT = "start Python", "exit"


def lock_watcher():
    """An array: the thread to leave out, the looks so far, and those that found the lock held."""
    import numba
    import numpy as np

    if sys.version_info >= (3, 12):
        sys.exit("only Python 3.11 tells one thread who holds its lock; run this with it")
    number = ctypes.c_int64
    holder = ctypes.CFUNCTYPE(number)(("_PyThreadState_UncheckedGet", ctypes.pythonapi))
    sleep = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(("usleep", ctypes.CDLL(None)))

    @numba.njit("void(int64[:])", nogil=True)
    def watch(looks):
        while sleep(500) <= 0:
            thread = holder()
            looks[1] += 1
            looks[2] += thread != 0 and thread != looks[0]

    threading.Thread(target=watch, args=(looks := np.zeros(3, np.int64),), daemon=True).start()
    return looks


def run_with_marks(file, watching, *arguments):
    """Be the `fastajl` command, and note the clocks wherever a phase begins."""
    looks, marks = lock_watcher() if watching else [0, 0, 0], []
    own_state = ctypes.PYFUNCTYPE(ctypes.c_int64)(("PyThreadState_Get", ctypes.pythonapi))

    def mark(name):
        looks[0] = own_state()
        clocks = time.monotonic(), time.process_time(), time.thread_time(), *looks[1:]
        marks.append([name, *map(float, clocks)])

    def save():
        with open(file, "w") as out:
            json.dump(marks, out)

    from fastajl.cli import main

    def run(given, run=main.run):
        status = run(given)
        mark(EXIT)
        return status

    logger = logging.getLogger("fastajl.phases")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(lambda record: mark(record.msg))
    atexit.register(save)
    main.run, sys.argv[1:] = run, arguments
    main.main()


def spent(arguments, threads, watching=False):
    """For each phase: seconds, processor time, that of the command's thread, looks, and hits."""
    import numpy as np

    from benchmarks.common import WORK

    file, began = WORK / "phases.json", time.monotonic()
    program = "import sys, benchmarks.phases as p; p.run_with_marks(*sys.argv[1:])"
    given = map(str, (file, "yes" * watching, *arguments, "--threads", threads))
    done = subprocess.run([sys.executable, "-c", program, *given], capture_output=True, text=True)
    ended, phases = time.monotonic(), defaultdict(float)
    if done.returncode:
        sys.exit(done.stderr)
    marks = json.loads(file.read_text())
    phases[START] = np.array([marks[0][1] - began, marks[0][2], marks[0][2], 0, 0])
    for one, following in itertools.pairwise(marks):
        phases[one[0]] += np.subtract(following[1:], one[1:])
    phases[EXIT] = np.array([ended - marks[-1][1]] * 3 + [0, 0])
    return phases


def row(name, one, two, used, serial):
    counted, inferred = min(serial / used, 1), min(max(2 * two / one - 1, 0), 1)
    shares = f"{counted:.0%}", f"{inferred:.0%}"
    projected = (
        " or ".join(f"{1 / (share + (1 - share) / cores):.1f}" for share in (counted, inferred))
        for cores in (8, 32)
    )
    return name, *(f"{x:.2f}" for x in (one, two, one / two, used, serial)), *shares, *projected


def report(command, *arguments):
    from benchmarks import common

    one, two, watched = (spent((command, *arguments), *how) for how in ([1], [2], [2, True]))
    rows = []
    for name, (seconds, used, own, _, _) in two.items():
        held = seconds * watched[name][4] / max(watched[name][3], 1) * (name != START)
        rows.append([name, one[name][0], seconds, used, own + held])
    rows.append([f"**all of `{command}`**", *map(sum, list(zip(*rows, strict=True))[1:])])
    header = "one thread, s", "two, s", "times as fast", "processor s", "serial s"
    shares = "serial, counted", "inferred", "projected, 8 cores", "projected, 32"
    common.table([f"`{command}`", *header, *shares], (row(*cells) for cells in rows))


def main():
    from benchmarks import common

    parser = common.parser(__doc__)
    common.add_wiki(parser)
    files = common.wiki_files(parser.parse_args())
    corpus, model = common.WORK / "phases.h5", common.WORK / "phases-model.h5"
    print(common.machine())
    common.warm_up(files)
    report("preprocess", *files, "-o", corpus)
    report("train", corpus, "-o", model)
    os.remove(model)


if __name__ == "__main__":
    main()
