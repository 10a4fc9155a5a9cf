"""What each parser's labels and tags mean. To add a scheme of labels, add its table here.

An entry such as `nk/noun` holds only for a word of that class.
"""

import functools
import itertools
from collections.abc import Iterable

from fastajl.lang import grammar as g

_CLASSES = {
    "noun": g.NOMINAL,
    "verb": g.VERB | g.AUXILIARY,
    "adjective": g.ADJECTIVE,
    "adverb": g.ADVERB,
    "adposition": g.ADPOSITION,
    "determiner": g.DETERMINER,
    "numeral": g.NUMERAL,
}
_UNIVERSAL = {  # versions 1 and 2
    g.AS_SUBJECT: "nsubj obj:agent iobj:agent",  # in a causative, those who are made to act
    g.AS_PASSIVE_SUBJECT: "nsubj:pass nsubjpass",
    g.AS_CLAUSAL_SUBJECT: "csubj csubjpass expl nsubj:expl nsubj:caus",
    g.AS_PASSIVE_MARKER: "aux:pass auxpass expl:pass",
    g.AS_AUXILIARY: "aux cop",
    g.AS_OBJECT: "obj dobj compound:lvc",
    g.AS_INDIRECT: "iobj",
    g.AS_AGENT: "obl:agent nmod:agent",
    g.AS_OBLIQUE: "obl nmod",
    g.AS_CASE: "case",
    g.AS_FIXED: "fixed mwe",
    g.AS_CONJUNCT: "conj",
    g.AS_RELATIVE: "acl:relcl",
    g.AS_PARTICIPLE: "acl",
    g.AS_CONTROLLED: "xcomp",
    g.AS_ADVERBIAL: "advcl",
    g.AS_COMPLEMENT: "ccomp",
    g.AS_MARKER: "mark",
    g.AS_PARTICLE: "compound:prt compound:preverb",
    g.AS_DETERMINER: "det nmod:poss",
    g.AS_ADJECTIVE: "amod",
    g.AS_COMPOUND: "compound",
    g.AS_COORDINATOR: "cc",
    g.AS_ADVERB: "advmod",
    g.AS_NUMBER: "nummod",
    g.AS_REFLEXIVE: "expl:pv",
    0: "root punct appos dep parataxis flat list orphan goeswith reparandum vocative discourse "
    "dislocated clf neg name foreign remnant nsubj:outer expl:comp expl:poss "
    "nmod:desc nmod:npmod nmod:tmod nmod:unmarked",
}
_ENGLISH = {  # what spaCy's English labels and Stanford's share
    g.AS_SUBJECT: "nsubj",
    g.AS_PASSIVE_SUBJECT: "nsubjpass",
    g.AS_CLAUSAL_SUBJECT: "csubj csubjpass expl",
    g.AS_PASSIVE_MARKER: "auxpass",
    g.AS_AUXILIARY: "aux",
    g.AS_OBJECT: "dobj",
    g.AS_AGENT: "agent",
    g.AS_ITS_NOUN: "pobj",
    g.AS_CONJUNCT: "conj",
    g.AS_CONTROLLED: "xcomp",
    g.AS_ADVERBIAL: "advcl pcomp",
    g.AS_COMPLEMENT: "ccomp attr acomp oprd",
    g.AS_MARKER: "mark",
    g.AS_PARTICLE: "prt",
    g.AS_DETERMINER: "det poss",
    g.AS_ADJECTIVE: "amod",
    g.AS_COORDINATOR: "cc",
    g.AS_ADVERB: "advmod",
}
_UNREAD = "punct appos dep parataxis neg npadvmod quantmod preconj predet"
SCHEMES = {
    "Universal Dependencies": _UNIVERSAL,
    "spaCy English": _ENGLISH
    | {
        g.AS_INDIRECT: "dative",
        g.AS_OBLIQUE: "nmod",
        g.AS_PREPOSITION: "prep",
        g.AS_CASE: "case",
        g.AS_RELATIVE: "relcl",
        g.AS_PARTICIPLE: "acl",
        g.AS_COMPOUND: "compound",
        g.AS_NUMBER: "nummod",
        0: f"ROOT intj meta {_UNREAD}",
    },
    "Stanford": _ENGLISH
    | {
        g.AS_AUXILIARY: "aux cop",
        g.AS_INDIRECT: "iobj",
        g.AS_OBLIQUE: "prep",  # which, unlike spaCy's, may be a passive's agent
        g.AS_PREPOSITION: "pcomp/adposition",
        g.AS_FIXED: "mwe",
        g.AS_RELATIVE: "rcmod",
        g.AS_PARTICIPLE: "vmod partmod infmod",
        g.AS_MARKER: "mark complm",
        g.AS_COMPOUND: "nn",
        g.AS_NUMBER: "num",
        0: f"root ROOT tmod number possessive abbrev discourse goeswith purpcl ref rel {_UNREAD}",
    },
    "spaCy German": {  # TIGER
        g.AS_SUBJECT: "sb",
        g.AS_CLAUSAL_SUBJECT: "ep",
        g.AS_OBJECT: "oa oa2 og",
        g.AS_INDIRECT: "da",
        g.AS_AGENT: "sbp",
        g.AS_OBLIQUE: "ag",
        g.AS_PREPOSITION: "mo/adposition mnr op pg cvc",
        g.AS_ITS_NOUN: "nk/noun",
        g.AS_CONJUNCT: "cj",
        g.AS_RELATIVE: "rc",
        g.AS_MAIN_VERB: "oc/verb",
        g.AS_COMPLEMENT: "pd oc",
        g.AS_MARKER: "cp pm",
        g.AS_PARTICLE: "svp",
        g.AS_DETERMINER: "nk/determiner",
        g.AS_ADJECTIVE: "nk/adjective",
        g.AS_COORDINATOR: "cd",
        g.AS_ADVERB: "mo",
        g.AS_NUMBER: "nk/numeral",
        0: "ROOT punct dep nk ac adc ams app avc cc cm dm ju ng nmc par ph pnc re rs uc vo",
    },
    "Italian Tanl": {
        g.AS_SUBJECT: "subj",
        g.AS_PASSIVE_SUBJECT: "subj_pass",
        g.AS_AUXILIARY: "aux modal",
        g.AS_OBJECT: "obj",
        g.AS_PREPOSITION: "comp comp_loc comp_temp comp_ind pred/adposition mod/adposition",
        g.AS_ITS_NOUN: "prep",
        g.AS_CONJUNCT: "conj disj",
        g.AS_RELATIVE: "mod_rel",
        g.AS_COMPLEMENT: "pred arg",
        g.AS_DETERMINER: "det",
        g.AS_ADJECTIVE: "mod/adjective",
        g.AS_COORDINATOR: "con dis",
        g.AS_ADVERB: "mod/adverb",
        0: "ROOT punc mod mod_temp mod_loc sub clit neg concat",
    },
}
LANGUAGES = {"spaCy German": "de", "Italian Tanl": "it"}  # of schemes that serve just one


