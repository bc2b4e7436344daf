"""A conversation's items, and the messages that they make for the chat model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, Field, PrivateAttr, model_validator

from sonant import limits
from sonant.http.realtime.events import Outbox, Refusal, new_id
from sonant.http.sockets import Message
from sonant.serving.chat import without_nulls
from sonant.speech import WordTime

OPENING = "(The conversation begins.)"
CUE = "(Your turn.)"  # llama.cpp and Ollama would only lengthen a last message that is the assistant's
_NEEDED = {
    "message": ("role", "content"),
    "function_call": ("name", "arguments"),
    "function_call_output": ("call_id", "output"),
}


class Part(BaseModel):
    type: Literal["input_text", "input_audio", "input_image", "output_text", "output_audio"]
    text: str | None = None
    transcript: str | None = None
    audio: str | None = Field(default=None, exclude=True)
    image_url: str | None = None

    @model_validator(mode="after")
    def _holds_its_image(self) -> Self:
        # The chat server would fetch any other address, from where it stands.
        if self.type == "input_image" and not (self.image_url or "").startswith("data:image/"):
            raise ValueError("an image must be sent as a data: URL")
        return self


class Item(BaseModel):
    id: str = Field(default_factory=lambda: new_id("item"), max_length=200)
    object: Literal["realtime.item"] = "realtime.item"
    type: Literal["message", "function_call", "function_call_output"]
    status: Literal["completed", "incomplete", "in_progress"] = "completed"
    role: Literal["user", "assistant", "system"] | None = None
    content: list[Part] | None = Field(default=None, max_length=limits.MAX_CONVERSATION_ITEMS)
    name: str | None = None
    arguments: str | None = None
    call_id: str | None = None
    output: str | None = None
    _words: list[WordTime] = PrivateAttr(default_factory=list)

    _given = model_validator(mode="before")(without_nulls)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if missing := [name for name in _NEEDED[self.type] if getattr(self, name) is None]:
            raise ValueError(f"a {self.type} needs its {missing[0]}")
        if self.type == "function_call":
            self.call_id = self.call_id or new_id("call")
        for part in self.content or ():
            if part.type.endswith("_text"):  # clients give either name, whatever the role
                part.type = "output_text" if self.role == "assistant" else "input_text"
        return self

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (part.text or part.transcript for part in self.content or ())))

    @property
    def images(self) -> list[str]:
        return [
            part.image_url for part in self.content or () if part.type == "input_image" and part.image_url
        ]

    @property
    def characters(self) -> int:
        parts = (text for part in self.content or () for text in (part.text, part.transcript, part.image_url))
        return sum(len(text or "") for text in (*parts, self.name, self.arguments, self.call_id, self.output))

    def shown(self) -> Message:
        return self.model_dump(exclude_none=True)

    def add_words(self, words: Sequence[WordTime], written: str) -> str:
        """Note the next words that are spoken of a written text, and give them with its line breaks."""
        assert self.content
        text = ""
        for word in words:
            if not self._words:
                word = replace(word, caption=word.caption.lstrip())
            elif "\n" in written[self._words[-1].offset : word.offset]:
                word = replace(word, caption=f"\n{word.caption.lstrip()}")
            self._words.append(word)
            text += word.caption
        self.content[0].transcript = (self.content[0].transcript or "") + text
        return text

    def truncate(self, seconds: float) -> None:
        """Keep the words of which most was played. A later call may bring others back."""
        if self.content and self._words:
            played = (word.caption for word in self._words if word.start + word.end <= 2 * seconds)
            self.content[0].transcript = "".join(played).strip()


class History:
    """The items of a session's conversation. The client is told of each that comes or goes."""

    def __init__(self, outbox: Outbox) -> None:
        self.id = new_id("conv")
        self._outbox = outbox
        self._items: list[Item] = []
        self._characters: dict[str, int] = {}  # of each item

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._characters

    def find(self, item_id: str, action: str) -> Item:
        for item in reversed(self._items):
            if item.id == item_id:
                return item
        message = f"The conversation has no item {item_id[:80]!r}."
        raise Refusal(f"item_{action}_invalid_item_id", message, "item_id")

    @property
    def last_id(self) -> str | None:
        return self._items[-1].id if self._items else None

    def announce(self, state: Literal["added", "done"], item: Item) -> None:
        ids = [each.id for each in self._items]
        previous = ids[ids.index(item.id) - 1] if item.id in ids[1:] else None
        self._outbox.put(f"conversation.item.{state}", previous_item_id=previous, item=item.shown())
        if item.id in self:
            self._characters[item.id] = item.characters

    def add(self, item: Item, after: str | None = None) -> None:
        """Put an item last, after another, or first if `after` is "root". The oldest make room for it."""
        if item.id in self:
            raise Refusal(
                "item_create_duplicate_item_id", f"There is an item {item.id!r} already.", "item.id"
            )
        place = 0 if after == "root" else len(self._items)
        if after not in (None, "root"):
            place = self._items.index(self.find(str(after), "create")) + 1
        self._items.insert(place, item)
        self._characters[item.id] = 0
        self.announce("added", item)
        while len(self._items) > limits.MAX_CONVERSATION_ITEMS or (
            sum(self._characters.values()) > limits.MAX_CONVERSATION_CHARACTERS
        ):
            self.remove(next((each for each in self._items if each.role != "system"), self._items[0]))

    def remove(self, item: Item) -> None:
        if self._characters.pop(item.id, None) is not None:
            self._items = [each for each in self._items if each.id != item.id]
            self._outbox.put("conversation.item.deleted", item_id=item.id)


