"""Results as plain text."""

import itertools
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from fastajl.cli.console import can_highlight, console, highlighted, printable

Row = dict[str, Any]
SIGNIFICANT = 6.63  # a log-likelihood that chance passes once in a hundred times
DIFFERENT = 0.15  # between two scores


def show(result: Any, as_json: bool, lines: Callable[[Any], Iterable[str]]) -> None:
    console.clear()
    if as_json:
        print(json.dumps(result, ensure_ascii=False, allow_nan=False))
    else:
        for line in lines(result):
            print(printable(line))


def _text(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "-"}[value]
    if isinstance(value, int | float):
        if isinstance(value, int) or abs(value) >= 1000:
            return f"{value:,.0f}"
        return f"{value:.3f}" if abs(value) > 5e-4 else f"{value:.2g}"
    if isinstance(value, dict):
        return ", ".join(f"{name.replace('_', ' ')} {_text(part)}" for name, part in value.items())
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value)


def _table(rows: Sequence[Row], columns: Sequence[str]) -> Iterator[str]:
    """The header, then a line for each row. Columns that no row fills are left out."""
    columns = [name for name in columns if any(row.get(name) not in (None, []) for row in rows)]
    cells = [[name.replace("_", " ") for name in columns]]
    cells += [[_text(row.get(name, "")) for name in columns] for row in rows]
    widths = [min(40, max(map(len, column))) for column in zip(*cells, strict=True)]
    numeric = [any(type(row.get(name)) in (int, float) for row in rows) for name in columns]
    for line in cells if rows else ():
        spaced = zip(line, widths, numeric, strict=True)
        yield "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in spaced).rstrip()


def facts(summary: Row) -> Iterator[str]:
    for name, value in summary.items():
        if name != "history":
            yield f"{name.replace('_', ' '):19}{_text(value) or 'none'}"
    history = [{"epoch": at} | epoch for at, epoch in enumerate(summary.get("history", ()), 1)]
    yield from _table(history, ("epoch", "loss", "dev_accuracy", "seconds"))


def sizes(summary: Row) -> Iterator[str]:
    counts = {name: value for name, value in summary.items() if isinstance(value, int)}
    if "kinds" in summary:  # "phrases" counts only those of the tuples
        counts["all_candidates"] = sum(summary["kinds"].values())
    return facts(counts)


def _with_examples(rows: Sequence[Row], columns: Sequence[str], most: int) -> Iterator[str]:
    for line, row in zip(_table(rows, columns), [{}, *rows], strict=False):
        yield line
        for example in row.get("examples", ())[:most]:
            yield f"    {example['text']} [{example['source']}]"


def scores(rows: list[Row]) -> Iterator[str]:
    if any("evidence" in row for row in rows):
        yield from (line for row in rows for line in _explained(row))
        return
    parts = list(dict.fromkeys(name for row in rows for name in row.get("parts", ())))
    columns = [
        "phrase",
        "score",
        "spread",
        "class",
        "kind",
        "basis",
        "count",
        "alpha",
        "form",
        "keeps",
        "cosines",
        "supervised",
        "meaning",
    ]
    columns += [f"[{name}]" for name in parts] + ["subjects"]
    flat = [row | {f"[{name}]": x for name, x in row.get("parts", {}).items()} for row in rows]
    yield from _with_examples(flat, columns, 3)
    if parts and "spread" not in rows[0]:
        yield "The score is the logistic function of the sum of the [parts]; below 0 is idiomatic."


