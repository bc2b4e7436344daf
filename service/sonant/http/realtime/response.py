"""One response: the chat model's reply as speech or text, and then its tool calls."""

import asyncio
import base64
import math
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from sonant.http.realtime.events import Outbox, new_id
from sonant.http.realtime.history import History, Item, Part, chat_messages, without_oldest
from sonant.http.realtime.options import Options
from sonant.http.sockets import Message
from sonant.serving.chat import ChatModel, Completion, ContextFull, ToolCall
from sonant.serving.live_requests import LiveRequest
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.speech import Chunk
from sonant.speech.reading import check_length
from sonant.speech.signals import FLUSH
from sonant.speech.synthesizer import SpeechOptions

EVENT_AUDIO_BYTES = 48_000


class Response:
    """It answers `items`. Its own are added to `history`, unless that is None."""

    def __init__(
        self,
        service: Service,
        outbox: Outbox,
        options: Options,
        items: list[Item],
        history: History | None,
        metadata: Message | None,
    ) -> None:
        self.id, self.history = new_id("resp"), history
        self.message = Item(type="message", role="assistant", content=[], status="in_progress")
        self.status = "in_progress"
        self._service, self._outbox, self._options = service, outbox, options
        self._items, self._metadata = items, metadata
        self._last_id = (history.last_id if history else None) or "root"
        self._is_spoken = "audio" in options.output_modalities
        self._output: list[Item] = []
        self._completion, self._written = Completion(), ""
        self._speech = LiveRequest(service, 0)
        self._writing: asyncio.Task[None] | None = None
        self._playing_since: float | None = None
        self._seconds = 0.0  # of the speech that has been sent
        outbox.put("response.created", response=self._shown(None))

    @property
    def is_active(self) -> bool:
        return self.status == "in_progress"

    async def run(self, model: ChatModel) -> None:
        if not self.is_active:
            return
        self._writing = asyncio.create_task(self._write(model))
        try:
            if self._is_spoken:
                await self._speak()
            await asyncio.wait([self._writing])
            if self.is_active:
                self._writing.result()
                self._complete()
        except ClientLeft:
            pass
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            # Not an `error` event, at which some clients give up the session.
            self._finish("failed", error=self._outbox.describe(error))
        finally:
            self._writing.cancel()

    def cancel(self, reason: str) -> None:
        """End at once. Until the client says how much it has played, that is taken from the clock."""
        if self.is_active and self._playing_since is not None:
            self.message.truncate(time.monotonic() - self._playing_since)
        self._finish("cancelled", reason=reason)

    async def _write(self, model: ChatModel) -> None:
        try:
            async with aclosing(self._reply(model)) as texts:
                async for text in texts:
                    self._written += text
                    check_length(len(self._written))
                    if text is FLUSH:
                        self._speech.flush()
                    elif self._is_spoken:
                        self._speech.add(text)
                    else:
                        self._part().text = self._written
                        self._put_content("response.output_text.delta", delta=text)
                        await self._outbox.drain()
        except Exception as error:
            if not self._is_spoken:
                raise
            self._speech.fail(error)
        self._speech.end()

    async def _reply(self, model: ChatModel) -> AsyncGenerator[str, None]:
        """The model's text. If it cannot read the whole conversation, the oldest turns are left out."""
        items, has_begun = self._items, False
        while True:
            messages = chat_messages(self._options.instructions, items)
            request = self._options.chat_request() | {"messages": messages}
            try:
                async with aclosing(model.stream(request, self._completion)) as texts:
                    async for text in texts:
                        has_begun = True
                        yield text
                break
            except ContextFull:
                if has_begun or (fewer := without_oldest(items)) is None:
                    raise
                items = fewer
        kept = {item.id for item in items}
        for item in self._items:
            if self.history and item.id not in kept:
                self.history.remove(item)

    async def _speak(self) -> None:
        output = self._options.audio.output
        encoding = output.format.encoding
        options = SpeechOptions(voice=output.voice, speed=output.speed, sample_rate=encoding.sample_rate)
        with self._speech.admitted() as turns:
            async with aclosing(self._speech.speak(turns, options)) as chunks:
                async for chunk in chunks:
                    if self.is_active and (chunk.words or self._output or chunk.samples.any()):
                        self._put_speech(chunk, encoding.encode(chunk.samples))
                        await self._outbox.drain()

    def _put_speech(self, chunk: Chunk, audio: bytes) -> None:
        self._part()
        # A player that has run dry starts again when more comes.
        self._playing_since = max(self._playing_since or -math.inf, time.monotonic() - self._seconds)
        self._seconds += chunk.duration
        if text := self.message.add_words(chunk.words, self._written):
            self._put_content("response.output_audio_transcript.delta", delta=text)
        for start in range(0, len(audio), EVENT_AUDIO_BYTES):
            delta = base64.b64encode(audio[start : start + EVENT_AUDIO_BYTES]).decode()
            self._put_content("response.output_audio.delta", delta=delta)

    def _part(self) -> Part:
        """The message's content. A reply with only tool calls has no message."""
        if not self.message.content:
            self._open(self.message)
            self.message.content = [
                Part(type="output_audio", transcript="")
                if self._is_spoken
                else Part(type="output_text", text="")
            ]
            self._put_content("response.content_part.added", part=self._shown_part())
        return self.message.content[0]

    def _complete(self) -> None:
        if self._completion.finish_reason == "length":  # any call is cut short too
            self._finish("incomplete", reason="max_output_tokens")
            return
        self._close_message("completed")
        for call in self._completion.calls:
            self._put_call(call)
        self._finish("completed")

    def _put_call(self, call: ToolCall) -> None:
        item = Item(type="function_call", name=call.name, arguments="", status="in_progress")
        self._open(item)
        item.arguments = call.arguments.strip() or "{}"
        fields = self._place(item) | {"item_id": item.id, "call_id": item.call_id}
        self._outbox.put("response.function_call_arguments.delta", **fields, delta=item.arguments)
        self._outbox.put(
            "response.function_call_arguments.done", **fields, name=item.name, arguments=item.arguments
        )
        self._close(item, "completed")

    def _finish(self, status: str, **details: Any) -> None:
        if not self.is_active:
            return
        self.status = status
        self._speech.cancel()
        if self._writing:
            self._writing.cancel()
        self._close_message("incomplete")
        self._outbox.put(
            "response.done", response=self._shown({"type": status, **details} if details else None)
        )

    def _open(self, item: Item) -> None:
        self._output.append(item)
        self._outbox.put("response.output_item.added", **self._place(item), item=item.shown())
        if self.history:
            # It follows what it answers, although the user may have spoken since.
            is_known = self._last_id == "root" or self._last_id in self.history
            self.history.add(item, self._last_id if is_known else None)
            self._last_id = item.id

    def _close_message(self, status: str) -> None:
        if not self.message.content or self.message.status != "in_progress":
            return
        if self._is_spoken:
            self._put_content("response.output_audio.done")
            self._put_content("response.output_audio_transcript.done", transcript=self.message.text)
        else:
            self._put_content("response.output_text.done", text=self.message.text)
        self._put_content("response.content_part.done", part=self._shown_part())
        self._close(self.message, status)

    def _close(self, item: Item, status: Any) -> None:
        item.status = status
        if self.history:
            self.history.announce("done", item)
        self._outbox.put("response.output_item.done", **self._place(item), item=item.shown())

    def _place(self, item: Item) -> Message:
        return {"response_id": self.id, "output_index": self._output.index(item)}

    def _put_content(self, kind: str, **fields: Any) -> None:
        self._outbox.put(
            kind, **self._place(self.message), item_id=self.message.id, content_index=0, **fields
        )

    def _shown_part(self) -> Message:
        if self._is_spoken:
            return {"type": "audio", "transcript": self.message.text}
        return {"type": "text", "text": self.message.text}

    def _shown(self, status_details: Message | None) -> Message:
        read, written = self._completion.usage.prompt_tokens, self._completion.usage.completion_tokens
        usage = {
            "total_tokens": read + written,
            "input_tokens": read,
            "output_tokens": written,
            "input_token_details": {"text_tokens": read, "audio_tokens": 0, "cached_tokens": 0},
            "output_token_details": {"text_tokens": written, "audio_tokens": 0},
        }
        return {
            "id": self.id,
            "object": "realtime.response",
            "status": self.status,
            "status_details": status_details,
            "output": [item.shown() for item in self._output],
            "conversation_id": self.history.id if self.history else None,
            "output_modalities": ["audio" if self._is_spoken else "text"],
            "max_output_tokens": self._options.max_output_tokens,
            "audio": {"output": self._options.audio.output.model_dump(exclude={"speed"}, exclude_none=True)},
            "usage": None if self.is_active else usage,
            "metadata": self._metadata,
        }
