"""What `/metrics` reports, and each request's line in the log."""

import time

from prometheus_client import Counter, Gauge, Histogram

from sonant.failures import log
from sonant.speech import Chunk

CLIENT_LEFT = 499  # nginx's status for it
_POLLED = ("/health", "/metrics")
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

REQUESTS = Counter("sonant_requests", "Requests ended.", ["route", "status"])
LATENCY = Histogram("sonant_request_seconds", "Time to a request's last byte.", ["route"], buckets=_SECONDS)
QUEUED = Gauge("sonant_queued_requests", "Requests waiting for a turn.")
OPEN = Gauge("sonant_open_requests", "Requests admitted and not yet ended.")
FIRST_AUDIO = Histogram("sonant_first_audio_seconds", "Time to a request's first speech.", buckets=_SECONDS)
AUDIO = Counter("sonant_audio_seconds", "Audio heard or spoken.", ["direction"])


def count_request(request_id: str, method: str, route: str, status: int, started: float) -> None:
    """Count a request that has ended, and log it unless it only polls. `started` is by `perf_counter`."""
    seconds = time.perf_counter() - started
    REQUESTS.labels(route, status).inc()
    LATENCY.labels(route).observe(seconds)
    if route not in _POLLED:
        log.info("%s %s %s %d %.3fs", request_id, method, route, status, seconds)


def count_heard(seconds: float) -> None:
    AUDIO.labels("heard").inc(seconds)


class SpeechCounter:
    """Counts one request's speech as it is made."""

    def __init__(self, started: float) -> None:
        self._started: float | None = started

    def count(self, chunk: Chunk) -> None:
        if self._started is not None:
            FIRST_AUDIO.observe(time.perf_counter() - self._started)
            self._started = None
        AUDIO.labels("spoken").inc(chunk.duration)
