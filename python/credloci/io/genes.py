"""Maps from SNPs to genes."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from credloci import _native
from credloci._utils.logging import format_truncated_list
from credloci._utils.validation import as_name_list
from credloci.data.column_names import (
    COLUMN_ALIASES,
    GENE_MAP_VARIANT_ALIASES,
    find_column,
    is_snp_name,
    normalise_name,
)
from credloci.errors import InputError
from credloci.io.tables import read_named_columns

_GENE_SEPARATOR = re.compile(r"[,;|]| - ")
_MISSING_GENES = {*_native.MISSING_TOKENS, "", "-"}


def read_genes(path: str | PathLike[str] | Any) -> dict[str, list[str]]:
    """Read each SNP's genes from a text table or a frame.

    Args:
        path: The file, or a polars or pandas frame. It has columns with names such as `snp` and
            `gene`, or else exactly two columns, in that order. A SNP in several genes has one row
            for each gene, or a comma-separated list.

    Returns:
        The distinct genes of each SNP, in the order of the table. SNPs with no gene are omitted.

    Raises:
        InputError: The file cannot be read, or its SNP and gene columns cannot be identified.

    >>> import polars as pl
    >>> read_genes(pl.DataFrame({"gene": ["GAB2", "A,B"], "snp": ["rs1", "rs2"]}))
    {'rs1': ['GAB2'], 'rs2': ['A', 'B']}
    """
    source, named_columns = read_named_columns("genes", path)
    names = [name for name, _ in named_columns]
    columns = [column for _, column in named_columns]
    normalised_names = list(map(normalise_name, names))
    snp_index = find_column(normalised_names, GENE_MAP_VARIANT_ALIASES)
    gene_index = find_column(normalised_names, COLUMN_ALIASES["gene"])
    if snp_index is not None and gene_index is not None:
        snps = columns[snp_index].to_list()
        genes = columns[gene_index].to_list()
        return _group_genes_by_snp(zip(snps, genes, strict=True))
    if len(names) != 2:
        raise InputError(
            f"{source} must have the columns snp and gene; it has {format_truncated_list(names)}"
        )
    # The first line is read as data. If it is a header, it maps a SNP that no data set has.
    snps, genes = ([name, *column.to_list()] for name, column in named_columns)
    has_snps_in_second_column = is_snp_name(genes[-1]) and not is_snp_name(snps[-1])
    if snp_index == 1 or gene_index == 0 or has_snps_in_second_column:
        snps, genes = genes, snps
    return _group_genes_by_snp(zip(snps, genes, strict=True))


def as_gene_map(genes: object) -> dict[str, list[str]]:
    """Convert a mapping, a frame or a path to the form that `read_genes` returns."""
    if not isinstance(genes, Mapping):
        return read_genes(genes)
    return _group_genes_by_snp(
        (str(snp), ",".join(as_name_list("a SNP's genes", gene_names)))
        for snp, gene_names in genes.items()
    )


def _group_genes_by_snp(rows: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    genes_by_snp: dict[str, list[str]] = {}
    for snp, cell in rows:
        for gene in map(str.strip, _GENE_SEPARATOR.split(cell)):
            if gene.casefold() not in _MISSING_GENES and gene not in genes_by_snp.get(snp, ()):
                genes_by_snp.setdefault(snp, []).append(gene)
    return genes_by_snp
