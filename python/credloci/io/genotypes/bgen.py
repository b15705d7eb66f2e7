"""BGEN files, decoded by the package bgen."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count
from credloci._utils.optional import import_extra
from credloci.data.samples import SampleTable
from credloci.data.sites import Site
from credloci.errors import InputError
from credloci.io.genotypes.sample_files import read_oxford_samples
from credloci.io.genotypes.stream import (
    Record,
    count_copies_by_genotype,
    describe_multiallelic_sites,
    is_index_current,
)

_MAX_POSITION = 2**32


class BgenReader:
    """A `VariantReader` for BGEN."""

    def __init__(self, path: Path, sample_path: Path | None) -> None:
        self.path = path.absolute()
        self.chromosomes: set[str] = set()
        if sample_path is None and path.with_suffix(".sample").is_file():
            sample_path = path.with_suffix(".sample")
        self._sample_path = sample_path
        self._multiallelic_count = 0

    def read_samples(self) -> SampleTable:
        with self._open_file() as file:
            sample_count = file.header.nsamples
            embedded_ids = list(file.samples) if file.header.has_sample_ids else []
        if self._sample_path is None:
            samples = SampleTable.from_ids(str(self.path), embedded_ids)
            if embedded_ids:
                return samples
            return replace(samples, length=sample_count, individuals=None)
        samples = read_oxford_samples(self._sample_path)
        if samples.length != sample_count:
            raise InputError(
                f"{self._sample_path} has {format_count(samples.length, 'sample')}, but "
                f"{self.path} has {sample_count:,}"
            )
        has_same_ids = set(embedded_ids) == set(samples.individuals or [])
        if has_same_ids and embedded_ids != samples.individuals:
            raise InputError(f"{self._sample_path} has the samples of {self.path} in another order")
        return samples

    def iter_records(self, region: _native.Region | None) -> Iterator[Record]:
        with self._open_file() as file:
            for variant in self._iter_variants(file, region):
                self.chromosomes.add(variant.chrom)
                if region is not None and not region.contains(variant.chrom, variant.pos):
                    continue
                name = variant.rsid
                if name in ("", "."):
                    name = variant.varid or "."
                ref, *alts = variant.alleles
                for allele_index, alt in enumerate(alts or ["."], 1):
                    site = Site(name, variant.chrom, variant.pos, alt, ref)
                    yield Record(site, partial(self._load_dosages, variant, allele_index))

    def collect_notes(self) -> list[str]:
        return describe_multiallelic_sites(self._multiallelic_count)

    def _load_dosages(self, variant: Any, allele_index: int) -> NDArray[np.float32]:
        if allele_index == 2:
            self._multiallelic_count += 1
        if len(variant.alleles) == 2:
            return _compute_biallelic_dosages(variant)
        return _compute_allele_dosages(variant, allele_index)

    @contextmanager
    def _open_file(self) -> Iterator[Any]:
        bgen = import_extra("bgen", f"reading {self.path}")
        # The package logs to the root logger, which would then configure logging for the process.
        null_handler = logging.NullHandler()
        logging.root.addHandler(null_handler)
        try:
            with bgen.BgenReader(self.path, delay_parsing=True) as file:
                yield file
        finally:
            logging.root.removeHandler(null_handler)

    def _iter_variants(self, file: Any, region: _native.Region | None) -> Iterator[Any]:
        """Yield the variants in `region` if there is a current index, and otherwise all."""
        if region is None or not is_index_current(Path(f"{self.path}.bgi"), self.path):
            yield from file
            return
        self.chromosomes.update(file.chroms())
        for chromosome in sorted(self.chromosomes):
            for start, end in region.get_chromosome_intervals(chromosome):
                yield from file.fetch(
                    chromosome, min(start, _MAX_POSITION), min(end, _MAX_POSITION)
                )


def _compute_biallelic_dosages(variant: Any) -> NDArray[np.float32]:
    """Return the ALT dosages: doubled for haploid samples, and NaN for other non-diploid ones."""
    dosages: NDArray[np.float32] = variant.alt_dosage
    ploidy = variant.ploidy
    if (ploidy != 2).any():
        dosages = np.where(ploidy == 2, dosages, np.where(ploidy == 1, 2 * dosages, np.nan))
    return dosages


def _compute_allele_dosages(variant: Any, allele_index: int) -> NDArray[np.float32]:
    """Return one allele's dosages, from the haplotype or genotype probabilities of any site."""
    probabilities = variant.probabilities
    allele_count = len(variant.alleles)
    dosages = np.full(len(probabilities), np.nan, np.float32)
    for ploidy in {1, 2} & set(variant.ploidy.tolist()):
        if variant.is_phased:
            copy_counts = count_copies_by_genotype(allele_count, allele_index, 1) * ploidy
        else:
            copy_counts = count_copies_by_genotype(allele_count, allele_index, ploidy)
        mask = variant.ploidy == ploidy
        dosages[mask] = probabilities[mask, : len(copy_counts)] @ copy_counts * (2 / ploidy)
    return dosages.clip(0, 2)
