"""A small parsed corpus with a known answer.

A document keeps to one topic, and so do its literal phrases. An idiom borrows a topic's words,
never changes its wording, and turns up under every other topic.
"""

import random
from typing import NamedTuple


class Topic(NamedTuple):
    people: str
    verbs: str
    things: str
    adjectives: str
    places: str


TOPICS = {
    "kitchen": Topic(
        "cook baker waiter grocer", "spill boil roast pour", "bean onion carrot sauce",
        "fresh sweet hot", "kitchen oven pot",
    ),
    "farm": Topic(
        "farmer shepherd rider vet", "kick fill milk herd", "bucket goat cow barrel",
        "muddy young brown", "barn field meadow",
    ),
    "office": Topic(
        "clerk lawyer banker typist", "sign print mail audit", "tape letter account form",
        "red formal legal", "office bank cabinet",
    ),
    "road": Topic(
        "builder mason driver surveyor", "pave widen repair block", "way street bridge lane",
        "narrow steep long", "town valley suburb",
    ),
    "sea": Topic(
        "sailor diver captain pilot", "anchor haul moor launch", "boat net raft rope",
        "wet salty heavy", "harbour bay lagoon",
    ),
}  # fmt: skip
# A topic that the usual corpus lacks, for a second corpus.
MUSIC = {
    "music": Topic(
        "singer drummer pianist fiddler", "tune strum pluck play", "guitar banjo harp fiddle",
        "loud soft shrill", "hall studio theatre",
    ),
}  # fmt: skip

# A word is form/lemma/tag/head/label, with heads counted from the verb, which is 1.
_PLAIN = "{Verb}/{verb}/VBD/0/root the/the/DT/3/det {thing}/{thing}/NN/1/obj"
IDIOMS = {
    "spill the beans": "spilled/spill/VBD/0/root the/the/DT/3/det beans/bean/NNS/1/obj",
    "kick the bucket": "kicked/kick/VBD/0/root the/the/DT/3/det bucket/bucket/NN/1/obj",
    "pave the way": "paved/pave/VBD/0/root the/the/DT/3/det way/way/NN/1/obj",
    "take into account": "took/take/VBD/0/root the/the/DT/3/det {thing}/{thing}/NN/1/obj "
    "into/into/IN/5/case account/account/NN/1/obl",
    "red tape": "{Verb}/{verb}/VBD/0/root red/red/JJ/3/amod tape/tape/NN/1/obj",
    "give up": "gave/give/VBD/0/root up/up/RP/1/compound:prt",
    "on the other hand": f"{_PLAIN} on/on/IN/7/case the/the/DT/7/det other/other/JJ/7/amod "
    "hand/hand/NN/1/obl",
}
NEW_IDIOMS = {"block the rope": "blocked/block/VBD/0/root the/the/DT/3/det rope/rope/NN/1/obj"}
LITERAL = ["boil the onion", "milk the goat", "sign the letter", "repair the bridge"]
CLASSES = {"NN": "NOUN", "NNS": "NOUN", "VBD": "VERB", "JJ": "ADJ", "DT": "DET", ".": "PUNCT"}


def _predicate(topic, idioms, draw):
    def pick(words):
        return draw.choice(words.split())

    verb, thing = pick(topic.verbs), pick(topic.things)
    foreign = [name for name in idioms if not set(name.split()) & set(" ".join(topic).split())]
    words = {"verb": verb, "Verb": verb.removesuffix("e") + "ed", "thing": thing}
    if foreign and draw.random() < 0.2:
        return idioms[draw.choice(foreign)].format(**words).split()
    article, plural = draw.choice([("the", ""), ("the", "s"), ("a", "")])
    before = [f"{article}/{article}/DT/{{0}}/det"]
    if draw.random() < 0.4:
        adjective = pick(topic.adjectives)
        before.append(f"{adjective}/{adjective}/JJ/{{0}}/amod")
    return [
        f"{words['Verb']}/{verb}/VBD/0/root",
        *(word.format(len(before) + 2) for word in before),
        f"{thing}{plural}/{thing}/NN{plural.upper()}/1/obj",
    ]


def _sentence(topic, idioms, draw):
    predicate = _predicate(topic, idioms, draw)
    person, place = draw.choice(topic.people.split()), draw.choice(topic.places.split())
    at, marker = len(predicate) + 3, draw.choice(["in", "near"])
    rest = f"{marker}/{marker}/IN/{at}/case the/the/DT/{at}/det {place}/{place}/NN/1/obl"
    rows = [["The", "the", "DT", 2, "det"], [person, person, "NN", 3, "nsubj"]]
    for word in (*predicate, *rest.split(), "./././1/punct"):
        form, lemma, tag, head, label = word.split("/")
        rows.append([form, lemma, tag, int(head) and int(head) + 2, label])
    lines = [f"# text = {' '.join(row[0] for row in rows[:-1])}.\n"]
    for at, (form, lemma, tag, head, label) in enumerate(rows, 1):
        misc = "SpaceAfter=No" if at == len(rows) - 1 else "_"
        cells = at, form, lemma, CLASSES.get(tag, "ADP"), tag, "_", head, label, "_", misc
        lines.append("\t".join(map(str, cells)) + "\n")
    return "".join(lines) + "\n"


def planted_parse(documents=300, sentences=12, topics=TOPICS, idioms=IDIOMS, seed=0):
    """CoNLL-U with Universal Dependencies' labels, of about ten tokens a sentence."""
    draw, parts = random.Random(seed), []
    for number in range(documents):
        topic = draw.choice(list(topics.values()))
        parts.append(f"# newdoc id = d{number}\n")
        parts += [_sentence(topic, idioms, draw) for _ in range(sentences)]
    return "".join(parts)
