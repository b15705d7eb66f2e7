"""Tables of causal configurations and their prior probabilities."""

from os import PathLike

from credloci._utils.parsing import parse_numbers
from credloci._utils.validation import as_path, require_unique
from credloci.data.column_names import require_column
from credloci.io.tables import read_named_columns


def read_configuration_priors(path: str | PathLike[str]) -> dict[tuple[str, ...], float]:
    r"""Read the `prior_configurations` argument of `finemap` from a text table.

    Args:
        path: A table with the columns `variants` and `prior`. A cell of `variants` holds
            comma-separated names, or is empty for the configuration with no causal variant.

    Returns:
        The prior of each configuration, keyed by the tuple of its variant names. A missing prior
        is NaN.

    Raises:
        InputError: The file cannot be read, lacks a column, repeats a configuration, or has a
            prior that is not a number.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "priors.tsv")
    ...     _ = path.write_text("variants\tprior\na\t0.8\na,b\t0.2\n")
    ...     read_configuration_priors(path)
    {('a',): 0.8, ('a', 'b'): 0.2}
    """
    path = as_path("path", path)
    _, named_columns = read_named_columns("path", path)
    columns = dict(named_columns)
    variant_column = columns[require_column("variants", columns, str(path))]
    prior_column = columns[require_column("prior", columns, str(path))]
    configurations = list(map(_parse_configuration, variant_column.to_list()))
    require_unique(list(map(",".join, configurations)), f"{path}: the configurations")
    priors = parse_numbers(prior_column, "prior", path).tolist()
    return dict(zip(configurations, priors, strict=True))


def _parse_configuration(cell: str) -> tuple[str, ...]:
    return tuple(name for name in map(str.strip, cell.split(",")) if name)
