"""Each model's first use, with an empty store and no compiled kernels. The weights are already downloaded.

Usage: python benchmarks/first_use.py

The libraries should have their bytecode, as pip leaves them (uv needs --compile-bytecode). Without it, a
third of the time is Python compiling them.
"""

import os
import resource
import tempfile
from pathlib import Path

from harness import print_table, run_command
from loopback import SONANT


def first_use(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            SONANT_HOME=f"{folder}/home",
            SONANT_DATA_DIR=f"{folder}/data",
            NUMBA_CACHE_DIR=f"{folder}/kernels",
            HF_HUB_OFFLINE="1",
        )
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds, _ = run_command([*SONANT, *arguments])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{seconds:.1f}", f"{cpu_seconds:.1f}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder, "hello.wav")
        rows = [("say", *first_use("say", "Hello.", "-o", sound)), ("embed", *first_use("embed", sound))]
    print_table(("first use", "seconds", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
