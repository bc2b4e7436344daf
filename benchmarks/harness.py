"""What the benchmarks share: the peers' environment, contestants in their own processes, and fair turns."""

import importlib
import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[1] / "shared"
MODEL_FILES = ["*.json", "*.txt", "*.safetensors"]
SETTLE_SECONDS = 0.25  # thread pools spin for a while after their work, on the cores of whoever is next


def fetch_clap() -> None:
    """The peers read only the hub's cache, so that no look-up is timed."""
    from huggingface_hub import snapshot_download

    snapshot_download("laion/clap-htsat-fused", allow_patterns=MODEL_FILES)


def environment() -> dict[str, str]:
    """For any contestant: BLAS picks its own kernel, and OpenVINO, which reads `CI`, reports nothing."""
    is_held = "NUMBA_CPU_NAME" in os.environ  # to a lesser processor, and BLAS with it
    kept = {name: value for name, value in os.environ.items() if is_held or not name.startswith("OPENBLAS_")}
    return kept | {"CI": "true", "HF_HUB_DISABLE_TELEMETRY": "1", "TRANSFORMERS_VERBOSITY": "error"}


@cache
def peers_python() -> str:
    """PEERS_PYTHON, or an environment beside the project's that is made on first use."""
    fetch_clap()
    if given := os.environ.get("PEERS_PYTHON"):
        return given
    home, wanted = HERE.parent / ".venv-peers", HERE / "peers.txt"
    python, installed = home / "bin" / "python", home / wanted.name
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return str(python)


class Contestant:
    """`"module:factory"` run in its own process. The factory sets up, and returns the function to time."""

    def __init__(self, factory: str, *arguments: Any, peer: bool = False) -> None:
        command = [peers_python() if peer else sys.executable, __file__, factory]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment()
        )
        self.result: Any = None
        self(*arguments)

    def __call__(self, *arguments: Any) -> float:
        """The seconds that one call took. Its answer is in `result`."""
        assert self.process.stdin and self.process.stdout
        pickle.dump(arguments, self.process.stdin)
        self.process.stdin.flush()
        seconds, self.result = pickle.load(self.process.stdout)
        return float(seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()


def _serve(factory: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not mix with the answers
    module, name = factory.split(":")
    work = getattr(importlib.import_module(module), name)(*pickle.load(sys.stdin.buffer))
    answer = 0.0, None
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        answer = timed(work, *pickle.load(sys.stdin.buffer))


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def take_turns(
    runs: Mapping[str, Callable[[], float]], rounds: int, burst: int = 1, warm_ups: int = 1
) -> dict[str, float]:
    """The median of each run's figures. After the warm-up rounds, they alternate, `burst` calls at a time."""
    figures: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(warm_ups + rounds):
        for name, run in runs.items():
            time.sleep(SETTLE_SECONDS)
            figures[name] += [run() for _ in range(burst)]
    return {name: statistics.median(each[warm_ups * burst :]) for name, each in figures.items()}


def run_command(command: Sequence[object]) -> tuple[float, float]:
    """The seconds from a process's start to its end, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment()) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def peak_mb(command: Sequence[object]) -> float:
    """By way of a small process, since Linux starts a child's peak at its parent's size."""
    call = "import sys, harness; print(harness.run_command(sys.argv[1:])[1])"
    return float(subprocess.check_output([sys.executable, "-c", call, *map(str, command)], cwd=HERE))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, row by row as they come."""
    print("|", " | ".join(header), "|\n|" + " --- |" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
