"""A kinship that the user supplies: matched to the samples, validated, and split into families."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import format_truncated_list
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import require_unique
from credloci.data.dataset import Dataset
from credloci.data.labels import are_default_labels
from credloci.data.sample_matching import check_join, find_indices
from credloci.epistasis.null_model.relatedness import families
from credloci.epistasis.null_model.relatedness.kinship import Kinship
from credloci.errors import InputError
from credloci.io.kinship.api import KinshipTable, open_kinship
from credloci.io.kinship.dense import KinshipMatrix
from credloci.io.kinship.sparse import KinshipPairs
from credloci.io.ld.matrices import Matrix

# Both are relative to the diagonal, and allow for rounding and for the noise of estimates.
_MAX_ASYMMETRY = 0.01
_MAX_CORRELATION = 1.5
# A matrix with a larger mean, relative to its diagonal, is one of similarities such as IBS.
_MAX_UNCENTRED_MEAN = 0.3
# A list with a larger value is of relationships, or of inbred lines, whose diagonal is 1.
_MAX_OUTBRED_KINSHIP = 0.6
_ROWS_PER_CHUNK = 256

type _Blocks = Iterator[tuple[Indices, Matrix]]


@dataclass(frozen=True, eq=False)
class SuppliedKinship:
    """A kinship table, and its row for each sample of a data set."""

    table: KinshipTable
    sample_ids: list[str]
    # -1 for a sample that the table lacks.
    rows: Indices

    @classmethod
    def from_option(cls, kinship: object, data: Dataset) -> Self:
        table = open_kinship(kinship)
        return cls(table, data.samples, _match_samples(table, data.samples))

    @property
    def name(self) -> str:
        return Path(self.table.source).name

    @property
    def has_entry(self) -> NDArray[np.bool_]:
        """Whether each sample's relationships are known. A list of pairs omits the unrelated."""
        is_list = isinstance(self.table, KinshipPairs) and self.table.implicit_diagonal is not None
        return (self.rows >= 0) | is_list

    def build_kinship(self, samples: Indices) -> Kinship | None:
        """Returns the kinship of `samples`, or None if no two of them are related."""
        if isinstance(self.table, KinshipMatrix):
            blocks = self._split_matrix(self.table, samples)
        else:
            blocks = self._split_pairs(self.table, samples)
        kinship = Kinship.from_blocks(len(samples), blocks)
        return kinship if kinship.family_sizes else None

    def _split_matrix(self, table: KinshipMatrix, samples: Indices) -> _Blocks:
        if len(samples) > families.MAX_FAMILY_SIZE:
            # A corner usually shows that a matrix is too dense, before all of it is read.
            probe = table.read(self.rows[samples[:_ROWS_PER_CHUNK]])
            if probe.all():
                families.check_family_size(len(samples))
        matrix = table.read(self.rows[samples])
        self._validate_matrix(matrix, samples)
        labels = families.label_matrix_families(matrix)
        families.check_family_size(families.get_largest_size(labels))
        if not labels.any():
            yield np.arange(len(samples)), _centre_similarities(matrix)
            return
        for batch in families.group_families(labels):
            yield from zip(batch, matrix[batch[:, :, None], batch[:, None, :]], strict=True)

    def _split_pairs(self, table: KinshipPairs, samples: Indices) -> _Blocks:
        index_by_row = np.full(table.dimension + 1, -1)
        index_by_row[self.rows[samples]] = np.arange(len(samples))
        pairs = index_by_row[table.pairs]
        is_kept = (pairs >= 0).all(axis=1) & (table.values != 0)
        pairs, values = pairs[is_kept], table.values[is_kept]
        is_diagonal = pairs[:, 0] == pairs[:, 1]
        diagonal = np.full(len(samples), table.implicit_diagonal or 0.0)
        if table.implicit_diagonal and (values > _MAX_OUTBRED_KINSHIP).any():
            diagonal[:] = 1
        diagonal[pairs[is_diagonal, 0]] = values[is_diagonal]
        self._validate_diagonal(diagonal, samples)
        correlations = values / np.sqrt(diagonal[pairs].prod(axis=1))
        for index in np.flatnonzero(~(correlations <= _MAX_CORRELATION) | np.isinf(values))[:1]:
            self._reject_entry(values[index], samples[pairs[index]])

        labels = families.label_families(len(samples), pairs)
        families.check_family_size(families.get_largest_size(labels))
        for batch in families.group_families(labels):
            matrices = _gather_entries(batch, pairs, correlations, len(samples))
            yield from zip(batch, matrices, strict=True)

    def _validate_matrix(self, matrix: Matrix, samples: Indices) -> None:
        self._validate_diagonal(matrix.diagonal(), samples)
        scales = np.sqrt(matrix.diagonal())
        for start in range(0, len(matrix), _ROWS_PER_CHUNK):
            chunk = slice(start, start + _ROWS_PER_CHUNK)
            rows, units = matrix[chunk], np.outer(scales[chunk], scales)
            is_invalid = ~np.isfinite(rows) | (rows > _MAX_CORRELATION * units)
            for i, j in np.argwhere(is_invalid)[:1]:
                self._reject_entry(rows[i, j], samples[[start + i, j]])
            is_asymmetric = np.abs(rows - matrix[:, chunk].T) > _MAX_ASYMMETRY * units
            for i, j in np.argwhere(is_asymmetric)[:1]:
                raise InputError(
                    f"{self.table.source} is not symmetric: it has {rows[i, j]:g} and "
                    f"{matrix[j, start + i]:g} for {self._format_pair(samples[[start + i, j]])}"
                )

    def _validate_diagonal(self, diagonal: Floats, samples: Indices) -> None:
        for index in np.flatnonzero(~(np.isfinite(diagonal) & (diagonal > 0)))[:1]:
            hint = "; is it a matrix of distances?" if diagonal[index] == 0 else ""
            raise InputError(
                f"{self.table.source} has {diagonal[index]:g} on its diagonal, for the sample "
                f"{self.sample_ids[samples[index]]!r}, where a positive number is required{hint}"
            )

    def _reject_entry(self, value: float, pair: Indices) -> NoReturn:
        problem = "far more than the diagonal" if np.isfinite(value) else "not a finite number"
        raise InputError(
            f"{self.table.source} has {value:g} for {self._format_pair(pair)}, which is {problem}"
        )

    def _format_pair(self, pair: Indices) -> str:
        return f"the samples {self.sample_ids[pair[0]]!r} and {self.sample_ids[pair[1]]!r}"


