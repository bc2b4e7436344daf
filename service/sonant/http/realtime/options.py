"""A session's options. Those that only OpenAI's own models have, such as `reasoning`, change nothing."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sonant import limits
from sonant.http.realtime.events import checked
from sonant.http.sockets import Message
from sonant.http.speech_schemas import MAX_NAME_CHARACTERS
from sonant.speech.formats import DEFAULT_SAMPLE_RATE, Encoding
from sonant.speech.voices import DEFAULT_VOICE

INSTRUCTIONS = "You are a helpful assistant, and your replies are spoken aloud. Keep them short and plain."
_FORMATS = {"audio/pcm": "pcm", "audio/pcmu": "mulaw", "audio/pcma": "alaw"}
_SILENCE_MS = {"low": 1200, "medium": 700, "auto": 700, "high": 500}  # by eagerness


def _lacking(reason: str) -> BeforeValidator:
    def refuse(value: object) -> None:
        if value is not None:
            raise ValueError(reason)

    return BeforeValidator(refuse)


class AudioFormat(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int | None = Field(default=None, ge=limits.MIN_SPEECH_RATE, le=limits.MAX_SPEECH_RATE)

    @model_validator(mode="after")
    def _with_rate(self) -> Self:
        self.rate = (self.rate or DEFAULT_SAMPLE_RATE) if self.type == "audio/pcm" else None
        return self

    @property
    def encoding(self) -> Encoding:
        return Encoding.named(_FORMATS[self.type], self.rate)


class TurnDetection(BaseModel):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    threshold: float = Field(default=0.5, ge=0, le=1)
    prefix_padding_ms: int = Field(default=300, ge=0, le=limits.MAX_TURN_SILENCE_MS)
    silence_duration_ms: int = Field(default=500, ge=0, le=limits.MAX_TURN_SILENCE_MS)
    eagerness: Literal["low", "medium", "high", "auto"] = "auto"
    idle_timeout_ms: Annotated[None, _lacking("Sonant does not speak up after a silence")] = None
    create_response: bool = True
    interrupt_response: bool = True

    @property
    def silence_seconds(self) -> float:
        return (self.silence_duration_ms if self.type == "server_vad" else _SILENCE_MS[self.eagerness]) / 1000


class AudioInput(BaseModel):
    format: AudioFormat = AudioFormat()
    turn_detection: TurnDetection | None = TurnDetection()
    transcription: dict[str, Any] | None = {"model": "parakeet"}
    noise_reduction: dict[str, Any] | None = None


def _id_of(value: object) -> object:
    return value.get("id") if isinstance(value, dict) else value


class AudioOutput(BaseModel):
    format: AudioFormat = AudioFormat()
    voice: Annotated[str, BeforeValidator(_id_of), Field(max_length=MAX_NAME_CHARACTERS)] = DEFAULT_VOICE
    speed: float = Field(default=1.0, ge=limits.MIN_SPEED, le=limits.MAX_SPEED)


class Audio(BaseModel):
    input: AudioInput = AudioInput()
    output: AudioOutput = AudioOutput()


class Tool(BaseModel):
    type: Literal["function"] = "function"
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None

    def for_chat(self) -> Message:
        """Some servers refuse a tool that lacks either field."""
        parameters = self.parameters or {"type": "object", "properties": {}}
        function = {"name": self.name, "description": self.description or "", "parameters": parameters}
        return {"type": "function", "function": function}


class Options(BaseModel):
    # The beta had other names for the same things, such as `input_audio_format`. Those must not pass unread.
    model_config = ConfigDict(extra="forbid")

    type: Literal["realtime", "transcription"] = "realtime"
    model: str = "sonant"
    instructions: str = INSTRUCTIONS
    output_modalities: list[Literal["audio", "text"]] = Field(default=["audio"], min_length=1)
    audio: Audio = Audio()
    tools: list[Tool] = []
    tool_choice: Literal["auto", "none", "required"] | Tool = "auto"
    parallel_tool_calls: bool | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | Literal["inf"] = "inf"
    prompt: Annotated[None, _lacking("Sonant stores no prompts, so send instructions")] = None
    id: Any = Field(default=None, exclude=True)  # a client may send back the session that it was given
    object: Any = Field(default=None, exclude=True)
    include: Any = None
    reasoning: Any = None
    tracing: Any = None
    truncation: Any = "auto"

    @model_validator(mode="after")
    def _has_chosen_tool(self) -> Self:
        if isinstance(self.tool_choice, Tool) and not self._offered_tools():
            raise ValueError(
                f"tool_choice names {self.tool_choice.name[:60]!r}, which is not among the tools"
            )
        return self

    def _offered_tools(self) -> list[Tool]:
        """Ollama and llama.cpp ignore some choices, so the model sees only the tools that it may call."""
        if isinstance(self.tool_choice, Tool):
            return [tool for tool in self.tools if tool.name == self.tool_choice.name]
        return [] if self.tool_choice == "none" else self.tools

    def updated(self, changes: Message, within: str) -> Self:
        """These options with some changed, at any depth."""
        return checked(type(self), _merged(self.model_dump(), changes), within)

    def chat_request(self) -> Message:
        """The fields of a chat request, apart from its messages."""
        request: Message = {}
        if self.max_output_tokens != "inf":
            request["max_tokens"] = self.max_output_tokens
        if tools := self._offered_tools():
            request["tools"] = [tool.for_chat() for tool in tools]
            request["tool_choice"] = "auto" if self.tool_choice == "auto" else "required"
            if self.parallel_tool_calls is not None:
                request["parallel_tool_calls"] = self.parallel_tool_calls
        return request


def _merged(old: Message, changes: Message) -> Message:
    """A null turns off what can be off, and leaves anything else as it is."""
    new = dict(old)
    for name, value in changes.items():
        if isinstance(value, dict) and name in ("audio", "input", "output", "turn_detection"):
            new[name] = _merged(old.get(name) or {}, value)
        elif value is not None or name in ("turn_detection", "transcription", "noise_reduction"):
            new[name] = value
    return new
