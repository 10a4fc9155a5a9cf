"""A small corpus with a known answer."""

import numpy as np

TOPICS = 6
IDIOMS = [f"verb{topic}a thing{(topic + 1) % TOPICS}a" for topic in range(TOPICS)]
ODD = ["a\xa0b", "nan", "null", '"q"', "#", "1,000", "caf\u00e9", "=1+1", "<script>", "new york"]


def planted_rows(size=20_000, seed=0):
    """Subject, verb and object share a topic. An idiom's subjects come from a third topic."""
    random, rows = np.random.default_rng(seed), []
    for topic, s, v, o, n, kind in random.integers([TOPICS, 26, 4, 8, 8, 20], size=(size, 6)):
        agents, verb, thing = topic, f"verb{topic}{'abcd'[v]}", f"thing{topic}{'abcdefgh'[o]}"
        if kind == 0:
            agents, (verb, thing) = (topic + 3) % TOPICS, IDIOMS[topic].split()
        row = f"agent{agents}{chr(97 + s)} {verb} {thing}"
        if kind > 14:
            row = f"{'NULL' if kind == 19 else row.split()[0]} {verb} {thing}"
            row += f" prep{topic % 3} place{topic}{n}"
        rows.append(row + "\n")
    return rows
