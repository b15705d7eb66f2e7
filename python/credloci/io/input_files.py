"""The files behind one input path."""

from os import PathLike
from pathlib import Path

from credloci._utils.validation import as_path
from credloci.io.genotypes.qtl2_control import list_controlled_files
from credloci.io.loco import list_prediction_files
from credloci.output.filesets import list_fileset_files


def list_input_files(path: str | PathLike[str]) -> list[Path]:
    """List the files that belong to an input, so that a caller can avoid overwriting them.

    Args:
        path: Any input file, or a fileset's prefix.

    Returns:
        The regular files that exist: `path` itself, and its variant and sample files and indexes,
        or the files that a qtl2 control file or REGENIE's _pred.list names.

    Raises:
        InputError: `path` is not a string or a path.

    >>> from tempfile import TemporaryDirectory
    >>> import credloci as cl
    >>> with TemporaryDirectory() as directory:
    ...     cl.simulate().write(Path(directory, "sim.bed"))
    ...     [file.name for file in list_input_files(Path(directory, "sim"))]
    ['sim.bed', 'sim.bim', 'sim.fam']
    """
    path = as_path("path", path)
    return list_fileset_files(path) + list_controlled_files(path) + list_prediction_files(path)
