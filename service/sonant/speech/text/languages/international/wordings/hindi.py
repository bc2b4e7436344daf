"""Hindi. Its cardinals have no gender."""

from sonant.speech.text.languages.international.wording import Wording
from sonant.speech.text.wordlists import table, word_set

_HINDI = Wording(
    locale="hi",
    signs=table(
        """minus=माइनस; plus=प्लस; to=से; and=और; or=या; not no=नहीं; yes=हाँ; per=प्रति; by=बाई; times=गुणा
        over out_of=बटा; comma point=दशमलव; dot=डॉट; at=ऐट; slash=स्लैश; dash=डैश; underscore=अंडरस्कोर; colon=कोलन
        hash=हैश; number=नंबर; percent=प्रतिशत; degrees=डिग्री; equals=बराबर; is_not_equal_to=बराबर नहीं
        divided_by=भाग; about approximately=लगभग; infinity=अनंत; squared=का वर्ग; cubed=का घन
        to_the_power_of=की घात; the_square_root_of=वर्गमूल; pi=पाई; section=धारा; done=पूरा; to_do=बाकी
        stars star=स्टार; warning=चेतावनी; none=नहीं; backslash=बैकस्लैश"""
    ),
    decimal_mark=".",
    max_decimals_as_number=0,
    function_words=word_set("का की के को में से पर तक और या है हैं था थी थे ने"),
    feminine_articles=frozenset(),
    masculine_articles=frozenset(),
    feminine="कक्षा|सदी|शताब्दी",
    masculine="",
    plural="",
    labels=word_set("अध्याय भाग खंड कक्षा चरण अनुच्छेद धारा"),
    codes=word_set("फ़ोन फोन मोबाइल कॉल कोड पिन पिनकोड ओटीपी otp pin खाता ऑर्डर अंक"),
    titles=table("डॉ डा.=डॉक्टर; प्रो.=प्रोफ़ेसर; पं=पंडित; कु.=कुमारी; स्व.=स्वर्गीय; इं.=इंजीनियर; ले.=लेफ्टिनेंट"),
    before_numbers=table("नं=नंबर; पृ=पृष्ठ; सं=संख्या"),
    abbreviations=table("ई.=ईसवी; ई.पू ई_पू=ईसा पूर्व"),
    scales={
        word: f"{word},{word}"
        for word in ("सौ", "हज़ार", "हजार", "लाख", "करोड़", "अरब", "खरब", "मिलियन", "बिलियन")
    }
    | table("bn=बिलियन,बिलियन; cr Cr=करोड़,करोड़"),
    of="",
    units=table("किमी कि.मी=km; सेमी से.मी=cm; मिमी मि.मी=mm; किग्रा कि.ग्रा=kg; मि.ली=ml; मी=m; रु रू=₹; hr=h"),
    currencies=table(
        """INR=रुपया,रुपये; USD=डॉलर,डॉलर; GBP=पाउंड,पाउंड; JPY=येन,येन; KRW=वॉन,वॉन; RUB=रूबल,रूबल; TRY=लीरा,लीरा
        BRL=रियाल,रियाल; NGN=नाइरा,नाइरा"""
    ),
    cents=table("INR=पैसा,पैसे; GBP=पेंस,पेंस; *=सेंट,सेंट"),
    price="{whole} {count} {cents}",
    rank_endings=table(
        """वाँ वां वा ला रा सरा था ठा st nd rd th=masculine; वीं वी ली री सरी थी ठी=feminine
        वें वे ले रे सरे थे ठे=oblique"""
    ),
    parts=table("2=आधा,आधा; 3=तिहाई,तिहाई; 4=चौथाई,चौथाई; *=बटा {cardinal},बटा {cardinal}"),
    half="आधा,आधी",
    century="",
    max_century_rank=0,
    max_ruler_rank=0,
    date="{day} {month}| {year}",
    first_day="एक",
    whole_hour="{hour} बजे",
    clock="{hour} बजकर {minute} मिनट",
    hour_words=word_set("बजे"),
    years="सन्?|साल|वर्ष|में|से|तक|ई|ईसवी|को|के|का|की",
    mixed={"0 1/2": "आधा", "1 1/2": "डेढ़", "2 1/2": "ढाई", "* 1/2": "साढ़े {whole}", "* 1/4": "सवा {whole}"},
    repairs={"वी$": "वीं"},
)

WORDINGS = {"hi": _HINDI}