@functools.cache
def _entries(scheme: str) -> dict[str, int]:
    return {label: role for role, labels in SCHEMES[scheme].items() for label in labels.split()}


def _has(scheme: str, label: str) -> bool:
    return label in _entries(scheme) or label.split(":")[0] in _entries(scheme)


def scheme_of(labels: Iterable[str]) -> str:
    """The scheme that has most of these labels; the first of equals."""
    seen = list(labels)
    return max(SCHEMES, key=lambda scheme: sum(_has(scheme, label) for label in seen))


def roles_of(scheme: str, label: str) -> list[int] | None:
    """The label's role for each word class, or None if it is unknown.

    The first two schemes fill any gaps, since converted and joined files mix them with others.
    """
    tables = [*map(_entries, (scheme, *list(SCHEMES)[:2]))]
    whole = itertools.product(tables, (label, label.lower()))
    for table, name in (*whole, *itertools.product(tables, [label.lower().split(":")[0]])):
        if name in table:
            roles = [table[name]] * g.CLASSES
            for word_class, members in _CLASSES.items():
                for bit in range(g.CLASSES):
                    if members >> bit & 1:
                        roles[bit] = table.get(f"{name}/{word_class}", roles[bit])
            return roles
    return None


def foreign_labels(scheme: str, labels: Iterable[str]) -> list[str]:
    """Those that mean nothing in this scheme, and have a role in another."""
    unknown = (label for label in labels if roles_of(scheme, label) is None)
    return [label for label in unknown if any(_entries(other).get(label) for other in SCHEMES)]


