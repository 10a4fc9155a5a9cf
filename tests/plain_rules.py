"""The extractor's rules on plain objects: slow, recursive and obvious."""

from dataclasses import dataclass, field, replace

from fastajl.lang import grammar as g
from fastajl.lang import kinds

PASSIVE = g.AS_PASSIVE_SUBJECT | g.AS_PASSIVE_MARKER | g.AS_AGENT
PHRASES = g.AS_OBLIQUE | g.AS_PREPOSITION | g.AS_AGENT | g.AS_INDIRECT
ARGUMENTS = g.NOUN | g.NAME | g.PERSONAL


@dataclass(eq=False, repr=False)
class Word:
    at: int
    lemma: str = ""
    part: int = g.OTHER  # of speech
    flags: int = 0
    role: int = 0
    head: "Word" = None
    sentence: list = field(default_factory=list)  # the root, then the words

    def below(self, roles):
        return [word for word in self.sentence[1:] if word.head is self and word.role & roles]

    def beside(self, steps):
        return [*self.sentence, Word(-1)][self.at + steps]

    def up(self, roles):
        return self.head.up(roles) if self.role & roles else self


def tree(rows):
    """The words, from a (lemma, class, flags, role, head) for each."""
    words = [Word(0), *(Word(at, *row[:4]) for at, row in enumerate(rows, 1))]
    for word, head in zip(words, [0, *(row[4] for row in rows)], strict=True):
        word.head, word.sentence = words[head], words
    for word in reversed(words):
        if word.role == g.AS_CONJUNCT and word.head.role == g.AS_COORDINATOR:
            word.head = word.head.head
        if word.flags & g.VERB_PREFIX and word.head.part == g.VERB:
            word.role = g.AS_PARTICLE
    for word in words:
        if word.part == g.ADJECTIVE and word.flags & g.PAST_PARTICIPLE and word.below(PASSIVE):
            word.part = g.VERB
        if word.part == g.AUXILIARY and word.below(g.AS_OBJECT) and not word.below(g.AS_MAIN_VERB):
            word.part = g.AUXILIARY if word.flags & g.PENN_VERB else g.VERB
    for word in words[1:]:
        word.role = meant_role(word) if word.head.part == g.VERB else word.role
    return words[1:]


def meant_role(word):
    case = word.below(g.AS_CASE)
    pronoun = word.flags & g.REFLEXIVE and word.part in (g.PERSONAL, g.PRONOUN)
    if pronoun and not case and word.role in (0, g.AS_OBJECT, g.AS_INDIRECT, g.AS_CLAUSAL_SUBJECT):
        return g.AS_REFLEXIVE
    if word.role == g.AS_COMPOUND and word.part == g.NOUN and not word.head.flags & g.PENN_VERB:
        return g.AS_OBLIQUE if case else g.AS_OBJECT
    if word.role == g.AS_OBJECT and case and case[0].flags & g.MARKS_OBLIQUE:
        return g.AS_OBLIQUE
    return word.role


def arguments(verb, words):
    barred = g.AS_SUBJECT | g.AS_AUXILIARY
    if not (words and words[0].role == g.AS_OBJECT and words[0].below(g.AS_CASE)):
        barred |= g.AS_CASE
    for word in (words := list(words)):
        words += [other for other in word.below(g.AS_CONJUNCT) if not other.below(barred)]
    clause = verb.up(g.AS_CONJUNCT | g.AS_CONTROLLED | g.AS_MAIN_VERB)
    describes = clause.role & (g.AS_RELATIVE | g.AS_PARTICIPLE)
    return [clause.head if describes and word.flags & g.RELATIVE else word for word in words]


def is_passive(verb):
    if verb.below(PASSIVE):
        return True
    if verb.role == g.AS_MAIN_VERB and verb.flags & g.PARTICIPLE_TAG:
        return bool(verb.head.flags & g.PASSIVE_AUXILIARY)
    if verb.below(g.AS_SUBJECT | g.AS_AUXILIARY):
        return False
    if verb.role == g.AS_CONJUNCT:
        return bool(verb.flags & (g.PAST_PARTICIPLE | g.PARTICIPLE_TAG)) and is_passive(verb.head)
    reduced = verb.role & (g.AS_PARTICIPLE | g.AS_ADVERBIAL | g.AS_CONTROLLED)
    return bool(reduced and verb.flags & g.PAST_PARTICIPLE)


