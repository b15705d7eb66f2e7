"""VCF and BCF files, decoded by cyvcf2."""

import gzip
import os
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.optional import import_extra
from credloci.data.chromosomes import ChromosomeCodes, can_be_human
from credloci.data.dosage_calls import BEST_GUESS_THRESHOLD
from credloci.data.samples import SampleTable
from credloci.data.sites import Site
from credloci.errors import InputError
from credloci.io.genotypes.genotype_data import describe_count, describe_half_calls
from credloci.io.genotypes.stream import (
    GenotypeLoader,
    Record,
    describe_multiallelic_sites,
    is_index_current,
)
from credloci.io.genotypes.vcf_dosages import (
    MISSING_ALLELE,
    VECTOR_END,
    double_haploid_dosages,
    fill_missing_calls,
    find_haploid_samples,
    has_probabilities,
    load_dosages_with_calls,
    read_dosage_field,
)

# The empty block that ends every BGZF file.
_BGZF_EOF = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
# The bytes of a gzip header that identify BGZF.
_BGZF_SIGNATURE = slice(10, 16)
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe")
_TAIL_BYTE_COUNT = 4096
# A final newline, or a complete diploid call.
_COMPLETE_LAST_LINE = re.compile(rb"(\n\s*|\t[\d.]+[/|][\d.]+[^\t]*)\Z")
# `seqnames` would print an error for a file that has neither contigs nor an index.
_CONTIG_ID = re.compile(r"^##contig=<ID=([^,>]+)", re.MULTILINE)
_GZIP_SIGNATURE = b"\x1f\x8b"
_VERSION_WITH_LEADING_PHASE = re.compile(rb"##fileformat=VCFv4\.[4-9]")
_LEADING_PHASE_CALL = re.compile(rb"\t((?:[/|][\d.]+)+)")
_MAX_POSITION = 2**31 - 1

_HTS_LOG_ERROR = 1
_HTS_LOG_WARNING = 3


@dataclass
class _Counts:
    """Irregular sites and calls among the records that were loaded."""

    multiallelic_sites: int = 0
    sites_without_genotypes: int = 0
    half_calls: int = 0
    haploid_calls: int = 0
    polyploid_calls: int = 0
    unknown_allele_calls: int = 0
    # By chromosome.
    sites_without_ploidy: Counter[str] = field(default_factory=Counter)


