"""Spanish."""

import re

from fastajl.lang.language import FILLER, SELF, Language, table, words

_REFLEXIVES = ("se", "me", "te", "nos", "os")
_GERUNDS = {"a": "ándo", "e": "iéndo", "i": "iéndo"}


def spellings(word: str) -> list[str]:
    """A verb such as "darse" in other persons, and as a gerund: "darnos", "dándose"."""
    if not (found := re.fullmatch("(.*)([aei])rse", word)):
        return [word]
    stems = word.removesuffix("se"), found[1] + _GERUNDS[found[2]]
    return [stem + pronoun for stem in stems for pronoun in _REFLEXIVES]


def infinitives(form: str) -> list[str]:
    """For "soñó" and "duerme", of which spaCy's lemmatiser may make "soñó" and "duermar"."""
    stem = re.sub("(aron|ieron|amos|emos|imos|áis|éis|aba|ía|ió|[aeoóéí])[ns]?$", "", form)
    stems = stem, re.sub("ue(?=[^aeiou]+$)", "o", stem), re.sub("ie(?=[^aeiou]+$)", "e", stem)
    return [one + ending for one in stems for ending in ("ar", "er", "ir")]


LANGUAGE = Language(
    code="es",
    articles=words("el la los las un una unos unas"),
    possessives=words("""
        mi mis tu tus su sus nuestro nuestra nuestros nuestras vuestro vuestra vuestros vuestras
    """),
    reflexives=frozenset(_REFLEXIVES),
    slots=dict.fromkeys(words("alguien algo algn alg"), FILLER) | {"se": SELF},
    function_words=words("""
        a al ante bajo con contra de del desde durante en entre hacia hasta para por según sin sobre
        tras y e o u ni pero sino que si como cuando donde porque no ya muy más tan
        yo tú él ella ellos ellas nosotros vosotros usted ustedes lo le les uno
        este esta esto estos estas ese esa eso esos esas aquel qué quien cual
        ser es son era fue estar haber ha han he hay
    """),
    stand_ins=table("a al; de del; y e; o u"),
    contractions=table("al a el; del de el"),
    clitics={"arse": "ar se", "erse": "er se", "irse": "ir se", "írse": "ír se"},
    spellings=spellings,
    infinitives=infinitives,
    drops_subjects=True,
    conjunctions=words("y o"),
    cited_slots={FILLER: "algo", SELF: "se"},
    someone="alguien",
    dative_marker="a",
    persons=words("mí ti él ella"),
    reflexive_citation=lambda verb, rest: f"{verb}se {rest}",
    copulas=words("ser"),
    oblique_markers=words("ante bajo con contra de del desde en entre hacia para por sin sobre"),
    subject_keepers=words("prometer"),
    concrete=words("""
        mesa silla puerta ventana suelo pared tejado caja bolsa botella taza plato cuchillo martillo
        cuerda piedra madera hierro vidrio tela arena barro agua hierba árbol hoja flor perro
        caballo vaca pájaro pez manzana pan carne huevo zapato abrigo sombrero dedo rodilla cuello
        barca camión rueda carretera río cocina mojado amarillo
    """),
    abstract=words("""
        idea teoría concepto creencia opinión principio política justicia libertad verdad razón
        propósito importancia influencia responsabilidad posibilidad actitud enfoque situación
        cuestión decisión éxito fracaso esfuerzo estrategia argumento crítica autoridad relación
        tendencia intención consecuencia oportunidad dificultad reforma economía político económico
        moral esencial considerar implicar justificar lograr
    """),
)
