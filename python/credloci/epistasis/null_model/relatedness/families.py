"""Families, which are the connected components of the related pairs, and their size limit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import format_count
from credloci._utils.types import Indices
from credloci.errors import TooLargeError

MAX_FAMILY_SIZE = 15_000


def label_families(sample_count: int, pairs: NDArray[Any]) -> Indices:
    """Returns each sample's family index, given `pairs` of shape (pairs, 2)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (sample_count, sample_count))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def label_matrix_families(matrix: NDArray[Any]) -> Indices:
    """Returns each row's family index, where a nonzero entry relates its row and its column."""
    labels = np.full(len(matrix), -1, np.intp)
    family_count = 0
    for start in range(len(matrix)):
        if labels[start] >= 0:
            continue
        labels[start] = family_count
        stack = [start]
        while stack:
            relatives = np.flatnonzero((matrix[stack.pop()] != 0) & (labels < 0))
            labels[relatives] = family_count
            stack += relatives.tolist()
        family_count += 1
    return labels


def group_families(labels: Indices) -> list[Indices]:
    """Returns the rows of the families of each size above 1, in the shape (families, size)."""
    sizes = np.bincount(labels)[labels]
    order = np.lexsort((labels, sizes))
    return [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]


def get_largest_size(labels: Indices) -> int:
    return int(np.bincount(labels).max())


def check_family_size(size: int) -> None:
    if size > MAX_FAMILY_SIZE:
        raise build_size_error(
            f"about {size:,} samples are related to each other, past the limit of "
            f"{MAX_FAMILY_SIZE:,} for one kinship matrix"
        )


def build_size_error(cause: str) -> TooLargeError:
    return TooLargeError(
        f"{cause}. Relatives give false interactions unless they are modelled: pass REGENIE's "
        "predictions (--loco), a sparse kinship of close relatives (--kinship FILE) or a list of "
        "unrelated samples (--keep); `--kinship none` takes all samples as unrelated"
    )


def describe_families(sizes: list[int]) -> str:
    """Returns a phrase such as "12 samples in 5 groups of 2 to 4", for ascending `sizes`."""
    size_range = f"{sizes[0]:,}" + (f" to {sizes[-1]:,}" if sizes[-1] > sizes[0] else "")
    if len(sizes) == 1:
        return f"{size_range} samples"
    return f"{sum(sizes):,} samples in {format_count(len(sizes), 'group')} of {size_range}"
