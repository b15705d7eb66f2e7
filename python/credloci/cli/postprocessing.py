"""The steps after a search: assess its models, write them, fine-map them and write a report."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import click

import credloci as cl
from credloci.cli.options import common, parsers
from credloci.cli.output import write_result
from credloci.cli.paths import check_outputs
from credloci.cli.report import ReportWriter, report_option
from credloci.epistasis.options import AssessmentOptions
from credloci.output.disclosure import DEFAULT_MIN_CELL_SIZE
from credloci.output.files import has_content

# Unlike `assess`, a command runs permutations only on request: each one repeats the search.
DEFAULT_PERMUTATIONS = 0

# The keywords that both the search and `assess` receive.
_SHARED_KEYWORDS = ("backend", "progress", "checkpoint", "checkpoint_every", "client")

postprocessing_options = common.combine_options(
    click.option(
        "--min-distance",
        type=click.FloatRange(0),
        default=AssessmentOptions.min_distance,
        metavar="BP|CM",
        help="The minimum distance between the SNPs of an interaction.  "
        "[default: 1000000, or 1 with a map in cM]",
    ),
    click.option(
        "--max-r2",
        type=click.FloatRange(0, 1),
        default=AssessmentOptions.max_r2,
        show_default=True,
        metavar="R2",
        help="The maximum LD between the SNPs of an interaction.",
    ),
    click.option(
        "--finemap",
        type=parsers.parse_path,
        metavar="PREFIX",
        help="Also write credible sets for each side of each interaction.",
    ),
    report_option,
    click.option(
        "--min-cell-size",
        type=click.IntRange(1),
        default=DEFAULT_MIN_CELL_SIZE,
        show_default=True,
        metavar="N",
        help="The report hides the trait in cells of fewer samples.",
    ),
)


@dataclass(frozen=True, kw_only=True)
class PostProcessor:
    output_path: str | None
    finemap_prefix: str | None
    report: ReportWriter
    min_cell_size: int
    assess_options: dict[str, Any]

    @classmethod
    def pop_from(cls, settings: dict[str, Any]) -> Self:
        """Remove the options that the search does not take from a command's `settings`.

        They and the output paths are checked, so that a mistake does not cost a search.
        """
        assess_options = {
            "min_distance": settings.pop("min_distance"),
            "max_r2": settings.pop("max_r2"),
            # `beam` has neither of these options.
            "permutations": settings.pop("permutations", DEFAULT_PERMUTATIONS),
            "seed": settings.pop("seed", AssessmentOptions.seed),
        }
        AssessmentOptions.from_arguments(**assess_options)
        assess_options |= {name: settings[name] for name in _SHARED_KEYWORDS if name in settings}
        output_path = settings.pop("out")
        finemap_prefix = settings.pop("finemap")
        check_outputs(
            [] if output_path is None else [output_path],
            [] if finemap_prefix is None else cl.InteractionMap.paths(finemap_prefix),
        )
        return cls(
            output_path=output_path,
            finemap_prefix=finemap_prefix,
            report=ReportWriter.start(settings.pop("report")),
            min_cell_size=settings.pop("min_cell_size"),
            assess_options=assess_options,
        )

    def run(self, hits: cl.ScanResult, *, show_all_rows: bool) -> None:
        """Assess `hits`, and write all the output files or none."""
        click.echo(_describe_search(hits), err=True)
        try:
            hits = self._assess(hits)
            interaction_map = self._finemap(hits)
        except BaseException:
            self._save_incomplete_result(hits, show_all_rows=show_all_rows)
            raise
        write_result(
            hits,
            self.output_path,
            show_all_rows=show_all_rows,
            write_other_files=partial(self._write_other_files, hits, interaction_map),
        )
        if hits.shard is None:
            print_findings(hits)
        if interaction_map is not None:
            click.echo(f"{interaction_map.describe()}.", err=True)

    def _assess(self, hits: cl.ScanResult) -> cl.ScanResult:
        try:
            return cl.assess(hits, **self.assess_options)
        except cl.CredlociError as error:
            raise click.ClickException(f"the models could not be assessed: {error}") from None

    def _finemap(self, hits: cl.ScanResult) -> cl.InteractionMap | None:
        if self.finemap_prefix is None and self.report.path is None:
            return None
        return cl.finemap_interactions(hits, progress=self.assess_options["progress"])

    def _write_other_files(
        self, hits: cl.ScanResult, interaction_map: cl.InteractionMap | None
    ) -> None:
        if interaction_map is not None and self.finemap_prefix is not None:
            interaction_map.write(self.finemap_prefix)
        self.report.write(hits, interaction_map, self.min_cell_size)

    def _save_incomplete_result(self, hits: cl.ScanResult, *, show_all_rows: bool) -> None:
        """Save the result of a long search when a later step fails or is interrupted.

        Nothing is written for a shard, which could not be merged with assessed ones, or with a
        checkpoint, which already holds the search. An earlier result is never replaced.
        """
        if hits.shard is not None or self.assess_options.get("checkpoint") is not None:
            return
        if not hits.is_assessed:
            click.echo("Note: writing the unassessed result, with no verdicts.", err=True)
        output_path = self.output_path
        if output_path is not None and has_content(output_path):
            click.echo(
                f"Note: {output_path} is kept; this result goes to standard output.", err=True
            )
            output_path = None
        write_result(hits, output_path, show_all_rows=show_all_rows)


def print_findings(hits: cl.ScanResult) -> None:
    # Imported late, because it loads numpy and polars.
    from credloci.epistasis.inflation import compute_reported_inflation

    lines = ["", *hits.findings()]
    if (inflation := compute_reported_inflation(hits)) is not None:
        lines.append(f"{inflation.describe()}.")
    click.echo("\n".join(lines), err=True)


def _describe_search(hits: cl.ScanResult) -> str:
    scope = f"{sum(hits.searched.values()):,} models"
    if hits.shard is not None:
        shard_number, shard_count = hits.shard
        scope = f"shard {shard_number} of {shard_count} of {scope}"
    return (
        f"Searched {scope}; "
        f"kept {hits.models.height:,} by score and {hits.interactions.height:,} by {hits.rank_by}."
    )
