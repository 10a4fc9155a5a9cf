"""CoNLL-U, CoNLL-U Plus and .cupt, as checked dependency trees."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fastajl.reading.rules import MAX_TOKENS
from fastajl.support.errors import bad_line
from fastajl.support.textfiles import Block

STANDARD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NEEDED = ("ID", "FORM", "LEMMA", "UPOS", "HEAD", "DEPREL")
_POSITIONS = tuple(map(str, range(MAX_TOKENS + 1)))
_HEADS = {name: at for at, name in enumerate(_POSITIONS)}
TRIAL_TOKENS = 500  # after which missing lemmas or strange labels are reported

# Each label of UD v2, UD v1 and spaCy's English models that is read, by its role here.
ROLES = {
    label: role
    for role, labels in {
        "subject": "nsubj",
        "passive subject": "nsubj:pass nsubjpass",
        "clausal subject": "csubj csubjpass expl",
        "passive marker": "aux:pass auxpass expl:pass",
        "auxiliary": "aux cop",
        "object": "obj dobj",
        "indirect": "iobj dative",
        "agent": "agent obl:agent nmod:agent",
        "oblique": "obl nmod",
        "preposition": "prep",
        "its noun": "pobj",
        "case": "case",
        "fixed": "fixed mwe",
        "conjunct": "conj",
        "relative": "relcl acl:relcl",
        "participle": "acl",
        "controlled": "xcomp",
        "adverbial": "advcl pcomp",
        "complement": "ccomp attr acomp oprd",
        "marker": "mark",
        "particle": "prt compound:prt",
        "determiner": "det poss nmod:poss",
        "adjective": "amod",
        "compound": "compound",
        "other": "root punct cc advmod appos nummod dep parataxis flat list orphan goeswith "
        "reparandum vocative discourse dislocated clf neg npadvmod quantmod preconj predet intj "
        "meta name foreign remnant nsubj:outer",
    }.items()
    for label in labels.split()
}


class Sentence(NamedTuple):
    """Parallel columns. Position 0 is the root, so that a head is an index."""

    forms: Sequence[str]
    lemmas: Sequence[str]
    classes: Sequence[str]  # UPOS
    tags: Sequence[str]  # XPOS
    features: Sequence[str]
    heads: list[int]
    roles: list[str]
    source: str
    text: str


class _Roles(dict[str, str]):
    def __missing__(self, label: str) -> str:
        lower = label.lower()
        self[label] = ROLES.get(lower) or ROLES.get(lower.split(":")[0], "")
        return self[label]


def looks_like_conllu(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    fitting = [row for row in rows if len(row) >= 10 and row[0][0].isdigit()]
    headed = sum(not row[6].strip("0123456789_") for row in fitting)
    declared = any(line.startswith("# global.columns") for line in lines)
    return declared or headed > len(rows) / 2


def sentences(
    text: Iterable[Block], name: str, reject: Callable[[int, str, str], None]
) -> Iterator[Sentence]:
    """Each good sentence. `reject` gets the line and the problem of each bad one."""
    roles, trial = _Roles(), _Trial(name)
    columns: Sequence[str] = STANDARD
    for start, lines in _paragraphs(text, name):
        written, source, rows = "", "", []
        for line in lines:
            if line[0] != "#":
                rows.append(line.split("\t"))
            elif line.startswith(("# text =", "#text=", "# text=")):
                written = line.partition("=")[2].strip()
            elif line.startswith("# source ="):
                source = line.partition("=")[2].strip()
            elif line.startswith("# global.columns"):
                columns = line.partition("=")[2].upper().split()
                if missing := [column for column in _NEEDED if column not in columns]:
                    problem = f"there is no {missing[0]} column; export the parse with it"
                    raise bad_line(name, start, problem)
        if not rows:
            continue
        first = start + len(lines) - len(rows)
        if set(map(len, rows)) != {len(columns)}:
            rows = [_unpadded(row, len(columns)) for row in rows]
            if wrong := [at for at, row in enumerate(rows) if len(row) != len(columns)]:
                problem = f"{len(rows[wrong[0]])} tab-separated columns, not {len(columns)}"
                reject(first + wrong[0], f"{problem}; mend the row", "sentences")
                continue
        table = _columns(rows, columns)
        if table["ID"] != _POSITIONS[: len(rows) + 1]:
            at = columns.index("ID")  # multiword tokens and empty nodes are not words of the tree
            rows = [row for row in rows if "-" not in row[at] and "." not in row[at]]
            table = _columns(rows, columns)
        trial.watch(table, roles, first)
        heads = [_HEADS.get(head, MAX_TOKENS + 1) for head in table["HEAD"]]
        if fault := _fault(table["ID"], heads):
            reject(first, f"in this sentence, {fault}; mend it or parse it again", "sentences")
            continue
        blank = ("_",) * len(heads)
        yield Sentence(
            table["FORM"],
            table["LEMMA"],
            table["UPOS"],
            table.get("XPOS", blank),
            table.get("FEATS", blank),
            heads,
            ["", *map(roles.__getitem__, table["DEPREL"][1:])],
            source or f"{name}:{first}",
            written or " ".join(table["FORM"][1:]),
        )
    trial.judge()


def _unpadded(row: list[str], width: int) -> list[str]:
    return row[:width] if not "".join(row[width:]).strip() else row


def _columns(rows: list[list[str]], names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    return dict(zip(names, zip(["0"] * len(names), *rows, strict=True), strict=True))


def _paragraphs(text: Iterable[Block], name: str) -> Iterator[tuple[int, list[str]]]:
    lines: list[str] = []
    number = 0
    for block in text:
        for number, line in enumerate(block.lines(), block.first_line):
            if line and not line.isspace():
                lines.append(line)
            elif lines:
                yield number - len(lines), lines
                lines = []
        if len(lines) > 2 * MAX_TOKENS:
            problem = f"a sentence of over {MAX_TOKENS:,} words; put a blank line after each one"
            raise bad_line(name, number - len(lines) + 1, problem)
    if lines:
        yield number + 1 - len(lines), lines


def _fault(ids: tuple[str, ...], heads: list[int]) -> str | None:
    if len(ids) > MAX_TOKENS + 1:
        return f"there are over {MAX_TOKENS:,} words"
    if ids != _POSITIONS[: len(ids)]:
        return "the words are not numbered 1, 2, 3… (is a blank line missing or misplaced?)"
    if max(heads) >= len(heads):
        return "a HEAD is not the number of a word"
    # Each round doubles the steps taken towards the root.
    for _ in range(len(heads).bit_length()):
        heads = [heads[head] for head in heads]
        if not any(heads):
            return None
    return "the heads form a cycle"


class _Trial:
    """Judges a file by its first sentences, before hours are spent on the rest."""

    def __init__(self, name: str) -> None:
        self.name, self.line, self.tokens = name, 0, 0
        self.empty: Counter[str] = Counter()
        self.strange: Counter[str] = Counter()

    def watch(self, table: dict[str, tuple[str, ...]], roles: _Roles, line: int) -> None:
        if self.tokens < TRIAL_TOKENS:
            self.line = self.line or line
            self.tokens += len(table["ID"]) - 1
            for column in _NEEDED[2:]:
                self.empty[column] += table[column].count("_") + table[column].count("")
            self.strange.update(label for label in table["DEPREL"][1:] if not roles[label])
            if self.tokens >= TRIAL_TOKENS or set(table["HEAD"][1:]) == {"_"}:
                self.judge()

    def judge(self) -> None:
        for column, count in self.empty.items():
            if count > self.tokens / 2:
                tool = {"LEMMA": "lemmatiser", "UPOS": "tagger"}.get(column, "dependency parser")
                problem = f"the {column} column is empty; parse the text again with a {tool}"
                raise bad_line(self.name, self.line, problem)
        if self.strange.total() > self.tokens / 4:
            labels = ", ".join(label[:20] for label, _ in self.strange.most_common(4))
            problem = (
                f"its labels ({labels}) are neither Universal Dependencies nor those of spaCy's "
                "English models; use a UD parser, such as Stanza or UDPipe"
            )
            raise bad_line(self.name, self.line, problem)
