"""Leave-one-chromosome-out (LOCO) predictions of the trait, aligned to a set of samples."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.sample_matching import check_join
from credloci.errors import InputError
from credloci.io.loco import read_loco


@dataclass(frozen=True, eq=False)
class LocoPredictions:
    """For each chromosome, the trait's prediction from all the others."""

    chromosomes: list[str]
    # Shape (chromosomes, samples). NaN for a sample with no prediction.
    offsets: Floats
    source: Path
    notes: list[str]

    @classmethod
    def from_file(cls, path: Path, data: Dataset) -> Self:
        """Read the predictions for all the samples of `data`."""
        table = read_loco(path, data.phenotype_column.column)
        column_indices = _match_compound_ids(data.samples, table.sample_ids, table.path)
        # Its notes would count the samples that `fit_null_model` reports, and the unused columns.
        check_join(data.samples, table.sample_ids, column_indices, table.path, "the genotypes")
        offsets = np.where(column_indices >= 0, table.offsets[:, column_indices], np.nan)
        return cls(table.chromosomes, offsets, table.path, table.notes)

    def take(self, samples: Indices) -> Self:
        return replace(self, offsets=self.offsets[:, samples])

    @cached_property
    def whole_genome(self) -> Floats:
        """The prediction from all chromosomes, each of which is absent from exactly one row."""
        return np.asarray(self.offsets.sum(axis=0) / (len(self.offsets) - 1))

    def get_offsets(self, chromosome: str) -> Floats:
        """Return the prediction without `chromosome`; `whole_genome` if that has no row."""
        label = _native.parse_chromosome_name(chromosome)
        # REGENIE numbers X, Y and the pseudoautosomal regions as its last chromosome.
        if label not in self.chromosomes and label in ("X", "Y", "XY", "PAR1", "PAR2"):
            return np.asarray(self.offsets[-1])
        if label not in self.chromosomes:
            return self.whole_genome
        return np.asarray(self.offsets[self.chromosomes.index(label)])


def _match_compound_ids(sample_ids: list[str], compound_ids: list[str], path: Path) -> Indices:
    """Return the index in `compound_ids`, which are FID_IID, of each of `sample_ids`, or -1.

    A sample's ID is its IID, or already FID_IID. Either part can contain "_", so a sample takes the
    ID from which the fewest leading parts must be removed.
    """
    index_by_id = dict(zip(sample_ids, range(len(sample_ids)), strict=True))
    column_indices = np.full(len(sample_ids), -1, np.intp)
    unmatched = list(enumerate(compound_ids))
    while unmatched:
        matches: dict[int, int] = {}
        remaining = []
        for column_index, suffix in unmatched:
            sample_index = index_by_id.get(suffix)
            if sample_index is None or column_indices[sample_index] >= 0:
                if "_" in suffix:
                    remaining.append((column_index, suffix.partition("_")[2]))
            elif (other_index := matches.setdefault(sample_index, column_index)) != column_index:
                raise InputError(
                    f"{path}: both {compound_ids[other_index]!r} and "
                    f"{compound_ids[column_index]!r} match the sample {suffix!r}; run step 1 of "
                    "REGENIE on the scanned samples, or make the IIDs unique"
                )
        column_indices[list(matches)] = list(matches.values())
        unmatched = remaining
    return column_indices
