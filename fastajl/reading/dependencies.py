"""Finds each verb's logical arguments in a dependency tree."""

from collections import defaultdict
from collections.abc import Iterator

from fastajl.reading import rules
from fastajl.reading.conllu import Sentence
from fastajl.reading.rules import Clause, Token

_RELATIVE_TAGS = ("WDT", "WP")
_WH_TAGS = (*_RELATIVE_TAGS, "WP$", "WRB")
# English nouns that a bare relative clause describes without being its object: "the way he won".
_ADVERBIAL_NOUNS = frozenset(
    "time way day reason place moment year week month night minute hour".split()
)
_MAX_STEPS = 50  # through which a subject is handed on


class Tree:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.heads, self.roles, self.tags = sentence.heads, sentence.roles, sentence.tags
        self.children: defaultdict[int, list[int]] = defaultdict(list)
        for word, role in enumerate(self.roles):
            if role != "other":
                self.children[self.heads[word]].append(word)

    def below(self, word: int, *roles: str) -> list[int]:
        return [child for child in self.children[word] if self.roles[child] in roles]

    def token(self, word: int) -> Token:
        sentence = self.sentence
        kind, tag, features = sentence.classes[word], self.tags[word], sentence.features[word]
        word_class = {"NOUN": rules.COMMON, "PROPN": rules.PROPER}.get(kind, rules.OTHER)
        if kind == "PRON" and "Poss=Yes" not in features:
            untagged = tag in ("_", "PRON") and "PronType" not in features
            if tag == "PRP" or "PronType=Prs" in features or untagged:
                word_class = rules.PERSONAL
        lemma = sentence.lemmas[word]
        lemma = sentence.forms[word] if lemma in ("_", "-PRON-") else lemma
        return Token(word, sentence.forms[word], lemma, word_class)

    def conjuncts(self, words: list[int]) -> list[int]:
        """With their conjuncts, apart from any that heads a clause or has its own preposition."""
        found = list(words)
        for word in found:
            found += [
                other
                for other in self.below(word, "conjunct")
                if not self.below(other, "subject", "auxiliary", "case")
            ]
        return found

    def antecedent(self, verb: int) -> int:
        """The noun that this verb's clause describes, or 0."""
        while self.roles[verb] in ("conjunct", "controlled"):
            verb = self.heads[verb]
        return self.heads[verb] if self.roles[verb] in ("relative", "participle") else 0

    def is_relative(self, word: int) -> bool:
        return self.tags[word] in _RELATIVE_TAGS or "Rel" in self.sentence.features[word]

    def arguments(self, words: list[int], verb: int) -> list[int]:
        noun = self.antecedent(verb)
        return [noun if noun and self.is_relative(word) else word for word in self.conjuncts(words)]

    def is_past_participle(self, verb: int) -> bool:
        return self.tags[verb] == "VBN" or "Voice=Pass" in self.sentence.features[verb]

    def is_nonfinite(self, verb: int) -> bool:
        features = self.sentence.features[verb]
        if "VerbForm" in features:
            return "VerbForm=Fin" not in features and "Voice=Act" not in features
        return self.tags[verb] in ("VB", "VBG", "VBN")

    def is_passive(self, verb: int, steps: int = 0) -> bool:
        if self.below(verb, "passive subject", "passive marker", "agent"):
            return True
        if not self.is_past_participle(verb) or self.below(verb, "subject", "auxiliary"):
            return False
        if self.roles[verb] == "conjunct" and steps < _MAX_STEPS:
            return self.is_passive(self.heads[verb], steps + 1)
        return self.roles[verb] in ("participle", "adverbial", "controlled")

    def surface_subjects(self, verb: int) -> list[int]:
        """The verb's own subjects, or those that a conjoined or governing word hands on."""
        for _ in range(_MAX_STEPS):
            if own := self.below(verb, "subject", "passive subject"):
                return self.arguments(own, verb)
            role, head = self.roles[verb], self.heads[verb]
            if self.below(verb, "clausal subject"):
                break
            if role == "participle" and self.is_nonfinite(verb):
                # "A plan to buy cars" and "a way of buying cars" do no buying.
                bare = self.tags[verb] != "VB" and not self.below(verb, "marker")
                return [head] if bare and "VerbForm=Inf" not in self.sentence.features[verb] else []
            if role == "controlled":
                controllers = self.below(head, "object", "indirect")
                if controllers and self.sentence.lemmas[head] != "promise":
                    return self.arguments(controllers[:1], head)
            elif role == "adverbial" and self.is_nonfinite(verb):
                if self.sentence.classes[head] == "ADP":  # spaCy: "won by scoring goals"
                    head = self.heads[head]
                if self.sentence.classes[head] != "VERB" or (
                    self.is_passive(head) and not self.is_passive(verb)
                ):
                    break
            elif role != "conjunct":
                break
            verb = head
        return []

    def own_objects(self, verb: int) -> list[int]:
        return self.arguments(self.below(verb, "object"), verb)

    def shared_objects(self, verb: int) -> list[int]:
        """In "wrote and directed the film", parsers give the object to just one of the verbs."""
        partners = self.below(verb, "conjunct")
        if self.roles[verb] == "conjunct":
            partners.append(self.heads[verb])
        for partner in partners:
            first, last = sorted((verb, partner))
            if set(self.sentence.classes[first + 1 : last]) <= {"CCONJ", "PUNCT"}:
                shared = [word for word in self.below(partner, "object") if word > last]
                if shared and self.sentence.classes[partner] == "VERB":
                    return self.arguments(shared, partner)
        return []

    def gap(self, verb: int) -> list[int]:
        """The object of an English relative clause with no pronoun: "the book she read"."""
        top, noun = verb, self.antecedent(verb)
        while self.roles[top] == "controlled":
            top = self.heads[top]
        if self.roles[top] != "relative" or not self.tags[top].startswith("VB"):
            return []
        stranded = any(
            not self.below(word, "its noun") for word in self.below(verb, "preposition")
        ) or any(self.sentence.classes[word] == "ADP" for word in self.below(verb, "oblique"))
        if (
            stranded
            or not self.below(top, "subject")
            or self.below(verb, "controlled", "complement")
            or any(tag in _WH_TAGS for tag in self.tags[noun + 1 : top])
            or self.sentence.lemmas[noun].lower() in _ADVERBIAL_NOUNS
        ):
            return []
        return [noun]

    def prepositional(self, verb: int) -> Iterator[tuple[str, str, list[int]]]:
        """(role, preposition, nouns) for each phrase attached to the verb."""
        lemmas = self.sentence.lemmas
        phrases = self.below(verb, "oblique", "preposition", "agent", "indirect")
        role_of = {word: self.roles[word] for word in phrases}
        for word in phrases:
            for other in self.below(word, "conjunct"):
                if self.below(other, "case", "its noun"):
                    phrases.append(other)
                    role_of[other] = role_of[word]
            if cases := self.below(word, "case"):  # UD: the noun is the head
                marks, nouns = [*cases, *self.below(cases[0], "fixed")], [word]
            elif self.sentence.classes[word] in ("NOUN", "PROPN", "PRON"):
                marks, nouns = [], [word]
            else:  # spaCy: the preposition is, and may have a second word
                marks = [word]
                if not self.below(word, "its noun"):
                    marks += self.below(word, "preposition")[:1]
                nouns = self.below(marks[-1], "its noun")
            preposition = " ".join(lemmas[mark] for mark in sorted(marks))
            yield role_of[word], preposition, self.arguments(nouns, verb)

    def is_unmarked_agent(self, role: str, preposition: str, nouns: list[int]) -> bool:
        """Not every treebank has obl:agent. But "cut by 20 tons" names an amount."""
        amount = any(self.sentence.classes[noun - 1] == "NUM" for noun in nouns)
        return role == "oblique" and preposition == "by" and not amount

    def clause(self, verb: int) -> Clause | None:
        passive, objects = self.is_passive(verb), self.own_objects(verb)
        subjects, indirect, attached = [], [], []
        if not passive:
            objects = objects or self.shared_objects(verb) or self.gap(verb)
        elif objects:  # "she was given a book"
            indirect = self.surface_subjects(verb)
        else:
            objects = self.surface_subjects(verb)
        if not objects and not passive:  # UD calls the only object of "she told him" indirect
            alone = [
                w for w in self.below(verb, "indirect") if not self.below(w, "case", "its noun")
            ]
            objects = self.arguments(alone, verb)
        if not objects:
            return None
        if not passive:
            subjects = self.surface_subjects(verb)
        for role, preposition, nouns in self.prepositional(verb):
            if role == "agent" or (passive and self.is_unmarked_agent(role, preposition, nouns)):
                subjects += nouns
            elif preposition:
                attached += [(preposition, self.token(noun)) for noun in nouns]
            elif role == "indirect":
                indirect += [noun for noun in nouns if noun not in objects]
        return Clause(
            self.token(verb),
            [*map(self.token, subjects)],
            [*map(self.token, objects)],
            [*map(self.token, indirect)],
            attached,
            [*map(self.token, self.below(verb, "particle"))],
            [*map(self.token, self.below(objects[0], "determiner"))],
        )


def clauses(sentence: Sentence) -> list[Clause]:
    verbs = [word for word, kind in enumerate(sentence.classes) if kind == "VERB"]
    return list(filter(None, map(Tree(sentence).clause, verbs))) if verbs else []