# Universal tags first, then Penn's (with TreeTagger's), STTS and the Italian Tanl.
_TAG_CLASSES = {
    tag: word_class
    for word_class, tags in {
        g.NOUN: "NOUN NN NNS S",
        g.NAME: "PROPN NNP NNPS NP NPS NE SP",
        g.PRONOUN: "PRON PRP PRP$ PP PP$ WP WP$ WDT EX PPER PRF PRELS PDS PIS PWS P",
        g.VERB: "VERB VB VBD VBG VBN VBP VBZ VV VVD VVG VVN VVP VVZ VH VHD VHG VHN VHP VHZ "
        "VVFIN VVINF VVIZU VVPP VVIMP V",
        g.AUXILIARY: "AUX MD VAFIN VAINF VAPP VAIMP VMFIN VMINF VMPP",
        g.ADJECTIVE: "ADJ JJ JJR JJS ADJA ADJD A",
        g.ADVERB: "ADV RB RBR RBS WRB B",
        g.ADPOSITION: "ADP IN TO RP APPR APPRART APPO PTKVZ E",
        g.DETERMINER: "DET DT PDT ART PPOSAT PDAT PIAT R D T",
        g.NUMERAL: "NUM CD CARD N",
        g.COORDINATOR: "CCONJ CONJ CC KON C",
        g.PUNCTUATION: "PUNCT SPACE . , : `` '' -LRB- -RRB- ( ) HYPH SENT $. $, $( F",
        g.OTHER: "SCONJ PART SYM INTJ X POS UH FW LS",
    }.items()
    for tag in tags.split()
}
_BY_TAG = {
    g.RELATIVE: "WDT WP PRELS",
    g.WH_WORD: "WDT WP WP$ WRB",
    g.PAST_PARTICIPLE: "VBN",
    g.PARTICIPLE_TAG: "VVPP",
    g.VERB_PREFIX: "PTKVZ",
    g.BASE_FORM: "VB",
    g.PENN_VERB: "VB VBD VBG VBN VBP VBZ",
    g.REFLEXIVE: "PRF",
    g.PLURAL: "NNS NNPS",
    g.POSSESSIVE: "PRP$ WP$ PPOSAT",
}
_BY_FEATURE = {
    g.RELATIVE: "Rel",
    g.PAST_PARTICIPLE: "Voice=Pass",
    g.INFINITIVE: "VerbForm=Inf",
    g.PLURAL: "Number=Plur",
    g.POSSESSIVE: "Poss=Yes",
    g.REFLEXIVE: "Reflex=Yes",
}
PLACEHOLDERS = frozenset(["", "_", "--", "-", "*", "?", "-pron-", "<unknown>", "@card@"])


def is_tag(tag: str) -> bool:
    return tag in _TAG_CLASSES


@functools.lru_cache(1 << 16)
def class_and_flags(coarse: str, tag: str, features: str) -> tuple[int, int]:
    """From the UPOS, XPOS and FEATS columns."""
    word_class = _TAG_CLASSES.get(coarse.upper()) or _TAG_CLASSES.get(tag, g.OTHER)
    # CoNLL-X files cut a tag to its first letters, and UD calls German's "schief" an adverb.
    if (len(coarse) < 3 and tag.startswith(coarse)) or tag == "ADJD":
        word_class = _TAG_CLASSES.get(tag, word_class)
    if tag in ("", "_"):
        tag = coarse
    flags = sum(flag for flag, names in _BY_TAG.items() if tag in names.split())
    for flag, feature in _BY_FEATURE.items():
        flags |= flag * (feature in features)
    if "VerbForm" in features:
        flags |= g.NONFINITE * ("VerbForm=Fin" not in features and "Voice=Act" not in features)
    else:
        flags |= g.NONFINITE * (tag in ("VB", "VBG", "VBN"))
    if word_class == g.PRONOUN and "Poss=Yes" not in features:
        untagged = tag in ("PRON", "P") and "PronType" not in features
        if tag in ("PRP", "PPER", "PRF") or "PronType=Prs" in features or untagged:
            word_class = g.PERSONAL
    if word_class == g.NOUN and "Number=" not in features and tag not in ("NN", "NNS"):
        flags |= g.UNNUMBERED
    return word_class, flags | g.OBLIQUE_CASE * ("Case=" in features and "Case=Nom" not in features)
