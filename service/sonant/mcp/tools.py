"""The tools. Their docstrings and annotations are what an assistant reads."""

from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context
from pydantic import Field

from sonant import limits
from sonant.audio import AudioInfo, decode
from sonant.audio.containers import declared_seconds
from sonant.errors import InvalidInput, NotFound
from sonant.index import Index
from sonant.index.index import DEFAULT_HITS
from sonant.index.results import Evidence
from sonant.mcp import paths, results
from sonant.mcp.calls import Call
from sonant.models.store import open_store
from sonant.settings import Settings
from sonant.sound import Detection, Embedder
from sonant.sound.detection import THRESHOLD
from sonant.sound.windows import SAMPLE_RATE as SOUND_RATE
from sonant.speech import Synthesizer
from sonant.speech.formats import Encoding
from sonant.speech.playback import play
from sonant.speech.voices import DEFAULT_VOICE
from sonant.transcription import Transcriber
from sonant.transcription.cutting import SAMPLE_RATE

_PAUSE_SECONDS = 0.3

Recording = Annotated[str, Field(description="The path of an audio or video file.")]
Channel = Annotated[int | None, Field(description="The only channel to hear, from 1. By default, all.")]
Seconds = Annotated[float, Field(ge=0, le=limits.MAX_AUDIO_SECONDS)]


