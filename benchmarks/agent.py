"""A reply at 30 tokens a second, over the WebSocket: how soon and how steadily it is spoken."""

import base64
import json
import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from websockets.sync.client import connect

from harness import print_table, timed
from loopback import serving

TOKENS_PER_SECOND = 30
MOST_DELAY = 1.2
ROUNDS = 5
REPLIES = (
    "I checked the timetable for you, and the next train leaves at 4:15 p.m. from platform 2. It costs "
    "$12.50, and Dr. Lee is already on board. Shall I book it?",
    "Sure, I can help with that. First, unplug the router and wait about thirty seconds, so that it forgets "
    "what it was doing. Then plug it back in.",
    "Paris is the capital of France. It has about 2.1 million people.",
)


def converse(socket, reply):
    """The first chunk's text, the seconds from its end to its audio, and the least lead on playback."""
    tokens, sent = list(re.finditer(r"\s?\w{1,5}|\s?\W", reply)), {}

    def write():
        start = time.perf_counter()
        for count, token in enumerate(tokens):
            time.sleep(max(0, start + count / TOKENS_PER_SECOND - time.perf_counter()))
            sent[token.end()] = time.perf_counter()
            socket.send(json.dumps({"text": token[0]}))
        socket.send('{"end": true}')

    socket.send('{"format": "pcm"}')
    with ThreadPoolExecutor(1) as pool:
        pool.submit(write)
        lines = []
        while "audio" in (line := json.loads(socket.recv())):
            lines.append((time.perf_counter(), line))
    first, word = lines[0][0], lines[0][1]["words"][-1]
    end = word["offset"] + len(word["word"])
    end += reply[end] in ",.;:!?"
    played, leads = 0.0, []
    for arrived, line in lines:
        leads.append(first + played - arrived)
        played += len(base64.b64decode(line["audio"])) / 2 / 24_000
    return reply[:end], first - sent[end], min(leads[1:])


def main():
    rows = []
    with (
        serving(preload="speech") as server,
        connect(server.url.replace("http", "ws") + "/synthesize") as socket,
    ):
        for reply in REPLIES:
            delays, leads, alone = [], [], []
            for _ in range(ROUNDS):
                clause, delay, lead = converse(socket, reply)
                body = {"text": clause, "format": "pcm"}
                alone.append(timed(lambda body=body: server.http.post("/synthesize", json=body))[0])
                delays.append(delay)
                leads.append(lead)
            rows.append((clause, statistics.median(delays), statistics.median(alone), min(leads)))
    print_table(
        ("first clause", "audio after its end", "its own synthesis", "ratio", "least lead on playback"),
        [
            (c, f"{d * 1e3:.0f} ms", f"{a * 1e3:.0f} ms", f"{d / a:.2f}", f"{lead:.1f} s")
            for c, d, a, lead in rows
        ],
    )
    return any(delay > MOST_DELAY * alone or lead < 0 for _, delay, alone, lead in rows)


if __name__ == "__main__":
    sys.exit(main())
