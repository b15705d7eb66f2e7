"""Replicate the study of Jiang et al. (2011), with the published values in parentheses.

MODELS has the 70 penetrance tables of Velez et al. (2007). PRINTED has the paper's Tables 1, 3 and
4, in the columns table ("correct", "recall" or "hard"), criterion, n200, n400, n800 and n1600.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import click
import polars as pl
from harness import make_timer, print_markdown, report_targets_and_exit, run_command

SAMPLE_SIZES = [200, 400, 800, 1600]
# The output table and column of `credloci study` that correspond to each published table.
OUTPUT_COLUMNS = {
    "correct": ("summary", "correct"),
    "recall": ("summary", "recall"),
    "hard": ("hardest", "correct"),
}
# These differ from the paper for the reasons in docs/paper.md.
EXEMPT_CRITERIA = {"suz2", "epi1", "epi2"}
EXEMPT_CELLS = {("correct", "mml2", 1600)}


def run_study(models_path: str) -> tuple[dict[str, pl.DataFrame], float]:
    """Run `credloci study`, and return its tables and the elapsed seconds."""
    with tempfile.TemporaryDirectory() as directory:
        executable = Path(sys.executable).with_name("credloci")
        command = [executable, "study", "--models", models_path, "--out", f"{directory}/study"]
        seconds = make_timer(partial(run_command, *command))()
        tables = {
            name: pl.read_csv(f"{directory}/study.{name}.tsv", separator="\t")
            for name in ("summary", "hardest", "comparisons")
        }
    return tables, seconds


def is_exempt(table_name: str, criterion: str, sample_size: int) -> bool:
    """Return whether a cell is excluded from the targets."""
    return (
        table_name == "hard"
        or criterion in EXEMPT_CRITERIA
        or (table_name, criterion, sample_size) in EXEMPT_CELLS
    )


@click.command(help=__doc__)
@click.argument("models_path", metavar="MODELS", type=click.Path(exists=True))
@click.argument("published_path", metavar="PRINTED", type=click.Path(exists=True))
def main(models_path: str, published_path: str) -> None:
    tables, seconds = run_study(models_path)
    published_rows = {
        row[:2]: row[2:] for row in pl.read_csv(published_path, separator="\t").iter_rows()
    }
    score_errors: list[float] = []
    mdr_errors: list[float] = []
    for table_name, (output_name, column) in OUTPUT_COLUMNS.items():
        rows = []
        for (criterion,), group in tables[output_name].group_by("criterion", maintain_order=True):
            values = group[column]
            cells = [f"{value:.0f}" for value in [*values, values.sum()]]
            if expected_values := published_rows.get((table_name, criterion)):
                for index, expected in enumerate([*expected_values, sum(expected_values)]):
                    cells[index] += f" ({expected})"
                errors = mdr_errors if criterion == "mdr" else score_errors
                for size, value, expected in zip(
                    SAMPLE_SIZES, values, expected_values, strict=True
                ):
                    if not is_exempt(table_name, criterion, size):
                        errors.append(abs(value - expected))
            rows.append([f"`{criterion}`", *cells])
        rows.sort(key=lambda row: -int(row[-1].split()[0]))
        print_markdown([table_name, *map(str, SAMPLE_SIZES), "total"], rows)
    click.echo(tables["comparisons"].group_by("models", maintain_order=True).head(7).write_csv())
    score_error = max(score_errors)
    mdr_error = max(mdr_errors)
    report_targets_and_exit(
        {
            f"the scores are within 200 of Tables 1 and 3: {score_error:.0f}": score_error <= 200,
            f"MDR is within 400: {mdr_error:.0f}": mdr_error <= 400,
            f"the study takes under 300 seconds: {seconds:.0f}": seconds < 300,
        }
    )


if __name__ == "__main__":
    main()
