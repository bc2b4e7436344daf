"""`sonant serve` and `sonant key`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sonant.settings import Settings, split_list


def _items(values: list[str] | None) -> tuple[str, ...] | None:
    return split_list(",".join(values)) if values else None


def serve(
    host: Annotated[
        str | None, Option(help="Address to listen on (127.0.0.1). Any but loopback needs a key.")
    ] = None,
    port: Annotated[int | None, Option(help="Port to listen on (8000); 0 takes a free one.")] = None,
    wyoming: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Also serve Home Assistant, with no key.")
    ] = None,
    llm: Annotated[
        str | None, Option(metavar="URL", help="Chat server that replies in a spoken conversation.")
    ] = None,
    llm_model: Annotated[str | None, Option(metavar="NAME", help="Its model, if it has several.")] = None,
    alias: Annotated[
        list[str] | None, Option(metavar="NAME=VOICE", help="Let a name stand for another voice.")
    ] = None,
    index: Annotated[Path | None, Option(help="Index to search at /search.")] = None,
    preload: Annotated[list[str] | None, Option(help="Load speech, sound or transcription at start.")] = None,
    voices_dir: Annotated[Path | None, Option(help="Folder of more voices.")] = None,
    lexicon: Annotated[Path | None, Option(help="Your own readings of words.")] = None,
    home: Annotated[Path | None, Option(help="Folder of the model store.")] = None,
    backend: Annotated[str | None, Option(help="auto, coreml, or numpy for milrun.")] = None,
    precision: Annotated[
        str | None, Option(help="float32, float16 or palette8 (the back end's own).")
    ] = None,
    threads: Annotated[int | None, Option(help="Threads for milrun (every core).")] = None,
    workers: Annotated[int | None, Option(help="Pieces of work that run at once (2).")] = None,
    queue_size: Annotated[int | None, Option(help="Requests that may wait for a turn (64).")] = None,
    allowed_hosts: Annotated[list[str] | None, Option(help="More names to answer to.")] = None,
    allowed_origins: Annotated[list[str] | None, Option(help="Web origins that may call.")] = None,
    temp_mib: Annotated[int | None, Option(help="Disk for all requests' temporary files (8192).")] = None,
    stall_seconds: Annotated[int | None, Option(help="Drop a client idle this long (600).")] = None,
    shutdown_seconds: Annotated[int | None, Option(help="Time to finish after SIGTERM (30).")] = None,
) -> None:
    """Serve the HTTP API and the playground.

    Each option is also a variable: --queue-size is SONANT_QUEUE_SIZE. The key is SONANT_API_KEY.

    \b
    Examples:
      sonant serve
      sonant serve --index sounds.index --preload speech,sound
      sonant serve --llm http://127.0.0.1:11434/v1 --llm-model llama3.2
      sonant serve --host 0.0.0.0 --port 8880
    """
    settings = Settings.from_flags(
        host=host,
        port=port,
        wyoming=wyoming,
        llm=llm,
        llm_model=llm_model,
        alias=_items(alias),
        index=index,
        preload=_items(preload),
        voices_dir=voices_dir,
        lexicon=lexicon,
        home=home,
        backend=backend,
        precision=precision,
        threads=threads,
        workers=workers,
        queue_size=queue_size,
        allowed_hosts=_items(allowed_hosts),
        allowed_origins=_items(allowed_origins),
        temp_mib=temp_mib,
        stall_seconds=stall_seconds,
        shutdown_seconds=shutdown_seconds,
    )
    from sonant.server import run

    run(settings)


def key() -> None:
    """Show the API key that a server off loopback asks for, making one if need be.

    \b
    Example:
      export SONANT_API_KEY=$(sonant key)
    """
    from sonant.serving.key import api_key

    print(api_key(Settings()))
