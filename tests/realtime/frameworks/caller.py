"""A person on a call, for both frameworks' agents. Run an agent as `python with_NAME.py PORT FOLDER`.

The folder holds what the caller says, as 16-bit PCM. It gets each reply as far as it was played,
and `report.json`.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

MICROPHONE_RATE, SPEAKER_RATE = 16_000, 24_000
BYTES_PER_SECOND = 2 * SPEAKER_RATE
FRAME_SECONDS = 0.02
FRAME_BYTES = 2 * round(FRAME_SECONDS * MICROPHONE_RATE)
INSTRUCTIONS = "You are a voice assistant. Be brief."
ADDRESS = "127.0.0.1", int(sys.argv[1])
FOLDER = Path(sys.argv[2])

report = {"heard": [], "transcribed": [], "cities": [], "errors": []}


def _refuse_other_addresses(event, arguments):
    reaches_out = event in ("socket.connect", "socket.sendto") and arguments[1] != ADDRESS
    looks_up = event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != ADDRESS[0]
    if reaches_out or looks_up:
        report["errors"].append(f"{event} {arguments}")
        raise PermissionError("Only the server under test may be reached.")


sys.addaudithook(_refuse_other_addresses)


async def until(condition):
    while not condition():
        await asyncio.sleep(FRAME_SECONDS)


class Microphone:
    """It gives frames as time passes, which are silent unless something is being said."""

    def __init__(self):
        self._unsent = bytearray()

    def say(self, name):
        self._unsent += (FOLDER / f"{name}.pcm").read_bytes()

    async def frames(self):
        due = time.monotonic()
        while True:
            due += FRAME_SECONDS
            await asyncio.sleep(due - time.monotonic())
            frame, self._unsent = self._unsent[:FRAME_BYTES], self._unsent[FRAME_BYTES:]
            yield bytes(frame.ljust(FRAME_BYTES, b"\0"))


class Speaker:
    """It plays as time passes. `replies` has the audio of those that have ended."""

    def __init__(self):
        self.replies, self.playing, self._due = [], bytearray(), 0

    async def play(self, audio):
        self.playing += audio
        # A late wake-up is made good, as by a device's buffer.
        self._due = max(self._due, time.monotonic() - 0.2 * bool(self._due)) + len(audio) / BYTES_PER_SECOND
        await asyncio.sleep(self._due - time.monotonic())

    def end_reply(self):
        if self.playing:
            self.replies.append(self.playing)
        self.playing, self._due = bytearray(), 0


async def converse(microphone, speaker):
    """Hear the greeting, ask a question, ask for a story, and interrupt that."""
    await until(lambda: len(speaker.replies) == 1)
    microphone.say("question")
    await until(lambda: len(speaker.replies) == 2)
    microphone.say("request")
    await until(lambda: len(speaker.playing) > BYTES_PER_SECOND)
    microphone.say("interruption")
    await until(lambda: len(speaker.replies) == 4)
    for number, reply in enumerate(speaker.replies):
        (FOLDER / f"reply-{number}.pcm").write_bytes(reply)


async def dictate(microphone):
    for count, name in enumerate(["question", "request"], 1):
        microphone.say(name)
        await until(lambda count=count: len(report["transcribed"]) >= count)


def run(*calls):
    async def together():
        async with asyncio.timeout(120):
            await asyncio.gather(*calls)

    try:
        asyncio.run(together())
    finally:
        print(report)
        (FOLDER / "report.json").write_text(json.dumps(report))
