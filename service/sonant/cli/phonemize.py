"""`sonant phonemize`."""

import sys
from dataclasses import asdict

from sonant.cli.output import JsonFlag, print_json, printable
from sonant.cli.text_input import (
    FileOption,
    LanguageOption,
    LexiconOption,
    MarkupOption,
    TextArguments,
    VoiceOption,
    read_text,
)


def phonemize(
    text: TextArguments = None,
    file: FileOption = None,
    voice: VoiceOption = "default",
    language: LanguageOption = None,
    lexicon: LexiconOption = None,
    markup: MarkupOption = True,
    as_json: JsonFlag = False,
) -> None:
    """Show how text is read: the plain words, then the phonemes.

    \b
    Examples:
      sonant phonemize "Dr. Lee paid $4."
      sonant phonemize --file chapter.txt --lexicon words.tsv
    """
    from sonant.settings import Settings
    from sonant.speech import Synthesizer

    synthesizer = Synthesizer(Settings.from_flags(lexicon=lexicon), markup=markup)
    reading = synthesizer.read(read_text(text, file), voice=voice, language=language)
    if as_json:
        print_json(asdict(reading))
    else:
        # Phonemes need Unicode, whatever the locale.
        sys.stdout.buffer.write(f"{printable(reading.spoken)}\n{reading.phonemes}\n".encode())
