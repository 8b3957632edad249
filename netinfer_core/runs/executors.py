"""Where tasks run. Any `concurrent.futures.Executor` serves, and all give the same numbers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from typing import Any, TypeVar

Result = TypeVar("Result")

# Starting workers takes about two seconds, which shorter work never wins back.
_WORTH_WORKERS_SECONDS = 5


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
    waiting = {executor.submit(task, *each): place for place, each in enumerate(arguments)}
    try:
        for future in as_completed(waiting):
            yield waiting.pop(future), future.result()
    finally:
        for future in waiting:
            future.cancel()
