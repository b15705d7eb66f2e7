"""The parts of a data set that depend on how its dosages are called."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from credloci import _native
from credloci._utils.types import Indices
from credloci.data.dosages import Dosages
from credloci.data.packing import subset_genotypes
from credloci.data.sites import Sites


class Calls(NamedTuple):
    genotypes: _native.Genotypes
    # Those that pass the filters, which count calls.
    sites: Sites
    dosages: Dosages | None


type CallReader = Callable[[], Calls]


def read_call_subset(
    read_calls: CallReader, sample_indices: Indices, snps: Collection[str] | None
) -> Calls:
    """Return the calls of the sorted `sample_indices`, at the named SNPs or at all."""
    genotypes, sites, dosages = read_calls()
    snp_indices = np.flatnonzero([snps is None or name in snps for name in sites.names])
    return Calls(
        subset_genotypes(genotypes, sample_indices, snp_indices),
        sites.take(snp_indices),
        dosages and dosages.take(sample_indices, snp_indices),
    )
