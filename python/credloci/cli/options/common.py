"""Options that most commands share."""

from collections.abc import Callable
from typing import Any

import click

import credloci as cl
from credloci.cli.options import parsers
from credloci.epistasis.options import AssessmentOptions

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


def combine_options(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds several options, listed in their order in --help."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def make_out_option(description: str, metavar: str = "PATH") -> Decorator:
    return click.option(
        "--out",
        type=parsers.parse_output_path,
        metavar=metavar,
        help=f"{description}  [default: standard output]",
    )


out_table_option = make_out_option("A .tsv, .csv or .parquet file.")
runtime_options = combine_options(
    click.option("--threads", type=int, help="[default: all available cores]"),
    click.option(
        "--backend", metavar="NAME", help=f"The SIMD backend: one of {', '.join(cl.backends())}."
    ),
    click.option("--progress/--no-progress", default=None, help="[default: on a terminal]"),
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**64 - 1),
    metavar="N",
    default=AssessmentOptions.seed,
    show_default=True,
    help="The random seed.",
)
covariates_option = click.option(
    "--covar-name",
    "covariates",
    type=parsers.parse_names,
    metavar="NAMES",
    help="The covariates to adjust for.  [default: all of --covar]",
)
checkpoint_option = click.option(
    "--checkpoint",
    type=parsers.parse_path,
    metavar="DIR",
    help="Save checkpoints here; rerun the command to resume.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."
)


def connect_to_scheduler(address: str | None) -> Any:
    """Return a Dask client that is closed when the command ends, or None without an `address`."""
    if address is None:
        return None
    client = cl.connect(address)
    click.get_current_context().call_on_close(client.close)
    return client
