"""Options that the searches for interactions share."""

from typing import Any

import click

import credloci as cl
from credloci.cli.options import common, parsers
from credloci.cli.options.genotypes import GenotypeOptions
from credloci.epistasis.options import DEFAULT_TOP, ScanOptions

given_option = click.option(
    "--given",
    type=parsers.parse_names,
    metavar="NAMES",
    callback=lambda _context, _parameter, names: names or [],
    help="SNPs or columns to condition every model on.",
)
size_prior_option = click.option(
    "--size-prior/--no-size-prior",
    default=ScanOptions.size_prior,
    show_default=True,
    help="Whether evidence is penalised for the number of models of each order.",
)
top_option = click.option(
    "--top",
    type=int,
    help=f"The number of models to keep for each order and list.  [default: {DEFAULT_TOP}]",
)
score_options = common.combine_options(
    click.option(
        "--score",
        type=str,
        metavar="NAME",
        default=ScanOptions.score,
        show_default=True,
        help=f"One of {', '.join(cl.scores())}.",
    ),
    click.option(
        "--alpha",
        type=float,
        default=ScanOptions.alpha,
        show_default=True,
        help="The prior's equivalent sample size in bde and bdeu.",
    ),
)
trait_options = common.combine_options(
    common.covariates_option,
    click.option(
        "--quantitative",
        type=click.Choice(["ranks", "values"]),
        help="The scale of a quantitative trait.  [default: ranks, inverse-normal transformed]",
    ),
)
null_model_options = common.combine_options(
    click.option(
        "--kinship",
        type=parsers.parse_path,
        metavar="auto|none|PATH",
        default=ScanOptions.kinship,
        show_default=True,
        help="Detect relatives from the genotypes, ignore them, or read a kinship matrix.",
    ),
    click.option(
        "--loco",
        type=parsers.parse_path,
        metavar="PATH",
        help="Leave-one-chromosome-out predictions: a .loco or _pred.list file of REGENIE.",
    ),
)
search_space_options = common.combine_options(
    given_option,
    click.option(
        "--snps",
        type=parsers.parse_path,
        metavar="LIST",
        multiple=True,
        help="Search only these: A,B,C or a file of names.",
    ),
    click.option("--sex-chromosomes", is_flag=True, help="Search X, Y and MT too, given sex."),
)


def make_orders_option(
    default: tuple[int, ...], *, is_default_passed: bool = True
) -> common.Decorator:
    """Return --orders. Unless `is_default_passed`, its absence leaves the choice to the search."""
    fallback = list(default) if is_default_passed else None
    return click.option(
        "--orders",
        type=parsers.parse_orders,
        metavar="ORDERS",
        callback=lambda _context, _parameter, orders: orders or fallback,
        help="The numbers of SNPs in a model, such as 2,3 or 1-4.  "
        f"[default: {parsers.format_list(default)}]",
    )


def load_dataset(path: str, settings: dict[str, Any]) -> cl.Dataset:
    """Read the genotypes.

    This turns `settings` into the search function's keywords: it removes the genotype options, and
    replaces the values of --snps with the names that they list.
    """
    genotype_options = GenotypeOptions.pop_from(settings)
    if snp_lists := dict.fromkeys(settings["snps"]):
        settings["snps"] = [
            name for snp_list in snp_lists for name in parsers.parse_names_or_file(snp_list)
        ]
    else:
        settings["snps"] = None
    data = genotype_options.read_dataset(path)
    # The search then validates the covariates that only the later assessment uses.
    if "covariates" in settings and settings["covariates"] is None:
        settings["covariates"] = data.covariates
    return data
