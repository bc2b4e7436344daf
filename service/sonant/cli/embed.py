"""`sonant embed`: vectors of files, or an index of folders."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sonant.cli.exclude import ExcludeOption
from sonant.cli.hearing import ChannelOption, HopOption, hear_each, warn_of_loss
from sonant.cli.output import print_json, progress, warn
from sonant.errors import InvalidInput

if TYPE_CHECKING:
    from sonant.index import Summary

SOME_FAILED_STATUS = 3
_CAUSES_SHOWN = 5
_ALWAYS_COUNTED = ("embedded", "unchanged", "removed", "unreadable")
_HOW_TO_FORGET = "Their rows stay until you run `sonant index INDEX --forget FOLDER`."


def embed(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Audio files (- is standard input) or, with -o, folders."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="INDEX", help="Create or update this index.")
    ] = None,
    hop: HopOption = None,
    channel: ChannelOption = None,
    windows: Annotated[bool, typer.Option("--windows", help="Also print each window's vector.")] = False,
    exclude: ExcludeOption = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop the missing files of PATH, even if most are missing.")
    ] = False,
    words: Annotated[bool, typer.Option("--words", help="Also index what is said.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the index current until stopped.")] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Index on this Ray cluster.")] = None,
) -> None:
    """Print a JSON line with the vector of each file, or index folders for search.

    \b
    Examples:
      sonant embed dog.ogg rain.ogg
      sonant embed sounds -o sounds.index
      sonant embed sounds -o sounds.index --exclude renders --exclude '*.mp3'
      sonant embed interviews -o interviews.index --words --watch
    """
    if output is not None:
        if channel is not None:
            raise InvalidInput("An index hears all the channels of each file. Leave out --channel.")
        _index(paths, output, watch, hop=hop, exclude=exclude or [], prune=prune, words=words, ray=ray)
        return
    if exclude or prune or words or watch or ray:
        raise InvalidInput("--exclude, --prune, --words, --watch and --ray are for an index. Add -o INDEX.")
    if folder := next((path for path in paths if Path(path).is_dir()), None):
        raise InvalidInput(f"{folder} is a folder. To index it, add -o INDEX.")
    from sonant.sound import Embedder
    from sonant.sound.results import as_record
    from sonant.sound.windows import WINDOW_SECONDS

    embedding = Embedder().embedding(WINDOW_SECONDS if hop is None else hop, channel=channel)
    for path, clip, _ in hear_each(embedding, paths, bar=False):
        record = {"path": path, **as_record(clip)}
        if not windows:
            del record["windows"]
        print_json(record)


def _index(paths: list[str], output: Path, watch: bool, **options: Any) -> None:
    from sonant.index import Index, Watcher

    failed: dict[str, str] = {}

    def note(path: str, reason: str) -> None:
        """The latest come last, since a watch also runs updates that it does not report."""
        failed.pop(path, None)
        failed[path] = reason

    embedding, reading, transcribing = (
        partial(progress, each) for each in ("Embedding", "Reading", "Transcribing")
    )
    watcher = Watcher(note, embedding, reading, warn_of_loss, transcribing, _warn_of_waiting)
    index, stdout = Index(output), sys.stdout
    with redirect_stdout(sys.stderr):  # where Ray prints its notices
        options["watcher"] = watcher
        for summary in index.watch(paths, **options) if watch else [index.update(paths, **options)]:
            with redirect_stdout(stdout):
                _summarize(summary)
            if summary.unreadable:
                _report(dict(list(failed.items())[-summary.unreadable :]), output)
            failed.clear()
    if summary.unreadable:
        raise typer.Exit(SOME_FAILED_STATUS)
    if summary.not_audio == sum(asdict(summary).values()) > 0:
        raise InvalidInput("None of those files is audio. Name a folder of sounds.")


def _warn_of_waiting(reason: str) -> None:
    warn(f"Waiting, with the index as it was: {reason}")


def _summarize(summary: "Summary") -> None:
    counts = {what: count for what, count in asdict(summary).items() if count or what in _ALWAYS_COUNTED}
    print(", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items()), flush=True)
    if summary.left_behind:
        warn(f"Some files of a folder that has moved are not at its new place. {_HOW_TO_FORGET}")
    if summary.excluded:
        warn(f"Some excluded files are in the index already. {_HOW_TO_FORGET}")


def _report(failed: dict[str, str], index: Path) -> None:
    files = "1 audio file" if len(failed) == 1 else f"{len(failed):,} audio files"
    warn(f"{files} could not be read. What the index already held of them is kept.")
    for path, reason in sorted(failed.items())[:_CAUSES_SHOWN]:
        warn(f"{path}: {reason}")
    if len(failed) > _CAUSES_SHOWN:
        warn(f"`sonant index {index}` lists the other {len(failed) - _CAUSES_SHOWN:,}.")
