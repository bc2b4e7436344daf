"""`sonant listen`: sounds and words as they happen."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.hearing import ChannelOption, clock, span
from sonant.cli.output import JsonFlag, print_json, printable, warn
from sonant.errors import InvalidInput

if TYPE_CHECKING:
    from sonant.listening import Listening
    from sonant.listening.reports import Heard
    from sonant.listening.sources import LiveSource


def listen(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]",
            help="An RTSP or HTTP URL, a file, or - for a pipe.  [default: the microphone]",
        ),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(
            "--label",
            "-l",
            metavar="LABEL",
            help="A sound to find, or a taught one.  [default: everyday sounds]",
        ),
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Also write down what is said.")] = False,
    no_events: Annotated[bool, typer.Option("--no-events", help="With --words, name no sounds.")] = False,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Lower finds more, and errs more.  [default: 0.5]")
    ] = None,
    channel: ChannelOption = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The microphone's number, or a part of its name.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(metavar="HZ", help="The source is raw PCM at this rate.")
    ] = None,
    channels: Annotated[int | None, typer.Option(metavar="N", help="Of raw PCM.  [default: 1]")] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="Of raw PCM: u8, s16le, s32le or f32le.  [default: s16le]"),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Report sounds and words as they happen, until Ctrl-C.

    \b
    Examples:
      sonant listen --words
      sonant listen rtsp://camera.local/stream -l "dog barking" -l "glass breaking" --json
      arecord -t raw -f S16_LE -r 16000 | sonant listen - --rate 16000
    """
    from sonant.listening import Listener, Notice
    from sonant.listening.reports import as_message
    from sonant.sound.detection import THRESHOLD

    listening = Listener().listen(
        _source(sources or [], device, rate, channels, encoding),
        label,
        words=words,
        events=not no_events,
        threshold=THRESHOLD if threshold is None else threshold,
        channel=channel,
    )
    if sys.stderr.isatty():  # a quiet room prints nothing
        warn("Listening. Press Ctrl-C to stop.")
    with _stopping_on_signals(listening), listening:
        for report in listening:
            if as_json:
                print_json(as_message(report))
            if isinstance(report, Notice):
                warn(f"{clock(report.time)}: {report.message}")
            elif not as_json:
                print(printable(_line(report)), flush=True)


def _source(
    names: list[str], device: str | None, rate: int | None, channels: int | None, encoding: str | None
) -> "LiveSource":
    from sonant.listening import Microphone, RawAudio

    if len(names) + (device is not None) > 1:  # Typer's own message would quote a URL's password
        raise InvalidInput("Give one source or one --device. Put quotes around a label of several words.")
    is_raw = (rate, channels, encoding) != (None, None, None)
    if is_raw and (rate is None or not names or "://" in names[0]):
        raise InvalidInput("Raw PCM needs --rate, and comes from a file or from - for a pipe.")
    if not names:
        return Microphone(int(device) if device and device.isdecimal() else device)
    # Python cannot exit while a thread waits inside the buffer of sys.stdin.
    file = open(0, "rb", buffering=0, closefd=False) if names[0] == "-" else names[0]  # noqa: SIM115
    if rate is None:
        return file
    return RawAudio(file, rate, 1 if channels is None else channels, encoding or "s16le")


def _line(report: "Heard") -> str:
    from sonant.listening import SoundEnded, SoundStarted, SoundWithdrawn

    start = clock(report.start).ljust(len(span(report.start, report.start)))
    match report:
        case SoundStarted():
            return f"{start}  started    {report.score:.2f}  {report.label}"
        case SoundEnded():
            return f"{span(report.start, report.end)}  ended      {report.score:.2f}  {report.label}"
        case SoundWithdrawn():
            return f"{start}  withdrawn        {report.label}"
    return f"{span(report.start, report.end)}  said       {report.text}"


@contextmanager
def _stopping_on_signals(listening: "Listening") -> Iterator[None]:
    """A signal first ends the audio, and takes its usual course once the last reports are out."""
    received: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    usual = {number: handler for number in stops if callable(handler := signal.getsignal(number))}

    def stop(number: int, frame: FrameType | None) -> None:
        if not listening.is_prepared or (number == signal.SIGINT and number in received):
            usual[signal.Signals(number)](number, frame)
        received.append(number)
        listening.stop()

    for number in usual:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in usual.items():
            if signal.getsignal(number) is stop:
                signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
