"""`credloci demo`."""

import time

import click

import credloci as cl
from credloci.cli.command import Command
from credloci.cli.output import print_output, print_tables

_TABLE_ROW_COUNT = 5


@click.command(cls=Command)
def demo() -> None:
    """Scan a simulated cohort, and fine-map a simulated locus."""
    _run_scan_demo()
    _run_finemap_demo()
    print_output("\nFor your own data: credloci scan --help, and credloci finemap --help")


def _run_scan_demo() -> None:
    data = cl.example_cohort()
    print_output(
        f"Simulated {len(data.samples):,} samples at {len(data.snps):,} SNPs. The SNP 'strong' has "
        "a main effect;\n'left' and 'right' have only an interaction, which is weaker."
    )
    start_time = time.perf_counter()
    hits = cl.scan(data, orders=[1, 2])
    elapsed_seconds = time.perf_counter() - start_time
    print_output(f"Searched {sum(hits.searched.values()):,} models in {elapsed_seconds:.2f} s.")
    print_tables(cl.assess(hits, permutations=0).to_text(_TABLE_ROW_COUNT))
    print_output(
        "\nAny pair with 'strong' scores well, so those pairs fill the list of models. The list\n"
        "of interactions ranks by what the SNPs' own effects leave, and finds the planted pair."
    )


def _run_finemap_demo() -> None:
    z, ld = cl.example_locus()
    print_output(
        f"\nSimulated a locus of {z.height:,} variants. 'causal1' and 'causal2' affect the trait;\n"
        "the z of 'flipped' has the wrong sign, as if it counted the other allele."
    )
    start_time = time.perf_counter()
    fit = cl.finemap(z, ld, n=4_000)
    print_output(f"{fit.describe()}. It took {time.perf_counter() - start_time:.2f} s.")
    print_tables(fit.to_text(_TABLE_ROW_COUNT))