def _match_samples(table: KinshipTable, sample_ids: list[str]) -> Indices:
    """Returns the row of each sample, or -1. A sample's ID is its IID, or FID_IID."""
    ids = table.ids
    if ids is not None and not ids.length:
        return np.full(len(sample_ids), -1, np.intp)
    individuals = (ids and ids.individuals) or []
    is_unlabelled = are_default_labels(individuals) and not set(sample_ids) <= set(individuals)
    if ids is None or (is_unlabelled and ids.families is None):
        if table.dimension != len(sample_ids):
            raise InputError(
                f"{table.source} has {table.dimension:,} rows and no sample IDs, but the genotypes "
                f"have {len(sample_ids):,} samples ({format_truncated_list(sample_ids, 3)}); "
                "label its rows, or give a row for each sample, in their order"
            )
        return np.arange(len(sample_ids))

    candidates = [individuals]
    if ids.families is not None:
        candidates.append(list(map("{}_{}".format, ids.families, individuals, strict=True)))
    matches = [(find_indices(sample_ids, row_ids), row_ids) for row_ids in candidates]
    rows, row_ids = max(matches, key=lambda match: np.count_nonzero(match[0] >= 0))
    used_ids = set(sample_ids)
    require_unique([name for name in row_ids if name in used_ids], f"{ids.source}: the sample IDs")
    check_join(sample_ids, row_ids, rows, Path(ids.source), "the genotypes")
    return rows


def _centre_similarities(matrix: Matrix) -> Matrix:
    """Removes, in place, a large constant from a matrix of all samples.

    The intercept absorbs that constant, so it would only shrink the residual variance.
    """
    means, diagonal = matrix.mean(axis=1), matrix.diagonal()
    centred_diagonal = diagonal - 2 * means + means.mean()
    is_uncentred = means.mean() > _MAX_UNCENTRED_MEAN * diagonal.mean()
    if is_uncentred and (centred_diagonal > 1e-6 * diagonal).all():
        matrix -= means
        matrix -= (means - means.mean())[:, None]
    return matrix


def _gather_entries(batch: Indices, pairs: Indices, values: Floats, sample_count: int) -> Floats:
    """Returns the matrix of each family in `batch`, with a unit diagonal."""
    block_count, size = batch.shape
    flat_indices = np.full(sample_count, -1)
    flat_indices[batch.ravel()] = np.arange(batch.size)
    first, second = flat_indices[pairs].T
    is_member = first >= 0
    first, second = np.sort([first[is_member], second[is_member]], axis=0)
    matrices = np.tile(np.eye(size), (block_count, 1, 1))
    matrices[first // size, first % size, second % size] = values[is_member]
    matrices[first // size, second % size, first % size] = values[is_member]
    return matrices
