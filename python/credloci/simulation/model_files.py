"""Reader for tables of penetrance models."""

import math
import re
from os import PathLike
from typing import Any

import numpy as np

from credloci import _native
from credloci._utils.columns import Column
from credloci._utils.logging import format_truncated_list
from credloci._utils.parsing import parse_numbers
from credloci._utils.types import Floats
from credloci._utils.validation import require_unique
from credloci.data.column_names import normalise_name, require_unique_columns
from credloci.errors import InputError
from credloci.io.tables import read_named_columns
from credloci.simulation.models import PenetranceModel, make_penetrance_column_names

_PENETRANCE_COLUMN_PATTERN = re.compile(rf"f[012]{{1,{_native.MAX_ORDER}}}")
_COLUMN_ALIASES = {"name": "model", "id": "model", "heritability": "h2", "h²": "h2"}
# Rounding penetrances to two or three digits changes the implied heritability and prevalence by
# less than this factor.
_MAX_MISMATCH_RATIO = 1.25
_ABSOLUTE_TOLERANCE = 1e-9


def read_models(path: str | PathLike[str] | Any) -> list[PenetranceModel]:
    """Read a table that has a penetrance model in each row.

    The columns `f00` to `f22` (or `f000` to `f222`, and so on) hold the penetrance for those
    minor allele counts, and `maf` (or `maf1`, `maf2` and so on) the minor allele frequencies. The
    optional columns `model`, `h2`, `snps` and `prevalence` give the model's name, its nominal
    heritability, its SNPs' names and its prevalence.

    Args:
        path: A delimited text file with a header, or a data frame.

    Returns:
        The models, in row order.

    Raises:
        InputError: The table cannot be read or has no rows, a required column or value is missing,
            a model is invalid, or `h2` or `prevalence` differs by more than a factor of 1.25 from
            the value that the penetrances and MAFs imply.

    >>> import polars as pl
    >>> read_models(pl.DataFrame({"maf": [0.5], "f0": [0.1], "f1": [0.2], "f2": [0.3]}))
    [<PenetranceModel: 1 SNP, MAF 0.5, heritability 0.0312, prevalence 0.2>]
    """
    source, columns = _read_columns(path)
    penetrance_columns, maf_columns = _find_required_columns(source, list(columns))
    values = _parse_required_values(source, columns, penetrance_columns + maf_columns)
    penetrances, mafs = np.hsplit(values, [len(penetrance_columns)])
    row_count = len(values)

    def get_optional_strings(name: str) -> list[str]:
        return columns[name].to_list() if name in columns else [""] * row_count

    def parse_optional_numbers(name: str) -> list[float]:
        if name not in columns:
            return [math.nan] * row_count
        numbers: list[float] = parse_numbers(columns[name], name, source).tolist()
        return numbers

    model_names = get_optional_strings("model")
    snp_lists = get_optional_strings("snps")
    require_unique([name for name in model_names if name], f"{source}: the models' names")
    heritabilities = parse_optional_numbers("h2")
    prevalences = parse_optional_numbers("prevalence")

    models = []
    for row in range(row_count):
        h2 = heritabilities[row]
        try:
            model = PenetranceModel(
                penetrances[row],
                mafs[row],
                name=model_names[row] or None,
                snps=re.findall(r"[^\s,;]+", snp_lists[row]) or None,
                nominal_heritability=None if math.isnan(h2) else h2,
            )
            _check_stated_value("h2", h2, model.heritability)
            _check_stated_value("prevalence", prevalences[row], model.prevalence)
        except InputError as error:
            raise InputError(f"{source}, row {row + 1}: {error}") from None
        models.append(model)
    return models


def _read_columns(path: object) -> tuple[str, dict[str, Column]]:
    """Return the source's name for messages, and its columns by canonical name."""
    source, raw_columns = read_named_columns("path", path)
    columns = []
    for raw_name, column in raw_columns:
        name = normalise_name(raw_name)
        columns.append((_COLUMN_ALIASES.get(name, name), column))
    require_unique_columns([name for name, _ in columns], source)
    return source, dict(columns)


def _find_required_columns(source: str, names: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of the penetrance columns, and those of the MAF columns."""
    orders = {len(name) - 1 for name in names if _PENETRANCE_COLUMN_PATTERN.fullmatch(name)}
    if len(orders) != 1:
        raise InputError(
            f"{source} must have one set of columns of penetrances, such as f00, f01, ... f22 for "
            f"two SNPs; it has {format_truncated_list(names)}"
        )
    (order,) = orders
    penetrance_columns = make_penetrance_column_names(order)
    maf_columns = [f"maf{number}" for number in range(1, order + 1)]
    if set(maf_columns).isdisjoint(names):
        maf_columns = ["maf"]
    if missing_columns := [name for name in penetrance_columns + maf_columns if name not in names]:
        raise InputError(f"{source} has no column {format_truncated_list(missing_columns)}")
    return penetrance_columns, maf_columns


def _parse_required_values(source: str, columns: dict[str, Column], names: list[str]) -> Floats:
    """Return the columns `names` as an array of shape (models, len(names)), with no NaN."""
    values = np.array([parse_numbers(columns[name], name, source) for name in names]).T
    if len(values) == 0:
        raise InputError(f"{source} has no models below its header")
    missing_cells = np.argwhere(np.isnan(values)).tolist()
    if missing_cells:
        row, column = missing_cells[0]
        raise InputError(f"{source}: {names[column]} in row {row + 1} has no value")
    return values


def _check_stated_value(column: str, stated_value: float, implied_value: float) -> None:
    """Raise if the values disagree. A NaN, which is a value that was not stated, passes."""
    if (
        implied_value > _MAX_MISMATCH_RATIO * stated_value + _ABSOLUTE_TOLERANCE
        or stated_value > _MAX_MISMATCH_RATIO * implied_value + _ABSOLUTE_TOLERANCE
    ):
        raise InputError(
            f"{column} is {stated_value:g}, but the penetrances and MAF imply {implied_value:.3g}; "
            f"check them, or omit {column}"
        )
