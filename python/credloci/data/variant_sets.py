"""Many small sets of SNPs, as one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci._utils.frames import build_list_column
from credloci._utils.types import Indices
from credloci.data.variant_lists import index_list_column


@dataclass(frozen=True, eq=False)
class VariantSets:
    # Shape (sets, largest size): SNP indices, padded with -1.
    table: Indices

    @classmethod
    def from_names(cls, lists: pl.Series, names: Sequence[str]) -> VariantSets:
        """Convert a list column of names to indices into `names`."""
        return cls.from_members(*index_list_column(lists, names))

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> VariantSets:
        sizes = np.fromiter(map(len, lists), np.intp)
        return cls.from_members(np.fromiter(chain.from_iterable(lists), np.intp), sizes)

    @classmethod
    def from_members(cls, members: NDArray[Any], sizes: Indices) -> VariantSets:
        table = np.full((len(sizes), sizes.max(initial=1)), -1, np.intp)
        table[np.arange(table.shape[1]) < sizes[:, None]] = members
        return cls(table)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: NDArray[Any]) -> VariantSets:
        return VariantSets(self.table[rows])

    @cached_property
    def sizes(self) -> Indices:
        return np.asarray((self.table >= 0).sum(axis=1))

    def reindex(self, new_indices: Indices) -> VariantSets:
        return VariantSets(np.append(new_indices, -1)[self.table])

    def find_unique(self) -> tuple[Indices, Indices]:
        """Return each distinct set's first row, and the inverse, as `np.unique` does."""
        order = np.lexsort(self.table.T[::-1])
        is_first = np.diff(self.table[order], axis=0, prepend=-2).any(axis=1)
        inverse = np.empty_like(order)
        inverse[order] = np.cumsum(is_first) - 1
        return order[is_first], inverse

    def to_lists(self) -> list[list[int]]:
        members = self.table[self.table >= 0].tolist()
        ends = np.cumsum(self.sizes).tolist()
        return [members[start:end] for start, end in pairwise([0, *ends])]

    def to_names(self, names: pl.Series) -> pl.Series:
        return build_list_column(names, self.table[self.table >= 0].astype(np.uint32), self.sizes)
