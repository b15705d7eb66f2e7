"""Checking and writing a report."""

from collections.abc import Mapping
from os import PathLike

from credloci._utils.optional import import_extra
from credloci._utils.validation import Names, as_name_list, as_path, validate_positive_int
from credloci.epistasis.assessment.interaction_map import InteractionMap
from credloci.epistasis.result import ScanResult
from credloci.errors import InputError
from credloci.finemapping.result import FinemapResult
from credloci.output.disclosure import DEFAULT_MIN_CELL_SIZE
from credloci.output.files import require_writable, write_files
from credloci.output.filesets import require_outside_filesets
from credloci.report.locus import build_locus_content
from credloci.report.page import render_page
from credloci.report.scan import build_scan_content


def check_report(path: str | PathLike[str]) -> None:
    """Check that a report can be rendered and written, so that a long run can fail early.

    Args:
        path: As for `write_report`.

    Raises:
        InputError: `path` does not end in .html or .htm, or is not writable, or matplotlib is not
            installed.

    >>> check_report("hits.pdf")
    Traceback (most recent call last):
    credloci.errors.InputError: cannot write hits.pdf: a report's name must end in .html
    """
    if as_path("path", path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: a report's name must end in .html")
    import_extra("matplotlib", "a report")
    require_outside_filesets(as_path("path", path))
    require_writable(path)


def write_report(
    result: ScanResult | FinemapResult,
    path: str | PathLike[str],
    *,
    mapped: InteractionMap | None = None,
    inputs: Mapping[str, object] | None = None,
    notes: Names = (),
    min_cell_size: int = DEFAULT_MIN_CELL_SIZE,
) -> None:
    """Write a result's findings, plots, tables, settings and notes as one HTML page.

    Args:
        result: The result of `scan`, `beam_search`, `assess` or `finemap`. A scan without verdicts
            is assessed first, with no permutations.
        path: The output file, whose name ends in .html or .htm.
        mapped: A scan's fine-mapped interactions. By default `finemap_interactions(result)`.
        inputs: Additional settings to show, such as the input files.
        notes: Additional notes to show.
        min_cell_size: A scan's plots hide the trait in cells of fewer samples, as in `risk_grid`,
            and in a cell that would reveal one by subtraction from the page's totals.

    Raises:
        InputError: `result` has another type, is an unmerged shard or is a scan without its
            genotypes, or `check_report(path)` fails.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import credloci as cl
    >>> fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], check_ld=False)
    >>> with TemporaryDirectory() as directory:
    ...     cl.write_report(fit, Path(directory, "locus.html"))
    ...     "Signal 1: snp0" in Path(directory, "locus.html").read_text("utf-8")
    True
    """
    check_report(path)
    min_cell_size = validate_positive_int("min_cell_size", min_cell_size)
    extra_notes = as_name_list("notes", notes)
    if isinstance(result, ScanResult):
        content = build_scan_content(result, mapped, min_cell_size)
    elif isinstance(result, FinemapResult):
        content = build_locus_content(result)
    else:
        raise InputError(f"a report is of a scan or a locus, not of {type(result).__name__}")
    page = render_page(content, inputs or {}, extra_notes)
    write_files({as_path("path", path): lambda file: file.write(page.encode())})
