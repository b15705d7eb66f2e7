"""The result of a scan or a beam search."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.frames import concat_frames_diagonally, take_rows
from credloci._utils.logging import format_count, format_truncated_list, log_notes
from credloci._utils.types import Indices
from credloci.data.dataset import Dataset
from credloci.data.fingerprint import digest_covariates
from credloci.data.sites import Sites
from credloci.data.variant_lists import add_coordinate_columns
from credloci.data.variant_sets import VariantSets
from credloci.epistasis import display, verdicts
from credloci.epistasis.header import ScanHeader, ShardState
from credloci.epistasis.loci.grouping import group_models, select_findings
from credloci.epistasis.loci.partners import LdPartners, compute_ld_partners
from credloci.epistasis.ranking import (
    SCAN_COLUMNS,
    build_interaction_frame,
    build_ranked_frame,
    build_result_frame,
)
from credloci.epistasis.search import Search
from credloci.errors import InputError
from credloci.output.display import DisplayMixin, DisplayTable
from credloci.output.files import write_files
from credloci.output.overwriting import require_replaceable_by_result
from credloci.output.tables import is_parquet, iter_tsv, make_table_writer


@dataclass(frozen=True, eq=False, repr=False)
class ScanResult(DisplayMixin):
    """The best models of a scan.

    Both frames have a row for each model, with the columns `snps` (a list of names), `order`, `n`
    (the number of samples used), `score`, `evidence` (the score minus, if the size prior applies,
    the log of the number of models of that order) and `gain` (the score minus the best score of a
    proper subset). `assess` adds more.

    Attributes:
        models: The top models of each order by score, sorted by descending evidence.
        interactions: The top models of each order above 1 by descending `interaction_score`: minus
            the log of the interaction's p-value times the number of models of its order. `beta`
            and `se` are those of the product term. With `rank_by="gain"`, and after a beam search,
            they are the top models by descending gain.
        exhaustive: Whether every model was scored. After a beam search, better ones may exist.
        searched: The number of models of each order that were scored, by all shards together.
        unscored: The number of those that had no called case or no called control, or a
            quantitative trait with no variance.
        notes: Notes on excluded samples, SNPs and models, and on adjustments.
    """

    models: pl.DataFrame
    interactions: pl.DataFrame
    exhaustive: bool
    searched: dict[int, int]
    unscored: dict[int, int]
    notes: tuple[str, ...]
    # The sites of the SNPs that occur in either list, and their indices in the data set.
    _sites: Sites
    _snp_indices: Indices
    _search: Search
    # The settings of `assess`, under their stored keys. None before assessment.
    _assessment: dict[str, object] | None = None
    # The digest of the covariates that the tests of `assess` adjusted for.
    _covariate_digest: str | None = None
    # None unless this is one shard of a scan.
    _shard_state: ShardState | None = None
    # A row for each of `_sites`, if the result was saved or pickled. Read `_ld_partners` instead.
    _stored_ld_partners: LdPartners | None = None

    @classmethod
    def _from_native(
        cls,
        order_results: list[_native.OrderResult],
        search: Search,
        notes: tuple[str, ...],
        *,
        exhaustive: bool,
        shard_state: ShardState | None = None,
        sites: Sites | None = None,
        snp_indices: Indices | None = None,
    ) -> Self:
        """Build a result from the core's top lists.

        The lists index `sites`, by default those of the data set. If `sites` is a subset,
        `snp_indices` has its indices in the data set. A list by interaction score has no other
        statistics yet.
        """
        if sites is None:
            sites = search.require_data().variant_sites
        snp_names = pl.Series("snps", sites.names, pl.String)
        model_counts = search.model_counts if search.size_prior else {}
        if search.rank_by == "gain":
            interactions = build_ranked_frame(order_results, "by_gain", snp_names, model_counts)
        else:
            interactions = build_interaction_frame(order_results, snp_names)
        member_arrays = [
            order_result[list_name]["snps"]
            for order_result in order_results
            for list_name in ("by_score", "by_gain", "by_interaction")
        ]
        listed_indices = np.flatnonzero(np.bincount(np.concatenate(member_arrays)))
        hits = cls(
            models=build_ranked_frame(order_results, "by_score", snp_names, model_counts),
            interactions=interactions,
            exhaustive=exhaustive,
            searched={result["order"]: result["searched"] for result in order_results},
            unscored={result["order"]: result["unscored"] for result in order_results},
            notes=notes,
            _sites=sites.take(listed_indices),
            _snp_indices=listed_indices if snp_indices is None else snp_indices[listed_indices],
            _search=search,
            _shard_state=shard_state,
        )
        # A shard's counts are partial, so `merge` adds the note.
        return hits._add_unscored_note() if shard_state is None else hits

    def _add_unscored_note(self) -> Self:
        """Log the number of unscored models, if any, and return a copy with that note."""
        unscored_count = sum(self.unscored.values())
        if not unscored_count:
            return self
        if self._search.trait.scale:
            reason = "in whose samples the trait does not vary"
        else:
            reason = "with no called case or no called control"
        new_notes = log_notes([f"left out {format_count(unscored_count, 'model')} {reason}"])
        return replace(self, notes=new_notes + self.notes)

    @property
    def shard(self) -> tuple[int, int] | None:
        """The shard's number, from 1, and the number of shards. None for a complete result."""
        if self._shard_state is None:
            return None
        return self._shard_state.shard.number, self._shard_state.shard.shards

    @property
    def rank_by(self) -> str:
        """What orders `interactions`: "interaction" or "gain"."""
        return self._search.rank_by

    @property
    def is_assessed(self) -> bool:
        """Whether the frames have the columns of `assess`."""
        return self._assessment is not None

    @cached_property
    def groups(self) -> pl.DataFrame:
        """`interactions`, with one row for each pair or larger set of loci, best first.

        A row has the columns of the group's best model, and `model_count`. If there is a map,
        `chromosome` and `position` (of the best model) and `start` and `end` (of all the group's
        SNPs) are lists with a value for each side. After `assess`, a model with a significant
        `p_interaction` precedes any without.
        """
        return group_models(self.interactions, self._sites, self._ld_partners)

    @cached_property
    def _ld_partners(self) -> LdPartners | None:
        """None for a result of format version 1 without its data set."""
        if self._stored_ld_partners is None and self._search.data is not None:
            return compute_ld_partners(self._search, self._snp_indices)
        return self._stored_ld_partners

    def __getstate__(self) -> dict[str, Any]:
        """Add the record of LD, because the data set is not pickled."""
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        return state | {"_stored_ld_partners": self._ld_partners}

    def _get_top_lists(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return self.models, self.interactions

    def findings(self) -> list[str]:
        """Summarise the verdicts of `assess`.

        Returns:
            A few sentences, the one on interactions first. They count loci, as `groups` does.

        Raises:
            InputError: The result is not assessed, or is only one shard of a scan.

        >>> import credloci as cl
        >>> cl.assess(cl.scan(cl.example_cohort(), orders=1), permutations=0).findings()
        ['An effect of its own is shown for strong.']
        """
        if not require_merged(self).is_assessed:
            raise InputError("there are no findings before `assess`")
        models = concat_frames_diagonally([self.interactions, self.models])
        models = select_findings(models, self._sites, lambda: self._ld_partners)
        return list(verdicts.summarise_verdicts(models, self._has_searched_interactions()))

    def _has_searched_interactions(self) -> bool:
        return max(self.searched) > 1

    def _get_unique_models(self) -> pl.DataFrame:
        """Return the distinct models of both lists, by descending evidence."""
        models = concat_frames_diagonally(self._get_top_lists())
        first_indices, _ = VariantSets.from_names(models["snps"], self._sites.names).find_unique()
        row_indices = np.sort(first_indices)
        evidence = models["evidence"].to_numpy()[row_indices]
        return take_rows(models, row_indices[np.argsort(-evidence, kind="stable")])

    def to_frame(self) -> pl.DataFrame:
        """Concatenate both lists.

        Returns:
            The rows of `models` and then of `interactions`, with that name in the column `list`.
            If they are known, `chromosome` and `position` follow, as lists with a value for each
            SNP. A beam search adds `exhaustive`, which is false. The columns of `assess` come next,
            and `interaction_score`, `beta` and `se` last.

        >>> import credloci as cl
        >>> hits = cl.scan(cl.example_cohort(), snps=["left", "right"], top=1)
        >>> hits.to_frame().select("list", "order").rows()
        [('models', 2), ('models', 1), ('interactions', 2)]
        """
        lists = {"models": self.models, "interactions": self.interactions}
        labelled_frames = [
            frame.hstack([pl.Series("list", [name]).new_from_index(0, frame.height)])
            for name, frame in lists.items()
        ]
        table = concat_frames_diagonally(labelled_frames)
        columns = add_coordinate_columns(table, self._sites).get_columns()
        if not self.exhaustive:
            columns.append(pl.Series("exhaustive", np.full(table.height, False)))
        later_names = set(self.interactions.columns) - set(SCAN_COLUMNS)
        return build_result_frame(sorted(columns, key=lambda column: column.name in later_names))

    def write(self, path: str | PathLike[str]) -> None:
        """Save `to_frame()` atomically.

        Args:
            path: A .tsv or .csv file (optionally with .gz), or a .parquet file. Only Parquet also
                holds the settings that `read_scan` and `merge` need.

        Raises:
            InputError: The file cannot be written, or exists and is not an earlier result, or the
                result is a shard and `path` is not .parquet.

        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> import credloci as cl
        >>> hits = cl.scan(cl.example_cohort(), snps=["left", "right"], top=1)
        >>> with TemporaryDirectory() as directory:
        ...     hits.write(Path(directory, "hits.csv"))
        ...     Path(directory, "hits.csv").read_text().splitlines()[0]
        'snps,order,n,score,evidence,gain,list,interaction_score,beta,se'
        """
        table = self.to_frame()
        metadata = None
        if is_parquet(path):
            metadata = self._build_header().to_metadata(table)
        elif self._shard_state is not None:
            raise InputError(f"cannot write {path}: a shard must be saved as .parquet")
        require_replaceable_by_result(path)
        write_files({path: make_table_writer(table, path, metadata)})

    def _build_header(self) -> ScanHeader:
        return ScanHeader(
            exhaustive=self.exhaustive,
            searched=self.searched,
            unscored=self.unscored,
            notes=self.notes,
            sites=self._sites,
            snp_indices=self._snp_indices,
            search=self._search,
            assessment=self._assessment,
            covariate_digest=self._covariate_digest,
            shard_state=self._shard_state,
            ld_partners=self._ld_partners,
        )

    def iter_tsv(self) -> Iterator[str]:
        """Format `to_frame()` as tab-separated text.

        Returns:
            An iterator over chunks of the text that `write` saves in a .tsv file.

        >>> import credloci as cl
        >>> hits = cl.scan(cl.example_cohort(), snps=["left", "right"], top=1)
        >>> "".join(hits.iter_tsv()).splitlines()[0].split()[:7]
        ['snps', 'order', 'n', 'score', 'evidence', 'gain', 'list']
        """
        return iter_tsv(self.to_frame())

    def describe(self) -> str:
        """Summarise the search.

        Returns:
            One line with the kind of search and the number of models scored.

        >>> import credloci as cl
        >>> cl.scan(cl.example_cohort(), orders=1).describe()
        'Scan of 5,000 models'
        """
        models = format_count(sum(self.searched.values()), "model")
        if self._shard_state is not None:
            return f"Shard {self._shard_state.shard} of a scan of {models}"
        if self.exhaustive:
            return f"Scan of {models}"
        return f"Beam search of {models}, not exhaustive"

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        has_interactions = self._has_searched_interactions()
        if has_interactions:
            yield display.build_group_table(self.groups, rows, self.rank_by)
        yield display.build_model_table(self.models, rows, self.exhaustive)
        if has_interactions and rows is None and self.groups.height < self.interactions.height:
            yield display.build_interaction_table(self.interactions, rows, self.rank_by)


def require_scan_result(hits: object, data: Dataset | None = None) -> ScanResult:
    """Check the type of `hits`, and attach `data` after checking that it is what was scanned."""
    if not isinstance(hits, ScanResult):
        raise InputError(
            f"expected what `scan` or `beam_search` returns, not {type(hits).__name__}"
        )
    if data is None:
        return hits
    search = hits._search.with_data(data)
    if hits._assessment is not None:
        covariates: Any = hits._assessment["covariates of the tests"]
        if digest_covariates(data, covariates) != hits._covariate_digest:
            raise InputError(
                f"`data` has other values of {format_truncated_list(covariates)} than the result "
                "was assessed with"
            )
    return replace(hits, _search=search)


def require_merged(hits: ScanResult) -> ScanResult:
    """Return `hits`, or raise if it is only one shard of a scan."""
    if hits._shard_state is not None:
        shard = hits._shard_state.shard
        raise InputError(f"this is only shard {shard} of a scan; `merge` them all first")
    return hits
