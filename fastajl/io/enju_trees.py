"""Turns one sentence's predicate-argument graph into a dependency tree.

Enju names each verb's logical arguments, so the tree gives them directly. A word can have only one
head: where it serves a second predicate, a copy with no written form stands in at the end.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from fastajl.lang import en

MAX_WORDS = 1000  # with the copies; Enju itself stops at 100 unless told otherwise

_NOUNS = ("NOUN", "PROPN")
# Predicate types that stand for their arguments, when something else points to them.
_STANDS_FOR = {"coord": ("ARG1", "ARG2"), "aux": ("ARG2",), "comp": ("ARG1",), "app": ("ARG1",)}
_STANDS_FOR |= {"lgs": ("ARG2",), "dtv": ("ARG2",)}
_UPOS_OF_TYPE = {"aux": "AUX", "prep": "ADP", "dtv": "ADP", "conj": "SCONJ"}
_FUNCTION_WORDS = {"aux": ("ARG2", "aux"), "comp": ("ARG1", "mark"), "conj": ("ARG2", "mark")}
_MODIFIERS = {"DET": "det", "ADV": "advmod", "NUM": "nummod", "PUNCT": "punct"}


class Word(NamedTuple):
    form: str
    lemma: str
    upos: str
    tag: str


@dataclass
class Graph:
    """By position in the sentence. It need not be connected: a failed parse leaves fragments."""

    words: dict[int, Word] = field(default_factory=dict)
    types: dict[int, str] = field(default_factory=dict)  # "verb" for verb_arg12, and so on
    arguments: dict[tuple[int, str], list[int]] = field(default_factory=dict)


class TooLong(Exception):
    """The tree would have over `MAX_WORDS` words."""


class _Builder:
    def __init__(self, graph: Graph) -> None:
        self.types, self.arguments = graph.types, graph.arguments
        self.words = dict(sorted(graph.words.items()))
        for at, word in self.words.items():
            is_copula = word.upos == "VERB" and word.lemma in en.LANGUAGE.copulas
            upos = "AUX" if is_copula else _UPOS_OF_TYPE.get(self.types.get(at, ""), word.upos)
            self.words[at] = word._replace(upos=upos)
        self.links: dict[int, tuple[int, str]] = {}  # each word's head and label
        self.complements: set[int] = set()  # prepositions that a verb has taken as its argument
        self.found: dict[tuple[int, str], list[int]] = {}
        self.marks = {
            (self.types[mark], noun): mark
            for mark in self.of_type("lgs", "dtv")
            for noun in self.argument(mark, "ARG2")
        }
        self.auxiliaries = {
            (verb, self.words[auxiliary].lemma)
            for auxiliary in self.of_type("aux")
            for verb in self.argument(auxiliary, "ARG2")
        }

    def of_type(self, *types: str) -> list[int]:
        return sorted(word for word, own in self.types.items() if own in types)

    def argument(self, predicate: int, label: str) -> list[int]:
        """The content words that fill an argument: several, if it is a coordination."""
        if (predicate, label) not in self.found:
            queue = list(dict.fromkeys(self.arguments.get((predicate, label), ())))
            seen = set(queue)
            for word in queue:
                for part in _STANDS_FOR.get(self.types.get(word, ""), ()):
                    new = set(self.arguments.get((word, part), ())) - seen
                    queue += new
                    seen |= new
            content = (word for word in queue if self.types.get(word) not in _STANDS_FOR)
            self.found[predicate, label] = sorted(content)
        return self.found[predicate, label]

    def top(self, word: int) -> int:
        while word in self.links:
            word = self.links[word][0]
        return word

    def attach(self, word: int, head: int, label: str) -> int:
        """Returns the word's place, or its copy's."""
        if word in self.links or self.top(head) == word:
            if len(self.words) >= MAX_WORDS:
                raise TooLong
            copy = self.words[word]._replace(form="")
            word = next(reversed(self.words)) + 1
            self.words[word] = copy
        self.links[word] = head, label
        return word

    def attach_all(self, conjuncts: list[int], head: int, label: str, *marks: int) -> None:
        if conjuncts:
            first = self.attach(conjuncts[0], head, label)
            for other in conjuncts[1:]:
                self.attach(other, first, "conj")
            for mark in marks:
                self.attach(mark, first, "case")

    def attach_phrase(self, preposition: int, head: int) -> None:
        marks, nouns = [preposition], self.argument(preposition, "ARG2")
        if nouns and self.types.get(nouns[0]) == "prep":  # "out of"
            self.complements.add(nouns[0])
            marks, nouns = [preposition, nouns[0]], self.argument(nouns[0], "ARG2")
        if nouns and self.types.get(nouns[0]) != "verb":
            label = "nmod" if self.words[head].upos in (*_NOUNS, "PRON", "NUM") else "obl"
            self.attach_all(nouns, head, label, *marks)

    def marked(self, marker: str, nouns: list[int]) -> list[int]:
        """The "by" of a passive's agent, or the "to" of a recipient."""
        return [self.marks[marker, noun] for noun in nouns[:1] if (marker, noun) in self.marks]

    def is_passive(self, verb: int) -> bool:
        subjects = self.argument(verb, "ARG1")
        if self.marked("lgs", subjects):
            return True
        return self.words[verb].tag in ("VBN", "VBD") and (
            any((verb, one) in self.auxiliaries for one in en.PASSIVE_AUXILIARIES)
            or (not subjects and (verb, en.PERFECT_AUXILIARY) not in self.auxiliaries)
        )

    def attach_complements(self, verb: int) -> None:
        nominal: list[list[int]] = []
        for label in ("ARG2", "ARG3", "ARG4"):
            if not (words := self.argument(verb, label)):
                continue
            upos = self.words[words[0]].upos
            if self.types.get(words[0]) == "prep":
                self.complements.update(words)
                for preposition in words:
                    self.attach_phrase(preposition, verb)
            elif to := self.marked("dtv", words):
                self.attach_all(words, verb, "obl", *to)
            elif upos in ("VERB", "AUX"):
                if words[0] not in self.links and self.top(verb) != words[0]:
                    self.attach(words[0], verb, "ccomp")
            elif upos == "ADP":
                self.attach_all(words, verb, "compound:prt")
            elif upos in ("ADJ", "ADV") or self.words[verb].upos == "AUX":
                self.attach_all(words, verb, "advmod" if upos == "ADV" else "xcomp")
            else:
                nominal.append(words)
        labels = ["obj"]
        if len(nominal) > 1:
            describes = nominal[0][0] in self.argument(nominal[1][0], "ARG1")
            naming = describes or self.words[verb].lemma in en.NAMING_VERBS
            labels = ["obj", "xcomp"] if naming else ["iobj", "obj"]
        if self.is_passive(verb):  # either "she was given a book" or "a book was given her"
            recipient_first = labels[0] == "iobj" and nominal[0][0] < verb < nominal[1][0]
            labels[0 if recipient_first else labels.index("obj")] = "nsubj:pass"
        for words, label in zip(nominal, labels, strict=False):
            self.attach_all(words, verb, label)

    def attach_subjects(self, verb: int) -> None:
        subjects = self.argument(verb, "ARG1")
        if subjects and self.types.get(subjects[0]) != "verb":
            label = "obl:agent" if self.is_passive(verb) else "nsubj"
            self.attach_all(subjects, verb, label, *self.marked("lgs", subjects))

    def modifier_label(self, word: int, head: int) -> str | None:
        own, before_noun = self.words[word], self.words[head].upos in _NOUNS and word < head
        if own.tag in ("RP", "PRP$"):
            return "compound:prt" if own.tag == "RP" else "nmod:poss"
        if own.upos in ("ADJ", *_NOUNS) and before_noun:
            return "amod" if own.upos == "ADJ" else "compound"
        return _MODIFIERS.get(own.upos)

    def attach_modifier(self, word: int) -> None:
        heads, own_type = self.argument(word, "ARG1"), self.types[word]
        if own_type == "poss":
            for head in heads[:1]:
                self.attach_all(self.argument(word, "ARG2"), head, "nmod:poss", word)
        elif word in self.links:  # the adjective of "the firm is small" also points to the noun
            return
        elif own_type in _FUNCTION_WORDS:
            slot, label = _FUNCTION_WORDS[own_type]
            for head in self.argument(word, slot)[:1]:
                is_passive = label == "aux" and self.words[word].lemma in en.PASSIVE_AUXILIARIES
                self.attach(
                    word, head, "aux:pass" if is_passive and self.is_passive(head) else label
                )
        elif heads and (modifier := self.modifier_label(word, heads[0])):
            for head in heads if modifier == "compound:prt" else heads[:1]:
                self.attach(word, head, modifier)

    def attach_coordination(self, word: int) -> None:
        left, right = self.argument(word, "ARG1"), self.argument(word, "ARG2")
        if not left or not right or self.types.get(right[0]) == "prep":
            return
        # In "came and saw the film", the rules for trees would hand the object to both verbs.
        alike = bool(self.argument(left[0], "ARG2")) == bool(self.argument(right[0], "ARG2"))
        if alike and right[0] not in self.links and self.top(left[0]) != right[0]:
            self.attach(right[0], left[0], "conj")
        self.attach(word, right[0], "punct" if self.words[word].upos == "PUNCT" else "cc")

    def build(self) -> None:
        """Objects come first, so that they, and not their copies, keep their articles."""
        for verb in self.of_type("verb"):
            self.attach_complements(verb)
        for word in self.of_type("prep"):
            if word not in self.complements:
                for head in self.argument(word, "MOD") or self.argument(word, "ARG1"):
                    self.attach_phrase(word, head)
        for verb in self.of_type("verb"):
            self.attach_subjects(verb)
        for word in self.of_type("coord"):
            self.attach_coordination(word)
        for word in self.of_type("poss", "det", "adj", "noun", "punct", *_FUNCTION_WORDS):
            self.attach_modifier(word)


def as_tree(graph: Graph) -> list[tuple[Word, int, str]]:
    """Each word with its head, numbered from 1, and its label."""
    builder = _Builder(graph)
    builder.build()
    root = builder.top([*builder.argument(-1, "ROOT"), *builder.words][0])
    numbers = {word: at for at, word in enumerate(builder.words, 1)}
    tree = []
    for at, word in builder.words.items():
        loose = {"VERB": "parataxis", "PUNCT": "punct"}.get(word.upos, "dep")
        head, label = builder.links.get(at, (root, loose))
        tree.append((word, 0, "root") if at == root else (word, numbers[head], label))
    return tree
