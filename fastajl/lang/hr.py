"""Croatian. It has no articles."""

from fastajl.lang.language import FILLER, OWNER, SELF, Language, table, words

_ENDINGS = ("", "a", "e", "i", "u", "im", "ih", "om", "oj", "em", "eg")

LANGUAGE = Language(
    code="hr",
    possessives=frozenset(
        stem + ending
        for stem in "svoj moj tvoj njegov njezin njen naš vaš njihov".split()
        for ending in _ENDINGS
    ),
    reflexives=words("se sebe sebi si sobom"),
    slots=dict.fromkeys(words("netko nekoga nekog nekomu nekome nekim nešto nečega nečim"), FILLER)
    | dict.fromkeys(words("koga komu kome kim čega čemu čim"), FILLER)
    | dict.fromkeys(words("nečiji nečija nečije nečiju čiji"), OWNER)
    | {"se": SELF},
    function_words=words("""
        bez do iz iza između k ka kod kroz među na nad nakon o od oko po pod pred prema pri prije
        protiv s sa u uz za zbog i a ali ili ni niti pa te da ako jer kad kada kao nego li ne
        ja ti on ona ono mi vi oni ga mu joj ih im taj ta to ovaj koji koja koje što tko
        biti je su sam smo ste bi će htjeti
    """),
    stand_ins=table("s sa; sa s; k ka; ka k"),
    drops_subjects=True,
    conjunctions=words("i ili"),
    cited_slots={FILLER: "nešto", OWNER: "čiji", SELF: "se"},
    someone="koga",
    persons=words("ga njega nju ih njih"),
    reflexive_citation=lambda verb, rest: f"{verb} se {rest}",
    copulas=words("biti"),
    subject_keepers=words("obećati"),
    concrete=words("""
        stol stolica vrata prozor zid krov kutija torba boca šalica tanjur nož čekić uže kamen drvo
        željezo staklo tkanina papir pijesak blato voda trava stablo list cvijet pas konj krava
        ptica riba jabuka kruh meso jaje cipela kaput šešir prst koljeno vrat čamac kamion kotač
        cesta rijeka kuhinja mokar drven žut
    """),
    abstract=words("""
        ideja teorija pojam uvjerenje mišljenje načelo politika pravda sloboda istina razlog svrha
        važnost utjecaj odgovornost mogućnost stav pristup situacija pitanje odluka uspjeh neuspjeh
        napor strategija argument kritika ovlast odnos sklonost pretpostavka namjera posljedica
        prilika poteškoća reforma gospodarstvo politički gospodarski moralan bitan smatrati
        opravdati postići
    """),
)
