"""How dosages become calls by default, for files and for arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count
from credloci._utils.types import Floats, Indices
from credloci.data.dosages import Dosages, decode_dosages
from credloci.data.packing import describe_invalid_genotype, pack_genotypes
from credloci.errors import InputError

# Every dosage is within this distance of 0, 1 or 2.
BEST_GUESS_THRESHOLD = 0.5
# This allows for a mean that is rounded to one decimal.
MEAN_TOLERANCE = 0.06

# With fewer samples, real dosages can look like means by chance.
_MIN_SAMPLE_COUNT = 10
_MAX_INSPECTED_SNPS = 20
_PROBE_SAMPLE_COUNT = 200


def pack_array(
    matrix: NDArray[Any], snps: Sequence[str]
) -> tuple[_native.Genotypes, Dosages | None, list[str]]:
    """Return the calls, dosages and notes of an array of shape (samples, SNPs).

    Fractions are dosages only if most SNPs have some.
    """
    try:
        return pack_genotypes(matrix, snps), None, []
    except InputError as error:
        if matrix.dtype.kind != "f":
            raise
        call_error = error
    calls = _call_columns(matrix, snps, BEST_GUESS_THRESHOLD)
    has_dosages = calls["has_dosages"]
    if 2 * has_dosages.sum() <= len(snps):
        raise InputError(f"{call_error}; fractions are dosages only if most SNPs have them")

    encoded = np.empty((len(snps), len(matrix)), np.uint16)
    for index in range(len(snps)):
        encoded[index] = _native.encode_dosages(_get_column(matrix, index))
    dosages = store_dosages(encoded)
    if are_imputed_means(dosages, has_dosages):
        calls = _call_columns(matrix, snps, 0)
        return calls["genotypes"], None, [describe_imputed_means(int(calls["uncertain"].sum()))]
    note = describe_dosages(int(has_dosages.sum()), is_from_pipe=False)
    return calls["genotypes"], dosages, [note]


def store_dosages(encoded: NDArray[np.uint16]) -> Dosages:
    """Wrap encoded dosages of shape (SNPs, samples) that are in memory."""
    snp_indices, sample_indices = map(np.arange, encoded.shape)
    return Dosages.from_reader(partial(_select_dosages, encoded), sample_indices, snp_indices, None)


def read_sparse_fractions(dosages: Dosages | None, has_dosages: NDArray[np.bool_]) -> Floats | None:
    """Return a few SNPs' dosages, as (SNPs, samples), if each SNP has one distinct fraction.

    Real dosages have more, which the first rows of a file show without reading all of it.
    """
    if dosages is None or dosages.is_from_pipe or len(dosages.samples) < _MIN_SAMPLE_COUNT:
        return None
    snp_indices = np.flatnonzero(has_dosages)
    if not len(snp_indices):
        return None
    sample_indices = np.arange(len(dosages.samples))
    step = 1 + (len(snp_indices) - 1) // _MAX_INSPECTED_SNPS
    for selection in (
        dosages.take(sample_indices[:_PROBE_SAMPLE_COUNT], snp_indices[:_MAX_INSPECTED_SNPS]),
        dosages.take(sample_indices, snp_indices[::step]),
    ):
        values = decode_dosages(selection.read())
        if any(len(set(row[row % 1 > 0])) > 1 for row in values):
            return None
    return values


def are_imputed_means(dosages: Dosages | None, has_dosages: NDArray[np.bool_]) -> bool:
    """Return whether the only fraction of each inspected SNP is its mean."""
    values = read_sparse_fractions(dosages, has_dosages)
    if values is None:
        return False
    for row in values:
        fractions, calls = row[row % 1 > 0], row[row % 1 == 0]
        if not (len(fractions) and len(calls)) or abs(fractions[0] - calls.mean()) > MEAN_TOLERANCE:
            return False
    return True


def describe_dosages(snp_count: int, is_from_pipe: bool) -> str:
    prefix = f"{format_count(snp_count, 'SNP')} had dosages: a search uses their best-guess calls"
    if is_from_pipe:
        return f"{prefix}, and so do its tests, because a pipe cannot be read a second time"
    return f"{prefix}, and its tests and LD use the dosages"


def describe_imputed_means(count: int) -> str:
    return f"took {format_count(count, 'imputed mean')} as missing, and the other values as calls"


def _call_columns(
    matrix: NDArray[Any], snps: Sequence[str], hard_call_threshold: float
) -> _native.GenotypeTableDict:
    caller = _native.SnpCaller(len(matrix), hard_call_threshold, [])
    for index, snp in enumerate(snps):
        if (row := caller.push_dosages(_get_column(matrix, index))) is not None:
            raise InputError(describe_invalid_genotype(snp, matrix[row, index], row))
    return caller.finish()


def _get_column(matrix: NDArray[Any], index: int) -> NDArray[np.float32]:
    column = np.ma.filled(matrix[:, index], np.nan)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(column, np.float32)


def _select_dosages(
    encoded: NDArray[np.uint16], sample_indices: Indices, snp_indices: Indices
) -> NDArray[np.uint16]:
    return encoded[np.ix_(snp_indices, sample_indices)]
