"""Whisper's word error rate on ordinary sentences: Sonant's speech beside kokoro-onnx's, in the same voice.

Usage: python benchmarks/intelligibility.py [--sentences N]

It fails if ours is the higher. The peer's transcripts are kept between runs.
Other benchmarks can score their own speech with `transcribe` and `word_errors`.
"""

import argparse
import hashlib
import json
import sys

from harness import HERE, SHARED, Contestant, print_table

SENTENCES = (HERE / "sentences.txt").read_text("utf-8").splitlines()
WHISPER = "openai/whisper-base"
BATCH = 10


def listener():
    """In the peers' Python: greedy transcripts of 24 kHz clips."""
    import soxr
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(WHISPER)
    model = WhisperForConditionalGeneration.from_pretrained(WHISPER)

    def listen(clips):
        audio = [soxr.resample(clip, 24_000, 16_000) for clip in clips]
        features = processor(audio, sampling_rate=16_000, return_tensors="pt", return_attention_mask=True)
        ids = model.generate(**features, language="en", task="transcribe", num_beams=1, max_new_tokens=64)
        return [text.strip() for text in processor.batch_decode(ids, skip_special_tokens=True)]

    return listen


def scorer():
    """In the peers' Python: word errors after Whisper's own normalisation of spelling and numbers."""
    import jiwer
    from transformers import WhisperTokenizer

    normalize = WhisperTokenizer.from_pretrained(WHISPER).normalize

    def score(written, heard):
        counts = [
            jiwer.process_words(normalize(a), normalize(b)) for a, b in zip(written, heard, strict=True)
        ]
        errors = [count.substitutions + count.deletions + count.insertions for count in counts]
        return errors, sum(len(count.references[0]) for count in counts)

    return score


def transcribe(clips):
    """What Whisper hears in each clip of float32 samples at 24 kHz."""
    heard = []
    with Contestant("intelligibility:listener", peer=True) as listen:
        for start in range(0, len(clips), BATCH):
            listen(clips[start : start + BATCH])
            heard += listen.result
    return heard


def word_errors(written, heard):
    """The errors in each sentence, and the number of words in them all."""
    with Contestant("intelligibility:scorer", peer=True) as score:
        score(written, heard)
        return score.result


def ours(sentences):
    import sonant

    synthesizer = sonant.Synthesizer(sonant.Settings(voices_dir=SHARED / "voices"))
    return transcribe([synthesizer.synthesize(text, voice="af_heart").samples for text in sentences])


def peers(sentences):
    from contestants import material

    versions = (HERE / "peers.txt").read_text("utf-8") + WHISPER
    path = material.CACHE / f"heard-{hashlib.sha256(versions.encode()).hexdigest()[:12]}.json"
    heard = json.loads(path.read_text("utf-8")) if path.exists() else {}
    if missing := [text for text in sentences if text not in heard]:
        clips = []
        files = material.kokoro_file(), material.kokoro_voices()
        with Contestant("contestants.peers:kokoro_stream", *files, peer=True) as speak:
            for text in missing:
                speak(text)
                clips.append(speak.result[1])
        heard |= zip(missing, transcribe(clips), strict=True)
        path.write_text(json.dumps(heard), "utf-8")
    return [heard[text] for text in sentences]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sentences", type=int, default=len(SENTENCES))
    sentences = SENTENCES[: parser.parse_args().sentences]
    rows = []
    for name, heard in (("Sonant", ours(sentences)), ("kokoro-onnx", peers(sentences))):
        errors, words = word_errors(sentences, heard)
        rows.append((name, words, sum(errors), f"{sum(errors) / words:.2%}"))
        for written, transcript, count in zip(sentences, heard, errors, strict=True):
            if count:
                print(f"{name}: {written!r} was heard as {transcript!r}")
    print_table(("speech", "words", "errors", "word error rate"), rows)
    return rows[0][2] > rows[1][2]


if __name__ == "__main__":
    sys.exit(main())
