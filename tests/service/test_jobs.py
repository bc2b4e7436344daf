"""Jobs, and the pool in which they work ahead."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sonant.concurrency import pool
from sonant.jobs import Job, Step


def counting(log):
    try:
        for number in (1, 2, 3):
            log.append(number)
            yield Step((number,) * (number - 1), position=number)
        return "done"
    finally:
        log.append("closed")


def test_a_job_works_only_as_it_is_asked():
    job = Job(["model"], counting(log := []))
    assert log == []
    assert (next(job.steps()), log) == (Step((), 1), [1])
    assert list(job.items()) == [2, 3, 3]
    assert (job.result(), job.result(), log) == ("done", "done", [1, 2, 3, "closed"])


def test_a_collected_job_keeps_its_models_and_every_item():
    job = Job(["model"], counting([])).collected(lambda items, result: (items, result))
    assert (job.models, job.result()) == (("model",), ([2, 3, 3], "done"))


def test_an_abandoned_job_is_closed_and_has_no_result():
    job = Job([], counting(log := [])).collected(lambda items, result: items)
    items = job.items()
    next(items)
    items.close()
    assert log == [1, 2, "closed"]
    with pytest.raises(RuntimeError, match="abandoned"):
        job.result()


def test_a_task_that_is_waited_for_runs_before_those_started_early():
    gates = [threading.Event() for _ in range(pool.size())]
    started = threading.Barrier(len(gates) + 1)
    busy = [pool.submit(lambda gate: (started.wait(), gate.wait()), gate) for gate in gates]
    started.wait()
    order = []
    tasks = [pool.submit(order.append, name) for name in ("early", "cancelled", "awaited", "late")]
    tasks[1].cancel()
    with pytest.raises(TimeoutError):
        tasks[2].result(timeout=0)
    gates[0].set()
    tasks[3].exception()
    for gate in gates:
        gate.set()
    assert all(task.result() for task in busy)
    assert order == ["awaited", "early", "late"]


def test_on_many_cores_large_tasks_start_early_only_in_pairs(monkeypatch):
    monkeypatch.setattr(pool, "size", lambda: 16)
    gate, started = threading.Event(), threading.Semaphore(0)
    tasks = [pool.submit_large(lambda: (started.release(), gate.wait(60)), at_once=2) for _ in range(12)]
    assert started.acquire(timeout=60) and started.acquire(timeout=60)
    assert pool.submit_large(lambda: "awaited", at_once=2).result(timeout=60) == "awaited"
    assert sum(task.running() for task in tasks) == 2
    gate.set()
    assert [task.exception(timeout=60) for task in tasks] == [None] * 12


def test_a_tasks_error_reaches_its_caller():
    with pytest.raises(ZeroDivisionError):
        pool.submit(divmod, 1, 0).result()


def test_the_pool_works_in_a_forked_child():
    def use():
        assert pool.submit(pow, 2, 5).result(timeout=60) == 32

    use()
    child = multiprocessing.get_context("fork").Process(target=use)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_ctrl_c_in_the_middle_of_a_submit_strands_no_later_task(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ThreadPoolExecutor, "submit", interrupt)
        pool.submit(pow, 2, 4)
    assert pool.submit(pow, 2, 5).exception(timeout=20) is None
