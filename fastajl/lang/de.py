"""German."""

import re

from fastajl.lang.language import FILLER, OWNER, SELF, Language, table, words

_ENDINGS = ("", "e", "em", "en", "er", "es")
_PREFIXES = sorted(
    words("""
        ab an auf aus auseinander bei bereit bevor da dabei dagegen daher dahin dar davon dazu durch
        ein einher empor entgegen entlang fehl fern fest fort frei gegenüber gleich heim her herab
        heran herauf heraus herbei herein herum herunter hervor hin hinab hinauf hinaus hinein
        hinterher hinunter hinweg hinzu hoch klar los mit nach nahe nieder offen preis raus rein
        sicher stand statt still teil über überein übrig um umher unter voll vor voran voraus vorbei
        vorüber vorweg wahr weg weiter wieder zu zugrunde zurecht zurück zusammen zustande zuvor
    """)
)


def prefixes(word: str) -> list[str]:
    """Those that an infinitive may have. Some guesses leave a stem that is no word."""
    is_infinitive = word.endswith(("en", "ln", "rn", "tun"))
    return [x for x in _PREFIXES if is_infinitive and word.startswith(x) and word[len(x) + 2 :]]


def infinitives(form: str) -> list[str]:
    """For "klopften", "lässt" and "auszuschütten", which spaCy's lemmatiser often leaves alone."""
    whole = {form, re.sub("(?<=..)(zu|ge)(?=....)", "", form, count=1)}
    stems = {re.sub(ending, "", one) for one in whole for ending in ("e?te?n?$", "en?$")}
    stems |= {one.replace("ä", "a") for one in stems}
    return sorted(stem.replace("ß", "ss") + ending for stem in stems for ending in ("en", "n"))


def spellings(word: str) -> list[str]:
    """With ß and with ss, as before and after the reform of 1996, and in Switzerland."""
    return list(dict.fromkeys([word, word.replace("ß", "ss"), word.replace("ss", "ß")]))


LANGUAGE = Language(
    code="de",
    articles=words("der die das dem den des ein eine einem einen einer eines"),
    possessives=frozenset(
        stem + ending for stem in "mein dein sein ihr unser eur".split() for ending in _ENDINGS
    )
    ^ words("eur euer"),
    reflexives=words("sich mich mir dich dir uns euch"),
    slots=dict.fromkeys(
        words("jemand jemanden jemandem jdn jdm jd jmd jmdn jmdm etwas etw irgendwo"), FILLER
    )
    | dict.fromkeys(words("jemandes jds jmds"), OWNER)
    | {"sich": SELF},
    function_words=words("""
        ab an auf aus außer bei bis durch für gegen hinter in mit nach neben ohne seit über um unter
        von vor während wegen zu zwischen am ans aufs beim im ins vom zum zur
        und oder aber denn sondern dass daß ob wenn weil als wie so da doch auch noch nur schon
        ich du er sie es wir ihn ihm ihnen man dies diese dieser dieses diesem diesen was wer wo
        nicht kein keine keinen keinem keiner ist sind war waren werden wird wurde
        können müssen sollen wollen dürfen mögen
    """),
    contractions=table("""
        am an dem; ans an das; aufs auf das; beim bei dem; durchs durch das; fürs für das;
        hinterm hinter dem; hinters hinter das; im in dem; ins in das; überm über dem;
        übers über das; ums um das; unterm unter dem; unters unter das; vom von dem; vorm vor dem;
        vors vor das; zum zu dem; zur zu der
    """),
    clitics={"'s": "es"},
    stand_ins=table("lassen lässt läßt"),  # whose lemma spaCy does not know
    spellings=spellings,
    infinitives=infinitives,
    infinitive_markers=words("zu"),
    prefixes=prefixes,
    separable_verbs=True,
    citation="{rest} {verb}",
    conjunctions=words("und oder bzw sowie"),
    cited_slots={FILLER: "etwas", OWNER: "jemandes", SELF: "sich"},
    someone="jemanden",
    persons=words("mich dich ihn"),
    reflexive_citation=lambda verb, rest: f"sich {rest} {verb}",
    capital_nouns=True,
    copulas=words("sein"),
    passive_auxiliaries=words("werden"),
    subject_keepers=words("versprechen"),
    concrete=words("""
        tisch stuhl tür fenster boden wand dach kiste tasche flasche tasse teller messer hammer seil
        stein holz eisen glas tuch papier sand wasser gras baum blatt blume hund pferd kuh vogel
        fisch apfel brot fleisch ei schuh mantel hut finger knie hals boot wagen rad straße fluss
        küche nass hölzern gelb
    """),
    abstract=words("""
        idee theorie begriff glaube meinung grundsatz politik gerechtigkeit freiheit wahrheit
        vernunft zweck bedeutung einfluss verantwortung möglichkeit haltung ansatz situation frage
        entscheidung erfolg bemühung strategie argument kritik befugnis verhältnis tendenz annahme
        absicht konsequenz gelegenheit schwierigkeit reform wirtschaft politisch wirtschaftlich
        moralisch wesentlich erwägen bedeuten rechtfertigen erreichen
    """),
)