def _explained(row: Row) -> Iterator[str]:
    seen = f"seen {row['count']:,} times" if row["basis"] == "phrase" else "judged by its words"
    seen = {"none": "nothing is known of it", "dictionary": "by the dictionary"}.get(
        row["basis"], seen
    )
    name = row.get("expression", row["phrase"])
    score = "no score" if row["score"] is None else f"score {row['score']:.2f}"
    yield f"{name}: {score}, {row['class']} ({row['kind']}, {seen})"
    yield from [f"  meaning: {row.get('meaning')}"] * bool(row.get("meaning"))
    for heading, sign in (("toward an idiom", -1), ("toward a literal phrase", 1)):
        own = [
            one
            for one in row.get("evidence", ())
            if sign * (one["score"] or -one["confidence"]) > 0
        ]
        own.sort(key=lambda one: -abs(one["score"]))
        yield from [f"  {heading}:"] * bool(own)
        yield from (
            f"    {one['score']:+.2f}  {one['says']}"
            if one["score"]
            else f"{'':11}{one['says']} (this moves only its place in `idioms`)"
            for one in own
        )
    if fixed := row.get("fixedness"):
        articles = ", ".join(
            f"{name} {share:.0%}" for name, share in fixed.get("article", {}).items()
        )
        names = {
            "plural": "plural",
            "modified": "with a modifier",
            "passive": "passive",
            "gap": "with a gap",
        }
        shares = [f"{label} {fixed[name]:.0%}" for name, label in names.items() if name in fixed]
        yield "  how fixed: " + "; ".join([f"article: {articles}"] * bool(articles) + shares)
    if "alpha" in row:
        yield (
            f"  the gate's alpha: {row['alpha']:.2f}"
            + f"; typical subjects: {', '.join(row['subjects'])}" * bool(row.get("subjects"))
        )
    yield from (f"  > {one['text']} [{one['source']}]" for one in row.get("examples", ()))
    yield ""


def uses(rows: list[Row]) -> Iterator[str]:
    for line, row in zip(_table(rows, ("score", "phrase", "sentence")), [{}, *rows], strict=False):
        yield line
        yield from (f"{'':7}{x['score']:+.2f}  {x['says']}" for x in row.get("evidence", ()))
    if rows and "evidence" in rows[0]:
        yield "A number below 0 speaks for the expression, and one above 0 for a literal use."


def expressions(rows: list[Row]) -> Iterator[str]:
    shown = [row | {"expression": row.get("expression", row["form"])} for row in rows]
    columns = ("expression", "class", "confidence", "score", "count", "kind", "meaning")
    return _with_examples(shown, columns, 2)


def glossary(rows: list[Row]) -> Iterator[str]:
    return _with_examples(rows, ("expression", "count", "class", "meaning"), 1)


def by_side(row: Row) -> Row:
    names = ("count_a", "count_b", "score_a", "score_b")
    return row | dict(zip(names, row["counts"] + row["scores"], strict=True))


def comparison(rows: list[Row], names: tuple[str, str], top: int) -> Iterator[str]:
    rows = [*map(by_side, rows)]
    for name, sign in zip(names, (1, -1), strict=True):
        typical = [
            row
            for row in rows
            if sign * row["log_ratio"] > 0 and row["log_likelihood"] >= SIGNIFICANT
        ]
        yield f"Typical of {name}:" + " none" * (not typical)
        yield from _table(
            typical[:top],
            ("expression", "class", "count_a", "count_b", "log_ratio", "log_likelihood"),
        )
        yield ""
    differing = [row for row in rows if abs(row["score_difference"] or 0) >= DIFFERENT]
    differing.sort(key=lambda row: -abs(row["score_difference"]) * min(*row["counts"], 50) ** 0.5)
    yield "More literal in one than in the other:" + " none" * (not differing)
    yield from _table(
        differing[:top], ("expression", "class", "count_a", "count_b", "score_a", "score_b")
    )


def ranking(rows: list[Row]) -> Iterator[str]:
    columns = ["phrase", "score", "spread", "count", "phrases", "keeps", "supervised"]
    columns += ["kind"] * (len({row["kind"] for row in rows}) > 1) + ["form", "subjects"]
    if rows and "phrases" in rows[0]:
        columns[0], rows = "verb", [row | {"verb": row["phrase"]} for row in rows]
    return _with_examples(rows, columns, 1)