class VcfReader:
    """A `VariantReader` for VCF and BCF."""

    def __init__(self, path: Path, hard_call_threshold: float, reads_probabilities: bool) -> None:
        self.path = path.absolute()
        self._fills_missing_calls = hard_call_threshold == BEST_GUESS_THRESHOLD
        self._reads_probabilities = reads_probabilities
        self.chromosomes: set[str] = set()
        self._counts = _Counts()
        self._has_genotypes = False

    def read_samples(self) -> SampleTable:
        self._validate_head_and_tail()
        with self._open_file() as file:
            if not file.samples:
                raise InputError(f"{self.path} has sites, but no samples")
            return SampleTable.from_ids(str(self.path), list(file.samples))

    def iter_records(self, region: _native.Region | None) -> Iterator[Record]:
        with self._open_file() as file:
            sample_count = len(file.samples)
            # A header may declare X where the records have 23, so it counts only by itself.
            if not can_be_human(contigs := _CONTIG_ID.findall(file.raw_header)):
                self.chromosomes.update(contigs)
            for variant in self._iter_variants(file, region):
                fields = variant.FORMAT
                chromosome = variant.CHROM
                # htslib accepts a line with no alleles, whose other fields crash cyvcf2.
                if not fields and variant.end <= variant.start:
                    if chromosome.strip()[:1] in ("", "#"):
                        continue
                    raise InputError(
                        f"{self.path}: the line {chromosome[:40]!r} is truncated, or has no tabs "
                        "between its fields"
                    )
                self.chromosomes.add(chromosome)
                name = variant.ID or "."
                position = variant.POS
                if region is not None and not region.contains(chromosome, position):
                    continue
                has_dosages = "DS" in fields or (
                    self._reads_probabilities and has_probabilities(variant)
                )
                self._has_genotypes |= "GT" in fields or has_dosages
                for allele_index, alt in enumerate(variant.ALT or ["."], 1):
                    site = Site(name, chromosome, position, alt, variant.REF)
                    if "GT" in fields:
                        load_dosages = None
                        if has_dosages:
                            load_dosages = partial(load_dosages_with_calls, variant, allele_index)
                        load_calls = partial(self._load_calls, variant, allele_index, load_dosages)
                        yield Record(site, load_calls, load_dosages)
                    elif has_dosages:
                        yield Record(site, partial(self._load_dosages, variant, allele_index))
                    else:
                        yield Record(site, partial(self._load_missing_calls, sample_count))

    def collect_notes(self) -> list[str]:
        counts = self._counts
        if counts.sites_without_genotypes and not self._has_genotypes:
            raise InputError(f"{self.path} has neither GT nor DS, so no genotypes can be read")
        codes = ChromosomeCodes.from_labels(self.chromosomes)
        sex_linked_labels = filter(codes.is_sex_linked, counts.sites_without_ploidy)
        return [
            *describe_count(
                "found no GT, GP or HDS to give the ploidy at {}, so haploid dosages were not "
                "doubled",
                sum(counts.sites_without_ploidy[label] for label in sex_linked_labels),
                "sex-linked site",
            ),
            *describe_multiallelic_sites(counts.multiallelic_sites),
            *describe_half_calls(counts.half_calls),
            *describe_count("took {} as homozygous", counts.haploid_calls, "haploid call"),
            *describe_count("took {} as missing", counts.polyploid_calls, "polyploid call"),
            *describe_count(
                "took {} of an allele that ALT lacks as missing",
                counts.unknown_allele_calls,
                "call",
            ),
            *describe_count(
                "found neither GT nor DS at {}", counts.sites_without_genotypes, "site"
            ),
        ]

    @contextmanager
    def _open_file(self) -> Iterator[Any]:
        cyvcf2 = import_extra("cyvcf2", f"reading {self.path}").cyvcf2
        # htslib warns about every field that the header does not declare.
        cyvcf2.set_htslib_log_level(_HTS_LOG_ERROR)
        try:
            file = cyvcf2.VCF(str(self.path))
            try:
                yield file
            except Exception:
                _reject_leading_phase_marks(self.path)
                raise
            finally:
                file.close()
        finally:
            cyvcf2.set_htslib_log_level(_HTS_LOG_WARNING)

    def _validate_head_and_tail(self) -> None:
        """Reject a byte-order mark, and truncation that htslib does not detect.

        htslib accepts a file that is truncated between two BGZF blocks, or within its last call.
        """
        with self.path.open("rb") as file:
            head = file.read(len(_BGZF_EOF))
            byte_count = file.seek(0, os.SEEK_END)
            file.seek(max(byte_count - _TAIL_BYTE_COUNT, 0))
            tail = file.read()
        is_bgzf = head[_BGZF_SIGNATURE] == _BGZF_EOF[_BGZF_SIGNATURE]
        if is_bgzf and not tail.endswith(_BGZF_EOF):
            raise InputError(f"{self.path} is truncated: it lacks bgzip's end-of-file marker")
        if head.startswith(b"##") and not _COMPLETE_LAST_LINE.search(tail):
            raise InputError(
                f"{self.path} seems truncated; if it is complete, end it with a newline"
            )
        if head.startswith(_BYTE_ORDER_MARKS):
            raise InputError(f"{self.path} starts with a byte-order mark, which a VCF may not have")

    def _iter_variants(self, file: Any, region: _native.Region | None) -> Iterator[Any]:
        """Yield the variants in `region` if there is a current index, and otherwise all."""
        candidates = (Path(f"{self.path}.{suffix}") for suffix in ("csi", "tbi"))
        index_path = next((path for path in candidates if is_index_current(path, self.path)), None)
        if region is None or index_path is None:
            yield from file
            return
        file.set_index(str(index_path))
        for chromosome in file.seqnames:
            for start, end in region.get_chromosome_intervals(chromosome):
                query = f"{chromosome}:{_clamp_position(start)}-{_clamp_position(end)}"
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "no intervals found")
                    # A query also returns long deletions that start before its interval.
                    yield from (variant for variant in file(query) if start <= variant.POS)

    def _load_calls(
        self, variant: Any, allele_index: int, load_dosages: GenotypeLoader | None
    ) -> NDArray[np.float32]:
        """Return each sample's count of one allele, from GT. Haploid calls count twice."""
        # The shape is (samples, maximum ploidy + 1), and the last column is the phase.
        genotypes = variant.genotype.array()
        first, *remaining_columns, _ = genotypes.T
        second = remaining_columns[0] if remaining_columns else first
        max_ploidy = 1 + len(remaining_columns)
        calls: NDArray[np.float32] = np.add(
            first == allele_index, second == allele_index, dtype=np.float32
        )
        if allele_index == 2:
            self._counts.multiallelic_sites += 1
        has_unknown_allele = np.maximum(first, second) > len(variant.ALT)
        if max_ploidy == 2 and genotypes.min() >= 0 and not has_unknown_allele.any():
            return calls

        is_haploid = (second == VECTOR_END) | (max_ploidy == 1)
        is_polyploid = (genotypes[:, 2:-1] != VECTOR_END).any(axis=1)
        is_first_missing = first < 0
        is_second_missing = second == MISSING_ALLELE
        calls[is_haploid] = 2 * (first[is_haploid] == allele_index)
        calls[is_first_missing | is_second_missing | is_polyploid | has_unknown_allele] = np.nan
        if load_dosages is not None and self._fills_missing_calls:
            is_uncalled = is_first_missing & (is_second_missing | is_haploid)
            fill_missing_calls(calls, load_dosages(), is_uncalled)
        # The calls of a multiallelic site are counted once, with its first ALT allele.
        if allele_index == 1:
            is_half_call = (is_first_missing != is_second_missing) & ~is_haploid
            self._counts.half_calls += int(is_half_call.sum())
            self._counts.haploid_calls += int((is_haploid & ~is_first_missing).sum())
            self._counts.polyploid_calls += int(is_polyploid.sum())
            self._counts.unknown_allele_calls += int(has_unknown_allele.sum())
        return calls

    def _load_dosages(self, variant: Any, allele_index: int) -> NDArray[np.float32]:
        """Return one allele's dosages at a site that has no GT."""
        is_haploid = find_haploid_samples(variant)
        if allele_index == 2:
            self._counts.multiallelic_sites += 1
        if allele_index == 1 and is_haploid is not None:
            self._counts.haploid_calls += int(is_haploid.sum())
        if allele_index == 1 and is_haploid is None:
            self._counts.sites_without_ploidy[variant.CHROM] += 1
        dosages = read_dosage_field(variant, allele_index)
        return dosages if is_haploid is None else double_haploid_dosages(dosages, is_haploid)

    def _load_missing_calls(self, sample_count: int) -> NDArray[np.float32]:
        self._counts.sites_without_genotypes += 1
        return np.full(sample_count, np.nan, np.float32)


def _reject_leading_phase_marks(path: Path) -> None:
    """Explain a failure on calls such as `|0|1`, which VCF 4.4 allows but cyvcf2 cannot parse."""
    with path.open("rb") as file:
        is_compressed = file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
    open_file = gzip.open if is_compressed else open
    with suppress(EOFError, OSError, zlib.error), open_file(path, "rb") as lines:
        if not _VERSION_WITH_LEADING_PHASE.match(lines.readline()):
            return
        for line_number, line in enumerate(lines, 2):
            if not line.startswith(b"#") and (match := _LEADING_PHASE_CALL.search(line)):
                raise InputError(
                    f"{path}: line {line_number} has the call {match[1].decode()!r}, with VCF "
                    "4.4's leading phase mark, which cyvcf2 cannot read. Phase is not used, so "
                    r"remove the marks: sed -E 's,\t[/|]([0-9.]),\t\1,g'"
                ) from None


def _clamp_position(position: int) -> int:
    return min(max(position, 1), _MAX_POSITION)
