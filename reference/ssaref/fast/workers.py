"""Sharing runs among threads or a Dask cluster, and gathering them in order. [implements ENS-3]"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from ssaref.arguments import Number, event_budget, stream_index, time_grid, whole_number
from ssaref.core.errors import InputError, LimitError, SsarefError
from ssaref.fast.blocks import Job, RunBlock, Watch
from ssaref.fast.engine import engines
from ssaref.fast.kernel.packs import LANES
from ssaref.formats.models.loading import ModelSource, as_model

MAX_RUNS = 10**15
MAX_JOBS = 1024
MAX_RUN_CELLS = 10**8
BLOCK_CELLS = 2**18  # A block this size stays in the processor's cache on its way to a file.
LARGE_BLOCK_CELLS = 2**23  # On a fine grid, a block may grow to this to keep every lane busy.
POLL_SECONDS = 0.1
CONNECT_SECONDS = 10
WORKER_SECONDS = 60

# Work on a finished block that is best done where it was made, such as turning it into text.
Finish = Callable[[RunBlock], Any]


def make_job(
    model: ModelSource,
    horizon: Number,
    points: int,
    runs: int,
    seed: int,
    jobs: int | None,
    budget: int | None,
    scheduler: str | None,
    variables: bool = False,
) -> Job:
    """Check a user's arguments."""
    times, runs = time_grid(horizon, points), whole_number("runs", runs, 1, MAX_RUNS)
    if jobs is not None:
        jobs = whole_number("jobs", jobs, 1, MAX_JOBS)
        if scheduler is not None:
            raise InputError("give either jobs or a scheduler: a cluster uses all of its workers")
    model, seed = as_model(model), stream_index("seed", seed)
    has_variables = bool(model.variables and (variables or not model.species))
    job = Job(model, times, seed, event_budget(budget), runs, jobs, scheduler, has_variables)
    if job.cells > MAX_RUN_CELLS:
        raise LimitError(f"points × species is past the limit of {MAX_RUN_CELLS:,} for one run")
    return job


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def blocks(job: Job, finish: Finish, progress: Watch) -> Generator[Any, None, None]:
    """What `finish` makes of each block, in order of run. Closing this stops the workers.

    `progress` is called every so often with the total runs and events so far.
    """
    with (_threads if job.scheduler is None else _cluster)(job, finish) as pool:
        spans = _block_ranges(job, pool)
        waiting: deque[tuple[int, Any, threading.Event]] = deque()
        gathered = 0
        while True:
            # Only a few blocks are ever ahead of the reader, which bounds the memory.
            while len(waiting) < 3 * pool.workers and (span := next(spans, None)):
                future = pool.submit(*span)
                waiting.append((span[1], future, _when_done(future)))
            if not waiting:
                return
            if waiting[0][2].wait(POLL_SECONDS):
                runs, future, _ = waiting.popleft()
                gathered += runs
                yield future.result()
            progress(max(gathered, pool.tally[0]), pool.tally[1])


def _when_done(future: Any) -> threading.Event:
    """An event to wait on, since Dask's own time-out would also cut short a result's transfer."""
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    return done


class _Pool(NamedTuple):
    submit: Callable[[int, int], Any]  # From a first run and a number of runs to a future.
    workers: int
    most_runs: int
    tally: list[int]  # The runs and the events done, as far as they are known.


def _block_ranges(job: Job, pool: _Pool) -> Iterator[tuple[int, int]]:
    """Each block's first run and size. Late blocks are smaller, so workers finish together."""
    cells = job.cells + 3  # A run also has a status and two totals.
    most = max(BLOCK_CELLS // cells, min(8 * LANES, LARGE_BLOCK_CELLS // cells), 1)
    most, first = min(most, pool.most_runs), 0
    while first < job.runs:
        left = job.runs - first
        share = left if pool.workers == 1 else max(left / 2, job.runs / 32) / pool.workers
        size = min(math.ceil(share / LANES) * LANES, most, left)
        yield first, size
        first += size


@contextmanager
def _threads(job: Job, finish: Finish) -> Iterator[_Pool]:
    """Threads suffice, as the kernel releases the GIL. The main thread stays free for Ctrl-C."""
    workers = min(job.threads or usable_cores(), job.runs)
    share, new_engine = math.ceil(job.runs / workers), engines(job)
    local, lock, stopped, tally = threading.local(), threading.Lock(), threading.Event(), [0, 0]

    def watch(runs: int, events: int) -> None:
        if stopped.is_set():
            raise CancelledError
        with lock:
            tally[0] += runs
            tally[1] += events

    def work(first_run: int, runs: int) -> Any:
        if not hasattr(local, "engine"):
            local.engine = new_engine()
        return finish(local.engine(first_run, runs, watch))

    executor = ThreadPoolExecutor(workers, "ssaref")
    try:
        yield _Pool(lambda *span: executor.submit(work, *span), workers, share, tally)
    finally:
        stopped.set()
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(job: Job, finish: Finish) -> Iterator[_Pool]:
    """A block depends only on its runs, so Dask can redo a lost worker's blocks anywhere."""
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'ssaref[cluster]'") from None
    place = f"the scheduler {job.scheduler}"
    try:
        client = distributed.Client(job.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{place} cannot be reached: {error}") from None

    def work(first_run: int, runs: int) -> Any:
        return finish(engines(job)()(first_run, runs, _while_wanted()))

    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"{place} had no worker for {WORKER_SECONDS} seconds") from None
        workers = max(1, sum(client.nthreads().values()))
        # With small blocks, a lost worker wastes little and the progress bar keeps moving.
        most = min(math.ceil(job.runs / workers), max(LANES, job.runs // (16 * workers)))
        try:
            yield _Pool(lambda *span: client.submit(work, *span, pure=False), workers, most, [0, 0])
        except SsarefError:
            raise
        except Exception as error:
            raise InputError(f"{place} could not finish the runs: {error!r}") from error


def _while_wanted() -> Watch:
    """Dask cannot stop a task that has begun, so an endless run must notice for itself."""
    import distributed

    worker = distributed.get_worker()
    key = worker.get_current_task()

    def watch(runs: int, events: int) -> None:
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled" or worker.status.name.startswith("clos"):
            raise CancelledError

    return watch
