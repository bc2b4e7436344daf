"""One server's models and workers, whichever protocol a request comes by."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sonant.index import Index
from sonant.listening import Listener
from sonant.models.store import open_store
from sonant.serving.chat import ChatModel
from sonant.serving.preparer import Preparer
from sonant.serving.scheduler import Scheduler
from sonant.serving.temp_space import TempSpace
from sonant.serving.turns import Leaving, Turns
from sonant.settings import Settings
from sonant.sound import Embedder
from sonant.speech import Synthesizer
from sonant.transcription import Transcriber


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.embedder = Embedder(settings)
        self.index = Index(settings.index, self.embedder) if settings.index else None
        self.synthesizer = Synthesizer(settings)
        self.transcriber = Transcriber(settings)
        self.chat_model = ChatModel.of(settings)
        self.listener = Listener(settings)
        self.temp_space = TempSpace(settings.temp_mib)
        self.stopping = asyncio.Event()
        """Once it is set, each socket closes when it has answered its requests."""
        self.open_sockets = 0
        self._scheduler = Scheduler(settings.workers, settings.queue_size)
        self._preparer = Preparer(self.store)

    def preload(self) -> None:
        self.synthesizer.voices.check_aliases()
        if self.index is not None:
            self.index.check()
        if "speech" in self.settings.preload:
            self.synthesizer.warm_up()
        if "sound" in self.settings.preload:
            self.embedder.warm_up()
        if "transcription" in self.settings.preload:
            self.transcriber.warm_up()

    @contextmanager
    def socket_open(self) -> Iterator[None]:
        """A server that is stopping waits for this context to end."""
        self.open_sockets += 1
        try:
            yield
        finally:
            self.open_sockets -= 1

    @contextmanager
    def admit(self, leaving: Leaving) -> Iterator[Turns]:
        """Let a request into the queue, and give its turns. Raises `Unavailable` if the queue is full."""
        with self._scheduler.admit(), closing(Turns(self._scheduler, self._preparer, leaving)) as turns:
            yield turns
