"""Enju's default output: one predicate-argument relation a line, in 12 columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fastajl.reading import rules
from fastajl.reading.rules import MAX_TOKENS, Clause, Token
from fastajl.reading.tally import Tally
from fastajl.support.errors import bad_line
from fastajl.support.textfiles import Block, numbered_lines

_CLASSES = {"NN": rules.COMMON, "NNS": rules.COMMON, "PRP": rules.PERSONAL}
_CLASSES |= {"NNP": rules.PROPER, "NNPS": rules.PROPER}
_NO_PARSE = ("Parsing failure", "Empty line")
_RELATION = re.compile(r"\s-?\d+\s+(ROOT\s+ROOT|\w+_arg\d+\s+(ARG\d|MOD))\s")
_OTHER_OUTPUT = re.compile(r"""<sentence\b.*parse_status=|^\d+\s+\d+\s+(sentence|cons|tok) id=""")
_POSITION = re.compile(r"-1|[0-9]{1,6}")


def looks_like_enju(lines: list[str]) -> bool:
    return any(
        _RELATION.search(line) or _OTHER_OUTPUT.search(line) or line.startswith("Parsing failure:")
        for line in lines[:50]
    )


class _Graph:
    """One sentence. It need not be connected, since a failed parse leaves fragments."""

    def __init__(self) -> None:
        self.tokens: dict[int, Token] = {}
        self.tags: dict[int, str] = {}
        self.kinds: dict[int, str] = {}
        self.arguments: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        self.modifiers: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, row: list[str]) -> None:
        predicate, argument = int(row[4]), int(row[11])
        for at, (form, lemma, tag) in ((predicate, row[0:3]), (argument, row[7:10])):
            if at >= 0:
                self.tokens[at] = Token(at, form, lemma, _CLASSES.get(tag, rules.OTHER))
                self.tags[at] = tag
        if predicate >= 0 and argument >= 0:
            self.kinds[predicate] = row[5]
            self.arguments[predicate, row[6]].append(argument)

    def conjuncts(self, predicate: int, label: str) -> list[int]:
        found = dict.fromkeys(self.arguments[predicate, label])
        queue = list(found)
        for word in queue:
            if self.kinds.get(word) == "coord_arg12":
                parts = self.arguments[word, "ARG1"] + self.arguments[word, "ARG2"]
                queue += [part for part in parts if part not in found]
                found.update(dict.fromkeys(parts))
        return [word for word in found if self.kinds.get(word) != "coord_arg12"]

    def words(self, predicate: int, label: str) -> list[Token]:
        return [self.tokens[word] for word in self.conjuncts(predicate, label)]

    def clauses(self) -> Iterator[Clause]:
        datives = {}
        for word, kind in self.kinds.items():
            if kind == "dtv_arg2":
                datives.update(dict.fromkeys(self.conjuncts(word, "ARG2"), self.tokens[word].lemma))
            elif not kind.startswith(("verb", "coord")):
                for head in self.conjuncts(word, "ARG1"):
                    self.modifiers[head].append(word)
        for verb, kind in self.kinds.items():
            if not kind.startswith("verb") or not (objects := self.words(verb, "ARG2")):
                continue
            third = [t for t in self.words(verb, "ARG3") if t.word_class != rules.OTHER]
            attached = [(datives[t.position], t) for t in objects + third if t.position in datives]
            objects, third = (
                [t for t in ts if t.position not in datives] for ts in (objects, third)
            )
            indirect: list[Token] = []
            if third:  # numbered in the order of "gave her a book"
                indirect, objects = objects, third
            for word in dict.fromkeys(self.modifiers[verb] + self.conjuncts(verb, "ARG3")):
                if self.kinds.get(word, "").startswith("prep"):
                    attached += [(self.tokens[word].lemma, t) for t in self.words(word, "ARG2")]
            if objects:
                particles = self.tagged(verb, "RP")
                between = self.tagged(objects[0].position, "DT", "PRP$")
                subjects = self.words(verb, "ARG1")
                yield Clause(
                    self.tokens[verb], subjects, objects, indirect, attached, particles, between
                )

    def tagged(self, head: int, *tags: str) -> list[Token]:
        return [self.tokens[word] for word in self.modifiers[head] if self.tags[word] in tags]


def read_enju(text: Iterable[Block], tally: Tally) -> None:
    graph, first, broken = _Graph(), 0, False

    def finish() -> None:
        if not broken:
            sentence = " ".join(token.form for token in sorted(graph.tokens.values()))
            rules.add_clauses(graph.clauses(), sentence, f"{tally.name}:{first}", tally)

    for number, line in numbered_lines(text):
        row = line.rstrip().split("\t")
        if len(row) == 12 and _POSITION.fullmatch(row[4]) and _POSITION.fullmatch(row[11]):
            first = first or number
            graph.add(row)
            if len(graph.tokens) > MAX_TOKENS or number - first > 10 * MAX_TOKENS:
                problem = f"a sentence of over {MAX_TOKENS:,} words; put a blank line after each"
                raise bad_line(tally.name, first, problem)
        elif not line.strip() or line.startswith(_NO_PARSE):
            finish()
            graph, first, broken = _Graph(), 0, False
            if line.strip():
                tally.skipped["sentences that Enju could not parse, or found empty"] += 1
        elif _OTHER_OUTPUT.search(line):
            problem = "this is Enju's XML or stand-off output; run enju again without -xml or -so"
            raise bad_line(tally.name, number, problem)
        elif not broken:
            problem = "not an Enju relation of 12 tab-separated columns; run enju with no options"
            tally.reject(number, problem, "sentences")
            broken = True
    finish()
