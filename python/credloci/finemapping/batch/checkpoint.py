"""The checkpoint of many loci: a directory with a file for each finished locus.

The file names and the header's keys and values are part of the file format.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.forking import require_parquet_support
from credloci._utils.logging import log_notes
from credloci._utils.validation import as_name_list
from credloci.data.dataset import Dataset
from credloci.data.fingerprint import compute_digest, digest_covariates, digest_genotypes
from credloci.finemapping import serialization
from credloci.finemapping.options import FinemapOptions
from credloci.finemapping.result import FinemapResult
from credloci.output.files import create_directory, require_writable
from credloci.output.headers import Header

# A stored digest may omit these columns, because its writer did not read them from the same file.
_OPTIONAL_COLUMNS = ("effect_allele_frequency", "tested_allele_frequency", "rsid")


class LociCheckpoint:
    """Stores fits by locus name, with headers that identify their inputs and settings."""

    def __init__(self, directory: Path, panel: Dataset, options: FinemapOptions) -> None:
        self._directory = directory
        covariates = as_name_list("covariates", options.covariates)
        self._covariate_digest = digest_covariates(panel, covariates)
        self._settings = _build_stored_settings(options)
        self._paths: dict[str, Path] = {}
        # The header to write, and then the one that format version 1 can also have.
        self._headers: dict[str, list[Header]] = {}

    def add_locus(
        self, name: str, region: _native.Region, statistics: pl.DataFrame, panel: Dataset
    ) -> None:
        """Derive a locus's path and header from its own statistics and panel."""
        require_parquet_support(f"keep a checkpoint of loci in {self._directory}")
        create_directory(self._directory)
        region_text = panel.variant_sites.chromosome_codes.format_region(region)
        self._paths[name] = self._directory / f"locus-{compute_digest(region_text)[:16]}.zip"
        digests = {"the covariates": self._covariate_digest} | _digest_panel(panel)
        all_columns = list(statistics)
        required_columns = [column for column in statistics if column.name not in _OPTIONAL_COLUMNS]
        self._headers[name] = [
            {
                "region": region_text,
                "data": digests | {"the summary statistics": _digest_columns(columns)},
                "settings": self._settings,
            }
            for columns in (all_columns, required_columns)
        ]

    def matches_stored_data(self) -> bool:
        """Return whether every added locus that has a file was fitted to the same data."""
        return all(
            serialization.read_digests(path) in [header["data"] for header in self._headers[name]]
            for name, path in self._paths.items()
            if path.exists()
        )

    def read_fits(self) -> dict[str, FinemapResult]:
        """Return the fit of each added locus that has a file, and log their number."""
        fits = {
            name: serialization.read_fit(path, self._headers[name])
            for name, path in self._paths.items()
            if path.exists()
        }
        # An unwritable directory then fails before any locus is run.
        if missing_paths := [path for name, path in self._paths.items() if name not in fits]:
            require_writable(missing_paths[0])
        if fits:
            log_notes(
                [f"resumed {len(fits):,} of {len(self._paths):,} loci from {self._directory}"]
            )
        return fits

    def write_fit(self, name: str, fit: FinemapResult) -> None:
        serialization.write_fit(self._paths[name], self._headers[name][0], fit)


def _build_stored_settings(options: FinemapOptions) -> dict[str, object]:
    """`threads`, `backend` and `progress` do not change a result, so they are not stored."""
    settings = {
        "n": options.n,
        "prior_variance": options.prior_variance,
        "max_causal": options.max_causal,
        "n_causal": options.n_causal,
        "method": options.method,
        "check_ld": options.check_ld,
        "seed": options.seed,
        "covariates": options.covariates,
        "same_strand": options.same_strand,
        "prior_sizes": options.prior_sizes,
        "max_abs_r": options.max_abs_r,
        "coverage": options.coverage,
        "min_abs_r": options.min_abs_r,
        "top": options.top,
        "tolerance": options.tolerance,
    }
    return {key: _to_json_value(value) for key, value in settings.items()}


def _to_json_value(value: object) -> object:
    """Canonicalise a setting: a dict becomes sorted pairs, and 5000.0 becomes 5000."""
    if isinstance(value, Mapping):
        return [_to_json_value(item) for item in sorted(value.items())]
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_to_json_value, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _digest_columns(columns: list[pl.Series]) -> str:
    return compute_digest([column.name for column in columns], *columns)


def _digest_panel(panel: Dataset) -> dict[str, str]:
    sites = panel.variant_sites
    dosage_bytes = None if panel.dosage_source is None else panel.dosage_source.read().tobytes()
    return digest_genotypes(panel) | {
        "the alleles": compute_digest(sites.effect_alleles, sites.other_alleles),
        "the dosages": compute_digest(dosage_bytes),
    }
