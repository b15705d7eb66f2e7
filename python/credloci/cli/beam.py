"""`credloci beam`."""

from typing import Any

import click

import credloci as cl
from credloci.cli.command import Command
from credloci.cli.options import common, genotypes, parsers, search
from credloci.cli.postprocessing import PostProcessor, postprocessing_options
from credloci.epistasis.options import DEFAULT_BEAM_MAX_ORDER


@click.command(cls=Command)
@click.argument("file", type=parsers.parse_path)
@genotypes.reader_options
@click.option(
    "--max-order",
    default=DEFAULT_BEAM_MAX_ORDER,
    show_default=True,
    help="The maximum number of SNPs in a model.",
)
@click.option(
    "--starts",
    type=parsers.parse_path,
    metavar="N|LIST",
    help="Start from the N best single SNPs, or from the listed SNPs.  [default: all]",
)
@search.score_options
@search.trait_options
@search.null_model_options
@search.search_space_options
@search.top_option
@search.size_prior_option
@postprocessing_options
@common.runtime_options
@common.out_table_option
def beam(file: str, starts: str | None, top: int | None, **settings: Any) -> None:
    """Search greedily, where a scan would take too long.

    From each SNP, a beam adds the SNP that most raises its score until none does, then drops SNPs
    while that raises it. The search is not exhaustive. FILE and the result are as for scan.
    """
    if starts is not None:
        is_count = starts.isdecimal()
        settings["starts"] = int(starts) if is_count else parsers.parse_names_or_file(starts)
    if top is not None:
        settings["top"] = top
    post_processor = PostProcessor.pop_from(settings)
    data = search.load_dataset(file, settings)
    post_processor.run(cl.beam_search(data, **settings), show_all_rows=top is not None)
