"""The entry point for every genotype format."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from credloci._utils.validation import (
    Names,
    Regions,
    as_name_list,
    as_path,
    validate_column_name,
    validate_range,
)
from credloci.data.dataset import Dataset
from credloci.data.dosage_calls import BEST_GUESS_THRESHOLD
from credloci.io.genotypes.cross_codes import MISSING_MARK, clear_marks
from credloci.io.genotypes.filters import NamesOrPath, ReadFilter
from credloci.io.genotypes.marker_map import MarkerMap
from credloci.io.genotypes.phenotype_file import PhenotypeFile
from credloci.io.genotypes.qc import QcFilter
from credloci.io.genotypes.sample_columns import resolve_sample_columns
from credloci.io.genotypes.source import GenotypeSource
from credloci.io.genotypes.table_options import TableOptions
from credloci.sumstats.statistics import SummaryStatistics


def read_genotypes(
    path: str | PathLike[str] | Any,
    pheno: str | PathLike[str] | None = None,
    pheno_name: str | None = None,
    case: object = None,
    *,
    covar: str | PathLike[str] | None = None,
    categorical: Names = (),
    attributes: Names = (),
    region: Regions | None = None,
    extract: NamesOrPath | None = None,
    exclude: NamesOrPath | None = None,
    matching: object = None,
    keep: NamesOrPath | None = None,
    maf: float | None = None,
    geno: float | None = None,
    hwe: float | None = None,
    hard_call_threshold: float | None = None,
    snps_in_rows: bool | None = None,
    sample: str | PathLike[str] | None = None,
    genetic_map: str | PathLike[str] | Any | None = None,
) -> Dataset:
    r"""Read a PLINK fileset, a VCF, BCF or BGEN file, a cross, a text table, or a frame.

    Args:
        path: The file, a fileset's prefix, or a polars or pandas frame with a sample in each row.
            For qtl2, the control file or its zip.
        pheno: A phenotype file, joined by sample ID. Its other columns become attributes.
        pheno_name: The phenotype's column, unless it has a conventional name or is the only one.
        case: The label of cases, unless the labels are 0/1, 1/2, case/control or similar.
        covar: A file of covariates, joined by sample ID. They also become attributes.
        categorical: The covariates whose numbers are labels, such as numbered sites.
        attributes: Columns of a table that are coded like genotypes but are not SNPs.
        region: Keep only the SNPs in this region, such as "2:136400000-136700000" or "chr2", or in
            a list of regions. With a map in cM, it is in cM: "7A:117.3-120".
        extract: Keep only these SNPs: a list, or a file of names.
        exclude: Exclude these SNPs: a list, or a file of names.
        matching: Keep only the SNPs whose name or position is in these summary statistics.
        keep: Keep only these samples: a list, or a file with "FID IID" or an ID on each line.
        maf: Exclude the SNPs whose minor allele frequency is below this (0 to 0.5).
        geno: Exclude the SNPs whose fraction of missing calls is above this (0 to 1).
        hwe: Exclude the SNPs whose exact Hardy-Weinberg p-value is below this. The test uses the
            controls if there are any, and exempts sex-linked SNPs.
        hard_call_threshold: The maximum distance of a dosage from 0, 1 or 2 for it to be a hard
            call (0 to 0.5). By default 0.5, which calls every dosage as its best guess.
        snps_in_rows: Whether a table has a SNP in each row. By default, this is inferred from its
            row and column names.
        sample: The .sample file of a BGEN file, unless it has the same prefix.
        genetic_map: A file or a frame with each marker's chromosome and position, in cM or base
            pairs. It replaces any coordinates in `path`. In cM, `position` is a Float64.

    Returns:
        The data set, whose `notes` record what was excluded, renamed or recoded. It loads without
        a usable phenotype; a function that needs one then raises an error with the reason.

    Raises:
        InputError: An argument is invalid, a file is missing or malformed, its format needs a
            package that is not installed, no sample IDs match, or the filters leave no SNP.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "study.csv")
    ...     _ = path.write_text("id,rs1,rs2,status\nann,AA,CT,case\nbo,AG,CC,control\n")
    ...     data = read_genotypes(path)
    >>> data.snps, data.samples, data.phenotype.tolist()
    (['rs1', 'rs2'], ['ann', 'bo'], [1, 0])
    """
    pheno_name = validate_column_name("pheno_name", pheno_name)
    read_filter = ReadFilter.from_arguments(
        extract=extract,
        exclude=exclude,
        matching=None
        if matching is None
        else SummaryStatistics.from_input(matching).list_matching_keys(),
        keep=keep,
    )
    qc_filter = QcFilter.from_arguments(geno=geno, hwe=hwe, maf=maf)
    pheno_file = None if pheno is None else PhenotypeFile.read(as_path("pheno", pheno), "PHENO")
    covar_file = None if covar is None else PhenotypeFile.read(as_path("covar", covar), "COVAR")

    marker_map = None if genetic_map is None else MarkerMap.read(genetic_map)

    external_files = [file for file in (pheno_file, covar_file) if file is not None]
    phenotype_names = as_name_list("pheno_name", pheno_name)
    categorical = as_name_list("categorical", categorical)
    attribute_names = as_name_list("attributes", attributes)
    if pheno_file is None:
        attribute_names += phenotype_names
    threshold = BEST_GUESS_THRESHOLD if hard_call_threshold is None else hard_call_threshold
    options = TableOptions(
        attributes=attribute_names,
        external_columns=phenotype_names
        + categorical
        + [name for file in external_files for name in file.names],
        sample_ids={name for file in external_files for name in file.candidate_ids},
        marker_names=set() if marker_map is None else set(marker_map.sites.names),
        snps_in_rows=snps_in_rows,
        hard_call_threshold=validate_range("hard_call_threshold", threshold, 0.5),
        has_explicit_threshold=hard_call_threshold is not None,
    )
    source = GenotypeSource(
        content=path,
        sample_path=None if sample is None else as_path("sample", sample),
        marker_map=marker_map,
        read_filter=read_filter,
        region=region,
        options=options,
    )
    data = source.read()

    if data.is_cross:
        pheno_file, covar_file = map(_clear_file_marks, (pheno_file, covar_file))
    samples = data.samples
    columns = resolve_sample_columns(
        samples, pheno_file, covar_file, pheno_name=pheno_name, case=case, categorical=categorical
    )
    phenotype = columns.phenotype
    if source.is_table:
        data = data.with_notes(*samples.describe_attributes(phenotype))
    data = qc_filter.apply(data.with_notes(*columns.notes), phenotype.values)
    v1_call_reader = None
    if hard_call_threshold is None and data.can_be_called_again:
        v1_call_reader = partial(
            source.with_absolute_paths().read_v1_calls, qc_filter, phenotype.values
        )
    return Dataset(
        data.genotypes,
        data.sites,
        samples.get_ids(samples.needs_family_ids()),
        phenotype,
        columns.attributes,
        attribute_types=columns.attribute_types,
        covariates=columns.covariates,
        dosages=data.dosages,
        v1_call_reader=v1_call_reader,
        notes=data.notes,
    )


def _clear_file_marks(file: PhenotypeFile | None) -> PhenotypeFile | None:
    """Apply a cross's mark for a missing value to a phenotype file too, as R/qtl does."""
    if file is None:
        return None
    return replace(file, columns=[clear_marks(cells, [MISSING_MARK]) for cells in file.columns])
