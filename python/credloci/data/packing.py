"""Packing arrays into two-bit genotypes, and operations on packed genotypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.errors import InputError

_BLOCK_CALL_COUNT = 1 << 20
_INVALID_CALL = np.int8(3)


def pack_genotypes(matrix: NDArray[Any], snps: Sequence[str]) -> _native.Genotypes:
    """Pack an array of shape (samples, SNPs) block by block, in its memory order."""
    is_snp_major = abs(matrix.strides[0]) < abs(matrix.strides[1])
    rows = matrix.T if is_snp_major else matrix
    packer = _native.Packer(rows.shape[1], is_snp_major)
    block_size = 1 + _BLOCK_CALL_COUNT // max(rows.shape[1], 1)
    for start in range(0, len(rows), block_size):
        if invalid_cell := packer.push(_convert_to_calls(rows[start : start + block_size])):
            sample, snp = invalid_cell
            raise InputError(describe_invalid_genotype(snps[snp], matrix[sample, snp], sample))
    return packer.finish()


def subset_genotypes(
    genotypes: _native.Genotypes, samples: Indices, snps: Indices
) -> _native.Genotypes:
    """Return the genotypes at these indices. `samples` must be sorted."""
    return genotypes.select(samples.astype(np.uintp), snps.astype(np.uintp))


def count_genotypes(genotypes: _native.Genotypes, samples: Indices) -> NDArray[np.uint32]:
    """Return shape (SNPs, 4): the counts of 0, 1, 2 and missing calls among `samples`."""
    return genotypes.counts(samples.astype(np.uintp)).reshape(-1, 4)


def compute_allele_frequencies(counts: NDArray[np.uint32]) -> Floats:
    """Return each SNP's frequency of the counted allele; NaN if it has no calls."""
    with np.errstate(invalid="ignore"):
        return np.asarray((counts[:, 1] / 2 + counts[:, 2]) / counts[:, :3].sum(axis=1))


def _convert_to_calls(block: NDArray[Any]) -> NDArray[np.int8]:
    """Convert to int8, with -1 for a missing call. A value that is no genotype stays invalid."""
    values = np.asarray(block)
    if values.dtype == np.int8 and not np.ma.is_masked(block):
        return values
    with np.errstate(invalid="ignore"):
        calls = values.astype(np.int8, order="C")
    np.putmask(calls, calls != values, _INVALID_CALL)
    np.putmask(calls, np.isnan(values) | np.ma.getmask(block), -1)
    return calls


def describe_invalid_genotype(snp: str, value: object, row: int) -> str:
    return (
        f"SNP {snp!r} has the genotype {value} in row {row}, "
        "but a genotype must be 0, 1 or 2, or -1 or NaN if it is missing"
    )
