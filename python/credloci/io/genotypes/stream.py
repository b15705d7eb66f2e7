"""Reading the formats that a third-party library decodes one variant at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Indices
from credloci._utils.validation import as_text
from credloci.data.chromosomes import ChromosomeCodes
from credloci.data.dosages import Dosages
from credloci.data.samples import SampleTable
from credloci.data.sites import Site, Sites
from credloci.errors import CredlociError, InputError
from credloci.io.genotypes.filters import ReadFilter
from credloci.io.genotypes.genotype_data import GenotypeData, describe_count

# Returns each sample's number of copies of the effect allele; NaN or -9 is missing.
type GenotypeLoader = Callable[[], NDArray[np.float32]]

_ERROR_HINTS = {
    ".pgen": ", or inconsistent with its .pvar or .psam",
    ".vcf": ", or does it have blank lines or stray spaces",
}


class Record(NamedTuple):
    """One ALT allele of a variant. Its loaders are valid only until the next record is read."""

    site: Site
    load_genotypes: GenotypeLoader
    # Set if the file stores dosages in addition to its hard calls.
    load_dosages: GenotypeLoader | None = None


class VariantReader(Protocol):
    path: Path
    # The file's chromosome labels, in and outside the region. `iter_records` fills it.
    chromosomes: set[str]

    def read_samples(self) -> SampleTable: ...

    def iter_records(self, region: _native.Region | None) -> Iterator[Record]:
        """Yield the records that `region.contains`, in the same order on every call."""

    def collect_notes(self) -> list[str]:
        """Return notes on the records that were loaded, or raise if none of them was usable."""


def read_stream(
    reader: VariantReader, read_filter: ReadFilter, hard_call_threshold: float
) -> GenotypeData:
    sites = []
    record_indices = []
    has_separate_dosages = False
    with _translate_errors(reader.path):
        samples = reader.read_samples()
        sample_indices = read_filter.select_samples(samples)
        caller = _native.SnpCaller(len(sample_indices), hard_call_threshold, [])
        for record_index, record in enumerate(reader.iter_records(read_filter.region)):
            if not read_filter.accepts_site(record.site):
                continue
            values = _take_samples(record.load_genotypes(), sample_indices)
            if (invalid_index := caller.push_dosages(values)) is not None:
                raise InputError(
                    f"{reader.path}: {record.site.format_coordinate_id()} has the dosage "
                    f"{values[invalid_index]:g}, which is not from 0 to 2"
                )
            sites.append(record.site)
            record_indices.append(record_index)
            has_separate_dosages |= record.load_dosages is not None

    dosage_reader = partial(_read_dosages, reader, read_filter.region)
    dosages = Dosages.from_reader(
        dosage_reader, sample_indices, np.array(record_indices, np.intp), reader.path
    )
    file_codes = ChromosomeCodes.from_labels(reader.chromosomes)
    read_sites = replace(Sites.from_records(sites), source_codes=file_codes)
    data = GenotypeData.from_calls(
        caller.finish(), read_sites, samples.take(sample_indices), dosages
    )
    if has_separate_dosages:
        data = replace(data, dosages=dosages)
    if read_filter.region is not None:
        # Only now is it known whether 23 means X.
        data = data.take(None, read_sites.find_in_region(read_filter.region))
    data = data.with_notes(*reader.collect_notes())
    return read_filter.report_selection(data, samples.length, total_snp_count=None)


def count_copies_by_genotype(allele_count: int, allele_index: int, ploidy: int) -> list[int]:
    """Return an allele's copies in each genotype, in VCF's and BGEN's order: AA, AB, BB, AC."""
    alleles = range(allele_count)
    if ploidy == 1:
        return [int(allele == allele_index) for allele in alleles]
    return [(a, b).count(allele_index) for b in alleles for a in range(b + 1)]


def describe_multiallelic_sites(count: int) -> list[str]:
    return describe_count("split {}, into a SNP for each ALT allele", count, "multiallelic site")


def is_index_current(index_path: Path, data_path: Path) -> bool:
    """Return whether the index exists and is not stale. A stale index would omit variants."""
    return index_path.is_file() and index_path.stat().st_mtime >= data_path.stat().st_mtime


def _take_samples(values: NDArray[np.float32], sample_indices: Indices) -> NDArray[np.float32]:
    return values if len(values) == len(sample_indices) else values[sample_indices]


def _read_dosages(
    reader: VariantReader,
    region: _native.Region | None,
    sample_indices: Indices,
    record_indices: Indices,
) -> NDArray[np.uint16]:
    """Read the file again, up to the last of the ascending `record_indices`."""
    dosages = np.empty((len(record_indices), len(sample_indices)), np.uint16)
    row_by_record = {index: row for row, index in enumerate(record_indices.tolist())}
    with _translate_errors(reader.path):
        record_count = record_indices[-1] + 1
        for index, record in zip(range(record_count), reader.iter_records(region), strict=False):
            if index in row_by_record:
                load_values = record.load_dosages or record.load_genotypes
                values = _take_samples(load_values(), sample_indices)
                dosages[row_by_record[index]] = _native.encode_dosages(values)
    return dosages


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except CredlociError, MemoryError:
        raise
    except Exception as error:  # cyvcf2 raises the base class.
        cause = " ".join(map(as_text, error.args)).strip() or "no cause was given"
        hint = next((text for suffix, text in _ERROR_HINTS.items() if suffix in path.suffixes), "")
        raise InputError(
            f"{path} cannot be read; is it corrupt or truncated{hint}? ({cause})"
        ) from None
