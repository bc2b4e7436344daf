"""How often Whisper mishears a word that is spoken alone, beside the same word at the end of a sentence.

Usage: python benchmarks/lone_words.py [--words N]

The voices take turns. A word that sounds the same, such as "flour" for "flower", counts as right.
"""

import argparse
import re

from harness import Contestant, print_table
from intelligibility import BATCH, WHISPER

VOICES = "default", "af_heart", "am_michael", "bf_emma"
WINDOW_SECONDS = 8  # of Whisper's 30, which makes it five times as quick
WORDS = """peach bench six dog bed fox sock hand foot nose mouth tongue neck wrist chest leg arm horse sheep
mouse snake bird wolf crab shark owl ant bug hen calf bread cheese soup rice egg jam cake grape lime nut salt
corn bean toast juice spoon knife plate bowl glass dish pot stove sink bath soap brush comb door wall roof
floor chair couch clock phone key box rope stick brick nail drum flag kite ball doll game truck ship train
bike bus road bridge park farm lake pond hill cave rock sand mud grass tree bush moon star cloud snow wind
ice fire smoke black pink green white brown five nine ten twelve three jump run walk swim sit stand push pull
kick throw catch laugh sing sleep think give take stop go left up down hot cold wet big small fast thin soft
rich safe shirt coat belt glove scarf ring king queen judge nurse school church month tiger rabbit monkey
spider lemon onion carrot butter table window pencil paper garden river yellow purple seven happy quiet
open doctor jacket pocket kitchen mountain hello thirteen banana elephant umbrella"""


def listener():
    """In the peers' Python: greedy transcripts of short 24 kHz clips."""
    import soxr
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(WHISPER)
    model = WhisperForConditionalGeneration.from_pretrained(WHISPER, dtype=torch.bfloat16)
    encoder, positions = model.model.encoder, WINDOW_SECONDS * 50
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:positions])
    model.config.max_source_positions = positions

    def listen(clips):
        audio = [soxr.resample(clip, 24_000, 16_000) for clip in clips]
        features = processor(audio, sampling_rate=16_000, return_tensors="pt").input_features
        features = features[..., : 2 * positions].bfloat16()
        ids = model.generate(features, language="en", task="transcribe", max_new_tokens=12)
        return processor.batch_decode(ids, skip_special_tokens=True)

    return listen


def main():
    import sonant

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=None)
    words = WORDS.split()[: parser.parse_args().words]
    cases = [(word, VOICES[n % len(VOICES)]) for n, word in enumerate(words)]
    synthesizer = sonant.Synthesizer()
    say, phonemize = synthesizer.synthesize, synthesizer.phonemize
    ways = {
        "alone, as the bare model says it": lambda w, v: say(phonemes=phonemize(w, voice=v), voice=v),
        "alone, as Sonant says it": lambda w, v: say(w, voice=v),
        "ending a sentence": lambda w, v: say(f"The next word is {w}.", voice=v),
    }

    def sounds(text, voice):
        return re.sub(r"[\Wˈˌ]", "", phonemize(text, voice=voice)) if text else ""

    rows = []
    with Contestant("lone_words:listener", peer=True) as listen:
        for name, speak in ways.items():
            heard = []
            for start in range(0, len(cases), BATCH):
                listen([speak(*case).samples for case in cases[start : start + BATCH]])
                heard += (re.sub(r"^.*?\bis\b|[^\w ]", "", text).strip() for text in listen.result)
            wrong = [
                (word, voice, text)
                for (word, voice), text in zip(cases, heard, strict=True)
                if sounds(word, voice) != sounds(text.partition(" ")[0], voice)
            ]
            print(f"{name}:", ", ".join(f"{word} ({voice}) as {text!r}" for word, voice, text in wrong))
            rows.append((name, len(cases), len(wrong), f"{len(wrong) / len(cases):.1%}"))
    print_table(("word", "words", "misheard", "share"), rows)


if __name__ == "__main__":
    main()