class Tools:
    def __init__(self, settings: Settings) -> None:
        self._store = open_store(settings)
        self._synthesizer = Synthesizer(settings)
        self._transcriber = Transcriber(settings)
        self._embedder = Embedder(settings)
        self._index = Index(paths.local(str(settings.index)), self._embedder) if settings.index else None
        self._workers = anyio.CapacityLimiter(settings.workers)
        self._speakers = anyio.CapacityLimiter(1)
        self._last_detection: dict[object, Detection] = {}

    async def speak(
        self,
        context: Context,
        text: Annotated[str, Field(description="Text, Markdown or SSML. [pause:1s] and [voice:NAME] work.")],
        path: Annotated[
            str | None, Field(description="A new .wav, .flac, .mp3, .opus or .aac file. By default, aloud.")
        ] = None,
        voice: Annotated[
            str, Field(description="A name from `voices`. It sets the language.")
        ] = DEFAULT_VOICE,
        speed: Annotated[float, Field(description="From 0.25 to 4.")] = 1.0,
    ) -> results.Spoken:
        """Speak a text aloud on the user's machine, or save it as a new file. No file is overwritten."""
        call = Call(self._store, "Speaking")
        call.total = len(text)

        def work() -> results.Spoken:
            target = None if path is None else paths.local(path)
            if target and not target.suffix:
                raise InvalidInput(f"{target} has no extension. Name a file such as speech.wav.")
            encoding = Encoding.named(target.suffix[1:] if target else "pcm")
            job = self._synthesizer.speech_job(
                text, voice=voice, speed=speed, sample_rate=encoding.sample_rate
            )
            duration = 0.0
            if target is None:
                call.prepare(job)
                for chunk in play(job.items(), encoding.sample_rate, anyio.from_thread.check_cancelled):
                    duration += chunk.duration
                    call.position = chunk.words[-1].offset if chunk.words else call.position
                return results.Spoken(path=None, duration=duration)
            with paths.new_file(target) as file, encoding.open(file) as write:
                for chunk in call.items(job):
                    write(chunk.samples)
                    duration += chunk.duration
            return results.Spoken(path=str(target), duration=duration)

        return await call.run(context, self._speakers if path is None else self._workers, work)

    def voices(self) -> results.VoiceList:
        """List the voices that `speak` takes. In a name such as bf_emma, f is for female and m for male."""
        by_language: dict[str, list[str]] = {}
        for name, language in self._synthesizer.voices.usable().items():
            by_language.setdefault(language, []).append(name)
        return results.VoiceList(voices=by_language)

    async def transcribe(
        self,
        context: Context,
        path: Recording,
        start: Annotated[Seconds, Field(description="Where to begin, in seconds.")] = 0,
        channel: Channel = None,
        sounds: Annotated[bool, Field(description="Also note sounds, such as [dog barking].")] = False,
    ) -> results.TranscriptPage:
        """Write down the speech in a recording, as timed sentences. It knows 25 European languages.

        A long recording comes in parts: while `next_start` is not null, call again with it as `start`.
        """
        call = Call(self._store, "Transcribing")

        def work() -> results.TranscriptPage:
            return self._transcript_page(call, paths.recording(path), start, channel, sounds)

        return await call.run(context, self._workers, work)

    async def detect(
        self,
        context: Context,
        path: Recording,
        labels: Annotated[
            list[str] | None,
            Field(description='Sounds in English, such as "dog barking". By default, everyday sounds.'),
        ] = None,
        threshold: Annotated[float, Field(description="Lower finds more, and errs more.")] = THRESHOLD,
        channel: Channel = None,
        offset: Annotated[int, Field(ge=0, description="How many events to skip.")] = 0,
    ) -> results.EventPage:
        """Find which sounds occur in a recording, and when.

        Many events come in parts: while `next_offset` is not null, call again with it as `offset`.
        """
        call = Call(self._store, "Detecting")

        def work() -> results.EventPage:
            file = paths.recording(path)
            key = file, file.stat().st_mtime_ns, repr(labels), threshold, channel
            if not (offset and (found := self._last_detection.get(key))):
                call.total = declared_seconds(str(file)) or None
                analysis = self._embedder.detection(
                    labels or None, threshold=threshold, channel=channel, max_events=limits.MAX_EVENTS
                )
                found = call.result(analysis.job(file))
                self._last_detection = {key: found}
            return _event_page(found, offset)

        return await call.run(context, self._workers, work)

    async def search(
        self,
        context: Context,
        query: Annotated[
            str | None, Field(description='A sound in English, a name, or what is said. "Quotes" are exact.')
        ] = None,
        like: Annotated[list[str] | None, Field(description="The paths of example recordings.")] = None,
        by: Annotated[
            list[Evidence] | None, Field(description="Where to look. By default, everywhere.")
        ] = None,
        under: Annotated[str | None, Field(description="Only files in this folder.")] = None,
        limit: Annotated[int, Field(ge=1, le=results.MAX_HITS)] = DEFAULT_HITS,
    ) -> results.HitList:
        """Search the user's indexed recordings by sound, name, tags and spoken words, or by example."""
        call = Call(self._store, "Searching")

        def work() -> results.HitList:
            if self._index is None:
                raise NotFound(
                    "There is no index to search. Make one with `sonant embed FOLDER -o INDEX`, "
                    "and start this server as `sonant mcp --index INDEX`."
                )
            examples = [paths.recording(each) for each in like or ()]
            # A relative folder stays so, since it may start at the library's top.
            folder = paths.local(under) if under and under.startswith(("~", "file:")) else under
            hits = call.result(self._index.search_job(query, limit, like=examples, by=by, under=folder))
            return results.HitList(hits=[results.Hit(**asdict(hit)) for hit in hits])

        return await call.run(context, self._workers, work)

    def _transcript_page(
        self, call: Call, file: Path, start: float, channel: int | None, sounds: bool
    ) -> results.TranscriptPage:
        seconds = declared_seconds(str(file))
        if not (seeks := start < seconds):  # a header may understate the length, as that of joined files does
            _check_start(file, start)
        call.total = seconds - start if seeks else None
        info, rate = AudioInfo(), SOUND_RATE if sounds else SAMPLE_RATE
        page: list[results.Segment] = []
        size, next_start = 0, None
        with closing(decode(file, rate, start=start, seeks=seeks, channel=channel, info=info)) as blocks:
            job = self._transcriber.transcription(sounds=sounds).stream_job((blocks, rate))
            with closing(call.items(job)) as segments:
                for each in segments:
                    segment = results.Segment(start=start + each.start, end=start + each.end, text=each.text)
                    size += len(segment.model_dump_json(indent=4))
                    if size > results.PAGE_CHARACTERS and (next_start := _cut(page[-1], segment, size)):
                        break
                    page.append(segment)
        return results.TranscriptPage(segments=page, next_start=next_start, lost_seconds=info.lost_seconds)


def _check_start(file: Path, start: float) -> None:
    info = AudioInfo()
    with closing(decode(file, SAMPLE_RATE, info=info)) as blocks:
        for _ in blocks:
            anyio.from_thread.check_cancelled()
            if info.duration > start:
                return
    raise InvalidInput(f"The recording ends at {info.duration:.1f} s. Give a start before that.")


def _cut(last: results.Segment, following: results.Segment, size: int) -> float | None:
    """A cut inside a word would spoil it, so a page runs on a little, until there is a pause."""
    is_pause = following.start - last.end >= _PAUSE_SECONDS
    return (last.end + following.start) / 2 if is_pause or size > 1.25 * results.PAGE_CHARACTERS else None


def _event_page(found: Detection, offset: int) -> results.EventPage:
    end = offset + results.PAGE_EVENTS
    return results.EventPage(
        duration=found.duration,
        counts=dict(Counter(event.label for event in found.events).most_common(results.PAGE_EVENTS)),
        events=[results.Event(**asdict(event)) for event in found.events[offset:end]],
        next_offset=end if end < len(found.events) else None,
        lost_seconds=found.lost_seconds,
    )
