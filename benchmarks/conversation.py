"""How soon a spoken conversation answers, and how many at once a server holds.

Usage: python benchmarks/conversation.py [MEASURE...] [--conversations 4 8]

Real speech is sent at its own pace in blocks of 20 ms, and the chat model is a stand-in that answers at once.
"""

import argparse
import asyncio
import base64
import json
import time
from contextlib import asynccontextmanager
from statistics import median

import numpy as np
import soxr
from websockets.asyncio.client import connect

import sonant
from chat_server import chat_server
from harness import print_table
from loopback import serving
from prompts import SAMPLE_RATE
from turn_taking import turn

RATE, BLOCK_SECONDS = 24_000, 0.02
CLAUSE = "The next train leaves at nine,"
REPLY = f"{CLAUSE} and it takes about an hour. There is a later one as well. Would you like a ticket?"
NOISE = np.random.default_rng(0)


class Caller:
    """Its microphone is always on. It notes when each event comes, and plays the replies by the clock."""

    def __init__(self, socket):
        self.socket, self.to_say = socket, np.empty(0)
        self.times, self.done = {}, asyncio.Event()
        self.played_until = self.starved = self.said_at = 0.0
        self.is_cut, self.cuts, self.turns = False, 0, 0

    async def send_audio(self):
        due, size = time.perf_counter(), round(BLOCK_SECONDS * RATE)
        while True:
            block, self.to_say = self.to_say[:size], self.to_say[size:]
            samples = np.pad(block, (0, size - len(block))) + NOISE.normal(0, 5e-4, size)
            await self.send("input_audio_buffer.append", audio=base64.b64encode(pcm(samples)).decode())
            if len(block):
                self.said_at = time.perf_counter()
            await asyncio.sleep((due := due + BLOCK_SECONDS) - time.perf_counter())

    async def send(self, kind, **fields):
        await self.socket.send(json.dumps({"type": kind, **fields}))

    async def read(self):
        async for message in self.socket:
            now, event = time.perf_counter(), json.loads(message)
            assert event["type"] != "error", event
            name = ".".join(event["type"].split(".")[-2:])
            if name == "output_audio.delta":
                self.starved += max(now - self.played_until, 0) if name in self.times else 0
                seconds = len(base64.b64decode(event["delta"])) / 2 / RATE
                self.played_until = max(self.played_until, now) + seconds
            if name == "input_audio_buffer.speech_started" and name in self.times:
                self.is_cut = True  # a pause was taken for the turn's end
                self.times, self.played_until = {}, now
                self.done.clear()
            self.times.setdefault(name, now)
            if name == "response.done" and event["response"]["status"] != "cancelled":
                assert event["response"]["status"] == "completed", event
                self.done.set()

    async def ask(self, speech, commit=False):
        """The times at which the speech ended, the turn's end was decided, the text came and audio came."""
        self.is_cut, self.times, self.to_say = False, {}, soxr.resample(speech, SAMPLE_RATE, RATE)
        self.done.clear()
        while len(self.to_say):
            await asyncio.sleep(BLOCK_SECONDS / 4)
        if commit:
            self.times["input_audio_buffer.speech_stopped"] = time.perf_counter()
            await self.send("input_audio_buffer.commit")
            await self.send("response.create")
        await self.done.wait()
        self.cuts, self.turns = self.cuts + self.is_cut, self.turns + 1
        names = (
            "input_audio_buffer.speech_stopped",
            "input_audio_transcription.completed",
            "output_audio.delta",
        )
        return np.array([self.said_at, *(self.times[name] for name in names)])


def pcm(samples):
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


@asynccontextmanager
async def calling(server):
    async with (
        connect(f"{server.url.replace('http', 'ws')}/v1/realtime") as socket,
        asyncio.TaskGroup() as group,
    ):
        caller = Caller(socket)
        tasks = [group.create_task(each) for each in (caller.send_audio(), caller.read())]
        await asyncio.sleep(2)
        yield caller
        for task in tasks:
            task.cancel()


def seconds_of(work):
    def once():
        time.sleep(0.3)  # the server has been idle too
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    work()
    return median(once() for _ in range(9))


def of_seconds(seconds):
    return turn("en", 1 + seconds // 2)[0][: seconds * SAMPLE_RATE]


async def latency(server, options):
    transcriber, synthesizer, clip = sonant.Transcriber(), sonant.Synthesizer(), of_seconds(3)
    hearing = seconds_of(lambda: transcriber.transcribe((clip, SAMPLE_RATE)))
    speaking = seconds_of(lambda: next(synthesizer.stream(REPLY)))
    yield "The library transcribes 3 s; makes the reply's first clause", f"{hearing:.3f} s; {speaking:.3f} s"
    replies = []
    for commit, ender in (False, "a pause"), (True, "the client"):
        async with calling(server) as caller:
            if commit:
                await caller.send("session.update", session={"audio": {"input": {"turn_detection": None}}})
            for seconds, count in (3, 5), (30, 2):
                gaps = np.diff([await caller.ask(of_seconds(seconds), commit) for _ in range(count)])
                replies += list(gaps[:, 2])
                yield (
                    f"From the end of a {seconds} s turn by {ender} to its text, median and worst",
                    f"{median(gaps[:, 1]) / hearing:.2f}x, {max(gaps[:, 1]) / hearing:.2f}x",
                )
                if not commit:
                    yield "  and from the last word to the first audio", f"{median(gaps.sum(axis=1)):.2f} s"
            if not commit:
                yield "  turns cut in a pause", f"{caller.cuts} of {caller.turns}"
    yield "From the text to the first audio, median", f"{median(replies) / speaking:.2f}x"


async def load(server, options):
    async def converse(delay):
        questions, waits = [turn("en", 2)[0] for _ in range(3)], []
        await asyncio.sleep(delay)
        async with calling(server) as caller:
            for question in questions:
                times = await caller.ask(question)
                waits.append(times[-1] - times[0])
                await asyncio.sleep(caller.played_until - time.perf_counter())
            return waits, caller.starved, caller.cuts

    for count in options.conversations:
        results = await asyncio.gather(*map(converse, NOISE.uniform(0, 8, count)))
        waits, starved, cuts = map(np.ravel, zip(*results, strict=True))
        yield (
            f"{count} at once: from the last word to the first audio, median and worst; gaps in playback",
            f"{median(waits):.2f} s, {max(waits):.2f} s; {sum(starved):.2f} s",
        )
        yield "  turns cut in a pause", f"{sum(cuts)} of {len(waits)}"


async def main(options):
    with chat_server() as chat, serving(llm=chat.url, preload="speech,transcription") as server:
        chat.usual_reply = REPLY
        measures = [{"latency": latency, "load": load}[name] for name in options.measures]
        print_table(["measure", "found"], [row for each in measures async for row in each(server, options)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=["latency", "load"])
    parser.add_argument("--conversations", type=int, nargs="+", default=[4, 8])
    asyncio.run(main(parser.parse_args()))
