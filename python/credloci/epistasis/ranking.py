"""Conversion between the core's top lists, one for each order, and a ranked frame of models."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.frames import build_list_column
from credloci._utils.types import Indices
from credloci.data.variant_lists import index_list_column

# The columns that a search produces, before `assess` adds others.
SCAN_COLUMNS = ("snps", "order", "n", "score", "evidence", "gain")
# Those that a list by interaction score has in addition. They come last in every table.
INTERACTION_COLUMNS = ("interaction_score", "beta", "se")


def build_ranked_frame(
    order_results: list[_native.OrderResult],
    list_name: Literal["by_score", "by_gain"],
    snp_names: pl.Series,
    model_counts: dict[int, int],
) -> pl.DataFrame:
    """Return the models of all orders, by descending evidence ("by_score") or gain ("by_gain").

    Evidence is the score minus the log of `model_counts[order]`. An absent order has no penalty.
    """
    blocks: list[dict[str, NDArray[Any]]] = []
    for order_result in order_results:
        order = order_result["order"]
        top_list = order_result[list_name]
        blocks.append(
            {
                "order": np.full(len(top_list["n"]), order, np.int64),
                "n": top_list["n"].astype(np.int64),
                "score": top_list["score"],
                "evidence": top_list["score"] - math.log(model_counts.get(order, 1)),
                "gain": top_list["gain"],
            }
        )
    sort_column = "evidence" if list_name == "by_score" else "gain"
    snp_arrays = [order_result[list_name]["snps"] for order_result in order_results]
    return _build_sorted_frame(blocks, snp_arrays, snp_names, sort_column)


def build_interaction_frame(
    order_results: list[_native.OrderResult], snp_names: pl.Series
) -> pl.DataFrame:
    """Return `snps`, `order` and `interaction_score`, by descending score."""
    blocks: list[dict[str, NDArray[Any]]] = []
    for order_result in order_results:
        scores = order_result["by_interaction"]["interaction_score"]
        orders = np.full(len(scores), order_result["order"], np.int64)
        blocks.append({"order": orders, "interaction_score": scores})
    snp_arrays = [order_result["by_interaction"]["snps"] for order_result in order_results]
    return _build_sorted_frame(blocks, snp_arrays, snp_names, "interaction_score")


def _build_sorted_frame(
    blocks: list[dict[str, NDArray[Any]]],
    snp_arrays: list[NDArray[np.uint32]],
    snp_names: pl.Series,
    sort_column: str,
) -> pl.DataFrame:
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    snps = build_list_column(snp_names, np.concatenate(snp_arrays), columns["order"])
    sort_order = np.argsort(-columns[sort_column], kind="stable")
    if (np.diff(sort_order) < 0).any():
        snps = snps[sort_order]
        columns = {name: column[sort_order] for name, column in columns.items()}
    return pl.DataFrame({"snps": snps, **columns})


def build_result_frame(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Return a frame of `columns` in their order, with `INTERACTION_COLUMNS` moved to the end."""
    ranks = {name: rank for rank, name in enumerate(INTERACTION_COLUMNS, 1)}
    return pl.DataFrame(sorted(columns, key=lambda column: ranks.get(column.name, 0)))


def make_empty_interaction_list() -> _native.InteractionHits:
    return {"snps": np.zeros(0, np.uint32), "interaction_score": np.zeros(0)}


def extract_top_list(frame: pl.DataFrame, order: int, snp_names: list[str]) -> _native.Hits:
    """Return the models of one order in the core's form, with SNPs as indices into `snp_names`."""
    row_indices, snp_indices = _select_order(frame, order, snp_names)
    return {
        "snps": snp_indices,
        "n": frame["n"].to_numpy()[row_indices].astype(np.uint32),
        "score": frame["score"].to_numpy()[row_indices],
        "gain": frame["gain"].to_numpy()[row_indices],
    }


def extract_interaction_list(
    frame: pl.DataFrame, order: int, snp_names: list[str]
) -> _native.InteractionHits:
    """As `extract_top_list`, for the list by interaction score."""
    row_indices, snp_indices = _select_order(frame, order, snp_names)
    scores = frame["interaction_score"].to_numpy()[row_indices]
    return {"snps": snp_indices, "interaction_score": scores}


def _select_order(
    frame: pl.DataFrame, order: int, snp_names: list[str]
) -> tuple[Indices, NDArray[np.uint32]]:
    """Return the rows of `order`, and their concatenated SNPs."""
    row_indices = np.flatnonzero(frame["order"].to_numpy() == order)
    snp_indices, _ = index_list_column(frame["snps"].gather(row_indices), snp_names)
    return row_indices, snp_indices
