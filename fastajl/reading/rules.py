"""What counts as a tuple, whichever parser found the clause."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from fastajl.reading.tally import Tally
from fastajl.support.textfiles import normal

COMMON, PROPER, PERSONAL, OTHER = range(4)  # word classes
MAX_TOKENS = 5000  # in a sentence
MAX_TUPLES = 10_000  # from a clause; conjuncts multiply


class Token(NamedTuple):
    position: int
    form: str
    lemma: str
    word_class: int


class Clause(NamedTuple):
    """A verb and its logical arguments: passives undone, conjuncts listed."""

    verb: Token
    subjects: list[Token]
    objects: list[Token]
    indirect: list[Token]
    attached: list[tuple[str, Token]]  # preposition and noun
    particles: list[Token]
    between: list[Token]  # the objects' determiners, which belong to the written form


def add_clauses(clauses: Iterable[Clause], sentence: str, source: str, tally: Tally) -> None:
    reading = tally.reading
    allowed = (True, reading.proper_nouns, reading.pronouns, False)

    def words(tokens: list[Token]) -> list[str]:
        return list(dict.fromkeys(normal(t.lemma) for t in tokens if allowed[t.word_class]))

    for clause in clauses:
        verb, objects = normal(clause.verb.lemma), clause.objects
        if clause.particles and reading.particles == "skip":
            tally.skipped["clauses with a particle"] += 1
            continue
        if clause.indirect and reading.ditransitives == "skip":
            tally.skipped["ditransitive clauses"] += 1
            continue
        if reading.particles == "join":
            verb = " ".join([verb, *(normal(particle.lemma) for particle in clause.particles)])
        if reading.ditransitives == "both":
            objects = objects + clause.indirect
        objects = [token for token in objects if allowed[token.word_class]]
        subjects = words(clause.subjects) or [""]
        extensions = [("", "")] + [
            (normal(preposition), normal(noun.lemma))
            for preposition, noun in clause.attached
            if allowed[noun.word_class]
        ]
        if not objects:
            tally.skipped["clauses whose object is not a noun or personal pronoun"] += 1
        elif len(subjects) * len(objects) * len(extensions) > MAX_TUPLES:
            tally.skipped[f"clauses with over {MAX_TUPLES:,} tuples"] += 1
            continue
        for subject, noun, extension in itertools.product(subjects, words(objects), extensions):
            tally.add((subject, verb, noun, *extension))
        if subjects[0] or reading.keep_subjectless:
            for token in objects:
                tally.evidence.add(
                    (verb, normal(token.lemma)), _written(clause, token), sentence, source
                )


def _written(clause: Clause, noun: Token) -> str:
    """The phrase as it stands, less its modifiers: "kicked the bucket", "fruit … borne"."""
    verb = clause.verb
    if noun.position < verb.position:
        return normal(f"{noun.form} … {verb.form}")
    small = [token for token in clause.between if verb.position < token.position < noun.position]
    return normal(" ".join(t.form for t in sorted([verb, *clause.particles, *small[:2], noun])))
