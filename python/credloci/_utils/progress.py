"""A progress bar for long jobs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event

_BAR_FORMAT = "{desc} {percentage:3.0f}% |{bar}| {elapsed} so far, {remaining} left"
_DELAY_SECONDS = 0.5

# Receives the completed and the total amount of work.
ProgressCallback = Callable[[int, int], None]

# Only the main thread receives Ctrl-C, so it cancels a job on another thread through this event.
cancellation_event = ContextVar[Event | None]("cancellation_event", default=None)


@contextmanager
def progress_bar(label: str, enabled: bool | None) -> Iterator[ProgressCallback | None]:
    """Yield a progress callback, or None. By default, only terminals and notebooks get a bar."""
    if (cancellation := cancellation_event.get()) is not None:
        yield partial(_raise_if_cancelled, cancellation)
        return
    if enabled is None:
        enabled = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not enabled:
        yield None
        return
    with ExitStack() as stack:
        bar = None

        def update_bar(done: int, total: int) -> None:
            nonlocal bar
            if not total:
                return
            if bar is None:
                from tqdm import tqdm

                new_bar = tqdm(
                    desc=label,
                    total=total,
                    bar_format=_BAR_FORMAT,
                    delay=_DELAY_SECONDS,
                    leave=False,
                    miniters=0,
                    smoothing=0.02,
                    dynamic_ncols=True,
                )
                bar = stack.enter_context(new_bar)
            bar.total = max(total, done)
            bar.update(done - bar.n)

        yield update_bar


def _raise_if_cancelled(cancellation: Event, _done: int, _total: int) -> None:
    if cancellation.is_set():
        raise KeyboardInterrupt
