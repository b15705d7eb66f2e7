"""Turns the `kinship` option into the kinship of a null model's samples."""

from credloci._utils.logging import format_count
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.regression import Design
from credloci.epistasis.null_model.relatedness.detection import detect_kinship
from credloci.epistasis.null_model.relatedness.families import describe_families
from credloci.epistasis.null_model.relatedness.kinship import Kinship
from credloci.epistasis.null_model.relatedness.supplied import SuppliedKinship
from credloci.epistasis.options import KinshipOption
from credloci.errors import InputError, TooLargeError


def resolve_kinship(
    data: Dataset,
    design: Design,
    option: KinshipOption,
    threads: int | None,
    trait_values: Floats | None,
    has_loco: bool,
) -> tuple[Design, Kinship | None, list[str]]:
    """Detects or reads the kinship of the samples of `design`.

    Args:
        data: The data set, all of whose autosomal SNPs may be used.
        design: The samples and their covariates.
        option: "auto", "none", a path, or a matrix.
        threads: The thread count, or None for one for each core.
        trait_values: A quantitative trait, for all the samples of `data`; None if it is binary.
        has_loco: Whether LOCO predictions account for relatives that are too many to model.

    Returns:
        The design, less the samples that a supplied kinship lacks and any redundant replicates;
        their kinship, or None if there is none to model; and notes.

    Raises:
        InputError: A supplied kinship is invalid.
        TooLargeError: The relatives are past a size limit.
    """
    if isinstance(option, str) and option == "none":
        return design, None, []
    supplied = None if isinstance(option, str) else SuppliedKinship.from_option(option, data)
    notes: list[str] = []
    if supplied is not None:
        design, notes = _restrict_to_entries(design, supplied)

    def build_kinship(samples: Indices) -> tuple[Kinship | None, list[str]]:
        if supplied is None:
            return _detect(data, samples, threads, has_loco)
        if (kinship := supplied.build_kinship(samples)) is None:
            return None, [f"{supplied.name} relates no two of the analysed samples"]
        return kinship, [f"{supplied.name} relates {describe_families(kinship.family_sizes)}"]

    kinship, kinship_notes = build_kinship(design.samples)
    if kinship is not None and trait_values is not None:
        is_redundant = kinship.find_redundant_replicates(trait_values[design.samples])
        if count := int(is_redundant.sum()):
            notes.append(
                f"the null model left out {format_count(count, 'sample')} with the genotypes and "
                "the trait of another"
            )
            design = design.filter_samples(~is_redundant)
            kinship, kinship_notes = build_kinship(design.samples)
    return design, kinship, notes + kinship_notes


def _restrict_to_entries(design: Design, supplied: SuppliedKinship) -> tuple[Design, list[str]]:
    has_entry = supplied.has_entry[design.samples]
    if has_entry.all():
        return design, []
    if not has_entry.any():
        raise InputError(f"{supplied.table.source} has no row for any sample that has the trait")
    excluded = format_count(int((~has_entry).sum()), "sample")
    note = f"the null model left out {excluded} with no row in {supplied.name}"
    return design.filter_samples(has_entry), [note]


def _detect(
    data: Dataset, samples: Indices, threads: int | None, has_loco: bool
) -> tuple[Kinship | None, list[str]]:
    try:
        kinship = detect_kinship(data, samples, threads)
    except TooLargeError:
        if not has_loco:
            raise
        return None, ["the relatives are too many for a kinship, so only `loco` accounts for them"]
    if kinship is None:
        return None, []
    if kinship.family_sizes == [len(samples)]:
        note = "the samples are widely related, so their genomic relationship matrix is modelled"
    else:
        note = f"detected relatives or replicates: {describe_families(kinship.family_sizes)}"
    return kinship, [note]