def subjects(verb):
    head, nonfinite = verb.head, verb.flags & g.NONFINITE
    if own := verb.below(g.AS_SUBJECT | g.AS_PASSIVE_SUBJECT):
        return arguments(verb, own)
    if verb.below(g.AS_CLAUSAL_SUBJECT):
        return []
    if verb.role == g.AS_PARTICIPLE and nonfinite:
        return (
            [] if verb.flags & (g.BASE_FORM | g.INFINITIVE) or verb.below(g.AS_MARKER) else [head]
        )
    if verb.role == g.AS_ADVERBIAL and nonfinite:
        head = head.head if head.part == g.ADPOSITION else head
        shares = head.part == g.VERB and (is_passive(verb) or not is_passive(head))
        return subjects(head) if shares else []
    acting = [] if head.flags & g.KEEPS_SUBJECT else head.below(g.AS_OBJECT | g.AS_INDIRECT)
    governed = verb.role == g.AS_CONTROLLED or (verb.role == g.AS_MAIN_VERB and head.part == g.VERB)
    if acting and governed:
        return arguments(head, acting[:1])
    return subjects(head) if verb.role & (g.AS_CONTROLLED | g.AS_CONJUNCT | g.AS_MAIN_VERB) else []


def objects(verb):
    if own := verb.below(g.AS_OBJECT):
        return arguments(verb, own)
    if is_passive(verb):
        return subjects(verb)
    for partner in verb.below(g.AS_CONJUNCT) + [verb.head] * (verb.role == g.AS_CONJUNCT):
        first, last = sorted((verb.at, partner.at))
        near = all(
            w.part & (g.COORDINATOR | g.PUNCTUATION) for w in verb.sentence[first + 1 : last]
        )
        shared = [word for word in partner.below(g.AS_OBJECT) if word.at > last]
        if near and shared and partner.part == g.VERB:
            return arguments(partner, shared)
    clause = verb.up(g.AS_CONTROLLED)
    stranded = verb.below(g.AS_PREPOSITION) + list(filter(is_lone, verb.below(g.AS_OBLIQUE)))
    if (
        clause.role == g.AS_RELATIVE
        and clause.flags & g.PENN_VERB
        and clause.below(g.AS_SUBJECT)
        and not verb.below(g.AS_CONTROLLED | g.AS_COMPLEMENT)
        and not clause.head.flags & g.ADVERBIAL_NOUN
        and not any(w.flags & g.WH_WORD for w in verb.sentence[clause.head.at + 1 : clause.at])
        and all(word.below(g.AS_ITS_NOUN) for word in stranded)
    ):
        return [clause.head]
    bare = [word for word in verb.below(g.AS_INDIRECT) if not word.below(g.AS_CASE | g.AS_ITS_NOUN)]
    return arguments(verb, bare)


def is_lone(word):
    return word.part == g.ADPOSITION and not word.below(g.AS_ITS_NOUN)


def conjoined(preposition):
    for other in preposition.below(g.AS_CONJUNCT):
        yield other
        if is_lone(other):
            yield from conjoined(other)


def case_marker(noun):
    return (cases := noun.below(g.AS_CASE)) + (cases[0].below(g.AS_FIXED) if cases else [])


def attached(head, word, role):
    """The links of the phrase at `word`, and of those conjoined with it."""
    marker, nouns = case_marker(word), [word]
    if not marker and not word.part & g.NOMINAL:
        second = [] if word.below(g.AS_ITS_NOUN) else word.below(g.AS_PREPOSITION)[:1]
        marker = holders = [word, *second]
        others, after = list(conjoined(word)), word.beside(1).part
        listing = after == g.PUNCTUATION and any(map(is_lone, others[:1]))
        if not second and is_lone(word) and (after == g.COORDINATOR or listing):
            holders = [other for other in others if not is_lone(other)][:1]
        nouns = holders[-1].below(g.AS_ITS_NOUN) if holders else []
    marker, nouns = sorted(marker, key=lambda one: one.at), arguments(head, nouns)
    by = len(marker) == 1 and marker[0].flags & g.MARKS_AGENT and role == g.AS_OBLIQUE
    amount = any(noun.beside(-1).part == g.NUMERAL for noun in nouns)
    for noun in nouns:
        if role == g.AS_AGENT or (by and head.part == g.VERB and is_passive(head) and not amount):
            yield g.AGENT_OF, head, noun, marker
        elif marker:
            yield g.PREPOSITIONAL, head, noun, marker
            for other in conjoined(marker[0]):
                if is_lone(other) and other.at < noun.at:
                    yield g.PREPOSITIONAL, head, noun, [other]
        elif role == g.AS_INDIRECT:
            yield g.INDIRECT_OF, head, noun, []
    for other in conjoined(word):
        if other.below(g.AS_CASE | g.AS_ITS_NOUN):
            yield from attached(head, other, role)


