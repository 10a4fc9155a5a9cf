"""Questions to one dependency tree: who does what to whom, whatever the voice or the clause.

A tree has a row for each word, from 1; row 0 is the root. A list of words is a stretch of `stack`.
A function that finds words puts them at `top`, and returns the new top.
"""

import numpy as np

from fastajl.lang import grammar as g

HEAD, ROLE, CLASS, FLAGS, LEMMA, CHILD, SIBLING, BELOW = range(8)  # BELOW: the children's roles
MAX_STEPS = 50  # through which a subject is handed on
PASSIVE_ROLES = g.AS_PASSIVE_SUBJECT | g.AS_PASSIVE_MARKER | g.AS_AGENT


def connect(tree: np.ndarray, size: int) -> None:
    """Chain each word's children in order, and bring the schemes' trees to one shape."""
    for word in range(size + 1):
        tree[word, CHILD] = tree[word, BELOW] = 0
    for word in range(size, 0, -1):
        head = tree[word, HEAD]
        if tree[word, ROLE] == g.AS_CONJUNCT and tree[head, ROLE] == g.AS_COORDINATOR:
            tree[word, HEAD] = head = tree[head, HEAD]  # TIGER hangs a conjunct on its "und"
        if tree[word, FLAGS] & g.VERB_PREFIX and tree[head, CLASS] == g.VERB:
            tree[word, ROLE] = g.AS_PARTICLE  # whatever its label
        tree[word, SIBLING], tree[head, CHILD] = tree[head, CHILD], word
        tree[head, BELOW] |= tree[word, ROLE]
    for word in range(1, size + 1):  # Slavic treebanks tag a passive participle as an adjective
        passive = tree[word, FLAGS] & g.PAST_PARTICIPLE and tree[word, BELOW] & PASSIVE_ROLES
        if passive and tree[word, CLASS] == g.ADJECTIVE:
            tree[word, CLASS] = g.VERB
        governs = tree[word, BELOW] & (g.AS_OBJECT | g.AS_MAIN_VERB) == g.AS_OBJECT
        if governs and tree[word, CLASS] == g.AUXILIARY and not tree[word, FLAGS] & g.PENN_VERB:
            tree[word, CLASS] = g.VERB  # as in "hat Angst"
    for word in range(1, size + 1):
        head = tree[word, HEAD]
        role = _meant_role(tree, word) if tree[head, CLASS] == g.VERB else tree[word, ROLE]
        if role != tree[word, ROLE]:
            tree[word, ROLE], tree[head, BELOW], other = role, 0, tree[head, CHILD]
            while other:
                tree[head, BELOW] |= tree[other, ROLE]
                other = tree[other, SIBLING]


def _meant_role(tree: np.ndarray, word: int) -> int:
    """The role of a verb's dependent, where treebanks differ in their labels."""
    role, case = tree[word, ROLE], child(tree, word, g.AS_CASE, 0)
    own = tree[word, FLAGS] & g.REFLEXIVE and tree[word, CLASS] & (g.PERSONAL | g.PRONOUN)
    if own and not case and not role & ~(g.AS_OBJECT | g.AS_INDIRECT | g.AS_CLAUSAL_SUBJECT):
        return g.AS_REFLEXIVE
    english = tree[tree[word, HEAD], FLAGS] & g.PENN_VERB
    if role == g.AS_COMPOUND and tree[word, CLASS] == g.NOUN and not english:
        return g.AS_OBLIQUE if case else g.AS_OBJECT  # "tener lugar", "llevar a cabo"
    if role == g.AS_OBJECT and tree[case, FLAGS] & g.MARKS_OBLIQUE:  # "contar con el apoyo"
        return g.AS_OBLIQUE
    return role


def reflexive(tree: np.ndarray, verb: int) -> int:
    """The verb's own reflexive pronoun, or the verb if that is written on to it; else 0."""
    if tree[verb, CLASS] != g.VERB:
        return 0
    return verb if tree[verb, FLAGS] & g.REFLEXIVE else child(tree, verb, g.AS_REFLEXIVE, 0)


