"""The text of the .snp, .config, .cred and .log_sss files, in the formats of FINEMAP 1.4."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import is_regular_file
from credloci.finemapping.finemap_compat.inputs import Z_COLUMNS, MasterRow, ZFile
from credloci.finemapping.options import MasterFileOptions
from credloci.finemapping.result import FinemapResult, count_to_level

_LN_10 = math.log(10)
# This keeps the odds of a PIP of 0 or 1 finite.
_MIN_PROBABILITY = 1e-10
# The purity of a larger credible set is computed from this many of its most probable variants.
_MAX_PURITY_VARIANTS = 2_000

_CONFIG_HEADER = "rank config prob log10bf odds k prob_norm_k h2 h2_0.95CI mean sd"
_CRED_PREFIX = "# Post-Pr"
_CRED_SUMMARY_LABELS = ("#log10bf", "#min(|ld|)", "#mean(|ld|)", "#median(|ld|)")
# Applied in this order.
_ERROR_SYNONYMS = {
    "; see `pip_error`": "",
    "standard error": "SE",
    "errors": "uncertainties",
    "error": "uncertainty",
}


def reword_note(note: str) -> str:
    """Adapt a note to PolyFun, which decodes output as ASCII and fails on the word "error"."""
    for phrase, synonym in _ERROR_SYNONYMS.items():
        note = note.replace(phrase, synonym)
    return unicodedata.normalize("NFKC", note).encode("ascii", "backslashreplace").decode()


def is_cred_file(path: Path) -> bool:
    """Whether `path` is a readable regular file that starts as a .cred file does."""
    if not is_regular_file(path):
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(_CRED_PREFIX)) == _CRED_PREFIX.encode()
    except OSError:
        return False


@dataclass(frozen=True, kw_only=True)
class OutputFormatter:
    """Formats the output files of one fine-mapped dataset."""

    row: MasterRow
    options: MasterFileOptions
    z_file: ZFile
    ld: NDArray[Any]
    # Of 0, 1, 2 ... causal variants.
    size_priors: list[float]
    fit: FinemapResult
    details: _native.Details

    def format_snp_file(self) -> str:
        """Return a line for each variant, in descending order of PIP."""
        variants = self.fit.variants
        pip = variants["pip"].to_numpy()
        mean = variants["effect_mean"].to_numpy()
        sd = variants["effect_sd"].to_numpy()
        is_analysed = ~np.isnan(pip)
        weights = np.ones(len(pip)) if self.z_file.priors is None else self.z_file.priors
        prior = _compute_expected_size(self.size_priors) * weights / weights[is_analysed].sum()
        # The effect's moments, conditional on the variant's inclusion.
        with np.errstate(all="ignore"):
            ratios = mean / pip
            conditional_mean = np.where(pip > 0, ratios, np.nan)
            second_moment = sd**2 + mean**2
            variance = second_moment / pip - conditional_mean**2
            conditional_sd = np.sqrt(variance.clip(min=0))
        numeric_columns = {
            "z": self.z_file.z,
            "prob": np.nan_to_num(pip),
            "log10bf": _compute_log10_odds(pip) - _compute_log10_odds(prior),
            "mean": mean * self._effect_scales,
            "sd": sd * self._effect_scales,
            "mean_incl": conditional_mean * self._effect_scales,
            "sd_incl": conditional_sd * self._effect_scales,
        }
        columns = [
            range(1, len(pip) + 1),
            *self.z_file.text_columns.values(),
            *(values.tolist() for values in numeric_columns.values()),
        ]
        rows = list(zip(*columns, strict=True))
        order = np.argsort(-numeric_columns["prob"], kind="stable")
        header = ["index", *Z_COLUMNS, *numeric_columns]
        return _format_rows([header, *(rows[index] for index in order)])

    def format_config_file(self) -> str:
        """Return a line for each of the top configurations whose posterior is above 0."""
        configurations = self.fit.configurations.head(int(self.options.n_configs_top))
        best_posterior = configurations["posterior"][0]
        index_by_name = {name: index for index, name in enumerate(self.fit.variants["variant"])}
        h2, h2_variance = self._heritability_moments
        h2_intervals = np.transpose(_compute_credible_interval(h2, h2_variance)).tolist()
        effect_scales = self._effect_scales.tolist()
        rsids = self.z_file.rsids

        rows: list[list[object]] = [[_CONFIG_HEADER]]
        for index, (names, size, log_bf, posterior) in enumerate(configurations.iter_rows()):
            if not posterior > 0:
                continue
            members = [index_by_name[name] for name in names]
            effects = list(zip(members, self.details["effects"][index], strict=True))
            size_posterior = self._size_posteriors[size]
            posterior_given_size = posterior / size_posterior if size_posterior > 0 else math.nan
            rows.append(
                [
                    index + 1,
                    [rsids[member] for member in members],
                    posterior,
                    log_bf / _LN_10,
                    best_posterior / posterior,
                    size,
                    min(posterior_given_size, 1.0),
                    h2[index],
                    h2_intervals[index],
                    [mean * effect_scales[member] for member, (mean, _) in effects],
                    [sd * effect_scales[member] for member, (_, sd) in effects],
                ]
            )
        return _format_rows(rows)

    def format_cred_files(self) -> dict[int, str]:
        """Return the text for each number of causal variants that has credible sets."""
        return {
            len(signals): self._format_cred_file(signals) for signals in self.details["signals"]
        }

    def _format_cred_file(self, signals: list[tuple[float, Floats]]) -> str:
        """Each signal is a log Bayes factor, and a probability for each analysed variant."""
        analysed_indices = np.flatnonzero(self.fit.variants["pip"].is_not_null().to_numpy())
        level = float(self.options.prob_cred_set)
        credible_sets = []
        summaries = []
        for log_bf, probabilities in sorted(signals, key=lambda signal: -signal[0]):
            order = np.argsort(-probabilities, kind="stable")
            order = order[: count_to_level(np.cumsum(probabilities[order]), level)]
            members = analysed_indices[order]
            rsids = [self.z_file.rsids[member] for member in members]
            credible_sets.append(list(zip(rsids, probabilities[order].tolist(), strict=True)))
            summaries.append([log_bf / _LN_10, *self._compute_purity(members)])

        size = len(signals)
        size_posterior = _format_decimal(self._size_posteriors[size])
        rows: list[list[object]] = [
            [f"{_CRED_PREFIX}(# of causal SNPs is {size}) = {size_posterior}"]
        ]
        for label, values in zip(_CRED_SUMMARY_LABELS, zip(*summaries, strict=True), strict=True):
            rows.append([label, *(_format_row([value, "NA"]) for value in values)])
        rows.append(["index", *(f"cred{number} prob{number}" for number in range(1, size + 1))])
        for rank, entries in enumerate(zip_longest(*credible_sets, fillvalue=("NA", "NA")), 1):
            rows.append([rank, *map(_format_row, entries)])
        return _format_rows(rows)

    def format_log(self) -> str:
        options = self.options
        paths = self.row.paths
        log10_bf = self.details["log_evidence"] / _LN_10
        expected_size = _compute_expected_size(self._size_posteriors)
        lines = [
            f"credloci {_native.VERSION}, dataset {self.row.number}",
            _format_log_entry("corr-config", float(options.corr_config)),
            _format_log_entry("n-causal-snps", len(self.size_priors) - 1),
            _format_log_entry("n-configs-top", int(options.n_configs_top)),
            _format_log_entry("prior-std", options.prior_std),
            _format_log_entry("prior-snps", bool(options.prior_snps)),
            _format_log_entry("prob-cred-set", float(options.prob_cred_set)),
            _format_log_entry("std-effects", bool(options.std_effects)),
            _format_log_entry("check-ld", bool(options.check_ld)),
            _format_log_entry("GWAS summary stats", paths["z"]),
            _format_log_entry("SNP correlations", paths["ld"]),
            _format_log_entry("Causal SNP stats", paths["snp"]),
            _format_log_entry("Causal configurations", paths["config"]),
            _format_log_entry("Credible sets", paths["cred"]),
            _format_log_entry("Number of GWAS samples", f"{self.row.sample_size:.0f}"),
            _format_log_entry("Number of SNPs", len(self.z_file.z)),
            _format_log_entry("Prior-Pr(# of causal SNPs is k)"),
            *_format_size_distribution(self.size_priors),
            _format_log_entry("Method", self.fit.method),
            _format_log_entry("Regional SNP heritability", self._format_heritability()),
            _format_log_entry("Log10-BF of >= one causal SNP", _format_decimal(log10_bf)),
            _format_log_entry("Post-expected # of causal SNPs", _format_decimal(expected_size)),
            _format_log_entry("Post-Pr(# of causal SNPs is k)"),
            *_format_size_distribution(self._size_posteriors),
            *(_format_log_entry("Note", reword_note(note)) for note in self.fit.notes),
        ]
        return "".join(f"{line}\n" for line in lines)

    def _format_heritability(self) -> str:
        """Average the configurations' heritabilities, weighted by their posteriors."""
        h2, h2_variance = self._heritability_moments
        posteriors = self.fit.configurations["posterior"].to_numpy()
        mean = np.average(h2, weights=posteriors)
        variance = np.average(h2_variance + (h2 - mean) ** 2, weights=posteriors)
        bounds = _compute_credible_interval(mean, variance)
        interval = ",".join(_format_decimal(float(bound)) for bound in bounds)
        sd = variance**0.5
        return f"{_format_decimal(mean)} (SD: {_format_decimal(sd)} ; 95% CI: [{interval}])"

    @cached_property
    def _effect_scales(self) -> Floats:
        """Factors from the scale of z to an effect per allele, or else per genotype SD."""
        maf = self.z_file.maf
        is_per_allele = (maf > 0) & (maf < 1) & (not self.options.std_effects)
        genotype_variances = np.where(is_per_allele, 2 * maf * (1 - maf), 1)
        return np.asarray(1 / np.sqrt(self.row.sample_size * genotype_variances))

    @cached_property
    def _size_posteriors(self) -> list[float]:
        """The posterior of each size, padded with zeros to the length of `size_priors`."""
        posteriors = self.fit.sizes["posterior"].to_list()
        return posteriors + [0.0] * (len(self.size_priors) - len(posteriors))

    @cached_property
    def _heritability_moments(self) -> tuple[Floats, Floats]:
        """The posterior mean and variance of each configuration's heritability."""
        mean, variance = np.array(self.details["explained"]).T
        return mean / self.row.sample_size, variance / self.row.sample_size**2

    def _compute_purity(self, variant_indices: Indices) -> list[float]:
        """Return the minimum, mean and median |r| over the pairs of variants."""
        rows = variant_indices[:_MAX_PURITY_VARIANTS]
        pairs = np.triu_indices(len(rows), 1)
        first_rows, second_rows = map(rows.take, pairs)
        r = self.ld[first_rows, second_rows]
        abs_r = np.abs(r)
        if not len(abs_r):
            return [1.0, 1.0, 1.0]
        return [float(np.min(abs_r)), float(np.mean(abs_r)), float(np.median(abs_r))]


