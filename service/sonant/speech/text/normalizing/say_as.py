"""Words for a value whose kind the writer has stated, from the same code that the rules use."""

import re

from sonant.speech.text import values
from sonant.speech.text.normalizing.addresses import ADDRESS_MARKS
from sonant.speech.text.normalizing.dates import say_date
from sonant.speech.text.normalizing.rules import Place, Said, Wording
from sonant.speech.text.symbols import symbol_name


def say_value(value: values.Value, at: Place) -> Said:
    """The words for a value, or None if the language has none for it."""
    language = at.language
    match value:
        case values.Characters(text):
            return _spelled(text, language, dot="dot") + "'s" * at[0].text.endswith(f"{text}'s")
        case values.Digits(groups):
            return ", ".join(_spelled(group, language, dot="point") for group in groups)
        case values.Telephone(groups, extension, has_plus):
            words = f"{language.word_for('plus') * has_plus} {language.say_phone(groups)}"
            rest = f", {language.word_for('extension')} {_spelled(extension, language, dot='dot')}"
            return words + rest * bool(extension)
        case values.Cardinal(number):
            return language.say_cardinal(number, at)
        case values.Ordinal(number):
            return language.say_ordinal(number, at)
        case values.Fraction():
            return language.say_fraction(value)
        case values.Date():
            return say_date(value, at, day_first=language.day_first)
        case values.Time():
            return language.say_time(value)
        case values.Duration():
            return language.say_duration(value)
        case values.Money() | values.Measure():
            return language.say_amount(value)


def _spelled(text: str, language: Wording, dot: str) -> str:
    words = []
    for part in re.findall(r"[^\W\d_]+|\S", text):
        if part.isdecimal():
            words.append(language.say_number(str(int(part))))
        elif part.isalpha():
            words.append(language.say_letters(part))
        else:
            words.append(
                language.word_for(dot if part == "." else ADDRESS_MARKS.get(part) or symbol_name(part))
            )
    return " ".join(words)
