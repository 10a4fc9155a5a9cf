"""Enju's default output, one predicate-argument relation a line, rewritten as CoNLL-U."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from fastajl.io.enju_trees import MAX_WORDS, Graph, TooLong, Word, as_tree
from fastajl.io.files import Block, numbered_lines
from fastajl.lang import en
from fastajl.support.errors import bad_line

_NO_PARSE = ("Parsing failure", "Empty line")
_RELATION = re.compile(r"\s-?\d+\s+(ROOT\s+ROOT|\w+_arg\d+\s+(ARG\d|MOD))\s")
_OTHER_OUTPUT = re.compile(r"""<sentence\b.*parse_status=|^\d+\s+\d+\s+(sentence|cons|tok) id=""")
_POSITION = re.compile(r"-1|[0-9]{1,6}")
_TOO_LONG = f"a sentence of over {MAX_WORDS:,} words and shared arguments"

# The Penn Treebank's escapes, and those that Enju adds in base forms.
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"-SLASH-": "/", "-BS-": "\\", "-COLON-": ":", "-SEMICOLON-": ";", "-SHARP-": "#"}
_ESCAPES |= {"-COMMA-": ",", "-PERIOD-": ".", "-DOLLAR-": "$", "-DQS-": '"', "-DQE-": '"'}
_ESCAPES |= {"\\/": "/", "\\*": "*", "``": '"', "''": '"'}
_ESCAPE = re.compile("|".join([*map(re.escape, _ESCAPES), "-NUMBER-|-YEAR-"]), re.I | re.A)
_UPOS = {
    tag: upos
    for upos, tags in {
        "NOUN": "NN NNS",
        "PROPN": "NNP NNPS",
        "PRON": "PRP PRP$ WP WP$ WDT EX",
        "VERB": "VB VBD VBG VBN VBP VBZ",
        "AUX": "MD",
        "ADJ": "JJ JJR JJS",
        "ADV": "RB RBR RBS WRB",
        "ADP": "IN RP",
        "DET": "DT PDT",
        "NUM": "CD",
        "CCONJ": "CC",
        "PART": "TO POS",
        "INTJ": "UH",
        "SYM": "SYM $ #",
        "PUNCT": ", . : `` '' ( ) -LRB- -RRB- HYPH",
    }.items()
    for tag in tags.split()
}


def looks_like_enju(lines: list[str]) -> bool:
    return any(
        _RELATION.search(line) or _OTHER_OUTPUT.search(line) or line.startswith("Parsing failure:")
        for line in lines[:50]
    )


def _unescaped(text: str, form: str) -> str:
    """A base form has placeholders for digits, which the written form still holds."""
    numbers = iter(re.findall(r"[0-9][0-9,]*", form))
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[0].upper()) or next(numbers, ""), text)


def _word(form: str, base: str, tag: str) -> Word:
    tag = tag.replace("-DOLLAR-", "$") or "_"
    lemma = _unescaped(base, form).strip() or form or "_"
    if tag == "PRP":
        lemma = en.IRREGULAR["noun"].get(lemma.lower(), lemma)
    return Word(_unescaped(form, form) or "_", lemma, _UPOS.get(tag, "X"), tag)


def _add(graph: Graph, row: list[str]) -> None:
    predicate, argument = int(row[4]), int(row[11])
    for at, cells in ((predicate, row[0:3]), (argument, row[7:10])):
        if at >= 0 and at not in graph.words:
            graph.words[at] = _word(*cells)
    if predicate >= 0:
        graph.types[predicate] = row[5].partition("_")[0]
    if argument >= 0:
        graph.arguments.setdefault((predicate, row[6]), []).append(argument)


def _sentence(graph: Graph, source: str) -> str:
    tree = as_tree(graph)
    text = " ".join(word.form for word, _, _ in tree if word.form)
    rows = (
        f"{at}\t{word.form}\t{word.lemma}\t{word.upos}\t{word.tag}\t_\t{head}\t{label}\t_\t_\n"
        for at, (word, head, label) in enumerate(tree, 1)
    )
    return f"# source = {source}\n# text = {text}\n{''.join(rows)}\n"


def as_conllu(
    text: Iterable[Block], name: str, reject: Callable[[int, str, str], None], skipped: Counter[str]
) -> Iterator[Block]:
    """Blocks of whole sentences in CoNLL-U, with the labels of Universal Dependencies.

    Args:
        text: Enju's output.
        name: The file's name, for messages and for each sentence's `# source`.
        reject: Gets the line, the problem and the unit "sentences" for each bad sentence.
        skipped: Counts the sentences for which Enju gave no parse.
    """
    graph, first, broken = Graph(), 0, False
    finished: list[str] = []

    def finish() -> None:
        if graph.words and not broken:
            try:
                finished.append(_sentence(graph, f"{' '.join(name.splitlines())}:{first}"))
            except TooLong:
                reject(first, f"{_TOO_LONG}; split it and parse it again", "sentences")

    def block_from(line: int) -> Iterator[Block]:
        if finished:
            yield Block(line, "".join(finished).encode(errors="replace"))
            finished.clear()

    last_line = 1
    for block in text:
        for number, line in numbered_lines([block]):
            row = line.rstrip().split("\t")
            if len(row) == 12 and _POSITION.fullmatch(row[4]) and _POSITION.fullmatch(row[11]):
                first = first or number
                _add(graph, row)
                if len(graph.words) > MAX_WORDS or number - first > 10 * MAX_WORDS:
                    raise bad_line(name, first, f"{_TOO_LONG}; put a blank line after each")
            elif not line.strip() or line.startswith(_NO_PARSE):
                finish()
                graph, first, broken = Graph(), 0, False
                if line.strip():
                    skipped["sentences that Enju could not parse, or found empty"] += 1
            elif _OTHER_OUTPUT.search(line):
                problem = "this is Enju's XML or stand-off output; run it again without -xml or -so"
                raise bad_line(name, number, problem)
            elif not broken:
                problem = "not an Enju relation of 12 tab-separated columns"
                reject(number, f"{problem}; run enju with no options", "sentences")
                broken = True
        last_line = block.first_line
        yield from block_from(last_line)
    finish()
    yield from block_from(last_line)
