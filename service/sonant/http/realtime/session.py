"""One client's session: its events are answered in order, while its responses run beside them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sonant import limits
from sonant.errors import LimitExceeded, SonantError
from sonant.http.realtime.events import Outbox, Refusal, checked, new_id
from sonant.http.realtime.history import History, Item
from sonant.http.realtime.inbox import APPEND
from sonant.http.realtime.input_audio import InputAudio
from sonant.http.realtime.options import Options
from sonant.http.realtime.response import Response
from sonant.http.sockets import Message
from sonant.serving.chat import ChatModel
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.serving.turns import Turns
from sonant.speech.cast import Cast


class _SessionUpdate(BaseModel):
    session: Message


class _ItemCreate(BaseModel):
    item: Item
    previous_item_id: str | None = None


class _ItemEvent(BaseModel):
    item_id: str


class _Truncate(_ItemEvent):
    content_index: Literal[0] = 0
    audio_end_ms: int = Field(ge=0, lt=2**53)


class _ResponseFields(BaseModel):
    """Its other fields are the session's options, changed for this response."""

    model_config = ConfigDict(extra="allow")

    conversation: str | None = None
    input: list[Message] | None = Field(default=None, max_length=limits.MAX_CONVERSATION_ITEMS)
    metadata: Message | None = None


class _ResponseCreate(BaseModel):
    response: _ResponseFields | None = None


class _ResponseCancel(BaseModel):
    response_id: str | None = None


