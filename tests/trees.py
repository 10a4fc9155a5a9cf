"""Parses written in a line, for tests."""

import fastajl
from fastajl.corpus.parsed import ParsedInputs
from fastajl.io.options import Reading
from fastajl.io.sentences import spell
from tests.conftest import write

CLASSES = {
    tag: word_class
    for word_class, tags in {
        "NOUN": "NN NNS",
        "PROPN": "NNP",
        "PRON": "PRP PRP$ WDT PPER PRELS PRF",
        "VERB": "VB VBD VBG VBN VBZ VVFIN VVINF VVPP",
        "AUX": "MD VAFIN VAPP",
        "ADJ": "JJ ADJA",
        "ADV": "RB WRB ADJD",
        "ADP": "IN RP APPR PTKVZ",
        "DET": "DT ART",
        "CCONJ": "CC KON",
        "NUM": "CD",
        "PART": "TO",
        "PUNCT": ",",
    }.items()
    for tag in tags.split()
}


def parse(sentence):
    """CoNLL-U from words written as lemma/tag/head/label, or with /features as well."""
    words = ([*word.split("/"), "_"][:5] for word in sentence.split())
    return "".join(
        f"{at}\t{lemma}\t{lemma}\t{CLASSES.get(tag, tag)}\t{tag}\t{feats}\t{head}\t{label}\t_\t_\n"
        for at, (lemma, tag, head, label, feats) in enumerate(words, 1)
    )


def tuples_in(cli, source, *options):
    outcome = cli("extract", source, *options)
    assert outcome.status == 0, outcome.err
    rows = (line.split("\t")[:5] for line in outcome.out.splitlines()[1:])
    return "; ".join(" ".join(filter(None, row)) for row in rows)


def phrases_in(text, kind):
    rows = fastajl.extract(write("input", text), occurrences=True)
    return "; ".join(sorted(row["phrase"] for row in rows if row["kind"] == kind))


def sentences_in(*sources, threads=1, **options):
    parsed = ParsedInputs(Reading(**options), threads)
    return list(parsed.all_sentences(sources)), parsed.lexicon


def described(*sources, **options):
    """For each sentence: its text, place, whether it opens a document, and its tree."""
    batches, lexicon = sentences_in(*sources, **options)
    found = []
    for some in batches:
        for at, (start, end) in enumerate(zip(some.starts, some.starts[1:], strict=False)):
            words, heads = some.words[start:end], some.heads[start:end].tolist()
            tree = (
                [lexicon.types.strings[word] for word in words],
                [lexicon.labels.strings[label] for label in some.labels[start:end]],
                heads,
            )
            text = spell(map(lexicon.form, words), some.spaces[start:end].tolist())[0]
            place = lexicon.place(some.sources[at], some.lines[at])
            found.append((text, place, bool(some.new_documents[at]), tree))
    return found
