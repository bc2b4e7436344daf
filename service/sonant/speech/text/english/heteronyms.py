"""Words with two readings. espeak looks a word or two back; these rules look further and know more words."""

import re
from functools import cache

from sonant.speech.text.english.context import DETERMINERS, PREPOSITIONS, is_content_word, table, word_set
from sonant.speech.text.sounds import alone
from sonant.speech.text.tokens import Place

_MODALS = word_set(
    """to will would shall should can could may might must do does did don't doesn't didn't won't wouldn't can't
    cannot couldn't shouldn't mustn't please let's i'll you'll he'll she'll we'll they'll"""
)
_SUBJECTS = word_set("i you we they he she who people")
_ADVERBS = word_set(
    "not never always often also just still already really ever all both only then now usually once first"
)
_BE = word_set("is are was were be been being am i'm it's we're you're they're isn't wasn't aren't weren't")
_HAVE = word_set("has have had having i've you've we've they've hasn't haven't hadn't he's she's")
_OBJECTS = (DETERMINERS - {"that"}) | word_set("it them me him us yourself everything all")

# The noun or adjective and the verb, as espeak says them after "the" and after "we will".
_NOUN_OR_VERB = word_set(
    """use abuse misuse house record present object project produce permit conduct conflict contract contest contrast
    convert convict desert digest escort export increase progress protest rebel refuse suspect survey transport
    compound console extract perfect estimate separate graduate moderate alternate appropriate approximate deliberate
    elaborate attribute coordinate defect implant refund"""
)
# The same, where espeak knows only one. British vowels are made from these.
_PAIRS = table(
    """close=klˈOs klˈOz; live=lˈIv lˈɪv; lives=lˈIvz lˈɪvz; excuse=ɪkskjˈus ɪkskjˈuz; import=ˈɪmpˌɔɹt ɪmpˈɔɹt
    decrease=dˈikɹis dɪkɹˈis; insult=ˈɪnsˌʌlt ɪnsˈʌlt; subject=sˈʌbʤɪkt səbʤˈɛkt; reject=ɹˈiʤɛkt ɹɪʤˈɛkt
    associate=əsˈOsiət əsˈOsiˌAt; advocate=ˈædvəkət ˈædvəkˌAt; delegate=dˈɛlɪɡət dˈɛlɪɡˌAt; insert=ˈɪnsɜɹt ɪnsˈɜɹt
    duplicate=dˈuplɪkət dˈuplɪkˌAt; wind=wˈɪnd wˈInd; tear=tˈɪɹ tˈɛɹ; dove=dˈʌv dˈOv; bow=bˈO bˈW; reuse=ɹijˈus ɹijˈuz"""
)
# A reading, and what calls for it in the words around, where @ is the word itself.
_BY_COMPANY = {
    "lead": ("lˈɛd", r"@ (?:pipe|paint|poison|pencil|weight|bullet|acid|level|exposure|shot|balloon|ore|crystal|is (?:a )?(?:toxic|heavy|soft|metal))|(?:of|contains?|containing|molten|pencil|toxic|heavy as|like|with) @(?! (?:singer|role|guitar|vocal|actor|time))|(?:copper|zinc|tin|mercury|iron),? (?:and |or )?@"),
    "bass": ("bˈæs", r"(?:sea|striped|mouth|caught|catch|fish\w*|grilled|lake)\b.*@|@.*\b(?:fish|swam|swim|lake|boat)"),
    "wound": ("wˈWnd", r"@ (?:up|down|around|round|through|its|his|her|their|the|it|back|tight)\w{0,2}\b|tightly @"),
    "bow": ("bˈW", r"(?:take|takes|took|taking|gave|made) a (?:\w+ )?@|@ (?:of the (?:ship|boat)|down|out|to|before)\b|(?:ship's|boat's|deep|port|starboard) @"),
    "bowed": ("bˈWd", r"@(?! (?:leg|string|instrument))"),
    "bows": ("bˈWz", r"(?:he|she) @|@ (?:down|out|to|before|his|her)\b"),
    "row": ("ɹˈW", r"(?:had|having|have|blazing|furious|huge|terrible) (?:a )?@(?! of)|@ (?:erupted|broke out|over|about)\b"),
    "sow": ("sˈW", r"\b(?:the|a|old|fat) @"),
    "minute": ("mInjˈut", r"@ (?:detail|amount|particle|quantit|trace|difference|fraction|speck)|\b(?:so|very|are|were) @"),
    "tear": ("tˈɛɹ", r"wear and @|@ (?:in (?:the|my|his|her|your) (?!eye)|up|down|apart|off|open)|(?:muscle|ligament) @"),
    "tears": ("tˈɛɹz", r"(?:he|she|it) @|@ (?:it|the|apart|off|open)\b"),
    "wind": ("wˈInd", r"(?<!the )@ (?:up|down)\b"),
    "winds": ("wˈIndz", r"(?:road|path|river|trail|he|she|it) @|@ (?:up|down|its)\b"),
    "dove": ("dˈOv", r"(?<!the )(?<!\ba )(?<!white )@ (?:into|in|off|under|for|down|headfirst)\b"),
    "content": ("kəntˈɛnt", r"\b(?:is|am|are|was|were|be|i'm|feel|feels|felt|seem\w*|quite|very|perfectly|heart's) (?:not )?@(?= with| to| and|[,.!?]|$)"),
    "resume": ("ɹˈɛzəmˌA", r"\b(?:a|my|your|his|her|their|the) @"),
    "invalid": ("ˈɪnvəlɪd", r"\ban @(?:[,.!?]|$| (?:for|who|and|since)\b)"),
    "does": ("dˈOz", r"bucks and @|(?:two|three|the) @ (?:and|were|are)\b"),
    "used": ("jˈust", r"(?:\b(?:i|you|he|she|we|they|there|it|who|get|gets|got|getting|i'm|am|not)) @ to\b"),
}  # fmt: skip
_PAST = re.compile(
    r"\b(?:yesterday|ago|last (?:night|week|month|year|summer)|earlier|was|were|had|said|sat|took|[a-z]{3,}[^e]ed)\b"
)
_BRITISH = {
    "O": "Q",
    "æ": "a",
    "ɔɹ": "ɔː",
    "ɜɹ": "ɜː",
    "ɪɹ": "ɪə",
    "ɛɹ": "ɛː",
    "ˈu": "ˈuː",
    "ju": "juː",
    "jˈu": "jˈuː",
    "ˈi": "ˈiː",
}