def _compute_expected_size(size_probabilities: list[float]) -> float:
    return sum(size * probability for size, probability in enumerate(size_probabilities))


def _compute_log10_odds(probabilities: Floats) -> Floats:
    probabilities = probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.log10(probabilities / (1 - probabilities))


def _compute_credible_interval(mean: Any, variance: Any) -> list[Any]:
    """Return the 95% bounds of a scaled chi-square with these moments (Wilson-Hilferty)."""
    cube_root_variance = variance / np.maximum(9 * mean**2, 1e-300)
    return [
        mean * np.maximum(1 - cube_root_variance + z * cube_root_variance**0.5, 0) ** 3
        for z in (-1.96, 1.96)
    ]


def _format_log_entry(label: str, value: object = "") -> str:
    return f"- {label:<32} : {value}"


def _format_size_distribution(size_probabilities: list[float]) -> list[str]:
    lines = ["  (0 -> 0)"]
    for size, probability in enumerate(size_probabilities[1:], 1):
        lines.append(f"   {size} -> {_format_decimal(probability)}")
    return lines


def _format_decimal(number: float) -> str:
    """Format with no exponent, which parsers of the log would truncate, and no negative zero."""
    return np.format_float_positional(round(number, 6) + 0.0, trim="-")


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if math.isfinite(value) else "NA"
    if isinstance(value, list | tuple):
        return ",".join(map(_format_cell, value))
    return str(value) or "NA"


def _format_row(cells: Iterable[object]) -> str:
    return " ".join(map(_format_cell, cells))


def _format_rows(rows: Iterable[Iterable[object]]) -> str:
    return "".join(f"{_format_row(row)}\n" for row in rows)
