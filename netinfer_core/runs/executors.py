"""Where tasks run. Any `concurrent.futures.Executor` serves, and all give the same numbers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

# Starting workers takes about two seconds, which shorter work never wins back.
_WORTH_WORKERS_SECONDS = 5
_MOST_IN_FLIGHT = 2000


def local_executor(workers: int | None = None) -> Executor:
    """Return a pool of processes, one for each core by default. It is reused between runs."""
    # Unlike multiprocessing, loky needs no `__main__` guard in a user's script.
    import loky

    return loky.get_reusable_executor(workers)


def executor_for(seconds: float) -> Executor | None:
    """Return local processes if this much work repays them, or None to stay in this one."""
    import loky

    return local_executor() if seconds > _WORTH_WORKERS_SECONDS and loky.cpu_count() > 1 else None


def completed(
    executor: Executor | None, task: Callable[..., Result], arguments: Sequence[tuple[Any, ...]]
) -> Iterator[tuple[int, Result]]:
    """Yield (place in `arguments`, result) as tasks end. Stopping early cancels the rest."""
    if executor is None:
        yield from enumerate(task(*each) for each in arguments)
        return
    unsent = enumerate(arguments)
    waiting: dict[Future[Result], int] = {}
    ended: SimpleQueue[Future[Result]] = SimpleQueue()
    try:
        for _ in arguments:
            for place, each in islice(unsent, _MOST_IN_FLIGHT - len(waiting)):
                waiting[future := executor.submit(task, *each)] = place
                future.add_done_callback(ended.put)
            future = ended.get()
            yield waiting.pop(future), future.result()
    finally:
        for future in waiting:
            future.cancel()