def reading(at: Place, voice: str) -> str | None:
    """The word's phonemes, where its neighbours settle which are meant."""
    word = at[0].lower
    stem = word[:-1] if word.endswith("s") and word not in _PAIRS else word
    if word == "polish" and at[0].text == "Polish" and (at.before or at.after.lower() not in _OBJECTS):
        return _accented("pˈOlɪʃ", at)
    if word == "read":
        return _accented("ɹˈɛd" if _is_past(at) else "ɹˈid", at)
    if word in _BY_COMPANY and re.search(_BY_COMPANY[word][1], _company(at)):
        return _accented(_BY_COMPANY[word][0], at)
    if (stem not in _NOUN_OR_VERB and word not in _PAIRS) or (verb := _is_verb(at)) is None:
        return None
    return _accented(_PAIRS[word].split()[verb], at) if word in _PAIRS else _by_espeak(word, verb, voice)


@cache
def _by_espeak(word: str, verb: bool, voice: str) -> str:
    return alone(f"{'we will' if verb else 'the'} {word}", voice).split()[-1]


def _accented(phonemes: str, at: Place) -> str:
    return re.sub("|".join(_BRITISH), lambda found: _BRITISH[found[0]], phonemes) if at.british else phonemes


def _company(at: Place) -> str:
    return " ".join((at[step].lower if step else "@") + at[step].closing for step in range(-5, 6)).strip()


def _leader(at: Place) -> Place:
    """The place of the word, or of the first of the adverbs just before it."""
    for _ in range(3):
        if at.before.lower() in _ADVERBS or (
            at.before.endswith("ly")
            and at.before not in ("family", "early", "daily", "monthly", "weekly", "only")
        ):
            at = at.moved(-1)
    return at


def _is_verb(at: Place) -> bool | None:
    word, leader, after = at[0].lower, _leader(at), at.after.lower()
    before, earlier = leader.before.lower(), leader[-2].lower
    if before in _MODALS:
        is_preposition = before == "to" and (
            after in ("of", "music") or earlier in ("subject", "due", "close", "next")
        )
        return not is_preposition and not (earlier in ("is", "are") and after == "to")
    if before in _SUBJECTS:
        return not (earlier in _BE and before != "who")  # are you close?
    if word in ("live", "lives") and before not in _BE | DETERMINERS | PREPOSITIONS:
        if before in (
            "go",
            "goes",
            "went",
            "going",
            "broadcast",
            "streamed",
            "played",
            "performed",
            "aired",
            "it",
            "save",
            "saved",
            "saves",
            "many",
            "lost",
        ):
            return before == "it" and word == "lives"
        if after in (
            "in",
            "here",
            "there",
            "alone",
            "with",
            "near",
            "on",
            "at",
            "next",
            "together",
            "nearby",
            "by",
            "under",
            "without",
            "forever",
            "longer",
            "long",
        ):
            return not (word == "lives" and (before.endswith("'s") or earlier in ("their", "our", "of")))
        return False if word == "live" and is_content_word(after) and not after.endswith("ly") else None
    if at.before.lower() in (DETERMINERS - {"that", "this", "each"}) | (PREPOSITIONS - {"to"}) | {
        "very",
        "too",
        "so",
        "quite",
    }:
        return False
    if before in _BE:
        return False
    if after in _OBJECTS and after not in ("this", "every", "all", "each"):
        return (
            True
            if (word != "dove"
            and before not in _HAVE
            and not is_content_word(before))
            or word == "close"
            or (word.endswith("s")
            and earlier in DETERMINERS)
            else None
        )
    if word == "close" and (after in ("at", "early", "down") or after.isdecimal()):
        return before not in ("stay", "stayed", "came", "come", "stood")
    return None


def _is_past(at: Place) -> bool:
    leader = _leader(at)
    before, earlier = leader.before.lower(), leader[-2].lower
    if before in _MODALS | DETERMINERS - {"that"} or before in ("good", "great", "quick", "easy"):
        return False
    if before in _HAVE | _BE or at.before.lower() in ("already", "once", "well", "widely"):
        return True
    if earlier in _HAVE | _MODALS | _BE and before in _SUBJECTS | {
        "it",
        "anyone",
    }:  # have you read, did you read
        return earlier not in _MODALS
    if before in ("he", "she", "it") or (
        leader.before
        and is_content_word(before)
        and (leader.before.istitle() or earlier in ("the", "a", "my", "his", "her"))
        and not before.endswith("s")
        and before not in _SUBJECTS | {"children"}
        and earlier not in _MODALS | {"let", "help"}
    ):
        return True
    sentence = re.search(
        r"[^.!?]*@[^.!?]*", " ".join((at[s].lower if s else "@") + at[s].closing for s in range(-8, 9))
    )
    is_command = not before or earlier in ("to", "let", "help") or leader[-3].lower == "to"
    return not is_command and bool(sentence and _PAST.search(sentence[0]))
