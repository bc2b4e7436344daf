"""The protocol's input audio buffer: the user's audio in, and a transcribed item for each turn out."""

from collections.abc import Callable
from functools import cache
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from sonant.audio.live import Pcm
from sonant.http.realtime.events import Outbox, Refusal
from sonant.http.realtime.history import History, Item, Part
from sonant.http.realtime.inbox import audio_bytes
from sonant.http.realtime.options import AudioFormat, AudioInput
from sonant.jobs import Job
from sonant.serving.metrics import count_heard
from sonant.serving.turns import Turns
from sonant.transcription import Transcriber
from sonant.transcription.turns import TurnEnd, TurnEvent, TurnStart, TurnWords

_TRANSCRIPTION = "conversation.item.input_audio_transcription"


@cache
def _g711_samples(codec: str) -> NDArray[Any]:
    """The sample that each byte stands for."""
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.layout, decoder.sample_rate = "mono", 8000
    return decoder.decode(av.Packet(bytes(range(256))))[0].to_ndarray().ravel()


def _reader(audio_format: AudioFormat) -> Callable[[bytes], NDArray[Any]]:
    """What makes samples of one stream's bytes."""
    if codec := audio_format.encoding.format.codec:
        return lambda data: _g711_samples(codec)[np.frombuffer(data, np.uint8)]
    return Pcm(audio_format.encoding.sample_rate).block


class InputAudio:
    """`on_start` is called when speech begins, and `on_turn` with the text once a pause has ended it."""

    def __init__(
        self,
        transcriber: Transcriber,
        turns: Turns,
        outbox: Outbox,
        history: History,
        on_start: Callable[[], None],
        on_turn: Callable[[str], None],
    ) -> None:
        self._transcriber, self._turns, self._outbox, self._history = transcriber, turns, outbox, history
        self._on_start, self._on_turn = on_start, on_turn
        self._options = AudioInput()
        self._origin = self._seconds = 0.0  # where the detector began, and all the audio so far
        self._new_detector()
        self._new_turn()

    def configure(self, options: AudioInput) -> None:
        is_new_format, self._options = options.format != self._options.format, options
        if is_new_format:
            self._new_detector()
            self._new_turn()
        detection = options.turn_detection
        self._detector.silence_seconds = detection.silence_seconds if detection else None

    async def append(self, data: bytes) -> None:
        samples = self._read(data)
        seconds = len(samples) / self._options.format.encoding.sample_rate
        self._seconds += seconds
        count_heard(seconds)
        await self._run(self._detector.feed(samples), is_committed=False)

    async def commit(self) -> None:
        if self._seconds == self._turn_origin:
            raise Refusal(
                "input_audio_buffer_commit_empty", "The buffer is empty. Append audio, then commit."
            )
        await self._run(self._detector.commit(), is_committed=True)

    def clear(self) -> None:
        self._new_detector()
        self._new_turn()
        self._outbox.put("input_audio_buffer.cleared")

    async def transcribe(self, part: Part) -> float:
        """Replace the audio in a client's item by its text, and give its length in seconds."""
        audio_format = self._options.format
        samples = _reader(audio_format)(audio_bytes(part.audio, "item.content.audio"))
        job = self._transcriber.transcription().job((samples, audio_format.encoding.sample_rate))
        transcript = await self._turns.result(job)
        count_heard(transcript.duration)
        part.audio, part.transcript = None, transcript.text
        return transcript.duration

    def put_transcript(self, item_id: str, index: int, text: str | None, seconds: float) -> None:
        usage = {"type": "duration", "seconds": round(seconds, 3)}
        self._outbox.put(
            f"{_TRANSCRIPTION}.completed", item_id=item_id, content_index=index, transcript=text, usage=usage
        )

    def _new_detector(self) -> None:
        detection, rate = self._options.turn_detection, self._options.format.encoding.sample_rate
        self._detector = self._transcriber.turns(rate, detection.silence_seconds if detection else None)
        self._origin, self._read = self._seconds, _reader(self._options.format)

    def _new_turn(self) -> None:
        self._item = Item(type="message", role="user", content=[Part(type="input_audio")])
        self._text = ""
        self._turn_origin = self._turn_start = self._turn_end = self._seconds
        self._has_started = False

    async def _run(self, job: Job[TurnEvent, None], *, is_committed: bool) -> None:
        async for step in self._turns.each(await self._turns.start(job)):
            for event in step.items:
                match event:
                    case TurnStart():
                        self._start(self._origin + event.time)
                    case TurnEnd():
                        self._end(self._origin + event.time)
                    case TurnWords():
                        self._add_words(" ".join(word.word for word in event.words))
                        if event.is_last:
                            self._complete(is_committed)

    def _start(self, time: float) -> None:
        padding = self._options.turn_detection.prefix_padding_ms if self._options.turn_detection else 0
        self._turn_start, self._has_started = max(time - padding / 1000, 0), True
        self._outbox.put(
            "input_audio_buffer.speech_started",
            item_id=self._item.id,
            audio_start_ms=round(1000 * self._turn_start),
        )
        self._on_start()

    def _end(self, time: float) -> None:
        item, self._turn_end = self._item, time
        if self._has_started:
            self._outbox.put(
                "input_audio_buffer.speech_stopped", item_id=item.id, audio_end_ms=round(1000 * time)
            )
        self._outbox.put(
            "input_audio_buffer.committed", item_id=item.id, previous_item_id=self._history.last_id
        )
        self._history.add(item)
        self._history.announce("done", item)

    def _add_words(self, text: str) -> None:
        if text:
            delta = f" {text}" if self._text else text
            self._text += delta
            self._outbox.put(f"{_TRANSCRIPTION}.delta", item_id=self._item.id, content_index=0, delta=delta)

    def _complete(self, is_committed: bool) -> None:
        item, text, end = self._item, self._text, self._turn_end
        item.content = [Part(type="input_audio", transcript=text)]
        self.put_transcript(item.id, 0, text, max(end - self._turn_start, 0))
        self._new_turn()
        if not is_committed:
            self._turn_origin = self._turn_start = end
            self._on_turn(text)
