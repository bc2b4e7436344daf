"""Finding which indexed files have become which new ones.

Outside the folders that were named, a file that is absent may be on a drive that is unplugged. So it counts
as moved only if its folder is still in use, or if most of a vacant folder around it has turned up too.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sonant.index.stored.identity import COARSEST_CLOCK_NS, Identity, IndexedFile
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.places import Respellings, Vacancies, is_absent

File = TypeVar("File", Identity, IndexedFile)
Key = Callable[[Identity | IndexedFile], Hashable]

_SMB_CLOCK_NS = 100  # and NTFS's. Every coarser clock ticks in multiples of it.


@dataclass(frozen=True)
class Moves:
    pairs: list[tuple[IndexedFile, Identity]]
    """A file that was edited on the way has another digest than its rows."""
    surplus: list[IndexedFile]
    """Gone from a folder that has moved, where an identical file took their place."""
    left_behind: list[IndexedFile]


def find_moves(
    snapshot: Snapshot,
    held: Mapping[str, IndexedFile],
    gone: Sequence[IndexedFile],
    arrivals: Sequence[Identity],
    present: Collection[str],
) -> Moves:
    """`held` are the indexed files that the run answers for, and `present` the digests that it found."""
    readable = [file for file in arrivals if file.digest]
    undigested = [file for file in snapshot.without_digests() if is_absent(file.path)]
    recognised = _recognise(undigested, readable, exact_times=False)
    recognised |= _recognise(undigested, readable, exact_times=True)
    twins = [*snapshot.with_digests({file.digest for file in readable}), *recognised.values()]
    outside = [file for file in twins if file.path not in held]
    absent = [file for file in outside if is_absent(file.path)]
    familiar = {file.digest for file in held.values()}
    moved_away = _moved_away(
        snapshot, absent, familiar, lambda file: recognised.get(file.path, file).digest in present
    )
    if len(absent) < len(outside):
        moved_away += _respelled(snapshot, outside, arrivals)
    elsewhere = {file.path: file for file in moved_away if file.path not in held}
    departed = [recognised.get(file.path, file) for file in [*gone, *elsewhere.values()]]

    pairs: list[tuple[IndexedFile, Identity]] = []
    keys: list[Key] = [lambda file: (file.digest, _ending(file.path, 1)), lambda file: file.digest]
    for key in keys:
        old, new = _group(departed, key), _group(readable, key)
        pairs += [pair for each in old.keys() & new for pair in zip(old[each], new[each], strict=False)]
        departed, readable = _unpaired(departed, readable, pairs)
    pairs += _edited_on_the_way(pairs, *_unpaired(departed, arrivals, pairs))
    rest = [file for file in _unpaired(departed, [], pairs)[0] if file.path in elsewhere]
    surplus = [file for file in rest if file.digest in present]
    return Moves(pairs, surplus, [file for file in rest if file.digest not in present])


def _recognise(
    undigested: Sequence[IndexedFile], arrivals: Sequence[Identity], *, exact_times: bool
) -> dict[str, IndexedFile]:
    """Format 1's files, with the digest of the one new file that has the same size, time and name.

    Where several have, the names of the folders above must tell them apart. Another disk may round the time.
    """
    recognised: dict[str, IndexedFile] = {}
    for depth in itertools.count(1):
        if not undigested:
            break

        def key(file: Identity | IndexedFile, depth: int = depth) -> Hashable:
            return file.size, file.mtime_ns if exact_times else 0, _ending(file.path, depth)

        old, new = _group(undigested, key), _group(arrivals, key)
        undigested, arrivals = [], []
        for each in old.keys() & new:
            digests = {file.digest for file in new[each]}
            if len(digests) == 1 and len(old[each]) == len(new[each]):
                recognised |= {
                    file.path: file._replace(digest=found.digest)
                    for file, found in zip(old[each], new[each], strict=True)
                    if exact_times or _may_be_rounded(file.mtime_ns, found.mtime_ns)
                }
            else:
                undigested += old[each]
                arrivals += new[each]
    return recognised


def _may_be_rounded(old_ns: int, new_ns: int) -> bool:
    return abs(new_ns - old_ns) <= COARSEST_CLOCK_NS and new_ns % _SMB_CLOCK_NS == 0


def _moved_away(
    snapshot: Snapshot,
    absent: Sequence[IndexedFile],
    familiar: Collection[str],
    has_turned_up: Callable[[IndexedFile], bool],
) -> list[IndexedFile]:
    """Of absent files that have a new twin, those that have moved, with all that their folders held.

    Content that the named folders had already is no sign of a move: the vacant folder may be their backup.
    """
    vacant = Vacancies().around
    signs = [folders for file in absent if file.digest not in familiar and (folders := vacant(file.path))]
    suspects, tops = set().union(*signs), {folders[-1] for folders in signs}
    inside = [file for top in tops for file in snapshot.under(top)]
    lead: Counter[str] = Counter()
    for file in inside:
        for folder in vacant(file.path):
            lead[folder] += 1 if has_turned_up(file) else -1
    moved = {folder for folder in suspects if lead[folder] > 0}
    alone = [file for file in absent if not vacant(file.path)]
    return [*alone, *(file for file in inside if moved.intersection(vacant(file.path)))]


def _respelled(
    snapshot: Snapshot, twins: Sequence[IndexedFile], arrivals: Sequence[Identity]
) -> list[IndexedFile]:
    """The files whose old path now leads to a new one, as when a library moves and leaves a link behind."""
    respelled = Respellings(file.path for file in arrivals)
    if not any(file.path in respelled for file in twins):
        return []
    return [file for file in snapshot.under("/") if file.path in respelled]  # some may have been edited


def _edited_on_the_way(
    pairs: Iterable[tuple[IndexedFile, Identity]],
    departed: Sequence[IndexedFile],
    arrivals: Iterable[Identity],
) -> list[tuple[IndexedFile, Identity]]:
    """Pair the files whose content differs, but which lie where their folder's move would have put them."""
    by_path = {file.path: file for file in arrivals}
    if not departed or not by_path:
        return []
    routes = dict(_route(old.path, new.path) for old, new in pairs)
    return [
        (file, by_path.pop(path)) for file in departed if (path := _destination(file.path, routes)) in by_path
    ]


def _route(old: str, new: str) -> tuple[str, str]:
    """Two paths, less the ending that they share."""
    while old and new and _ending(old, 1) == _ending(new, 1):
        old, new = old.rpartition("/")[0], new.rpartition("/")[0]
    return old, new


def _destination(path: str, routes: Mapping[str, str]) -> str:
    folder = path
    while folder:
        folder = folder.rpartition("/")[0]
        if folder in routes:
            return routes[folder] + path[len(folder) :]
    return path


def _ending(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.rsplit("/", depth)[-depth:])


def _group(files: Iterable[File], key: Key) -> dict[Hashable, list[File]]:
    groups: dict[Hashable, list[File]] = {}
    for file in sorted(files):
        groups.setdefault(key(file), []).append(file)
    return groups


def _unpaired(
    departed: Iterable[IndexedFile],
    arrivals: Iterable[Identity],
    pairs: Iterable[tuple[IndexedFile, Identity]],
) -> tuple[list[IndexedFile], list[Identity]]:
    paired = {file.path for pair in pairs for file in pair}
    return (
        [file for file in departed if file.path not in paired],
        [file for file in arrivals if file.path not in paired],
    )
