"""A Pipecat agent and a Pipecat transcriber, whose OpenAI services are given only an address and a key."""

import asyncio
from contextlib import asynccontextmanager

import caller
from caller import MICROPHONE_RATE, report

# isort: split
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import BotStoppedSpeakingFrame, InputAudioRawFrame, LLMRunFrame, TranscriptionFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.services.openai.stt import OpenAIRealtimeSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

SERVER = {"base_url": "ws://{}:{}/v1/realtime".format(*caller.ADDRESS), "api_key": "unused"}
TRANSPORT = TransportParams(audio_in_enabled=True, audio_out_enabled=True)


class Input(BaseInputTransport):
    def __init__(self):
        super().__init__(TRANSPORT)
        self.microphone = caller.Microphone()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self._capturing = self.create_task(self._capture())

    async def cleanup(self):
        await self.cancel_task(self._capturing)
        await super().cleanup()

    async def _capture(self):
        async for audio in self.microphone.frames():
            await self.push_audio_frame(InputAudioRawFrame(audio, MICROPHONE_RATE, 1))


class Output(BaseOutputTransport):
    def __init__(self):
        super().__init__(TRANSPORT)
        self.speaker = caller.Speaker()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        await self.speaker.play(frame.audio)
        return True

    async def push_frame(self, frame, direction=FrameDirection.DOWNSTREAM):
        if isinstance(frame, BotStoppedSpeakingFrame):
            self.speaker.end_reply()
        await super().push_frame(frame, direction)


class Transcripts(FrameProcessor):
    def __init__(self, texts):
        super().__init__()
        self._texts = texts

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame):
            self._texts.append(frame.text)
        await self.push_frame(frame, direction)


@asynccontextmanager
async def running(*processors):
    worker = PipelineWorker(Pipeline(list(processors)))
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    task = asyncio.create_task(runner.run())
    try:
        yield worker
    finally:
        await worker.cancel()
        await task


async def get_weather(params: FunctionCallParams, city: str):
    """Look up the weather.

    Args:
        city: The name of a city.
    """
    report["cities"].append(city)
    await params.result_callback("sunny")


async def agent():
    user, assistant = LLMContextAggregatorPair(LLMContext(tools=[get_weather]))
    settings = OpenAIRealtimeLLMService.Settings(system_instruction=caller.INSTRUCTIONS)
    source, sink, model = Input(), Output(), OpenAIRealtimeLLMService(settings=settings, **SERVER)
    async with running(source, user, Transcripts(report["heard"]), model, sink, assistant) as worker:
        await worker.queue_frame(LLMRunFrame())
        await caller.converse(source.microphone, sink.speaker)


async def transcriber():
    source, turns = Input(), VADProcessor(vad_analyzer=SileroVADAnalyzer())
    async with running(source, turns, OpenAIRealtimeSTTService(**SERVER), Transcripts(report["transcribed"])):
        await caller.dictate(source.microphone)


logger.add(report["errors"].append, level="ERROR")
caller.run(agent(), transcriber())
