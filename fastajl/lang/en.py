"""English."""

import functools
import re

from fastajl.lang.language import FILLER, OWNER, SELF, Language, choices, table, words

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
# For Enju, which parses only English. A naming verb has a second noun: "elect her president".
NAMING_VERBS = words("""
    appoint believe brand call christen consider crown declare deem designate dub elect entitle find
    judge keep label make name nickname nominate proclaim pronounce prove rate rename render style
    term think title vote
""")
PERFECT_AUXILIARY, PASSIVE_AUXILIARIES = "have", ("be", "get")
COPULA = "be"
FORMS_OF_BE = words("be am is are was were been being 's 're 'm")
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
    """The word itself, then what it could be an inflection of. The corpus decides among those.

    A lemmatiser would give one answer ("bore" for "bore"), or none for a word outside its
    dictionary, and loading simplemma or LemmInflect would add 0.4 seconds to every `score`.
    In a verb such as "gave up", the first part inflects.
    """
    head, space, rest = word.partition(" ") if kind == "verb" else (word, "", "")
    guesses = [IRREGULAR[kind].get(head, head)]
    for ending, replacement in ENDINGS[kind]:
        if head.endswith(ending) and len(stem := head.removesuffix(ending)) > 1:
            guesses.append(stem + replacement)
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                guesses.append(stem[:-1])
    return list(dict.fromkeys([word, *(guess + space + rest for guess in guesses)]))


_SPELLED_OTHERWISE = choices("""
grey/gray; cheque/check; tyre/tire; plough/plow; mould/mold; kerb/curb; draught/draft; axe/ax;
sceptic/skeptic; programme/program; pyjamas/pajamas; aeroplane/airplane; aluminium/aluminum;
cosy/cozy; doughnut/donut; gaol/jail; jewellery/jewelry; judgement/judgment; moustache/mustache;
manoeuvre/maneuver; practise/practice; smoulder/smolder; sulphur/sulfur; whisky/whiskey; ok/okay;
ageing/aging; towards/toward; afterwards/afterward; backwards/backward; forwards/forward;
upwards/upward; amongst/among; whilst/while; till/until; fulfil/fulfill; enrol/enroll;
instil/instill; skilful/skillful; wilful/willful; woollen/woolen; arse/ass; mum/mom; disc/disk;
storey/story; speciality/specialty; spilt/spilled; burnt/burned; learnt/learned; spoilt/spoiled
""")
# British, then American. Each may be followed by an ending.
_RULES = [
    (one, re.compile(f"{stem}{one}(?={ending}$)"), other)
    for stem, british, american, ending in (
        (r"(?:(?<=\w{3})|(?<=^od))", "our", "or", "(?:s|ed|ing|ites?|abl[ey]|ful|less|hoods?|ly)?"),
        (r"(?<=\w\w[tbg])", "re", "er", "s?"),
        (r"(?<=\w{2}[iy])(?<!pri)", "s", "z", "(?:e|es|ed|ing|ers?|ations?)"),
        (r"(?<=\w{3}en)", "c", "s", "es?"),
        (r"(?<=\w{3})", "ogue", "og", "s?"),
        (r"(?:(?<=\w{2}[nvcubsr]e)|(?<=[nitu]a))", "ll", "l", "(?:ed|ing|ers?|ous|ors?)"),
        (r"(?:(?<=^p)|(?<=^an)|(?<=^h)|(?<=cyclop)|(?<=arch)|(?<=medi))", "ae", "e", r"\w{3,}"),
    )
    for one, other in ((british, american), (american, british))
]
_MAY_DIFFER = re.compile("o[urg]|re|er|[iy][sz][eia]|en[cs]e|l[eio]|ae|^(p|an|h)e|ope|che|ie")


@functools.lru_cache(1 << 16)
def spellings(word: str) -> list[str]:
    """The word, and how the other side of the Atlantic may write it. Some guesses are no word."""
    found = [word, *_SPELLED_OTHERWISE.get(word, ())]
    if len(word) > 4 and _MAY_DIFFER.search(word):
        found += [rule.sub(other, word) for one, rule, other in _RULES if one in word]
    return list(dict.fromkeys(found))


LANGUAGE = Language(
    code="en",
    articles=words("a an the"),
    possessives=words("my your his her its our their whose thy 's '"),
    reflexives=words(
        "myself yourself himself herself itself oneself ourselves yourselves themselves thyself"
    ),
    slots=dict.fromkeys(words("someone somebody something somewhere sb sth smb smth"), FILLER)
    | dict.fromkeys(words("one's someone's somebody's something's sb's sth's smb's"), OWNER)
    | {"oneself": SELF},
    function_words=words("""
        about above across after against along among amongst around as at before behind below
        beneath beside between beyond by down for from in inside into like near of off on onto out
        outside over past per round since than through throughout till to toward towards under
        until up upon via with within without away back apart aside together forward forth ahead
        and or but nor so if when while that this these those what which who how where there here
        i me you he him she it we us they them not no be am is are was were been being
        can could will would shall should may might must some any
    """),
    stand_ins=choices("a/an")
    | table("""
        not n't never nt; is 's; are 're; am 'm; have 've; has 's; had 'd; will 'll wo; would 'd;
        can ca could; be 're 'm; 's '; ' 's; and & 'n'; them 'em
    """),
    other_openings=table("have got; not hardly barely scarcely rarely seldom nobody nor without"),
    contractions={"can't": ("can", "not"), "cannot": ("can", "not"), "won't": ("will", "not")}
    | {"shan't": ("shall", "not"), "let's": ("let", "'s"), "gonna": ("gon", "na")}
    | {f"{word}'s": (word, "is") for word in words("it that there here what who he she how where")},
    clitics={"n't": "not", "'s": "'s", "'": "'", "'re": "are", "'m": "am", "'ve": "have"}
    | {"'ll": "will", "'d": "'d"},
    spellings=spellings,
    dictionary_forms=dictionary_forms,
    irregular_forms={
        verb: (*forms, verb.removesuffix("e") + "ing")
        for verb, *forms in map(str.split, _IRREGULAR_VERBS.split(";"))
    },
    present_endings=("s", "ing"),
    fixed_order=True,
    conjunctions=words("and or"),
    cited_slots={FILLER: "something", OWNER: "one's", SELF: "oneself"},
    someone="someone",
    speakers=words("i me you we us"),
    persons=words("me him her us them"),
    copulas=words(COPULA),
    agent_markers=words("by"),
    directions=words("up down out off away back over around along apart aside together forward"),
    adverbial_nouns=words("time way day reason place moment year week month night minute hour"),
    subject_keepers=words("promise"),
    concrete=words("""
        table chair door window floor wall roof box bag bottle cup plate knife hammer rope stone
        wood metal glass cloth paper sand mud water grass tree leaf flower dog horse cow bird fish
        apple bread meat egg shoe coat hat finger knee neck boat truck wheel road river kitchen
        wet wooden yellow
    """),
    abstract=words("""
        idea theory concept belief opinion principle policy justice freedom truth reason purpose
        importance influence responsibility possibility attitude approach situation issue decision
        success failure effort strategy argument criticism authority relationship tendency
        significance assumption intention consequence opportunity difficulty reform economy
        political economic moral essential consider imply justify achieve
    """),
)
