"""Saying what an index holds."""

import os

from sonant.index.results import Damage, Description, Failure
from sonant.index.stored.skipped import Skipped
from sonant.index.stored.snapshot import Snapshot


def describe(snapshot: Snapshot, skipped: Skipped) -> Description:
    durations = snapshot.column("duration")
    damaged = sorted(
        (segment.path(file), float(segment["lost_seconds"][file]))
        for segment, files in snapshot.where(snapshot.column("lost_seconds") > 0)
        for file in files
    )
    return Description(
        folder=snapshot.folder,
        files=len(durations),
        windows=sum(snapshot.row_counts.values()),
        hours=float(durations.sum()) / 3600,
        model=snapshot.recipe.model,
        hop=snapshot.recipe.hop,
        format=snapshot.format,
        not_audio=len(skipped.not_audio),
        failed=tuple(  # one reason is a name that is not text
            Failure(os.fsencode(path).decode(errors="replace"), reason)
            for path, reason in sorted(skipped.failed.items())
        ),
        damaged=tuple(Damage(*each) for each in damaged),
    )
