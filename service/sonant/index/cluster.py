"""Indexing on Ray Data. Workers embed and only this process writes, so the index comes out the same.

Every node needs Sonant, and must see the audio at the same paths. Ray runs a lost worker's batch again.
"""

import json
import logging
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

from sonant.errors import InvalidInput, Unavailable
from sonant.index import parts
from sonant.index.layout import Stamp
from sonant.index.update import Outcome, embed_files
from sonant.settings import Settings
from sonant.sound import Embedder

# A batch is what a dead worker loses, and what an idle one can take from the rest.
BATCH_FILES = 16
BATCH_BYTES = 16 * 1024 * 1024


def embed_on_ray(
    address: str, files: dict[str, Stamp], recipe: parts.Recipe
) -> Generator[Outcome, None, None]:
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
        batches = [{"files": json.dumps(batch)} for batch in _batches(files)]
        dataset = ray.data.from_items(batches, override_num_blocks=len(batches))
        dataset.context.enable_progress_bars = False
        cores = int(ray.cluster_resources().get("CPU", 1))
        outcomes = dataset.flat_map(
            _Worker,
            fn_constructor_args=(recipe,),
            num_cpus=1,
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=len(batches), initial_size=max(1, min(cores, len(batches)))
            ),
        )
        try:
            for table in outcomes.iter_batches(batch_size=None, batch_format="pyarrow"):
                for row in pa.table(table).to_pylist():
                    yield row["path"], row["reason"] or pa.ipc.open_stream(row["rows"]).read_all()
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise Unavailable(f"A Ray worker failed ({cause}). Run the command again to resume.") from error


def _batches(files: dict[str, Stamp]) -> Iterator[dict[str, Stamp]]:
    batch: dict[str, Stamp] = {}
    for path, stamp in files.items():
        batch[path] = stamp
        if len(batch) == BATCH_FILES or sum(each.size for each in batch.values()) >= BATCH_BYTES:
            yield batch
            batch = {}
    if batch:
        yield batch


class _Worker:
    """Holds the model, on the one core that Ray gave it."""

    def __init__(self, recipe: parts.Recipe) -> None:
        self._recipe = recipe
        self._embedder = Embedder(Settings(threads=1))

    def __call__(self, batch: dict[str, Any]) -> list[dict[str, Any]]:
        files = {path: Stamp(*stamp) for path, stamp in json.loads(batch["files"]).items()}
        return [
            {"path": path, "reason": rows, "rows": b""}
            if isinstance(rows, str)
            else {"path": path, "reason": "", "rows": _serialized(rows)}
            for path, rows in embed_files(self._embedder, files, self._recipe)
        ]


def _serialized(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as stream:
        stream.write_table(rows)
    return bytes(sink.getvalue())
