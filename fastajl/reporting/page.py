"""One self-contained HTML page in which to search, read and mark a model's expressions."""

import base64
import hashlib
from pathlib import Path

from fastajl.lang.kinds import KINDS, VERB_OBJECT
from fastajl.models import ranking
from fastajl.models.scorer import Scorer
from fastajl.models.verdicts import CLASSES
from fastajl.reporting import charts, entries
from fastajl.support.errors import import_extra
from fastajl.tagging.dictionary import Dictionary

_SCRIPTS = ("search.js", "marks.js", "views.js", "controls.js")
_FACTS = {
    "tokens": "words and punctuation marks in the corpus",
    "svo_tuples": "clauses with a subject, a verb and an object",
    "svopn_tuples": "clauses with a preposition and its noun",
    "nouns": "different nouns",
    "verbs": "different verbs",
    "dev_accuracy": "of held-out clauses preferred to three made-up ones (guessing gives 25%)",
    "test_accuracy": "the same, for clauses that had no say in when training stopped",
}


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _corpus_key(scorer: Scorer) -> str:
    """Marks are kept under this, so the pages of models of one corpus share them."""
    summary = scorer.members[0].summary
    return summary.get("fingerprint") or f"{summary['tokens']}-{summary['words']}"


def render(
    scorer: Scorer, dictionary: Dictionary, rated: list[charts.Chart], followed: list[str]
) -> str:
    jinja2, members = import_extra("jinja2", "report"), scorer.members
    models = scorer.tuple_models
    following = charts.following(models[0], followed, len(members) == 1) if models else []
    sections = {
        "Training": charts.training(models) + following,
        "Against human ratings": rated,
    }
    scores, vectors, total = entries.listed(scorer)
    kinds, classes = {one.kind for one in scores}, {one.details["class"] for one in scores}
    verbal = [one for one in scorer.candidates(kind=VERB_OBJECT) if one.kind == VERB_OBJECT]
    script = "\n".join(map(_asset, _SCRIPTS))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["commas"] = "{:,}".format
    return environment.from_string(_asset("page.html")).render(
        title=" + ".join(entries.without_folders(member.name) for member in members),
        corpus=_corpus_key(scorer),
        supervised=scorer.summary.get("supervised"),
        credits={one.summary["credit"] for one in members if "credit" in one.summary},
        choices={
            "kind": [name for name in KINDS if name in kinds],
            "class": [name for name in CLASSES if name in classes],
            "dictionary": ["new", "known"] if dictionary.entries else [],
        },
        left_out=total - len(scores),
        least_confidence=scores[-1].details["confidence"] if scores else 0,
        facts={"expressions": total}
        | {said: scorer.summary[name] for name, said in _FACTS.items() if scorer.summary.get(name)},
        gate=charts.GATE,
        sections=sections,
        verbs=ranking.by_verb(verbal),
        index=entries.index(scorer, scores, dictionary),
        entries=entries.packed(scores, vectors),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
