"""`finemap_loci`, which fine-maps each of many regions with LD from one panel."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from credloci import _native
from credloci._utils.logging import deduplicate_notes, format_truncated_list, log_notes
from credloci._utils.validation import as_path, is_stream
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.migration import select_stored_calls
from credloci.data.regression import Regression, resolve_covariates
from credloci.errors import InputError
from credloci.execution.tasks import Task, run_tasks
from credloci.finemapping.batch.checkpoint import LociCheckpoint
from credloci.finemapping.batch.clumping import find_loci
from credloci.finemapping.batch.coordinates import as_sumstats_frame, select_rows_in_regions
from credloci.finemapping.batch.extraction import LocusExtractor, LocusIndices
from credloci.finemapping.batch.regions import parse_regions
from credloci.finemapping.batch.result import LociResult
from credloci.finemapping.fitting import PROGRESS_LABEL, fit_statistics
from credloci.finemapping.harmonisation import STRONGEST_VARIANT_WARNING
from credloci.finemapping.options import FinemapOptions, LociOptions
from credloci.finemapping.result import FinemapResult
from credloci.io.genotypes.api import read_genotypes
from credloci.io.locus_inputs import read_regional_inputs
from credloci.io.sumstats import read_sumstats

# A locus with more variants has over 100 MB of LD, and runs alone.
_MAX_SMALL_LOCUS_VARIANTS = 5_000

# The keywords of `finemap` that can apply to every locus. One that changes results must also be
# in the checkpoint's header.
_SHARED_KEYWORDS = frozenset(
    {
        "n",
        "prior_variance",
        "max_causal",
        "n_causal",
        "method",
        "check_ld",
        "seed",
        "covariates",
        "same_strand",
        "prior_sizes",
        "max_abs_r",
        "coverage",
        "min_abs_r",
        "tolerance",
        "backend",
    }
)


def finemap_loci(
    z: str | os.PathLike[str] | pl.DataFrame,
    ld: str | os.PathLike[str] | Dataset,
    regions: Iterable[str] | Mapping[str, str] | os.PathLike[str] | pl.DataFrame | None = None,
    *,
    top: int = LociOptions.top,
    threads: int | None = None,
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> LociResult:
    r"""Fine-map many loci independently. A failed locus does not stop the others.

    Args:
        z: Summary statistics: a file, or a frame from `read_sumstats`. If the frame has a column
            `prior_weight`, it gives the variants' `prior_weights`.
        ld: A genotype panel: a `Dataset`, or a file, of which only the regions are read.
        regions: Regions such as "2:136000000-137000000": a list, a dict by name, a file, or a frame
            from `read_regions`. By default, those of `find_loci`.
        top: The number of most probable configurations to keep for each locus.
        threads: The total number of threads, by default every core that the process may use. With
            `client`, the number for each locus, by default 1.
        client: A Dask client or a scheduler's address, whose workers run the loci.
        checkpoint: A directory that stores each finished locus. The same call resumes from it.
        progress: Whether to show a progress bar. By default, only in a terminal or a notebook.
        **settings: Keywords of `finemap`, such as `n` and `max_causal`, for every locus; but not
            `variants`, `prior_weights` or `prior_configurations`.

    Returns:
        The fit of each locus that finished, and the error message of each that failed, both in the
        order of `regions`.

    Raises:
        InputError: If a setting is invalid, a file cannot be read, no region is valid, the panel
            has no coordinates, or a checkpoint is corrupt or from other inputs or settings.
        CredlociError: If the Dask cluster fails.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import credloci as cl
    >>> import polars as pl
    >>> z = pl.DataFrame({"variant": ["a", "b"], "z": [8.0, 0.5]})
    >>> with TemporaryDirectory() as directory:
    ...     panel = Path(directory, "panel.tsv")
    ...     _ = panel.write_text("snp chr pos ann bo cy di\na 1 100 0 1 2 1\nb 2 100 1 0 1 2\n")
    ...     loci = cl.finemap_loci(z, panel, ["1:1-500", "2:1-500"])
    >>> loci.summary.select("locus", "status", "credible_sets").rows()
    [('1:1-500', 'done', 1), ('2:1-500', 'done', 0)]
    """
    options = _build_options(top, settings)
    with deduplicate_notes():
        if regions is None:
            z, regions = _find_default_regions(z)
        region_by_name, errors = parse_regions(regions)
        valid_regions = {name: region for name, region in region_by_name.items() if region}
        statistics, panel = _read_inputs(z, ld, list(map(str, valid_regions.values())))

    covariates = resolve_covariates(panel, options.covariates)
    if covariates:
        # An unusable covariate would fail at every locus.
        log_notes(Regression.from_dataset(panel, covariates, None).notes)
    options = replace(options, covariates=covariates)
    checkpoint_directory = None if checkpoint is None else as_path("checkpoint", checkpoint)
    plan_loci = cache(partial(_plan_loci, statistics, valid_regions, options, checkpoint_directory))
    if checkpoint_directory is not None:
        panel = select_stored_calls(panel, lambda data: plan_loci(data).matches_stored_data())
    extractor, loci, region_errors, loci_checkpoint = plan_loci(panel)
    errors |= region_errors
    fits = {} if loci_checkpoint is None else loci_checkpoint.read_fits()

    remaining_loci = {name: indices for name, indices in loci.items() if name not in fits}
    with run_tasks(
        _iter_tasks(extractor, remaining_loci, options),
        len(remaining_loci),
        label=PROGRESS_LABEL,
        threads=threads,
        client=client,
        progress=progress,
    ) as outcomes:
        for name, outcome in outcomes:
            if outcome.value is None:
                errors[name] = str(outcome.error_message)
                continue
            fits[name] = outcome.value
            if loci_checkpoint is not None:
                loci_checkpoint.write_fit(name, outcome.value)

    result = LociResult(
        fits={name: fits[name] for name in region_by_name if name in fits},
        failed={name: errors[name] for name in region_by_name if name in errors},
        _regions={name: str(region) if region else None for name, region in region_by_name.items()},
    )
    log_notes(
        f"the locus {name!r}: {note}"
        for name, fit in result.fits.items()
        for note in fit.notes
        if note.startswith(STRONGEST_VARIANT_WARNING)
    )
    log_notes(f"the locus {name!r} failed: {message}" for name, message in result.failed.items())
    return result


def _build_options(top: int, settings: dict[str, Any]) -> FinemapOptions:
    """Reject, before any file is read, the settings that would fail at every locus."""
    if unsupported_names := [name for name in settings if name not in _SHARED_KEYWORDS]:
        raise InputError(
            f"many loci cannot take {format_truncated_list(unsupported_names)}; "
            "see help(finemap_loci)"
        )
    options = FinemapOptions(top=top, progress=False, **settings)
    options.check_values()
    return options


def _find_default_regions(z: Any) -> tuple[Any, list[str]]:
    """Return `z`, as a frame unless it is a file that can be read again, and its loci."""
    if not isinstance(z, str | os.PathLike):
        z = as_sumstats_frame(z)
    elif is_stream(z):
        z = read_sumstats(z)
    else:
        return z, find_loci(read_sumstats(z, max_p=LociOptions.p))
    return z, find_loci(z)


def _read_inputs(z: object, ld: Any, region_texts: list[str]) -> tuple[pl.DataFrame, Dataset]:
    """Return the summary statistics and the panel. Of a file, only the regions are read."""

    def read_statistics(panel: Dataset | None) -> pl.DataFrame:
        if isinstance(z, str | os.PathLike):
            return read_sumstats(z, region=region_texts, located_by=panel)
        return as_sumstats_frame(z)

    if not isinstance(ld, str | os.PathLike):
        require_dataset(ld)
        return read_statistics(ld), ld
    return read_regional_inputs(
        read_statistics,
        partial(read_genotypes, ld, region=region_texts),
        lambda statistics: read_genotypes(ld, matching=statistics),
        partial(select_rows_in_regions, region_texts=region_texts),
    )


class _Plan(NamedTuple):
    extractor: LocusExtractor
    loci: dict[str, LocusIndices]
    errors: dict[str, str]
    checkpoint: LociCheckpoint | None

    def matches_stored_data(self) -> bool:
        return self.checkpoint is None or self.checkpoint.matches_stored_data()


def _plan_loci(
    statistics: pl.DataFrame,
    regions: dict[str, _native.Region],
    options: FinemapOptions,
    checkpoint_directory: Path | None,
    panel: Dataset,
) -> _Plan:
    """Find each region's variants in `panel`, and add the usable loci to the checkpoint."""
    extractor = LocusExtractor(statistics, panel, has_covariates=bool(options.covariates))
    loci, errors = _find_locus_indices(extractor, regions)
    checkpoint = None
    if checkpoint_directory is not None:
        checkpoint = LociCheckpoint(checkpoint_directory, panel, options)
        for name, locus_statistics, locus_panel in extractor.iter_inputs(loci):
            checkpoint.add_locus(name, regions[name], locus_statistics, locus_panel)
    return _Plan(extractor, loci, errors, checkpoint)


def _find_locus_indices(
    extractor: LocusExtractor, regions: dict[str, _native.Region]
) -> tuple[dict[str, LocusIndices], dict[str, str]]:
    """Return the indices of each usable locus, and the error message of each other one."""
    loci = {}
    errors = {}
    for name, region in regions.items():
        try:
            loci[name] = extractor.find_indices(region)
        except InputError as error:
            errors[name] = str(error)
    return loci, errors


def _iter_tasks(
    extractor: LocusExtractor, loci: dict[str, LocusIndices], options: FinemapOptions
) -> Iterator[Task[str, FinemapResult]]:
    for name, statistics, panel in extractor.iter_inputs(loci):
        yield Task(
            name,
            partial(_fit_region, statistics, panel, options),
            is_large=statistics.height > _MAX_SMALL_LOCUS_VARIANTS,
        )


def _fit_region(
    statistics: pl.DataFrame, panel: Dataset, options: FinemapOptions, thread_count: int
) -> FinemapResult:
    return fit_statistics(statistics, panel, replace(options, threads=thread_count))
