"""Detection of a forked child, in which polars' thread pools are dead and any use of them hangs.

The package imports this module eagerly, so that it sees the parent process. It must therefore
import neither numpy nor polars. `frames` has the operations that are safe in such a child.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from credloci.errors import InputError

_POLARS_POOL_THREAD = re.compile(r"polars-\d|async-executor|tokio")

_safe_pid = os.getpid()
_is_forkserver_child = False
_is_next_child_safe = False


def require_parquet_support(action: str) -> None:
    """Raise `InputError` in place of a hang. `action` is such as "read hits.parquet"."""
    if os.getpid() == _safe_pid:
        return
    remedy = "use a text format, or the start method `forkserver` or `spawn`"
    if _is_forkserver_child:
        remedy = (
            "the fork server ran polars while it imported the main module, so move that code "
            'under `if __name__ == "__main__":`, or use the start method `spawn`'
        )
    raise InputError(f"cannot {action}: polars cannot use Parquet in a forked child; {remedy}")


def _has_polars_pool() -> bool:
    """Whether polars may have started a thread pool. Only Linux lists the threads' names."""
    if "polars" not in sys.modules:
        return False
    thread_names = []
    for path in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has exited.
            thread_names.append(path.read_text(errors="replace"))
    return not thread_names or any(map(_POLARS_POOL_THREAD.match, thread_names))


def _classify_next_child() -> None:
    # A fork server only imports modules, so its children can normally start pools of their own.
    global _is_forkserver_child, _is_next_child_safe
    _is_forkserver_child = sys._getframemodulename(1) == "multiprocessing.forkserver"
    _is_next_child_safe = _is_forkserver_child and not _has_polars_pool()


def _mark_child() -> None:
    global _safe_pid
    if _is_next_child_safe:
        _safe_pid = os.getpid()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_classify_next_child, after_in_child=_mark_child)
