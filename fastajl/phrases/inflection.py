"""What an English word could be an inflection of. The corpus decides among the guesses.

A lemmatiser would give one answer ("bore" for "bore"), or none for a word outside its dictionary,
and loading simplemma or LemmInflect would add 0.4 seconds to every `score`.
"""

_IRREGULAR_VERBS = """
arise arose arisen; awake awoke awoken; bear bore borne born; beat beaten; become became;
begin began begun; bend bent; bind bound; bite bit bitten; bleed bled; blow blew blown;
break broke broken; breed bred; bring brought; build built; burn burnt; buy bought; catch caught;
choose chose chosen; come came; deal dealt; dig dug; do did done; draw drew drawn; dream dreamt;
drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt;
fight fought; find found; flee fled; fling flung; fly flew flown; forbid forbade forbidden;
forget forgot forgotten; forgive forgave forgiven; freeze froze frozen; get got gotten;
give gave given; go went gone; grind ground; grow grew grown; hang hung; have has had; hear heard;
hide hid hidden; hold held; keep kept; know knew known; lay laid; lead led; leap leapt;
learn learnt; leave left; lend lent; light lit; lose lost; make made; mean meant; meet met;
overcome overcame; pay paid; prove proven; ride rode ridden; ring rang rung; rise rose risen;
run ran; say said; see saw seen; seek sought; sell sold; send sent; shake shook shaken;
shine shone; shoot shot; show shown; sing sang sung; sink sank sunk; sit sat; slay slew slain;
sleep slept; sow sown; speak spoke spoken; spend spent; spill spilt; spin spun;
spring sprang sprung; stand stood; steal stole stolen; stick stuck; strike struck stricken;
swear swore sworn; sweep swept; swim swam swum; swing swung; take took taken; teach taught;
tear tore torn; tell told; think thought; throw threw thrown; tread trod trodden;
undergo underwent undergone; understand understood; undertake undertook undertaken;
wake woke woken; wear wore worn; weave wove woven; weep wept; win won; wind wound;
withdraw withdrew withdrawn; wring wrung; write wrote written
"""
_IRREGULAR_NOUNS = """
analysis analyses; child children; crisis crises; criterion criteria; datum data; foot feet;
goose geese; man men; medium media; mouse mice; phenomenon phenomena; tooth teeth; woman women;
i me; he him; she her; we us; they them
"""
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
ENDINGS = {
    "noun": _PLURALS,
    "verb": (*_PLURALS[:3], ("ed", "e"), ("ed", ""), ("ied", "y"), ("ing", "e"), ("ing", "")),
}
IRREGULAR = {
    kind: {form: entry.split()[0] for entry in listed.split(";") for form in entry.split()[1:]}
    for kind, listed in (("noun", _IRREGULAR_NOUNS), ("verb", _IRREGULAR_VERBS))
}


def dictionary_forms(word: str, kind: str) -> list[str]:
    """The word itself, then the guesses. In a verb such as "gave up", the first part inflects."""
    head, space, rest = word.partition(" ") if kind == "verb" else (word, "", "")
    guesses = [IRREGULAR[kind].get(head, head)]
    for ending, replacement in ENDINGS[kind]:
        if head.endswith(ending) and len(stem := head.removesuffix(ending)) > 1:
            guesses.append(stem + replacement)
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                guesses.append(stem[:-1])
    return list(dict.fromkeys([word, *(guess + space + rest for guess in guesses)]))