def completes(word):
    second = word.role == g.AS_INDIRECT and word.head.below(g.AS_OBJECT)
    bare = (word.role == g.AS_OBLIQUE or second) and word.part == g.NOUN and not case_marker(word)
    return word.role == g.AS_REFLEXIVE or (bare and word.flags & (g.OBLIQUE_CASE | g.UNNUMBERED))


def links(word):
    """(relation, head, dependent, the marker's words)."""
    head, role, gap = word.head, word.role, word.at - word.head.at
    if word.part == g.VERB:
        yield from ((g.OBJECT_OF, word, noun, []) for noun in objects(word))
        if not is_passive(word):
            yield from ((g.SUBJECT_OF, word, noun, []) for noun in subjects(word))
    if word.part != g.ADPOSITION:
        for phrase in word.below(PHRASES):
            yield from attached(word, phrase, phrase.role)
    if role == g.AS_MARKER and gap > 0:
        yield g.PREDICATE_OF, head, word, []
    elif role == g.AS_PARTICLE or (role == g.AS_ADVERB and word.flags & g.DIRECTION and gap > 0):
        yield g.PARTICLE_OF, head, word, []
    elif role & (g.AS_COMPLEMENT | g.AS_CONTROLLED | g.AS_ADVERB):
        yield g.PREDICATE_OF * (not word.below(g.AS_AUXILIARY)), head, word, []
    elif role == g.AS_ADJECTIVE:
        yield g.ADJECTIVE_OF, head, word, []
    elif head.part == g.VERB and completes(word):
        yield g.COMPLETES, head, word, []
    elif role == g.AS_DETERMINER and word.part == g.NOUN:
        if (case := word.below(g.AS_CASE)[:1]) and case[0].at < word.at:
            yield g.PREPOSITIONAL, head, word, case
        else:
            yield g.COMPOUND_OF, *((word, head) if gap > 0 else (head, word)), []
    elif role == g.AS_FIXED and head.part == g.ADPOSITION and gap > 0:
        full = [w for w in head.below(g.AS_FIXED) if w.part & (g.NOMINAL | g.ADJECTIVE | g.ADVERB)]
        if word in full[-1:]:
            yield g.CASE_MARKED, word, replace(word, part=g.NOUN), [head]
    elif role == g.AS_COMPOUND or (role == g.AS_OBLIQUE and not case_marker(word)):
        yield g.COMPOUND_OF, *((word, head) if gap > 0 else (head, word)), []
    elif role == g.AS_CONJUNCT and word.part == head.part:
        near = gap == 2 or (gap == 3 and word.beside(-1).role == g.AS_DETERMINER)
        if near and head.beside(1).role == g.AS_COORDINATOR:
            yield g.JOINED_TO, head, word, [head.beside(1)]
    if case_marker(word) and not role & (PHRASES | g.AS_CONJUNCT | g.AS_DETERMINER):
        yield g.CASE_MARKED, word, word, sorted(case_marker(word), key=lambda one: one.at)


def occurrences(word):
    """(kind, positions)."""
    for relation, head, dependent, marker in links(word):
        if head is dependent and relation != g.CASE_MARKED:  # a word never links to itself
            continue
        particle = head.below(g.AS_PARTICLE)[:1]
        particle += [one for one in head.below(g.AS_REFLEXIVE)[:1] if one is not dependent]
        slots = dict(enumerate(([head], particle, marker, [dependent]), kinds.HEAD))
        for kind in kinds.TABLE:
            fits = kind.heads & head.part and kind.dependents & dependent.part
            marked = kind.markers & (marker[0].part if marker else g.OTHER)
            if kind.relations & relation and fits and marked:
                yield kind.name, tuple(one.at for slot in kind.slots for one in slots[slot])


def tuples(verb):
    """(subject, verb, object, preposition, noun), empty where absent."""
    own = [link for link in links(verb) if link[2].part & ARGUMENTS and verb.part == g.VERB]

    def lemmas(relations):
        return {noun.lemma for relation, _, noun, _ in own if relation & relations}

    phrases = [
        (" ".join(word.lemma for word in marker), noun.lemma)
        for relation, _, noun, marker in own
        if relation == g.PREPOSITIONAL
    ]
    for subject in lemmas(g.SUBJECT_OF | g.AGENT_OF) or [""]:
        for thing in lemmas(g.OBJECT_OF):
            yield from ((subject, verb.lemma, thing, *phrase) for phrase in [("", ""), *phrases])
