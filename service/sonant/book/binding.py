"""Recordings to the finished files, with tags, chapters and cover. Nothing is encoded again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition

from sonant.book.cover import Cover
from sonant.book.destination import Destination
from sonant.book.model import Book, Chapter
from sonant.speech.formats import open_container

AAC_FRAME_SAMPLES = 1024  # and the encoder's delay, with which each recording starts
MP3_FRAME_SAMPLES = 1152


@dataclass(frozen=True)
class Edition:
    """The tags and the cover that every file of an audiobook carries."""

    book: Book
    cover: Cover | None
    language_code: str
    sample_rate: int

    def tags(self, title: str) -> dict[str, str]:
        names = dict.fromkeys(("artist", "album_artist"), self.book.author) if self.book.author else {}
        return {"title": title, "album": self.book.title, "genre": "Audiobook", **names}


Recordings = Sequence[tuple[Chapter, Sequence[Path]]]


def write_m4b(destination: Destination, edition: Edition, recordings: Recordings) -> float:
    """Write the M4B, and return its length in seconds."""
    rate = edition.sample_rate
    frames = [sum(1 for _ in _packets(parts, "aac")) for _, parts in recordings]
    # Playback skips the first delay, so every chapter's sound starts just where its frames do.
    edges = [AAC_FRAME_SAMPLES * edge for edge in accumulate(frames, initial=0)]
    edges[-1] -= AAC_FRAME_SAMPLES
    with (
        destination.write(destination.path, [chapter for chapter, _ in recordings]) as file,
        open_container(file, "mp4", brand="M4B ") as container,
    ):
        container.metadata.update(edition.tags(edition.book.title), media_type="2")  # Apple's "audiobook"
        container.set_chapters(
            [
                {
                    "id": n,
                    "start": start,
                    "end": end,
                    "time_base": Fraction(1, rate),
                    "metadata": {"title": chapter.title},
                }
                for n, ((chapter, _), (start, end)) in enumerate(
                    zip(recordings, pairwise(edges), strict=True), 1
                )
            ]
        )
        parts = [part for _, parts in recordings for part in parts]
        _copy(container, edition, parts, "aac", AAC_FRAME_SAMPLES, first_frame=-1)
    return edges[-1] / rate


def write_mp3s(destination: Destination, edition: Edition, recordings: Recordings) -> float:
    """Write an MP3 for each chapter, and return their total length in seconds."""
    frames = 0
    for path, (chapter, parts) in zip(destination.files, recordings, strict=True):
        # Version 3, since Windows and many cars cannot read version 4.
        with (
            destination.write(path, [chapter]) as file,
            open_container(file, "mp3", id3v2_version="3") as container,
        ):
            track = f"{chapter.number}/{len(edition.book.chapters)}"
            container.metadata.update(
                edition.tags(chapter.title), track=track, language=edition.language_code, encoded_by="Sonant"
            )
            frames += _copy(container, edition, parts, "mp3", MP3_FRAME_SAMPLES)
    return frames * MP3_FRAME_SAMPLES / edition.sample_rate


def _packets(parts: Sequence[Path], demuxer: str) -> "Iterator[av.Packet[Any]]":
    for part in parts:
        with part.open("rb") as file, av.open(file, "r", demuxer) as source:
            yield from (packet for packet in source.demux() if packet.size)


def _copy(
    container: OutputContainer,
    edition: Edition,
    parts: Sequence[Path],
    demuxer: str,
    frame_samples: int,
    first_frame: int = 0,
) -> int:
    """Copy the cover, then the recordings end to end, and return the number of frames."""
    with parts[0].open("rb") as file, av.open(file, "r", demuxer) as first:
        stream = container.add_stream_from_template(first.streams.audio[0], opaque=True)
    stream.time_base = tick = Fraction(1, edition.sample_rate)
    stream.metadata["language"] = edition.language_code
    if cover := edition.cover:
        picture = container.add_mux_stream(cover.codec, width=cover.width, height=cover.height)
        picture.disposition = Disposition.attached_pic
        picture.metadata["comment"] = "Cover (front)"
        image = av.Packet(cover.data)
        image.stream, image.time_base, image.pts, image.dts = picture, tick, 0, 0
        container.mux_one(image)
    frame = first_frame
    for packet in _packets(parts, demuxer):
        packet.stream, packet.time_base, packet.duration = stream, tick, frame_samples
        packet.pts = packet.dts = frame * frame_samples
        container.mux_one(packet)
        frame += 1
    return frame - first_frame