class Session:
    def __init__(self, service: Service, turns: Turns, outbox: Outbox, options: Options) -> None:
        self._service, self._turns, self._outbox, self._options = service, turns, outbox, options
        self._id = new_id("sess")
        self._history = History(outbox)
        self._input = InputAudio(
            service.transcriber, turns, outbox, self._history, self._interrupt, self._end_turn
        )
        self._responses: dict[Response, asyncio.Task[None]] = {}
        self._is_answer_due = self._is_abandoned = False
        self._is_answer_cut = False  # by the turn that is under way
        self._handlers: dict[str, Callable[[Message], Awaitable[None] | None]] = {
            "session.update": self._update,
            "input_audio_buffer.commit": lambda _: self._input.commit(),
            "input_audio_buffer.clear": lambda _: self._input.clear(),
            "conversation.item.create": self._create_item,
            "conversation.item.retrieve": self._retrieve_item,
            "conversation.item.truncate": self._truncate_item,
            "conversation.item.delete": self._delete_item,
            "response.create": self._create_response,
            "response.cancel": self._cancel_response,
        }
        self._put_session("session.created")

    async def hear(self, audio: bytes) -> None:
        await self._input.append(audio)

    async def handle(self, event: Message) -> None:
        """Answer any event but one that appends audio."""
        kind = event.get("type")
        if not isinstance(kind, str) or kind not in self._handlers:
            message = (
                f"The event {str(kind)[:60]!r} is not supported. Use {', '.join([APPEND, *self._handlers])}."
            )
            raise Refusal("invalid_value" if kind else "invalid_event", message, "type")
        if waiting := self._handlers[kind](event):
            await waiting

    async def finish(self) -> None:
        """Wait for the responses that are under way."""
        while self._responses:
            await asyncio.wait(self._responses.values())

    def abandon(self) -> None:
        self._is_answer_due, self._is_abandoned = False, True
        for response in self._responses:
            response.cancel("client_cancelled")

    @property
    def _speaking(self) -> Response | None:
        """The response that is adding to the conversation."""
        return next((each for each in self._responses if each.is_active and each.history), None)

    def _put_session(self, kind: str) -> None:
        shown = self._options.model_dump(exclude_none=True)
        heard = shown["audio"]["input"]
        for name in ("turn_detection", "transcription"):
            heard.setdefault(name, None)
        if self._options.type == "transcription":
            shown = {"type": "transcription", "audio": {"input": heard}}
        self._outbox.put(kind, session={"id": self._id, "object": "realtime.session", **shown})

    async def _update(self, event: Message) -> None:
        options = self._options.updated(checked(_SessionUpdate, event).session, "session")
        if (voice := options.audio.output.voice) != self._options.audio.output.voice:
            await self._turns.run(lambda: Cast(self._service.synthesizer.voices, voice, None).style(voice))
        self._options = options
        self._input.configure(options.audio.input)
        self._put_session("session.updated")

    async def _transcribed(self, item: Item) -> list[tuple[int, str | None, float]]:
        """Transcribe the item's audio, and give each such part's index, text and length."""
        found: list[tuple[int, str | None, float]] = []
        for index, part in enumerate(item.content or ()):
            if part.type == "input_audio" and part.audio and not part.transcript:
                seconds = await self._input.transcribe(part)
                found.append((index, part.transcript, seconds))
            part.audio = None
        return found

    async def _create_item(self, event: Message) -> None:
        given = checked(_ItemCreate, event)
        transcripts = await self._transcribed(given.item)
        self._history.add(given.item, given.previous_item_id)
        self._history.announce("done", given.item)
        for transcript in transcripts:
            self._input.put_transcript(given.item.id, *transcript)

    def _retrieve_item(self, event: Message) -> None:
        item = self._history.find(checked(_ItemEvent, event).item_id, "retrieve")
        self._outbox.put("conversation.item.retrieved", item=item.shown())

    def _truncate_item(self, event: Message) -> None:
        given = checked(_Truncate, event)
        item = self._history.find(given.item_id, "truncate")
        if item.role != "assistant":
            raise Refusal(
                "unsupported_content_type", "Only the assistant's speech can be truncated.", "item_id"
            )
        self._stop_saying(item)
        said = item.text
        item.truncate(given.audio_end_ms / 1000)
        self._is_answer_cut |= item.text != said
        self._outbox.put("conversation.item.truncated", **given.model_dump())

    def _delete_item(self, event: Message) -> None:
        item = self._history.find(checked(_ItemEvent, event).item_id, "delete")
        self._stop_saying(item)
        self._history.remove(item)

    def _stop_saying(self, item: Item) -> None:
        if self._speaking and self._speaking.message is item:
            self._speaking.cancel("client_cancelled")

    async def _create_response(self, event: Message) -> None:
        given = checked(_ResponseCreate, event).response or _ResponseFields()
        options = self._options.updated(given.model_extra or {}, "response")
        items = None
        if given.input is not None:
            items = [await self._input_item(fields) for fields in given.input]
        self._respond(options, items, given.conversation != "none", given.metadata)

    async def _input_item(self, fields: Message) -> Item:
        if fields.get("type") == "item_reference":
            return self._history.find(str(fields.get("id")), "reference")
        item = checked(Item, fields, "response.input")
        await self._transcribed(item)
        return item

    def _respond(
        self,
        options: Options,
        items: list[Item] | None = None,
        is_kept: bool = True,
        metadata: Message | None = None,
    ) -> None:
        if self._is_abandoned:  # while its last words were transcribed
            raise ClientLeft
        if (model := self._service.chat_model) is None:
            message = (
                "This server can only transcribe. For replies, start it with --llm and a chat server's URL."
            )
            raise Refusal("no_language_model", message)
        if is_kept and self._speaking:
            message = f"The response {self._speaking.id} is under way. Wait for its end, or cancel it."
            raise Refusal("conversation_already_has_active_response", message)
        if sum(each.is_active for each in self._responses) >= limits.MAX_RESPONSES_AT_ONCE:
            raise LimitExceeded(f"A session has at most {limits.MAX_RESPONSES_AT_ONCE} responses at once.")
        items = list(self._history) if items is None else items
        if is_kept:
            self._is_answer_due = self._is_answer_cut = False
        response = Response(
            self._service, self._outbox, options, items, self._history if is_kept else None, metadata
        )
        self._responses[response] = asyncio.create_task(self._run(response, model))

    async def _run(self, response: Response, model: ChatModel) -> None:
        try:
            await response.run(model)
        finally:
            del self._responses[response]
        if self._is_answer_due:
            self._answer_turn()

    def _cancel_response(self, event: Message) -> None:
        wanted = checked(_ResponseCancel, event).response_id
        named = (each for each in self._responses if each.is_active and each.id == wanted)
        if (response := next(named, None) if wanted else self._speaking) is None:
            raise Refusal("response_cancel_not_active", "Cancellation failed: no response is under way.")
        response.cancel("client_cancelled")

    def _interrupt(self) -> None:
        detection = self._options.audio.input.turn_detection
        # The coming turn's answer will cover both.
        self._is_answer_cut, self._is_answer_due = self._is_answer_due, False
        if self._speaking and detection and detection.interrupt_response:
            self._speaking.cancel("turn_detected")
            self._is_answer_cut = True

    def _end_turn(self, text: str) -> None:
        """A sound that was taken for a word gets no answer, but must not cost the user the one before."""
        if text or self._is_answer_cut:
            self._answer_turn()

    def _answer_turn(self) -> None:
        """Answer the user's turn, once any response that it did not interrupt has ended."""
        detection = self._options.audio.input.turn_detection
        self._is_answer_due = self._options.type == "realtime" and bool(
            detection and detection.create_response
        )
        if self._is_answer_due and not self._speaking:
            self._is_answer_due = False
            try:
                self._respond(self._options)
            except SonantError as error:
                self._outbox.put_error(error)
