"""Italian."""

from fastajl.lang.language import FILLER, SELF, Language, words

_STEMS = {"a": "a", "da": "da", "de": "di", "ne": "in", "su": "su"}
_ENDINGS = {"l": "il", "llo": "lo", "lla": "la", "ll'": "l'", "i": "i", "gli": "gli", "lle": "le"}
_CONTRACTIONS: dict[str, tuple[str, ...]] = {
    stem + ending: (preposition, article)
    for stem, preposition in _STEMS.items()
    for ending, article in _ENDINGS.items()
}
_REFLEXIVES = ("si", "mi", "ti", "ci", "vi")


def spellings(word: str) -> list[str]:
    """A verb such as "rendersi" in other persons: "rendermi"."""
    return [word[:-2] + pronoun for pronoun in _REFLEXIVES] if word.endswith("rsi") else [word]


def reflexive_citation(verb: str, rest: str) -> str:
    return f"{verb.removesuffix('rsi').removesuffix('e').rstrip('r')}rsi {rest}"


LANGUAGE = Language(
    code="it",
    articles=words("il lo la l' i gli le un uno una un'"),
    possessives=words("""
        mio mia miei mie tuo tua tuoi tue suo sua suoi sue nostro nostra nostri nostre
        vostro vostra vostri vostre loro
    """),
    reflexives=frozenset(_REFLEXIVES) | words("s' m' t' se me te ce ve"),
    slots=dict.fromkeys(words("qualcuno qualcosa qlcu qlco qcn qcs"), FILLER) | {"si": SELF},
    function_words=frozenset(_CONTRACTIONS)
    | words("""
        a ad con contro d' da di fra in per senza sotto su tra verso e ed o ma né che come quando
        dove perché non ne più io tu lui lei noi voi li questo questa quello quella chi cui
        essere è sono era
    """),
    stand_ins={"a": ("ad",), "di": ("d'",), "d'": ("di",), "e": ("ed",)},
    contractions=_CONTRACTIONS,
    clitics={"arsi": "are si", "ersi": "ere si", "irsi": "ire si", "orsi": "orre si"},
    spellings=spellings,
    drops_subjects=True,
    conjunctions=words("e o"),
    cited_slots={FILLER: "qualcosa", SELF: "si"},
    someone="qualcuno",
    dative_marker="a",
    persons=words("me te lui lei"),
    reflexive_citation=reflexive_citation,
    copulas=words("essere"),
    subject_keepers=words("promettere"),
    concrete=words("""
        tavolo sedia porta finestra pavimento muro tetto scatola borsa bottiglia tazza piatto
        coltello martello corda pietra legno ferro vetro stoffa carta sabbia fango acqua erba albero
        foglia fiore cane cavallo mucca uccello pesce mela pane carne uovo scarpa cappotto cappello
        dito ginocchio collo barca camion ruota strada fiume cucina bagnato giallo
    """),
    abstract=words("""
        idea teoria concetto convinzione opinione principio politica giustizia libertà verità
        ragione scopo importanza influenza responsabilità possibilità atteggiamento approccio
        situazione questione decisione successo fallimento sforzo strategia argomento critica
        autorità relazione tendenza ipotesi intenzione conseguenza opportunità difficoltà riforma
        economia politico economico morale essenziale considerare implicare giustificare
    """),
)