def child(tree: np.ndarray, word: int, roles: int, after: int) -> int:
    """The first child with one of these roles, or the next after the child `after`; else 0."""
    if not tree[word, BELOW] & roles:
        return 0
    found = tree[after, SIBLING] if after else tree[word, CHILD]
    while found and not tree[found, ROLE] & roles:
        found = tree[found, SIBLING]
    return found


def children(tree: np.ndarray, word: int, roles: int, stack: np.ndarray, top: int) -> int:
    found = tree[word, CHILD] if tree[word, BELOW] & roles else 0
    while found:
        stack[top] = found
        top += tree[found, ROLE] & roles != 0
        found = tree[found, SIBLING]
    return top


def antecedent(tree: np.ndarray, verb: int) -> int:
    """The noun that this verb's clause describes, or 0."""
    while tree[verb, ROLE] & (g.AS_CONJUNCT | g.AS_CONTROLLED | g.AS_MAIN_VERB):
        verb = tree[verb, HEAD]
    return tree[verb, HEAD] if tree[verb, ROLE] & (g.AS_RELATIVE | g.AS_PARTICIPLE) else 0


def arguments(tree: np.ndarray, verb: int, stack: np.ndarray, start: int, top: int) -> int:
    """Add the conjuncts of stack[start:top], and put nouns in place of relative pronouns.

    A conjunct that heads a clause is none. Nor is one with its own preposition, unless objects
    take one, as in "visita a su madre y a su tío".
    """
    barred = g.AS_SUBJECT | g.AS_AUXILIARY | g.AS_CASE
    if top > start and tree[stack[start], ROLE] == g.AS_OBJECT:
        barred ^= tree[stack[start], BELOW] & g.AS_CASE
    at = start
    while at < top:
        word, end = stack[at], top
        for k in range(end, children(tree, word, g.AS_CONJUNCT, stack, end)):
            stack[top] = stack[k]
            top += tree[stack[k], BELOW] & barred == 0
        noun = antecedent(tree, verb) if tree[word, FLAGS] & g.RELATIVE else 0
        stack[at] = noun or word
        at += 1
    return top


def _with_role(tree: np.ndarray, verb: int, roles: int, stack: np.ndarray, top: int) -> int:
    return arguments(tree, verb, stack, top, children(tree, verb, roles, stack, top))


def is_passive(tree: np.ndarray, verb: int) -> bool:
    for _ in range(MAX_STEPS + 1):
        role, flags = tree[verb, ROLE], tree[verb, FLAGS]
        if tree[verb, BELOW] & PASSIVE_ROLES:
            return True
        if role == g.AS_MAIN_VERB and flags & g.PARTICIPLE_TAG:  # under its auxiliary
            return tree[tree[verb, HEAD], FLAGS] & g.PASSIVE_AUXILIARY != 0
        participle = flags & (g.PAST_PARTICIPLE | g.PARTICIPLE_TAG * (role == g.AS_CONJUNCT))
        if not participle or tree[verb, BELOW] & (g.AS_SUBJECT | g.AS_AUXILIARY):
            return False
        if role != g.AS_CONJUNCT:
            return role & (g.AS_PARTICIPLE | g.AS_ADVERBIAL | g.AS_CONTROLLED) != 0
        verb = tree[verb, HEAD]
    return False


