"""Spanish, French, Italian, Portuguese and Hindi: espeak says their numbers, and these rules the rest."""

import re
from dataclasses import dataclass

from sonant.speech.text.addresses import address_parts
from sonant.speech.text.characters import roman_value
from sonant.speech.text.tokens import Place, Token


@dataclass(frozen=True, slots=True)
class Wording:
    """Lists are parted by spaces, and _ is a space inside an entry."""

    months: str
    date: str  # with {day}, {month} and {year}
    first_day: str
    clock: str  # with {hour}, then the minutes
    signs: str  # as in _SIGNS
    units: str  # as in _UNITS: a stem, then its plural ending, or its singular and plural endings
    titles: str  # their stop never ends a sentence
    abbreviations: str
    one: str  # as it is said before a noun
    of: str = ""  # between a million and what it counts


_SIGNS = ("minus", "to", ".", "@", "/", "-", "_")
_UNITS = (
    "€",
    "$",
    "£",
    "₹",
    "R$",
    "%",
    "km",
    "m",
    "cm",
    "mm",
    "kg",
    "g",
    "l",
    "ml",
    "h",
    "min",
    "km/h",
    "°C",
    "GB",
)
_WORDINGS = {
    "es": Wording(
        months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        date="{day} de {month} de {year}",
        first_day="primero",
        clock="{hour} y",
        signs="menos a punto arroba barra guion guion_bajo",
        units="euro,s dólar,es libra,s rupia,s real,es por_ciento kilómetro,s metro,s centímetro,s "
        "milímetro,s kilo,s gramo,s litro,s mililitro,s hora,s minuto,s kilómetros_por_hora "
        "grado,s gigabyte,s",
        titles="sr=señor sra=señora srta=señorita dr=doctor dra=doctora prof=profesor av=avenida "
        "avda=avenida pág=página núm=número nº=número n.º=número aprox=aproximadamente "
        "tel=teléfono "
        "ee=Estados",
        abbreviations="etc=etcétera ud=usted uds=ustedes uu=Unidos ee.uu=Estados_Unidos",
        one="un",
        of="de",
    ),
    "fr-fr": Wording(
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        date="{day} {month} {year}",
        first_day="premier",
        clock="{hour} heures",
        signs="moins à point arobase slash tiret tiret_bas",
        units="euro,s dollar,s livre,s roupie,s réal pour_cent kilomètre,s mètre,s centimètre,s "
        "millimètre,s kilo,s gramme,s litre,s millilitre,s heure,s minute,s kilomètres_heure "
        "degré,s gigaoctet,s",
        titles="m.=monsieur mm.=messieurs mme=madame mlle=mademoiselle dr=docteur pr=professeur st=saint "
        "ste=sainte av=avenue bd=boulevard n°=numéro nº=numéro p.=page env=environ tél=téléphone",
        abbreviations="etc=et_cetera 1er=premier 1re=première 1ère=première",
        one="un",
        of="de",
    ),
    "it": Wording(
        months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
        "dicembre",
        date="{day} {month} {year}",
        first_day="primo",
        clock="{hour} e",
        signs="meno a punto chiocciola barra trattino trattino_basso",
        units="euro dollar,o,i sterlin,a,e rupi,a,e real per_cento chilometr,o,i metr,o,i centimetr,o,i "
        "millimetr,o,i chil,o,i gramm,o,i litr,o,i millilitr,o,i or,a,e minut,o,i "
        "chilometri_orari grad,o,i gigabyte",
        titles="sig=signor sig.ra=signora dott=dottor dott.ssa=dottoressa dr=dottor prof=professor "
        "avv=avvocato ing=ingegner pag=pagina n.=numero tel=telefono",
        abbreviations="ecc=eccetera",
        one="un",
        of="di",
    ),
    "pt-br": Wording(
        months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        date="{day} de {month} de {year}",
        first_day="primeiro",
        clock="{hour} e",
        signs="menos a ponto arroba barra hífen sublinhado",
        units="euro,s dólar,es libra,s rupia,s rea,l,is por_cento quilômetro,s metro,s centímetro,s "
        "milímetro,s quilo,s grama,s litro,s mililitro,s hora,s minuto,s quilômetros_por_hora "
        "grau,s gigabyte,s",
        titles="sr=senhor sra=senhora dr=doutor dra=doutora prof=professor profa=professora av=avenida "
        "pág=página nº=número n.º=número tel=telefone",
        abbreviations="etc=etcétera",
        one="um",
        of="de",
    ),
    "hi": Wording(
        months="जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर",
        date="{day} {month} {year}",
        first_day="एक",
        clock="{hour} बजकर",
        signs="माइनस से डॉट ऐट स्लैश डैश अंडरस्कोर",
        units="यूरो डॉलर पाउंड रुपये रियाल प्रतिशत किलोमीटर मीटर सेंटीमीटर मिलीमीटर किलो ग्राम लीटर "
        "मिलीलीटर घंटे मिनट किलोमीटर_प्रति_घंटा डिग्री जीबी",
        titles="डॉ=डॉक्टर प्रो=प्रोफ़ेसर",
        abbreviations="रु=रुपये",
        one="एक",
    ),
}
_NUMBER = r"\d+(?:[.,]\d+)*"
_AMOUNT = re.compile(rf"(-)?(US\$|R\$|[€$£₹])?(?:({_NUMBER})[-–])?({_NUMBER})(\D{{0,4}})")
_MILLIONS = re.compile(r"(?i)[mb]il(?:l[oóia]|ion|iard|h)\w*|mil|लाख|करोड़|हज़ार")
_MAX_NUMBER_DIGITS = 12  # more are said one by one


