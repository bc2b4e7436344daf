"""The SDK for a Sonant server: `Client().embed("dog.ogg")`, `Client().synthesize("Hello.")`."""

from sonant_client.client import AsyncClient, Client
from sonant_client.connection import DEFAULT_URL
from sonant_client.errors import (
    AuthenticationError,
    ConnectionFailed,
    InvalidRequest,
    ServerError,
    SonantError,
    StreamInterrupted,
)
from sonant_client.results import (
    Chunk,
    Classification,
    Description,
    Detection,
    Duplicates,
    Embedding,
    Event,
    Health,
    Hit,
    Model,
    Preparation,
    Reading,
    Score,
    Sound,
    Stage,
    Transcript,
    TranscriptSegment,
    TranscriptWord,
    Voice,
    Window,
    WindowScores,
    Word,
    WordTime,
)
from sonant_client.taught import Tally, TaughtSound
from sonant_client.uploads import Audio

__version__ = "0.5.0"

__all__ = [
    "DEFAULT_URL",
    "AsyncClient",
    "Audio",
    "AuthenticationError",
    "Chunk",
    "Classification",
    "Client",
    "ConnectionFailed",
    "Description",
    "Detection",
    "Duplicates",
    "Embedding",
    "Event",
    "Health",
    "Hit",
    "InvalidRequest",
    "Model",
    "Preparation",
    "Reading",
    "Score",
    "ServerError",
    "SonantError",
    "Sound",
    "Stage",
    "StreamInterrupted",
    "Tally",
    "TaughtSound",
    "Transcript",
    "TranscriptSegment",
    "TranscriptWord",
    "Voice",
    "Window",
    "WindowScores",
    "Word",
    "WordTime",
]
