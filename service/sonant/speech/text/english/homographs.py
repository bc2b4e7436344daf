"""Words with two readings. espeak looks a word or two back; these rules look further and know more words."""

import re
from functools import cache

from sonant.speech.text.english.context import (
    DETERMINERS,
    PREPOSITIONS,
    is_content_word,
    is_plural_noun,
)
from sonant.speech.text.pronunciation import alone
from sonant.speech.text.tokens import Place, Token
from sonant.speech.text.wordlists import table, word_set

_MODALS = word_set(
    """to will would shall should can could may might must do does did don't doesn't didn't won't
    wouldn't can't cannot couldn't shouldn't mustn't please let's i'll you'll he'll she'll we'll
    they'll"""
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
    """use abuse misuse house record present object project produce permit conduct conflict contract
    contest contrast convert convict desert digest escort export increase progress protest rebel
    refuse suspect survey transport compound console extract perfect estimate separate graduate
    moderate alternate appropriate approximate deliberate elaborate attribute coordinate defect
    implant refund"""
)
# The same, where espeak knows only one. British vowels are made from these.
_PAIRS = table(
    """close=klˈOs klˈOz; live=lˈIv lˈɪv; lives=lˈIvz lˈɪvz; excuse=ɪkskjˈus ɪkskjˈuz
    import=ˈɪmpˌɔɹt ɪmpˈɔɹt; decrease=dˈikɹis dɪkɹˈis; insult=ˈɪnsˌʌlt ɪnsˈʌlt
    subject=sˈʌbʤɪkt səbʤˈɛkt; reject=ɹˈiʤɛkt ɹɪʤˈɛkt; associate=əsˈOsiət əsˈOsiˌAt
    advocate=ˈædvəkət ˈædvəkˌAt; delegate=dˈɛlɪɡət dˈɛlɪɡˌAt; insert=ˈɪnsɜɹt ɪnsˈɜɹt
    duplicate=dˈuplɪkət dˈuplɪkˌAt; wind=wˈɪnd wˈInd; tear=tˈɪɹ tˈɛɹ; dove=dˈʌv dˈOv; bow=bˈO bˈW
    reuse=ɹijˈus ɹijˈuz"""
)
_MATERIAL = "pipe|paint|poison|pencil|weight|bullet|acid|level|exposure|shot|balloon|ore|crystal"
# A reading, then the phrases that call for it, in which @ is the word.
_BY_COMPANY = {
    "lead": ("lˈɛd", f"@ (?:{_MATERIAL})\\w*", "@ is (?:a )?(?:toxic|heavy|soft|metal)",
             "(?:of|contain\\w*|molten|pencil|toxic|like) @(?! (?:sing|role|guit|voc|act|tim))",
             "(?:copper|zinc|tin|mercury|iron),? (?:and |or )?@"),
    "bass": ("bˈæs", r"(?:sea|striped|\w*mouth|caught|catch|fish\w*|grilled|lake) .*@",
             r"@.* (?:fish\w*|swam|swim|lake|boat)"),
    "wound": ("wˈWnd", "@ (?:up|down|around|round|through|its|his|her|their|the|it|tight|tightly)",
              "tightly @"),
    "bow": ("bˈW", r"(?:take|takes|took|taking|gave) a (?:\w+ )?@", "(?:ship's|boat's|deep|port|starboard) @",
            "@ (?:of the (?:ship|boat)|down|out|to|before)"),
    "bowed": ("bˈWd", "@(?! (?:leg|string|instrument))"),
    "bows": ("bˈWz", "(?:he|she) @", "@ (?:down|out|to|before|his|her)"),
    "row": ("ɹˈW", "(?:had|having|have|blazing|furious|terrible) (?:a )?@(?! of)", "@ (?:erupted|broke out)"),
    "sow": ("sˈW", "(?:the|a|old|fat) @"),
    "minute": ("mInjˈut", r"@ (?:detail|amount|particle|quantit|trace|difference|fraction|speck)\w*",
               "(?:so|are|were) @(?! by)"),
    "tear": ("tˈɛɹ", "wear and @", "@ (?:in (?:the|my|his|her|your)(?! eye)|up|apart|off|open)",
             "(?:muscle|ligament) @"),
    "tears": ("tˈɛɹz", "(?:he|she|it) @", "@ (?:it|apart|off|open)"),
    "wind": ("wˈInd", "(?<!the )@ (?:up|down)"),
    "winds": ("wˈIndz", "(?:road|path|river|trail|he|she|it) @", "@ (?:up|down|its)"),
    "dove": ("dˈOv", r"(?<!the )(?<!\ba )(?<!white )@ (?:into|in|off|under|for|down|headfirst)"),
    "content": ("kəntˈɛnt", "(?:is|am|are|was|were|be|i'm|feels?|felt|seems?|seemed|quite|very"
                "|perfectly|heart's) (?:not )?@(?= with| to| and|[,.!?]|$)"),
    "resume": ("ɹˈɛzəmˌA", "(?:a|my|your|his|her|their|the) @"),
    "invalid": ("ˈɪnvəlɪd", "an @(?=[,.!?]|$| for | who | since )"),
    "produce": ("pɹˈOdus", "(?:fresh|local|organic|the|of|farm) @(?! (?:a|an|the) )"),
    "used": ("jˈust", "(?:i|you|he|she|we|they|there|it|who|get|gets|got|getting|i'm|am) @ to"),
}  # fmt: skip
_PAST = re.compile(r"\b(?:yesterday|ago|last \w+|earlier|was|were|had|said|sat|took|[a-z]{3,}[^e]ed)\b")
_BEFORE_LIVE_SHOW = word_set(
    "go goes went going broadcast streamed played performed aired save saved saves lost"
)
_AFTER_TO_LIVE = word_set(
    "in here there alone with near on at next together nearby by under without forever longer long"
)
_BEFORE_NOUN = (DETERMINERS | PREPOSITIONS | word_set("very too so quite")) - word_set("that this each to")
_BRITISH = table("O=Q; æ=a; ɔɹ=ɔː; ɜɹ=ɜː; ɪɹ=ɪə; ɛɹ=ɛː; ˈu=ˈuː; ˈi=ˈiː")


