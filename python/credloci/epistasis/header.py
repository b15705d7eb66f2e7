"""The header of a saved scan, which is stored as JSON in the Parquet file's metadata.

Every key in this module is part of the file format.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from credloci._utils.types import Floats, Indices
from credloci.data.fingerprint import compute_digest
from credloci.data.sites import Sites
from credloci.epistasis.loci.partners import LdPartners
from credloci.epistasis.search import Search
from credloci.execution.units import Shard
from credloci.output import headers

HEADER_KEY = "credloci"
CHECKSUM_KEY = "credloci.sha256"
_FILE_KIND = "scan"


@dataclass(frozen=True, eq=False)
class ShardState:
    """The state that `merge` needs from a shard, in addition to its top lists."""

    shard: Shard
    # Each permutation's maximum evidence over the shard's units; -inf if it has none of them.
    permutation_maxima: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        number, shard_count = stored["shard"]
        maxima = [-np.inf if maximum is None else maximum for maximum in stored["noise"]]
        return cls(Shard(number, shard_count), np.array(maxima, np.float64))

    def to_json(self) -> dict[str, Any]:
        maxima = self.permutation_maxima.tolist()
        return {
            "shard": [self.shard.number, self.shard.shards],
            "noise": [None if maximum == -np.inf else maximum for maximum in maxima],
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanHeader:
    """The fields of a `ScanResult` other than its two tables."""

    exhaustive: bool
    searched: dict[int, int]
    unscored: dict[int, int]
    notes: tuple[str, ...]
    sites: Sites
    snp_indices: Indices
    search: Search
    assessment: dict[str, object] | None
    covariate_digest: str | None
    shard_state: ShardState | None
    # None in format version 1.
    ld_partners: LdPartners | None

    @classmethod
    def from_json(cls, stored: headers.Header) -> Self:
        model_counts, searched, unscored = {}, {}, {}
        for order, model_count, searched_count, unscored_count in stored["orders"]:
            model_counts[order] = model_count
            # A beam search may have scored no model of an order.
            if searched_count is not None:
                searched[order] = searched_count
                unscored[order] = unscored_count
        snps = stored["snps"]
        return cls(
            exhaustive=stored["exhaustive"],
            searched=searched,
            unscored=unscored,
            notes=tuple(stored["notes"]),
            sites=_parse_sites(snps),
            snp_indices=np.array(snps["numbers"], np.intp),
            search=Search.from_settings(stored["settings"], stored["data"], model_counts),
            assessment=stored["assessment"],
            covariate_digest=stored["tested_with"],
            shard_state=None if stored["shard"] is None else ShardState.from_json(stored["shard"]),
            ld_partners=LdPartners.from_json(stored["ld"]) if stored.get("ld") else None,
        )

    def to_json(self) -> headers.Header:
        return {
            "data": self.search.fingerprint,
            "settings": self.search.to_settings(),
            "assessment": self.assessment,
            "tested_with": self.covariate_digest,
            "exhaustive": self.exhaustive,
            "orders": [
                [order, model_count, self.searched.get(order), self.unscored.get(order)]
                for order, model_count in self.search.model_counts.items()
            ],
            "notes": self.notes,
            "snps": {"numbers": self.snp_indices.tolist(), **_format_sites(self.sites)},
            "shard": None if self.shard_state is None else self.shard_state.to_json(),
            "ld": None if self.ld_partners is None else self.ld_partners.to_json(),
        }

    def to_metadata(self, table: pl.DataFrame) -> dict[str, str]:
        """Return the Parquet metadata of a file that holds `table`."""
        text = headers.dumps(_FILE_KIND, self.to_json())
        return {HEADER_KEY: text, CHECKSUM_KEY: compute_checksum(text, table)}


def _format_sites(sites: Sites) -> dict[str, Any]:
    snps: dict[str, Any] = {
        "names": sites.names,
        "chromosomes": sites.chromosomes,
        "positions": None if sites.positions is None else sites.positions.tolist(),
    }
    if sites.genetic_positions is not None:
        snps["centimorgans"] = pl.Series(sites.genetic_positions, nan_to_null=True).to_list()
    return snps


def _parse_sites(snps: dict[str, Any]) -> Sites:
    positions, centimorgans = snps["positions"], snps.get("centimorgans")
    return Sites(
        snps["names"],
        snps["chromosomes"],
        None if positions is None else np.array(positions, np.int64),
        genetic_positions=None if centimorgans is None else np.array(centimorgans, np.float64),
    )


def parse_header(text: str, path: Path) -> headers.Header:
    """Return the JSON object in `text`, after checking its format and version."""
    return headers.loads(text, _FILE_KIND, path)


def compute_checksum(header_text: str, table: pl.DataFrame) -> str:
    return compute_digest(header_text, *table)
