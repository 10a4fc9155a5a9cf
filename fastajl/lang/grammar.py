"""The terms in which the extractor sees a sentence. Each is one bit, so a set is one number."""

# Word classes. PERSONAL is a personal pronoun, and PRONOUN any other.
(NOUN, NAME, PERSONAL, PRONOUN, VERB, AUXILIARY, ADJECTIVE, ADVERB) = (1 << n for n in range(8))
(ADPOSITION, DETERMINER, NUMERAL, COORDINATOR, PUNCTUATION, OTHER) = (1 << n for n in range(8, 14))
CLASSES = 14
ANY = (1 << CLASSES) - 1
NOMINAL = NOUN | NAME | PERSONAL | PRONOUN

# What a word's tags, lemma or spelling say beside its class.
(RELATIVE, WH_WORD, PAST_PARTICIPLE, NONFINITE, BASE_FORM, INFINITIVE) = (1 << n for n in range(6))
(PENN_VERB, PLURAL, POSSESSIVE, CAPITALISED, PARTICIPLE_TAG) = (1 << n for n in range(6, 11))
(KEEPS_SUBJECT, ADVERBIAL_NOUN, MARKS_AGENT, PASSIVE_AUXILIARY) = (1 << n for n in range(11, 15))
(COPULA, DIRECTION, VERB_PREFIX, UNNUMBERED) = (1 << n for n in range(15, 19))
(REFLEXIVE, OBLIQUE_CASE, MARKS_OBLIQUE) = (1 << n for n in range(19, 22))

# Roles: what a label means, whichever parser wrote it. A label with no role is 0.
(AS_SUBJECT, AS_PASSIVE_SUBJECT, AS_CLAUSAL_SUBJECT, AS_PASSIVE_MARKER) = (1 << n for n in range(4))
(AS_AUXILIARY, AS_OBJECT, AS_INDIRECT, AS_AGENT, AS_OBLIQUE) = (1 << n for n in range(4, 9))
(AS_PREPOSITION, AS_ITS_NOUN, AS_CASE, AS_FIXED, AS_CONJUNCT) = (1 << n for n in range(9, 14))
(AS_RELATIVE, AS_PARTICIPLE, AS_CONTROLLED, AS_ADVERBIAL) = (1 << n for n in range(14, 18))
(AS_COMPLEMENT, AS_MARKER, AS_PARTICLE, AS_DETERMINER) = (1 << n for n in range(18, 22))
(AS_ADJECTIVE, AS_COMPOUND, AS_COORDINATOR, AS_ADVERB) = (1 << n for n in range(22, 26))
(AS_NUMBER, AS_MAIN_VERB, AS_REFLEXIVE) = (1 << n for n in range(26, 29))

# Links between two words, once passives are undone and conjuncts and pronouns are resolved.
(SUBJECT_OF, AGENT_OF, OBJECT_OF, INDIRECT_OF, PREPOSITIONAL, CASE_MARKED) = (
    1 << n for n in range(6)
)
(PARTICLE_OF, PREDICATE_OF, ADJECTIVE_OF, COMPOUND_OF, JOINED_TO) = (1 << n for n in range(6, 11))
COMPLETES = 1 << 11  # a verb's reflexive pronoun, or its noun in an oblique case

# The columns of a word type's traits. CLASS_NUMBER is the place of its class's bit.
LEMMA, CLASS, FLAGS, CLASS_NUMBER = range(4)
ROLE = CLASS_NUMBER  # in its place, among the traits of a token

MAX_TOKENS = 5000  # in a sentence
MAX_FOUND = 10_000  # links, phrases or tuples from one sentence; conjuncts multiply

# The columns of an occurrence. From HEAD to MODIFIER they are tokens, or -1. Bit n of MORE is set
# if the token n + 1 places after MARKER belongs to the marker too, as in "out of". REFLEXIVE_TOKEN
# is the verb's own pronoun, or -1; in "darse" that is the verb itself.
(KIND, SENTENCE, HEAD, PARTICLE, MARKER, DEPENDENT) = range(6)
(ARTICLE, MODIFIER, MORE, PASSIVE, REFLEXIVE_TOKEN) = range(6, 11)
OCCURRENCE_COLUMNS = 11
