"""How well a model's verdicts on single uses agree with people's."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.evaluation import metrics
from fastajl.evaluation.ratings import correlation, difference
from fastajl.io.files import display_name
from fastajl.io.marked import annotation_of, read_uses
from fastajl.io.outputs import Location
from fastajl.models.scorer import Scorer
from fastajl.support.errors import FastajlError
from fastajl.tagging.dictionary_files import Dictionaries
from fastajl.tagging.scoring_uses import score_uses, sentence_models

log = logging.getLogger(__name__)


def judge_uses(
    scorer: Scorer,
    source: Location,
    encoding: str,
    against: Scorer | None,
    dictionary: Dictionaries,
) -> dict[str, Any]:
    """The area under the ROC curve, literal against idiomatic, over the rows that say which."""
    name, every = display_name(source), read_uses(source, encoding)
    rows = [row for row in every if row.literal is not None]
    gold = np.array([row.literal for row in rows], float)
    if len(set(gold)) < 2:
        raise FastajlError(f"{name} needs a column named use, with both literal and idiomatic rows")
    scored = score_uses(scorer, rows, name, False, dictionary, encoding)
    values, items = np.array([row["score"] for row in scored]), np.arange(len(rows))
    result: dict[str, Any] = {
        "dataset": Path(name).name,
        "task": "uses",
        "auc": metrics.auc(values, gold > 0),
        "accuracy": float(((values >= 0.5) == gold).mean()),
        "spearman": correlation(values, gold, scorer.name, name),
        "interval": metrics.interval(values, gold, items),
        "items": len(rows),
        "covered": sum(row["found"] for row in scored),
        "unmarked": len(every) - len(rows),
        "supervised": False,
    }
    if against:
        theirs = score_uses(against, rows, name, False, dictionary, encoding)
        other = np.array([row["score"] for row in theirs])
        result["against"] = difference(values, other, gold, items, against.name, name)
    return result


def judge_marking(
    scorer: Scorer, source: Location, encoding: str, dictionary: Dictionaries, is_model_named: bool
) -> dict[str, Any]:
    """F1 over verbal expressions. One is right when its set of words is exactly a marked one's."""
    from fastajl.corpus.parsed import ParsedInputs  # a table of uses is judged without Numba
    from fastajl.io.inputs import open_source
    from fastajl.io.options import Reading
    from fastajl.tagging.cupt import categories_of
    from fastajl.tagging.search import Search
    from fastajl.tagging.tagger import Tagger

    model, *others = sentence_models(scorer)
    if others:
        raise FastajlError("marked sentences are judged with one model; name just one with -m")
    name, parsed = display_name(source), ParsedInputs(Reading("conllu", encoding=encoding), 1)
    search = Search(model, None, dictionary, is_model_named=is_model_named, encoding=encoding)
    tagger, marked, hit = Tagger(search, parsed.lexicon), Counter[str](), Counter[str]()
    found = unannotated = 0
    for parse in parsed.parses(open_source(source, parsed.reading)):
        marks, (gold, is_annotated) = tagger(parse.sentences).shown(), annotation_of(parse, name)
        is_verbal = categories_of(marks, parse.sentences, parsed.lexicon) != ""
        rows = marks.fixed[is_verbal & ~marks.literal & is_annotated[marks.sentences]]
        ours = {tuple(token for token in row if token >= 0) for row in rows.tolist()}
        unannotated += int((~is_annotated).sum())
        marked.update(gold.values())
        hit.update(gold[own] for own in ours & gold.keys())
        found += len(ours)
    if unannotated:
        log.warning(f"{name}: left out {unannotated:,} sentence(s) with _, which is not annotated")
    if not marked:
        raise FastajlError(f"{name} has no marked verbal expression; give a .cupt file with marks")
    return {
        "dataset": Path(name).name,
        "task": "marking",
        "f1": 2 * hit.total() / (found + marked.total()),
        "precision": hit.total() / max(found, 1),
        "recall": hit.total() / marked.total(),
        "items": marked.total(),
        "found": found,
        "recall_by_category": {own: hit[own] / count for own, count in marked.most_common()},
        "supervised": False,
    }
