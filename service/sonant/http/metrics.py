"""What `/metrics` reports."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

REQUESTS = Counter("sonant_requests", "Requests ended.", ["route", "status"])
LATENCY = Histogram("sonant_request_seconds", "Time to a request's last byte.", ["route"], buckets=_SECONDS)
QUEUED = Gauge("sonant_queued_requests", "Requests waiting for a turn.")
OPEN = Gauge("sonant_open_requests", "Requests admitted and not yet ended.")
FIRST_AUDIO = Histogram("sonant_first_audio_seconds", "Time to a request's first speech.", buckets=_SECONDS)
AUDIO = Counter("sonant_audio_seconds", "Audio heard or spoken.", ["direction"])
