"""From format 1 to format 2: files are read for their digests, and nothing is embedded.

Each part is replaced in one step, and both formats are read, so a migration can stop anywhere. The rows of a
file that is out of reach keep an empty digest until a later update finds it.
"""

from pathlib import Path

from sonant.index.stored.identity import Identity, read_digest, read_stamp
from sonant.index.stored.recipe import FORMAT_VERSION
from sonant.index.stored.snapshot import Snapshot
from sonant.index.watcher import Progress


def migrate(folder: Path, snapshot: Snapshot, progress: Progress) -> bool:
    """Whether there was anything to do."""
    files = [file for file in snapshot.without_digests() if file.stamp.resembles(read_stamp(file.path))]
    if not files and snapshot.format == FORMAT_VERSION:
        return False
    from sonant.index.stored.writer import Writer, by_part

    writer, due = Writer(folder, snapshot.recipe, snapshot.row_counts), by_part(files)
    with progress(len(files)) as advance:
        for entry in (segment.entry for segment in snapshot.segments):
            identities = {}
            for file in due.get(entry.part, ()):
                if (stamp := read_stamp(file.path)) and (digest := read_digest(file.path, file.stamp)):
                    identities[file.path] = Identity(file.path, *stamp, digest)
                advance(1)
            if identities or entry.format < FORMAT_VERSION:
                writer.reassign(entry.part, identities)
    return True