def extremes(rows: list[Row]) -> Iterator[str]:
    yield f"{'Least literal, one for each verb':36}Most literal"
    for low, high in zip(rows[: len(rows) // 2], rows[::-1], strict=False):
        yield f"  {low['score']:.2f}  {low['phrase']:28}  {high['score']:.2f}  {high['phrase']}"


def neighbours(rows: list[Row]) -> Iterator[str]:
    return _table(rows, ("phrase", "similarity"))


def trials(rows: list[Row]) -> Iterator[str]:
    short = [row | {"model": Path(row["model"]).name, "l2": f"{row['l2']:g}"} for row in rows]
    return _table(short, ("learning_rate", "l2", "seed", "best_epoch", "dev_accuracy", "model"))


def evaluations(results: list[Row]) -> Iterator[str]:
    for result in results:
        if result["task"] == "marking":
            yield (
                f"{result['dataset']} (marking): F1 {result['f1']:.3f}, precision "
                f"{result['precision']:.3f}, recall {result['recall']:.3f}; "
                f"{result['found']:,} found, {result['items']:,} marked"
            )
            yield f"  recall by category: {_text(result['recall_by_category'])}"
            continue
        if result["task"] == "uses":
            yield (
                f"{result['dataset']} (uses): AUC {result['auc']:.3f}, "
                f"accuracy {result['accuracy']:.3f}; "
                f"the phrase was found in {result['covered']:,} of {result['items']:,} sentences"
            )
            yield from (
                f"  {line}"
                for line in facts({k: result[k] for k in ("unmarked", "against") if result.get(k)})
            )
            continue
        low, high = result["interval"]
        yield (
            f"{result['dataset']} ({result['task']}): ρ {result['spearman']:.3f}, 95% interval "
            f"{low:.3f} to {high:.3f}; {result['covered']:,} of {result['items']:,} items covered"
        )
        yield from (f"  {line}" for line in _details(result))


def _details(result: Row) -> Iterator[str]:
    unknown = result["unknown_words"]
    notes = {
        name: result.get(name)
        for name in ("averaged", "per_rating", "auc", "cosine", "by_kind", "baselines")
    }
    notes |= {
        name: result.get(name) for name in ("raters", "against", "test_accuracy", "supervised")
    }
    notes["unknown_words"] = unknown[:10] + [f"and {len(unknown) - 10} more"] * (len(unknown) > 10)
    notes["lemmatised_items"] = result["changed"]
    yield from facts({name: value for name, value in notes.items() if value})
    if ensemble := result.get("ensemble"):
        yield from _table(ensemble["members"], ("model", "spearman"))
        yield f"the members correlate at {_text(ensemble['correlation'])}, and disagree most on:"
        yield from _table(ensemble["disagreements"], ("item", "scores"))
    if fit := result.get("fit"):
        yield "supervised: fitted on the odd rows, and measured on the even ones"
        for name in ("spearman", "classification"):
            rows = [{name: label} | values for label, values in fit[name].items()]
            yield from _table(rows, list(rows[0]))
        yield from facts({name: fit[name] for name in ("cutoff", "threshold", "weights")})


def _fitted(text: str, width: int, from_end: bool = False) -> str:
    """In just so many of a terminal's cells, of which a Chinese character takes two."""
    text = text[::-1] if from_end else text
    text = (
        set_cell_size(text, width - 1) + "…"
        if cell_len(text) > width
        else set_cell_size(text, width)
    )
    return text[::-1] if from_end else text


def concordance(uses: list[Row]) -> Iterator[str]:
    """Keyword in context: the lines are aligned where each use begins."""
    notes = list(_table(uses, ("score", "literal", "id", "source")))
    room = shutil.get_terminal_size((140, 0)).columns - max(map(len, notes), default=0) - 2
    left, right = max(24, room * 2 // 5), max(40, room - room * 2 // 5)
    yield from (" " * (left + right + 2) + header for header in notes[:1])
    for use, note in zip(uses, notes[1:], strict=True):
        edges = [0, *itertools.chain(*use["spans"]), None]
        cut = (use["text"][start:end] for start, end in itertools.pairwise(edges))
        before, *pieces, after = (printable(re.sub(r"\s+", " ", piece)) for piece in cut)
        dressed = (
            highlighted
            if can_highlight()
            else ("{{{{{}}}}}" if use["literal"] else "[[{}]]").format
        )
        own = "".join(piece if at % 2 else dressed(piece) for at, piece in enumerate(pieces))
        # The use itself is never cut. What highlights it takes no room on the screen.
        spare = right - cell_len("".join(pieces) if can_highlight() else own)
        yield f"{_fitted(before, left, True)}{own}{_fitted(after, max(1, spare))}  {note}"
