"""Prepares a model in several child processes, so that kernels compile during the download."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import milrun
from sonant_models.child import Child, ChildFailed, Listener
from sonant_models.errors import StoreError
from sonant_models.package import Model, Package, Precision
from sonant_models.store.layout import Layout
from sonant_models.store.plans import Plan

_BUILDER = "sonant_models.builder"
# Left to itself, glibc keeps up to a gigabyte of a large model's freed weights. This costs a little time.
_RETURN_FREED_ARRAYS = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20)}


@dataclass(frozen=True)
class MissingWork:
    build: bool
    plan: bool
    tables: list[Package]

    def __bool__(self) -> bool:
        return self.build or self.plan or bool(self.tables)


def prepare(
    layout: Layout,
    model: Model,
    work: MissingWork,
    plans: list[Plan],
    precisions: Mapping[str, Precision],
    listener: Listener,
) -> None:
    # The children end before the pool waits for its threads, so a failure or Ctrl-C stops all at once.
    with (
        explaining_child_failures(model.name),
        ThreadPoolExecutor(thread_name_prefix="prepare") as pool,
        ExitStack() as stack,
    ):

        def child(blas_threads: int = 1) -> Child:
            """BLAS's threads wait for each other by spinning, so they get only cores that are free."""
            is_large = any(package.is_large for package in model.packages)
            variables = _RETURN_FREED_ARRAYS if is_large else {}
            return stack.enter_context(closing(Child(OPENBLAS_NUM_THREADS=str(blas_threads), **variables)))

        def compile_in(compiler: Child) -> None:
            for family in families:
                compiler.call(f"{_BUILDER}.compiling:compile_family", family)

        cores, families = milrun.thread_count(), iter(model.kernels)
        count = min(len(model.kernels), cores) if work.plan else 0
        compilers = [child() for _ in range(count)]
        compiling = [pool.submit(compile_in, each) for each in compilers]
        making_tables = [
            pool.submit(child().call, f"{_BUILDER}.tables:make_tables", layout, model.name, package)
            for package in work.tables
        ]
        entries, cases = {plan.package.name: plan.entry for plan in plans}, None
        if work.build or (work.plan and any(plan.available() for plan in plans)):
            with closing(child(max(1, cores - count))) as builder:  # it holds the whole checkpoint
                if work.build:
                    job = f"{_BUILDER}.jobs:build"
                    cases = builder.call(job, layout, model, entries, precisions, listener=listener)
                else:
                    cases = builder.call(f"{_BUILDER}.probing:run_probes", model, entries)
        listener(("building", 0.6))
        for future in compiling:
            future.result()
        if work.plan:
            # With one thread, BLAS rounds the weights' scales the same way whatever the number of cores.
            planner = compilers[0] if compilers else child()
            planner.call(f"{_BUILDER}.planning:make_plans", layout, model, plans, cases, listener=listener)
        for future in making_tables:
            future.result()


@contextmanager
def explaining_child_failures(subject: str) -> Iterator[None]:
    try:
        yield
    except ChildFailed as error:
        cure = "Free 3 GB of memory, and try again" if error.out_of_memory else "Please report this"
        raise StoreError(f"The process that prepares {subject} {error}. {cure}.") from error
