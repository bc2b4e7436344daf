"""A LiveKit agent and a LiveKit transcriber, whose OpenAI plugins are given only an address and a key."""

import asyncio
import logging
import time

import caller
from caller import report

# isort: split
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool, stt, utils
from livekit.agents.voice import io
from livekit.plugins import openai

SERVER = {"base_url": "http://{}:{}/v1".format(*caller.ADDRESS), "api_key": "unused"}


class Input(io.AudioInput):
    def __init__(self):
        super().__init__(label="caller")
        self.microphone = caller.Microphone()
        self._frames = self.microphone.frames()

    async def __anext__(self):
        audio = await anext(self._frames)
        return rtc.AudioFrame(audio, caller.MICROPHONE_RATE, 1, len(audio) // 2)


class Output(io.AudioOutput):
    def __init__(self):
        capabilities = io.AudioOutputCapabilities(pause=False)
        super().__init__(label="caller", capabilities=capabilities, sample_rate=caller.SPEAKER_RATE)
        self.speaker = caller.Speaker()
        self._playing = None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if self._playing is None:
            self._unplayed, self._is_whole = bytearray(), False
            self._playing = asyncio.create_task(self._play())
            self.on_playback_started(created_at=time.time())
        self._unplayed += frame.data.tobytes()

    def flush(self):
        super().flush()
        self._is_whole = True

    def clear_buffer(self):
        if self._playing:
            self._playing.cancel()
            self._finish(interrupted=True)

    async def _play(self):
        while self._unplayed or not self._is_whole:
            audio, self._unplayed = self._unplayed[:960], self._unplayed[960:]
            await (self.speaker.play(audio) if audio else asyncio.sleep(caller.FRAME_SECONDS))
        self._finish(interrupted=False)

    def _finish(self, interrupted):
        seconds, self._playing = len(self.speaker.playing) / caller.BYTES_PER_SECOND, None
        self.speaker.end_reply()
        self.on_playback_finished(playback_position=seconds, interrupted=interrupted)


@function_tool
async def get_weather(city: str):
    """Look up the weather in a city."""
    report["cities"].append(city)
    return "sunny"


async def agent():
    async with (
        utils.http_context.open(),
        AgentSession(llm=openai.realtime.RealtimeModel(**SERVER)) as session,
    ):
        source, sink = session.input.audio, session.output.audio = Input(), Output()
        session.on(
            "user_input_transcribed", lambda said: said.is_final and report["heard"].append(said.transcript)
        )
        await session.start(Agent(instructions=caller.INSTRUCTIONS, tools=[get_weather]))
        session.generate_reply(instructions="Greet the caller.")
        await caller.converse(source.microphone, sink.speaker)


async def transcriber():
    async def send():
        async for frame in source:
            stream.push_frame(frame)

    async def receive():
        async for event in stream:
            if event.type == stt.SpeechEventType.FINAL_TRANSCRIPT:
                report["transcribed"].append(event.alternatives[0].text)

    source = Input()
    async with utils.http_context.open(), openai.STT(use_realtime=True, **SERVER).stream() as stream:
        tasks = [asyncio.create_task(send()), asyncio.create_task(receive())]
        await caller.dictate(source.microphone)
        await utils.aio.cancel_and_wait(*tasks)


class Errors(logging.Handler):
    def emit(self, record):
        report["errors"].append(self.format(record))


logging.basicConfig(level=logging.DEBUG)
logging.getLogger("livekit").addHandler(Errors(logging.ERROR))
caller.run(agent(), transcriber())
