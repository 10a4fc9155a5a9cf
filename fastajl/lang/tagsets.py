"""What a word's tags say, in the tag sets that parsers write."""

import functools

from fastajl.lang import grammar as g

# Universal tags first, then Penn's (with TreeTagger's), STTS and the Italian Tanl.
_CLASSES = {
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
    return tag in _CLASSES


@functools.lru_cache(1 << 16)
def class_and_flags(coarse: str, tag: str, features: str) -> tuple[int, int]:
    """From the UPOS, XPOS and FEATS columns."""
    word_class = _CLASSES.get(coarse.upper()) or _CLASSES.get(tag, g.OTHER)
    # CoNLL-X files cut a tag to its first letters, and UD calls German's "schief" an adverb.
    if (len(coarse) < 3 and tag.startswith(coarse)) or tag == "ADJD":
        word_class = _CLASSES.get(tag, word_class)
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