def surface_subjects(tree: np.ndarray, verb: int, stack: np.ndarray, top: int) -> int:
    """The verb's own subjects, or those that a conjoined or governing word hands on."""
    for _ in range(MAX_STEPS):
        role, head, flags = tree[verb, ROLE], tree[verb, HEAD], tree[verb, FLAGS]
        if tree[verb, BELOW] & (g.AS_SUBJECT | g.AS_PASSIVE_SUBJECT):
            return _with_role(tree, verb, g.AS_SUBJECT | g.AS_PASSIVE_SUBJECT, stack, top)
        if tree[verb, BELOW] & g.AS_CLAUSAL_SUBJECT:
            break
        if role == g.AS_PARTICIPLE and flags & g.NONFINITE:
            # "A plan to buy cars" and "a way of buying cars" do no buying.
            if flags & (g.BASE_FORM | g.INFINITIVE) or tree[verb, BELOW] & g.AS_MARKER:
                break
            stack[top] = head
            return top + 1
        if role == g.AS_CONTROLLED or (role == g.AS_MAIN_VERB and tree[head, CLASS] == g.VERB):
            governed = children(tree, head, g.AS_OBJECT | g.AS_INDIRECT, stack, top) > top
            if governed and not tree[head, FLAGS] & g.KEEPS_SUBJECT:
                return arguments(tree, head, stack, top, top + 1)
        elif role == g.AS_ADVERBIAL and flags & g.NONFINITE:
            if tree[head, CLASS] == g.ADPOSITION:  # spaCy: "won by scoring goals"
                head = tree[head, HEAD]
            if tree[head, CLASS] != g.VERB or is_passive(tree, head) > is_passive(tree, verb):
                break
        elif not role & (g.AS_CONJUNCT | g.AS_MAIN_VERB):
            break
        verb = head
    return top


def _shared_objects(tree: np.ndarray, verb: int, stack: np.ndarray, top: int) -> int:
    """In "wrote and directed the film", parsers give the object to just one of the verbs."""
    end = children(tree, verb, g.AS_CONJUNCT, stack, top)
    stack[end] = tree[verb, HEAD]
    end += tree[verb, ROLE] == g.AS_CONJUNCT
    for k in range(top, end):
        partner = stack[k]
        between, last = min(verb, partner) + 1, max(verb, partner)
        while between < last and tree[between, CLASS] & (g.COORDINATOR | g.PUNCTUATION):
            between += 1
        if between == last and tree[partner, CLASS] == g.VERB:
            shared = top
            for j in range(end, children(tree, partner, g.AS_OBJECT, stack, end)):
                if stack[j] > last:
                    stack[shared] = stack[j]
                    shared += 1
            if shared > top:
                return arguments(tree, partner, stack, top, shared)
    return top


def _gap(tree: np.ndarray, verb: int) -> int:
    """The object of an English relative clause with no pronoun: "the book she read"; else 0."""
    clause = verb
    while tree[clause, ROLE] == g.AS_CONTROLLED:
        clause = tree[clause, HEAD]
    noun = tree[clause, HEAD]
    if (
        tree[clause, ROLE] != g.AS_RELATIVE
        or not tree[clause, FLAGS] & g.PENN_VERB
        or not tree[clause, BELOW] & g.AS_SUBJECT
        or tree[verb, BELOW] & (g.AS_CONTROLLED | g.AS_COMPLEMENT)
        or tree[noun, FLAGS] & g.ADVERBIAL_NOUN
    ):
        return 0
    for word in range(noun + 1, clause):
        if tree[word, FLAGS] & g.WH_WORD:
            return 0
    word = tree[verb, CHILD]
    while word:  # a stranded preposition has the gap: "the house she lives in"
        if tree[word, ROLE] == g.AS_PREPOSITION and not tree[word, BELOW] & g.AS_ITS_NOUN:
            return 0
        stranded = tree[word, CLASS] == g.ADPOSITION and not tree[word, BELOW] & g.AS_ITS_NOUN
        if tree[word, ROLE] == g.AS_OBLIQUE and stranded:
            return 0
        word = tree[word, SIBLING]
    return noun


def objects(tree: np.ndarray, verb: int, passive: bool, stack: np.ndarray, top: int) -> int:
    """The verb's logical objects."""
    if tree[verb, BELOW] & g.AS_OBJECT:
        return _with_role(tree, verb, g.AS_OBJECT, stack, top)
    if passive:
        return surface_subjects(tree, verb, stack, top)
    end = _shared_objects(tree, verb, stack, top)
    if end > top:
        return end
    stack[top] = _gap(tree, verb)
    if stack[top]:
        return top + 1
    # UD calls the only object of "she told him" indirect.
    for k in range(top, children(tree, verb, g.AS_INDIRECT, stack, top)):
        stack[end] = stack[k]
        end += tree[stack[k], BELOW] & (g.AS_CASE | g.AS_ITS_NOUN) == 0
    return arguments(tree, verb, stack, top, end)
