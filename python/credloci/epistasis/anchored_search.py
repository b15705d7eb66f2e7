"""The two stages of a two-stage search, under one score."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count
from credloci._utils.progress import progress_bar
from credloci.data.dataset import Dataset
from credloci.data.phenotype.categories import Categories
from credloci.epistasis.cohort import Cohort, resolve_categorical
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.preparation import PreparedSearch, prepare_search
from credloci.epistasis.ranking import make_empty_interaction_list
from credloci.epistasis.search_space import SearchSpace
from credloci.errors import InputError, TooLargeError

_MAX_ANCHOR_LEVELS = 32


@dataclass(frozen=True)
class Anchor:
    """The SNP or attribute that the screen conditions on, and that models may include."""

    name: str
    categories: Categories

    @classmethod
    def from_dataset(cls, data: Dataset, name: object) -> Self:
        if not isinstance(name, str):
            raise InputError(f"`anchor` must be the name of one SNP or attribute, not {name!r}")
        resolved_name, categories = resolve_categorical(data, name, "anchor")
        level_count = len(categories.labels)
        if level_count > _MAX_ANCHOR_LEVELS:
            raise TooLargeError(
                f"the anchor {name!r} has {level_count:,} levels, past the limit of "
                f"{_MAX_ANCHOR_LEVELS}; it is meant for a SNP or a status, not for a measurement"
            )
        status = data.phenotype_column.require()
        control_levels = set(categories.codes[status == 0].tolist()) - {-1}
        case_levels = set(categories.codes[status == 1].tolist()) - {-1}
        if len(control_levels | case_levels) < 2:
            raise InputError(f"the anchor {name!r} must vary among the cases and controls")
        if control_levels.isdisjoint(case_levels):
            raise InputError(f"no level of the anchor {name!r} has both cases and controls")
        return cls(resolved_name, categories)


@dataclass(frozen=True)
class AnchoredSearch:
    """A screen of single SNPs, and an exhaustive scan of the SNPs that pass it."""

    anchor: Anchor | None
    # The second stage, whose cohort is not conditioned on the anchor.
    prepared: PreparedSearch
    # Conditioned on the anchor too. Otherwise the anchor's main effect, which varies with each
    # SNP's missing calls, would determine which SNPs pass.
    screen_cohort: Cohort

    @classmethod
    def from_options(
        cls, data: Dataset, options: ScanOptions, space: SearchSpace, anchor: Anchor | None
    ) -> Self:
        """Prepare both stages. If there is an anchor, it must be first in `space.given`."""
        scan_space = space if anchor is None else replace(space, given=space.given[1:])
        prepared = prepare_search(data, options, scan_space)
        screen_cohort = Cohort.from_dataset(data, space.given, options.score, options.alpha)
        return cls(anchor, prepared, screen_cohort)

    @property
    def notes(self) -> list[str]:
        scan_notes = self.prepared.cohort.notes
        screen_notes = [note for note in self.screen_cohort.notes if note not in scan_notes]
        return self.prepared.notes + [f"the screen {note}" for note in screen_notes]

    def screen_snps(self, top: int) -> _native.Hits:
        """Return the `top` single SNPs, conditional on the anchor."""
        return self.prepared.rank_single_snps(self.screen_cohort, top)

    def scan_snps(self, snp_indices: list[int], progress: bool | None) -> list[_native.OrderResult]:
        """Score every model of these SNPs, without and with the anchor.

        The results are sorted by order, and an order can have one of each kind. The anchor's index
        is the number of SNPs in the data set.
        """
        requested_orders = self.prepared.request["orders"]
        if any(order > _native.MAX_ORDER for order in requested_orders):
            raise InputError(f"an order must be from 1 to {_native.MAX_ORDER}")
        locus_count = len(snp_indices) if self.anchor is None else len(snp_indices) + 1
        orders = sorted({order for order in requested_orders if order <= locus_count})
        if not orders:
            raise InputError(
                "no model of the requested `orders` can be formed from the "
                f"{format_count(len(snp_indices), 'SNP')} that passed the screen"
            )

        cohort = self.prepared.cohort.native
        order_results = self._scan_orders(cohort, snp_indices, orders, progress)
        if self.anchor is not None:
            categories = self.anchor.categories
            anchored_cohort = cohort.with_anchor(categories.codes, len(categories.labels))
            snp_orders = [order - 1 for order in orders]
            anchored_results = self._scan_orders(anchored_cohort, snp_indices, snp_orders, progress)
            if 1 in orders:
                anchored_results.insert(0, self._score_anchor_alone(anchored_cohort))
            order_results += map(self._insert_anchor, anchored_results)
        return sorted(order_results, key=lambda order_result: order_result["order"])

    def _scan_orders(
        self,
        cohort: _native.Cohort,
        snp_indices: list[int],
        orders: list[int],
        progress: bool | None,
    ) -> list[_native.OrderResult]:
        orders = [order for order in orders if 1 <= order <= len(snp_indices)]
        if not orders:
            return []
        request: _native.SearchRequest = {
            **self.prepared.request,
            "snps": snp_indices,
            "orders": orders,
        }
        with progress_bar("Scanning", progress) as on_progress:
            return _native.scan(self.prepared.data.packed_genotypes, cohort, request, on_progress)

    def _score_anchor_alone(self, anchored_cohort: _native.Cohort) -> _native.OrderResult:
        """Return the result of order 0: the model with no SNP, or no model if it has no score."""
        genotypes = self.prepared.data.packed_genotypes
        score = _native.score_model(genotypes, anchored_cohort, [])
        scores = np.array([] if score is None else [score])
        sample_count = _native.count_table(genotypes, anchored_cohort, []).sum()
        top_list: _native.Hits = {
            "snps": np.zeros(0, np.uint32),
            "n": np.full(len(scores), sample_count, np.uint32),
            "score": scores,
            "gain": scores,
        }
        return {
            "order": 0,
            "searched": 1,
            "unscored": 0,
            "by_score": top_list,
            "by_gain": top_list,
            "by_interaction": make_empty_interaction_list(),
        }

    def _insert_anchor(self, order_result: _native.OrderResult) -> _native.OrderResult:
        """Return a copy in which every model has the anchor as its first member."""
        order = order_result["order"]
        anchor_index = len(self.prepared.data.snps)

        def insert_into(top_list: _native.Hits) -> _native.Hits:
            members = top_list["snps"].reshape(len(top_list["n"]), order)
            return {**top_list, "snps": np.insert(members, 0, anchor_index, axis=1).ravel()}

        return {
            **order_result,
            "order": order + 1,
            "by_score": insert_into(order_result["by_score"]),
            "by_gain": insert_into(order_result["by_gain"]),
        }
