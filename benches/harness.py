"""Timing, Markdown tables and target checks, shared by the benchmarks."""

import math
import subprocess
import sys
import time
from collections.abc import Callable

import click

# Runs a job once and returns the elapsed seconds.
Timer = Callable[[], float]
# Whether each target was met, by its description.
Targets = dict[str, bool]

# A job that takes at least this long is timed only once.
MAX_REPEATED_SECONDS = 10


def make_timer(job: Callable[[], object]) -> Timer:
    def time_job() -> float:
        start_time = time.perf_counter()
        job()
        return time.perf_counter() - start_time

    return time_job


def run_command(*command: object) -> str:
    """Run `command` and return its standard output."""
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def measure_min_seconds(timers: dict[str, Timer], repeat_count: int) -> dict[str, float]:
    """Return each timer's minimum. Runs are interleaved so that system load affects all equally."""
    min_seconds = dict.fromkeys(timers, math.inf)
    for repeat_index in range(repeat_count):
        for name, timer in timers.items():
            if repeat_index == 0 or min_seconds[name] < MAX_REPEATED_SECONDS:
                min_seconds[name] = min(min_seconds[name], timer())
    return min_seconds


def print_markdown(header: list[str], rows: list[list[str]]) -> None:
    separator = ["---"] * len(header)
    click.echo("".join(f"| {' | '.join(row)} |\n" for row in [header, separator, *rows]))


def print_columns(title: str, columns: dict[str, dict[str, float]]) -> None:
    """Print `columns` as a table, with a row for each key of the first column."""
    rows = [
        [name, *(f"{column[name]:.3g}" if name in column else "" for column in columns.values())]
        for name in next(iter(columns.values()))
    ]
    print_markdown([title, *columns], rows)


def report_targets_and_exit(targets: Targets) -> None:
    """Print whether each target was met, and exit with status 1 if any was missed."""
    for description, is_met in targets.items():
        click.echo(f"{'met' if is_met else 'MISSED'}: {description}")
    sys.exit(0 if all(targets.values()) else 1)
