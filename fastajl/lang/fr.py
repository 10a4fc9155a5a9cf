"""French."""

from fastajl.lang.language import FILLER, SELF, Language, table, words


def spellings(word: str) -> list[str]:
    """With œ and with oe."""
    return list(dict.fromkeys([word, word.replace("œ", "oe"), word.replace("oe", "œ")]))


def reflexive_citation(verb: str, rest: str) -> str:
    return f"s'{verb} {rest}" if verb[0] in "aâeéêiîouh" else f"se {verb} {rest}"


LANGUAGE = Language(
    code="fr",
    articles=words("le la les l' un une"),
    possessives=words("mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs"),
    reflexives=words("se s' me m' te t' nous vous"),
    slots=dict.fromkeys(words("quelqu'un qqn qn qqch qch"), FILLER)
    | dict.fromkeys(words("se s'"), SELF),
    function_words=words("""
        à au aux après avant avec chez contre d' dans de des du depuis en entre par pour sans sous
        sur vers et ou mais ni que qu' si comme quand où ne n' pas plus y
        je j' tu il elle on ils elles lui eux moi toi soi ce c' cet cette ces qui quoi dont
        être est sont était
    """),
    stand_ins=table("""
        à au aux; de d' du des; d' de; que qu'; qu' que; ne n'; n' ne; ce c'; c' ce; je j'; j' je
    """),
    contractions=table("au à le; aux à les; du de le; des de les"),
    spellings=spellings,
    conjunctions=words("et ou"),
    cited_slots={FILLER: "qqch", SELF: "se"},
    someone="quelqu'un",
    dative_marker="à",
    persons=words("moi toi lui eux"),
    reflexive_citation=reflexive_citation,
    copulas=words("être"),
    subject_keepers=words("promettre"),
    concrete=words("""
        table chaise porte fenêtre plancher mur toit boîte sac bouteille tasse assiette couteau
        marteau corde pierre bois fer verre tissu papier sable boue eau herbe arbre feuille fleur
        chien cheval vache oiseau poisson pomme pain viande chaussure manteau chapeau doigt genou
        cou bateau camion roue route rivière cuisine mouillé jaune
    """),
    abstract=words("""
        idée théorie concept croyance opinion principe politique justice liberté vérité raison
        importance influence responsabilité possibilité attitude approche situation question
        décision succès échec effort stratégie argument critique autorité relation tendance
        hypothèse intention conséquence occasion difficulté réforme économie économique moral
        essentiel considérer impliquer justifier
    """),
)
