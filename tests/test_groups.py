"""Grouping a scan's interactions by pair of loci."""

import pickle
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import credloci as cl
import numpy as np
import pytest
from credloci.data.sites import Sites
from credloci.epistasis.loci.partners import PartnerIndex, compute_ld_partners
from polars.testing import assert_frame_equal

SAMPLE_COUNT = 300
CHROMOSOME_SIZE = 20
SPACING_CM = 2.0
CAUSAL_INDICES = (8, 31)


def with_sites(data, **columns):
    sites = Sites(data.snps, **columns)
    return cl.Dataset(data.packed_genotypes, sites, data.samples, data.phenotype_column, {})


def simulate_cross(unit="cM", is_shuffled=False):
    """Return doubled haploids with three chromosomes, and an interaction between the first two."""
    rng = np.random.default_rng(3)
    is_crossover = rng.random((SAMPLE_COUNT, 3 * CHROMOSOME_SIZE)) < SPACING_CM / 100
    is_crossover[:, ::CHROMOSOME_SIZE] = rng.random((SAMPLE_COUNT, 3)) < 0.5
    genotypes = 2 * np.logical_xor.accumulate(is_crossover, axis=1).astype(np.int8)
    first, second = genotypes[:, CAUSAL_INDICES].T - 1
    trait = first * second + rng.normal(size=SAMPLE_COUNT)
    genotypes[rng.random(genotypes.shape) < 0.02] = -1
    indices = rng.permutation(genotypes.shape[1]) if is_shuffled else np.arange(genotypes.shape[1])
    data = cl.Dataset.from_numpy(genotypes[:, indices], trait, [f"m{index}" for index in indices])
    chromosomes = [str(1 + index // CHROMOSOME_SIZE) for index in indices]
    centimorgans = SPACING_CM * (indices % CHROMOSOME_SIZE)
    if unit == "cM":
        return with_sites(data, chromosomes=chromosomes, genetic_positions=centimorgans)
    if unit == "bp":
        positions = 1 + (1e6 * centimorgans).astype(np.int64)
        return with_sites(data, chromosomes=chromosomes, positions=positions)
    return data


def simulate_independent_snps(spacing):
    """Return a cohort in which snp0 interacts with snp2 and, less strongly, with snp3."""
    rng = np.random.default_rng(5)
    genotypes = rng.binomial(2, 0.5, (600, 4))
    centred = genotypes - 1
    trait = centred[:, 0] * (1.5 * centred[:, 2] + centred[:, 3]) + rng.normal(size=600)
    positions = np.array([1, 50_000_000, 1, 1 + spacing])
    data = cl.Dataset.from_numpy(genotypes, trait)
    return with_sites(data, chromosomes=["1", "1", "2", "2"], positions=positions)


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("unit", ["cM", "bp", None])
def test_linked_markers_form_one_group(unit, is_shuffled):
    hits = cl.scan(simulate_cross(unit, is_shuffled), top=50)
    assert hits.groups["model_count"].to_list() == [50]
    assert_frame_equal(hits.groups[hits.interactions.columns], hits.interactions.head(1))
    assert set(hits.groups["snps"][0]) == {f"m{index}" for index in CAUSAL_INDICES}
    assert ("start" in hits.groups) == (unit is not None)


@pytest.mark.parametrize("unit", ["cM", "bp"])
def test_span_is_the_range_of_each_sides_positions(unit):
    hits = cl.scan(simulate_cross(unit, is_shuffled=True), top=50)
    models = hits.to_frame().filter(list="interactions").explode("chromosome", "position")
    group = hits.groups.row(0, named=True)
    positions = [models.filter(chromosome=name)["position"] for name in group["chromosome"]]
    assert group["start"] == [side.min() for side in positions]
    assert group["end"] == [side.max() for side in positions]
    assert hits.groups["start"].dtype == hits.groups["position"].dtype


@pytest.mark.parametrize(("spacing", "expected_counts"), [(2_000_000, [1, 1]), (50_000, [2])])
def test_independent_snps_share_a_locus_only_if_adjacent(spacing, expected_counts):
    groups = cl.scan(simulate_independent_snps(spacing), top=2).groups
    assert groups["model_count"].to_list() == expected_counts


def test_groups_match_plain_clumping():
    data = simulate_cross(unit=None)
    hits = cl.scan(data, orders=[2, 3], snps=data.snps[::2], top=150)
    calls = np.ma.masked_less(data.to_numpy(), 0)
    r2 = np.corrcoef((calls - calls.mean(axis=0)).filled(0).T) ** 2
    counts = {}
    for snps in hits.interactions["snps"]:
        model = tuple(data.get_snp_indices("snps", snps))
        matches = (
            lead
            for lead in counts
            if len(lead) == len(model)
            and any((r2[lead, order] >= 0.1).all() for order in permutations(model))
        )
        lead = next(matches, model)
        counts[lead] = counts.get(lead, 0) + 1
    assert len(counts) > 2
    expected = [([data.snps[index] for index in lead], count) for lead, count in counts.items()]
    assert hits.groups["snps", "model_count"].rows() == expected


def test_partners_are_found_across_blocks_and_within_the_window():
    genotypes = np.random.default_rng(1).integers(0, 3, (200, 5_200), np.int8)
    copies = np.array([1_000, 1_030, 4_000, 5_150])
    genotypes[:, copies] = genotypes[:, [0]]
    data = cl.Dataset.from_numpy(genotypes, np.arange(200) % 2)
    search = cl.scan(data, orders=1, top=1)._search
    index = PartnerIndex(compute_ld_partners(search, np.r_[copies, 2_000]))
    partners = [index.find_partners(row).tolist() for row in range(5)]
    assert partners == [[0, 1, 2], [0, 1, 2], [0, 1, 2, 3], [2, 3], [4]]


@pytest.mark.parametrize("unit", ["cM", None])
def test_groups_survive_saving_pickling_and_merging(unit, tmp_path):
    data = simulate_cross(unit, is_shuffled=True)
    options = {"orders": [2, 3], "snps": data.snps[:40], "top": 60}
    hits = cl.scan(data, **options)
    hits.write(tmp_path / "hits.parquet")
    shards = [cl.scan(data, **options, shard=(number, 3)) for number in (1, 2, 3)]
    for number, shard in enumerate(shards):
        shard.write(tmp_path / f"part{number}.parquet")
    for copy in (
        cl.read_scan(tmp_path / "hits.parquet"),
        pickle.loads(pickle.dumps(hits)),
        cl.merge(shards),
        cl.merge(sorted(tmp_path.glob("part*"), reverse=True)),
    ):
        assert_frame_equal(copy.groups, hits.groups, check_exact=True)


def test_version_1_result_is_grouped_by_position():
    hits = cl.read_scan(Path(__file__).parent / "stored" / "v1" / "hits.parquet")
    assert hits.groups["model_count"].sum() == hits.interactions.height > hits.groups.height
    sides = hits.groups.explode("position", "start", "end")
    assert (sides["position"] - sides["start"]).max() <= 1_000_000
    assert (sides["end"] - sides["position"]).max() <= 1_000_000
    assert "Interactions grouped by loci, by gain" in repr(hits)


def test_significant_model_leads_its_group():
    hits = cl.assess(cl.scan(simulate_cross(), top=5), permutations=0)
    p_values = hits.interactions["p_interaction"].clone().scatter(0, 0.5)
    hits = replace(hits, interactions=hits.interactions.with_columns(p_values))
    assert_frame_equal(hits.groups[hits.interactions.columns], hits.interactions[1])


def test_unmapped_marker_joins_its_locus_by_ld():
    data = simulate_cross()
    sites = data.variant_sites
    positions = sites.genetic_positions.copy()
    positions[CAUSAL_INDICES[0]] = np.nan
    hits = cl.scan(
        with_sites(data, chromosomes=sites.chromosomes, genetic_positions=positions), top=20
    )
    assert hits.groups["model_count", "position"].rows() == [(20, [None, 22.0])]
    assert "unmapped + 2:22.0 cM" in repr(hits)


@pytest.mark.parametrize("options", [{"orders": 1}, {"threshold": 1e6}])
def test_no_interactions_give_no_groups(options):
    groups = cl.scan(simulate_cross(), **options).groups
    assert (groups.height, groups.columns[-1]) == (0, "end")


def test_printed_result_leads_with_groups():
    hits = cl.scan(simulate_cross(), top=50)
    title, _, row, blank_line, *_ = hits.to_text().splitlines()
    assert (title, blank_line) == ("Interactions grouped by loci, by interaction score (1)", "")
    assert row.startswith("1:16.0 cM + 2:22.0 cM           50")
    assert "Interactions, by interaction score (50)" in hits.to_text(rows=None)


def test_findings_count_loci_and_give_coordinates():
    finding = cl.assess(cl.scan(simulate_cross(), top=10), permutations=0).findings()[0]
    assert finding.startswith("An interaction is shown for m8 + m31 at 1:16.0 cM + 2:22.0 cM (")
    assert "other" not in finding
    hits = cl.assess(cl.scan(simulate_independent_snps(2_000_000), top=2), permutations=0)
    assert "snp0 + snp2 at 1:1 + 2:1 (" in hits.findings()[0]
    assert hits.findings()[0].endswith(", and 1 other pair of loci.")


@pytest.mark.parametrize("name", ["hits.tsv", "hits.parquet"])
def test_saved_result_can_be_overwritten(name, tmp_path):
    hits = cl.scan(simulate_cross(), top=2)
    hits.write(tmp_path / name)
    hits.write(tmp_path / name)
