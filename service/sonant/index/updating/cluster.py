"""Indexing on Ray Data. Workers listen and only this process writes, so the index comes out the same.

Every node needs Sonant, and must see the audio at the same paths. Ray runs a lost worker's batch again.
"""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any, TypeVar

import pyarrow as pa

from sonant.errors import InvalidInput, Unavailable
from sonant.index.stored.files import LibraryFile
from sonant.settings import Settings

Model = TypeVar("Model")
Options = TypeVar("Options")
Outcome = TypeVar("Outcome")

# A batch is what a dead worker loses, and what an idle one can take from the rest.
BATCH_FILES = 16
BATCH_BYTES = 16 * 1024 * 1024


def on_ray(
    address: str,
    make_model: Callable[[Settings], Model],
    work: Callable[[Model, Sequence[LibraryFile], Options], Iterable[Outcome]],
    files: Sequence[LibraryFile],
    options: Options,
) -> Generator[Outcome, None, None]:
    """What `work` gives for the files, in any order."""
    if find_spec("ray") is None:
        raise Unavailable("Ray is not installed. Install the extra: pip install 'sonant[ray]'.")
    if address in ("", "local"):  # Ray would start a head node, which probes cloud metadata services
        raise InvalidInput("Give the address of a running Ray cluster. On one machine, leave Ray out.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray
    import ray.data

    with ExitStack() as stack:
        try:
            if not ray.is_initialized():
                ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
                stack.callback(ray.shutdown)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise Unavailable(f"Cannot join the Ray cluster at {address}: {error}") from error
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        batches = [{"files": pickle.dumps(batch)} for batch in _batches(files)]
        dataset = ray.data.from_items(batches, override_num_blocks=len(batches))
        dataset.context.enable_progress_bars = False
        cores = int(ray.cluster_resources().get("CPU", 1))
        outcomes = dataset.flat_map(
            _Worker,
            fn_constructor_args=(make_model, work, options),
            num_cpus=1,
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=len(batches), initial_size=max(1, min(cores, len(batches)))
            ),
        )
        try:
            for table in outcomes.iter_batches(batch_size=None, batch_format="pyarrow"):
                yield from map(pickle.loads, pa.table(table)["outcome"].to_pylist())
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise Unavailable(f"A Ray worker failed ({cause}). Run the command again to resume.") from error


def _batches(files: Sequence[LibraryFile]) -> Iterator[list[LibraryFile]]:
    batch: list[LibraryFile] = []
    for file in files:
        batch.append(file)
        if len(batch) == BATCH_FILES or sum(each.stamp.size for each in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


class _Worker:
    """Holds the model, on the one core that Ray gave it."""

    def __init__(self, make_model: Callable[[Settings], Any], work: Callable[..., Any], options: Any) -> None:
        self._model, self._work, self._options = make_model(Settings(threads=1)), work, options

    def __call__(self, batch: dict[str, Any]) -> list[dict[str, bytes]]:
        outcomes = self._work(self._model, pickle.loads(batch["files"]), self._options)
        return [{"outcome": pickle.dumps(outcome)} for outcome in outcomes]