def chat_messages(instructions: str, items: Iterable[Item]) -> list[Message]:
    """Many chat templates take only one system message, then the user, and then roles in turn."""
    items = list(items)
    system = "\n\n".join(
        filter(None, [instructions, *(item.text for item in items if item.role == "system")])
    )
    outputs = {item.call_id: item.output for item in items if item.type == "function_call_output"}
    messages: list[Message] = []
    reply: Message | None = None  # the assistant's message that the next call belongs to
    for item in items:
        if item.type == "function_call" and item.call_id in outputs:  # servers refuse one without its result
            if reply is None:
                messages.append(reply := {"role": "assistant", "content": ""})
            function = {"name": item.name, "arguments": item.arguments}
            reply.setdefault("tool_calls", []).append(
                {"id": item.call_id, "type": "function", "function": function}
            )
            messages.append({"role": "tool", "tool_call_id": item.call_id, "content": outputs[item.call_id]})
        elif item.type == "function_call_output":
            reply = None
        elif item.role in ("user", "assistant") and (item.text or item.images):
            _add_message(messages, item)
            reply = messages[-1] if item.role == "assistant" else None
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, {"role": "user", "content": OPENING})
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": CUE})
    return [{"role": "system", "content": system}, *messages] if system else messages


def _add_message(messages: list[Message], item: Item) -> None:
    """Join the item to the last message, if that has its role. Pictures go before the text."""
    earlier = messages.pop()["content"] if messages and messages[-1]["role"] == item.role else ""
    *images, last = [{"text": earlier}] if isinstance(earlier, str) else earlier
    images += [{"type": "image_url", "image_url": {"url": url}} for url in item.images]
    text = "\n".join(filter(None, [last["text"], item.text]))
    content = [*images, {"type": "text", "text": text}] if images else text
    messages.append({"role": item.role, "content": content})


def without_oldest(items: Sequence[Item]) -> list[Item] | None:
    """The items less the older half of the user's turns and their answers, or None if one turn is left."""
    turns = [place for place, item in enumerate(items) if item.role == "user"]
    if len(turns) < 2:
        return None
    first = turns[len(turns) // 2]
    return [item for place, item in enumerate(items) if place >= first or item.role == "system"]
