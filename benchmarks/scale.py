"""Time and peak memory on the Wikipedia tuples, and on generated corpora up to the paper's size."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks import common
from tools.generate_corpus import generate

SIZES = {  # the share of the paper's tuples, and of its words
    "a tenth of the tuples and words": (0.1, 0.1),
    "a tenth of the tuples": (0.1, 1),
    "the paper's size": (1, 1),
}
ROUNDS = 3  # the corpora take turns, so that a slow spell of the machine meets them all


def measured(files):
    corpus, model = common.WORK / "scale.h5", common.WORK / "scale-model.h5"
    made = common.timed("preprocess", *files, "-o", corpus, "--json")
    trained = common.timed("train", corpus, "-o", model, "--epochs", 2, "--json")
    tuples = made.json["svo_tuples"] + made.json["svopn_tuples"]
    preprocessing = 1e9 * made.seconds / tuples, made.gigabytes
    training = 1e9 / trained.json["tuples_per_second"], trained.gigabytes
    return tuples, made.json["nouns"], *preprocessing, *training


def main():
    common.parser(__doc__).parse_args()
    inputs = {"Wikipedia": sorted((common.DATA / "tuples").glob("*.wiki.xz"))}
    # In another process, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        for at, (name, scales) in enumerate(SIZES.items()):
            inputs[name] = pool.submit(generate, common.WORK / f"zipf{at}", *scales).result()
    rounds = [[measured(files) for files in inputs.values()] for _ in range(ROUNDS)]
    rows = [
        [name, *map(round, row[:3]), f"{row[3]:.2f}", round(row[4]), f"{row[5]:.2f}"]
        for name, row in zip(inputs, np.median(rounds, axis=0).tolist(), strict=True)
    ]
    header = "tuples", "nouns", "preprocess, ns a tuple", "GB", "train, ns a tuple", "GB"
    common.table([common.machine(), *header], rows)


if __name__ == "__main__":
    main()