def choose(tokens: list[Token], voice: str) -> None:
    """Give phonemes to each word of two readings that has none yet."""
    for index, token in enumerate(tokens):
        token.phonemes = token.phonemes or _reading(Place(tokens, index, british=voice != "en-us"), voice)


def _reading(at: Place, voice: str) -> str | None:
    """The word's phonemes, where its neighbours settle which are meant."""
    word = at[0].lower
    if word == "polish":
        is_nation = at[0].text == "Polish" and (at.before or at.after.lower() not in _OBJECTS)
        return _accented("pˈOlɪʃ", at) if is_nation else alone(word, voice)
    if word == "read":
        return _accented("ɹˈɛd" if _is_past(at) else "ɹˈid", at)
    if word in _BY_COMPANY:
        phonemes, *phrases = _BY_COMPANY[word]
        if re.search(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)", _company(at)):
            return _accented(phonemes, at)
    if word not in _PAIRS and word.removesuffix("s") not in _NOUN_OR_VERB and word not in _NOUN_OR_VERB:
        return None
    if (verb := _is_verb(at)) is None:
        return None
    return _accented(_PAIRS[word].split()[verb], at) if word in _PAIRS else _by_espeak(word, verb, voice)


@cache
def _by_espeak(word: str, verb: bool, voice: str) -> str:
    return alone(f"{'we will' if verb else 'the'} {word}", voice).split()[-1]


def _accented(phonemes: str, at: Place) -> str:
    return re.sub("|".join(_BRITISH), lambda found: _BRITISH[found[0]], phonemes) if at.british else phonemes


def _company(at: Place) -> str:
    """The words of its sentence that are near, with @ for itself."""
    near = " ".join(
        (at[step].lower.replace("@", "") if step else "@") + at[step].closing for step in range(-8, 9)
    )
    before, _, after = near.partition("@")
    return f"{re.split('[.!?]', before)[-1]}@{re.split('(?<=[.!?])', after)[0]}".strip()


def _leader(at: Place) -> Place:
    """The place of the word, or of the first of the adverbs just before it."""
    for _ in range(3):
        before = at.before.lower()
        if before in _ADVERBS or re.fullmatch(r"(?!fami|ear|dai|month|week|year)\w{3,}ly", before):
            at = at.moved(-1)
    return at


def _is_verb(at: Place) -> bool | None:
    """None leaves it to espeak."""
    word, leader, after = at[0].lower, _leader(at), at.after.lower()
    before, earlier = leader.before.lower(), leader[-2].lower
    if before == "to":
        return after not in ("of", "music") and earlier not in ("subject", "due", "close", "next")
    if before in _MODALS or earlier == "let":
        return None if before.startswith("d") and word.endswith("s") else True
    if before in _SUBJECTS:
        return earlier not in _BE or before == "who"  # are you close?
    if at.before.lower() in _BEFORE_NOUN or before in _BE:
        return False
    if word in ("live", "lives"):
        if before in _BEFORE_LIVE_SHOW or before.endswith("'s") or earlier in ("their", "our", "of"):
            return False if word == "lives" or before in _BEFORE_LIVE_SHOW else None
        if after in _AFTER_TO_LIVE:
            return True
        return False if word == "live" and is_content_word(after) and not after.endswith("ly") else None
    if after in _OBJECTS - {"this", "every", "all", "each"} and word != "dove":
        return True if word == "close" or not is_content_word(before) else None
    if word == "close" and (after in ("at", "early", "down") or after.isdecimal()):
        return before not in ("stay", "stayed", "came", "come", "stood")
    return None


def _is_past(at: Place) -> bool:
    leader = _leader(at)
    before, earlier = leader.before.lower(), leader[-2].lower
    if before in (_MODALS | DETERMINERS | {"good", "great", "quick", "easy"}) - {"that"}:
        return False
    if before in _HAVE | _BE or at.before.lower() in ("already", "once", "well", "widely"):
        return True
    if earlier in _MODALS | {"let", "help", "make"}:  # did you read, let Ann read
        return False
    if earlier in _HAVE and before in _SUBJECTS | {"anyone"}:
        return True
    # In the present, one reader would be followed by "reads".
    is_noun = is_content_word(before) and (leader.before.istitle() or earlier in DETERMINERS)
    is_one = before in ("he", "she", "it") or (is_noun and not is_plural_noun(before))
    is_command = not before or leader[-3].lower == "to"
    return is_one or (not is_command and bool(_PAST.search(_company(at))))
