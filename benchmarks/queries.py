"""How long a query takes, as a multiple of starting Python and importing h5py.

    python -m benchmarks.queries [MODEL]

The commands take turns, and each figure is the median of its runs.
"""

import statistics
import subprocess
import sys
import time

from benchmarks import common

RUNS = 9
QUERIES = [
    ["--help"],
    ["score", "bear fruit"],
    ["score", "red tape"],
    ["score", "at the end of the day"],
    ["score", "eat a banana"],
    ["idioms", "--top", "20"],
]


def seconds(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("model", nargs="?", default="en")
    model = ["-m", parser.parse_args().model]
    commands = [["-c", "import h5py"]]
    commands += [["-m", "fastajl", *query, *model * (len(query) > 1)] for query in QUERIES]
    rounds = [[seconds(*command) for command in commands] for _ in range(RUNS)]
    start, *medians = map(statistics.median, zip(*rounds, strict=True))
    rows = [[" ".join(x), f"{one / start:.2f}"] for x, one in zip(QUERIES, medians, strict=True)]
    common.table(["command", "times `import h5py`"], rows)


if __name__ == "__main__":
    main()
