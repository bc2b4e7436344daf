"""The rules that put each language's text into words."""

from sonant.speech.text.languages import english
from sonant.speech.text.languages.registry import Language
from sonant.speech.text.normalizing.scopes import MayRunOn
from sonant.speech.text.tokenizing.tokens import Token


def read(tokens: list[Token], language: Language) -> None:
    if _is_read_as_english(language):
        english.read(tokens, language.espeak_voice)
    else:
        from sonant.speech.text.languages import international

        international.read(tokens, language.tag)


def may_run_on(language: Language) -> MayRunOn:
    if _is_read_as_english(language):
        return english.may_run_on
    from sonant.speech.text.languages import international

    return international.may_run_on(language.tag)


def _is_read_as_english(language: Language) -> bool:
    """So are the Latin words in Japanese and Mandarin."""
    return language.espeak_voice.startswith("en")
