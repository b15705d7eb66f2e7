"""Simulated cohorts and their files, shared by the benchmarks and validations of scans."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import credloci as cl
import numpy as np
import polars as pl
from bed_reader import to_bed
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]

SNP_SPACING = 100_000


@dataclass(frozen=True)
class Cohort:
    # Shape (samples, SNPs): calls as integers, or dosages as floats.
    genotypes: Array
    # Booleans for cases and controls.
    trait: Array
    covariates: Array | None = None
    chromosome_count: int = 20

    def write_files(self, directory: Path) -> dict[str, Any]:
        """Write files that PLINK 2 reads too, and return the arguments of `read_genotypes`."""
        trait = self.trait + 1 if self.trait.dtype == bool else self.trait
        paths = {
            "path": self._write_genotypes(directory),
            "pheno": write_sample_table(directory / "trait.tsv", ["trait"], trait[:, None]),
        }
        if self.covariates is not None:
            names = [f"COV{index + 1}" for index in range(self.covariates.shape[1])]
            paths["covar"] = write_sample_table(directory / "covar.tsv", names, self.covariates)
        return paths

    def build_dataset(self, directory: Path) -> cl.Dataset:
        return cl.read_genotypes(**self.write_files(directory))

    def _write_genotypes(self, directory: Path) -> Path:
        sample_count, snp_count = self.genotypes.shape
        snp_indices = np.arange(snp_count)
        names = [f"rs{index}" for index in snp_indices]
        if self.genotypes.dtype.kind == "f":
            return write_sample_table(directory / "dosages.tsv", names, self.genotypes)
        chromosomes = 1 + snp_indices * self.chromosome_count // snp_count
        properties: dict[str, Any] = {
            "iid": list_sample_ids(sample_count),
            "sid": names,
            "chromosome": chromosomes.astype(str),
            "bp_position": SNP_SPACING * (snp_indices + 1),
        }
        to_bed(directory / "cohort.bed", self.genotypes.astype(np.int8), properties)
        return directory / "cohort.bed"


def list_sample_ids(sample_count: int) -> list[str]:
    return [f"s{index}" for index in range(sample_count)]


def write_sample_table(path: Path, names: list[str], values: Array) -> Path:
    frame = pl.DataFrame(values, names, orient="row")
    frame.insert_column(0, pl.Series("IID", list_sample_ids(len(values))))
    frame.write_csv(path, separator="\t")
    return path


def standardise(values: Array) -> Array:
    centred: Array = values - values.mean(axis=0)
    standardised: Array = centred / centred.std(axis=0)
    return standardised


def dichotomise(liability: Array, prevalence: float = 0.4) -> Array:
    threshold = float(np.quantile(liability, 1 - prevalence))
    return liability > threshold


def draw_noise(rng: Generator, sample_count: int, variance: float = 1) -> Array:
    return rng.normal(0, math.sqrt(variance), sample_count)


def draw_genotypes(
    rng: Generator, sample_count: int, snp_count: int, min_maf: float = 0.1
) -> Array:
    frequencies = rng.uniform(min_maf, 0.5, snp_count)
    return rng.binomial(2, frequencies, (sample_count, snp_count))


def draw_sibships(rng: Generator, family_count: int, sibling_count: int, snp_count: int) -> Array:
    """Return unlinked genotypes, with the siblings of a family in consecutive rows."""
    frequencies: Array = rng.uniform(0.1, 0.5, snp_count)
    # The axes are family, sibling, parent and SNP.
    draws: Array = rng.random((2, family_count, 1, 2, snp_count))
    first_alleles, second_alleles = draws < frequencies
    inherits_first = rng.integers(0, 2, (family_count, sibling_count, 2, snp_count), dtype=bool)
    alleles: Array = np.where(inherits_first, first_alleles, second_alleles)
    genotypes: Array = alleles.sum(axis=2)
    return genotypes.reshape(-1, snp_count)


def draw_polygenic_term(
    rng: Generator, genotypes: Array, variance: float, causal_count: int
) -> Array:
    causal_indices = rng.choice(genotypes.shape[1], causal_count, replace=False)
    score = standardise(genotypes[:, causal_indices]) @ draw_noise(rng, causal_count)
    return math.sqrt(variance) * standardise(score)


def draw_family_trait(
    rng: Generator, genotypes: Array, family_size: int, heritability: float = 0.4
) -> Array:
    """Return a trait of unit variance, 30% of which is the environment that a family shares."""
    sample_count, snp_count = genotypes.shape
    trait: Array = draw_noise(rng, sample_count // family_size, 0.3).repeat(family_size)
    trait += draw_polygenic_term(rng, genotypes, heritability, snp_count)
    trait += draw_noise(rng, sample_count, 0.7 - heritability)
    return trait
