"""`credloci scan`."""

from typing import Any

import click

import credloci as cl
from credloci.cli.command import Command
from credloci.cli.options import common, genotypes, parsers, search
from credloci.cli.output import print_output
from credloci.cli.postprocessing import (
    DEFAULT_PERMUTATIONS,
    PostProcessor,
    postprocessing_options,
)
from credloci.epistasis.options import DEFAULT_ORDERS, RANKINGS, AssessmentOptions, ScanOptions
from credloci.execution.options import ExecutionOptions


@click.command(cls=Command)
@click.argument("file", type=parsers.parse_path)
@genotypes.reader_options
@search.make_orders_option(DEFAULT_ORDERS, is_default_passed=False)
@search.score_options
@search.trait_options
@search.null_model_options
@search.search_space_options
@click.option(
    "--between",
    type=parsers.parse_path,
    metavar="LIST LIST",
    nargs=2,
    help="Search only pairs between two lists.",
)
@click.option(
    "--rank-by",
    type=click.Choice(RANKINGS),
    default=ScanOptions.rank_by,
    show_default=True,
    help="What orders the list of interactions.",
)
@search.top_option
@click.option(
    "--threshold", type=float, help="Keep every model whose score or gain is at least this."
)
@search.size_prior_option
@click.option(
    "--permutations",
    type=click.IntRange(0, 1_000_000),
    default=DEFAULT_PERMUTATIONS,
    metavar="N",
    help="Repeat the search on N permutations of the trait, for the family-wise p-value p_fwer; "
    f"{AssessmentOptions.permutations} is typical.",
)
@common.seed_option
@postprocessing_options
@common.checkpoint_option
@click.option(
    "--checkpoint-every",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help=f"The interval between checkpoints.  [default: {ExecutionOptions.checkpoint_every}]",
)
@click.option(
    "--shard",
    type=cl.parse_shard,
    metavar="I/N",
    help="Run only shard I of N, counted from 1, for `credloci merge`.",
)
@common.scheduler_option
@click.option("--dry-run", is_flag=True, help="Only estimate the size, the memory and the time.")
@common.runtime_options
@common.out_table_option
def scan(
    file: str,
    between: tuple[str, str] | None,
    scheduler: str | None,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Search every combination of SNPs for the best models.

    FILE is a PLINK fileset, a VCF, BCF or BGEN file, or a table of counts or letters.

    The result is two lists: the best models by score, and the strongest interactions, given the
    covariates, main effects and relatedness. Each has a test of interaction and a verdict.
    """
    if between:
        settings["between"] = tuple(map(parsers.parse_names_or_file, between))
    if settings["checkpoint_every"] is None:
        del settings["checkpoint_every"]
    elif settings["checkpoint"] is None:
        raise click.UsageError("--checkpoint-every needs --checkpoint DIR")
    if settings["shard"] is not None and not dry_run:
        _check_shard_outputs(settings)
    settings["client"] = None if dry_run else common.connect_to_scheduler(scheduler)
    post_processor = PostProcessor.pop_from(settings)
    data = search.load_dataset(file, settings)
    permutations = post_processor.assess_options["permutations"]
    if dry_run:
        estimate = cl.estimate_scan(data, permutations=permutations, **settings)
        print_output(f"{estimate.describe()}.\n\n{estimate.to_text()}")
        return
    cl.check_permutations(data, permutations, **settings)
    has_explicit_limit = settings["top"] is not None or settings["threshold"] is not None
    post_processor.run(cl.scan(data, **settings), show_all_rows=has_explicit_limit)


def _check_shard_outputs(settings: dict[str, Any]) -> None:
    if not (settings["out"] or "").lower().endswith(".parquet"):
        raise click.UsageError("--shard needs an --out that ends in .parquet, for `credloci merge`")
    if settings["finemap"] or settings["report"]:
        raise click.UsageError("--finemap and --report are for a whole scan, not a shard")