def read(tokens: list[Token], tag: str) -> None:
    """Give each token its `spoken` words."""
    for index, token in enumerate(tokens):
        if not token.spoken and not token.phonemes:
            token.spoken = _words(Place(tokens, index), tag).replace("_", " ")


def _words(at: Place, tag: str) -> str:
    wording, text = _WORDINGS[tag], at[0].text
    signs = dict(zip(_SIGNS, wording.signs.split(), strict=True))
    if said := _abbreviation(at, wording) or _moment(text, wording, tag):
        return said
    if parts := address_parts(text):
        return " ".join(signs.get(part, part) for part in parts)
    if tag == "fr-fr" and (rank := re.fullmatch(r"(\d{1,3})(?:e|ème|eme)", text)):
        return f"{rank[1]}ème"
    if text in _UNITS and at.before[-1:].isdigit():
        return _unit(text, at.before, wording)
    if (amount := _AMOUNT.fullmatch(text)) and (not amount[5] or amount[5] in _UNITS):
        return _amount(amount, at, wording, signs, tag)
    if numeral := re.fullmatch(r"(?=[IVX]{2})(X{0,3}(?:IX|IV|V?I{0,3}))(e?)", text):
        is_french = tag == "fr-fr"  # espeak would add "romain"; in the others it reads them well
        return f"{roman_value(numeral[1])}{'ème' if numeral[2] else ''}" if is_french else text
    if text.isupper() and len(text) > 1 and (at.before.isupper() or at.after.isupper()):
        return text.lower()
    if len(text) == 1 and text.isupper() and at[0].trail == "." and at[1].text.istitle():  # an initial
        at[0].trail = ""
    return re.sub(
        r"[\[\](){}<>*|\\]", " ", re.sub(rf"\d{{{_MAX_NUMBER_DIGITS + 1},}}", lambda n: " ".join(n[0]), text)
    )


def _abbreviation(at: Place, wording: Wording) -> str | None:
    token = at[0]
    keys = (token.lower, token.lower + token.trail[:1])
    for entries, may_end in ((wording.titles, False), (wording.abbreviations, True)):
        for key, _, words in (entry.partition("=") for entry in entries.split()):
            if key in keys and not (key.endswith(".") and at.before[-1:].isdigit()):
                if at[1].text and not (may_end and at[1].text[0].isupper()):
                    token.trail = token.trail.removeprefix(".")
                return words
    return None


def _moment(text: str, wording: Wording, tag: str) -> str | None:
    if clock := re.fullmatch(r"([01]?\d|2[0-4])[:h]([0-5]\d)h?", text):
        hour, minute = clock[1].removeprefix("0") or "0", int(clock[2])
        words = wording.clock.format(hour=hour)
        return f"{words} {minute}" if minute else words if tag == "fr-fr" else hour
    date = re.fullmatch(r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})", text)
    date = date or re.fullmatch(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", text)
    if not date or not (1 <= int(date["day"]) <= 31 and 1 <= int(date["month"]) <= 12):
        return None
    day = int(date["day"]) if int(date["day"]) > 1 else wording.first_day
    return wording.date.format(
        day=day, month=wording.months.split()[int(date["month"]) - 1], year=date["year"]
    )


def _amount(found: re.Match[str], at: Place, wording: Wording, signs: dict[str, str], tag: str) -> str:
    minus, currency, low, amount, unit = found.groups()
    if not currency and at.before in ("R$", "US$", "$", "€", "£", "₹") and not at[-2].text[-1:].isdigit():
        currency, at[-1].spoken, at[0].start = at.before, "", at[-1].start  # R$ 5
    if at.after in _UNITS[:5] and not (currency or unit):  # 3,50 €
        unit, at[0].end, at[0].trail = at.after, at[1].end, at[1].trail
        at[1].spoken, at[1].trail = " ", ""
    symbol = (currency or unit).removeprefix("US")
    words = [signs["minus"]] if minus else []
    words += [_number(low, tag), signs["to"]] if low else []
    if symbol and _MILLIONS.fullmatch(at.after):
        at[1].spoken = f"{at.after} {wording.of * (at.after != 'mil')} {_unit(symbol, '', wording)}"
        return " ".join([*words, _number(amount, tag)])
    price = re.fullmatch(r"(.+)[.,](\d\d)", amount) if symbol in _UNITS[:5] else None
    whole = price[1] if price else amount
    is_one = (
        whole == "1" and (symbol or at.after in _UNITS) and (symbol or at.after) not in ("%", "h", "£", "₹")
    )
    words += [wording.one if is_one else _number(whole, tag), _unit(symbol, whole, wording) if symbol else ""]
    return " ".join([*words, price[2].lstrip("0") if price else ""])


def _number(written: str, tag: str) -> str:
    """Without its grouping marks, and with the decimal mark that espeak expects."""
    grouped = r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?" if tag == "hi" else r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"
    if re.fullmatch(grouped, written):
        written = written.replace("," if tag == "hi" else ".", "")
    return " ".join(written) if len(written) > _MAX_NUMBER_DIGITS else written


def _unit(symbol: str, amount: str, wording: Wording) -> str:
    stem, *endings = wording.units.split()[_UNITS.index(symbol)].split(",")
    return stem + ["", "", *endings][-2 if amount == "1" else -1]
