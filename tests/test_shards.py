"""Shards, merging, and saved results."""

import itertools
import json

import credloci as cl
import numpy as np
import polars as pl
import pytest
from credloci.execution.units import Shard, Units
from hypothesis import given, strategies as st

unit_ranges = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6)


def expand_units(units):
    return [unit for span in units.ranges for unit in range(*span)]


@given(unit_ranges, unit_ranges, st.integers(0, 50))
def test_unit_operations_match_set_operations(left_ranges, right_ranges, unit_count):
    left_set = {unit for span in left_ranges for unit in range(*span)}
    right_set = {unit for span in right_ranges for unit in range(*span)}
    left_units = Units.from_ranges(left_ranges)
    right_units = Units.from_ranges(right_ranges)
    assert (expand_units(left_units), len(left_units)) == (sorted(left_set), len(left_set))
    assert expand_units(left_units | right_units) == sorted(left_set | right_set)
    assert expand_units(left_units - right_units) == sorted(left_set - right_set)
    assert expand_units(left_units.take_first(unit_count)) == sorted(left_set)[:unit_count]


@given(st.integers(1, 3000), st.integers(1, 70), st.sampled_from([1, 3, 256]))
def test_shards_partition_units_evenly(unit_count, shard_count, round_count):
    units_by_shard = [
        expand_units(Shard(i + 1, shard_count).assign_units(unit_count, round_count))
        for i in range(shard_count)
    ]
    assert sorted(itertools.chain(*units_by_shard)) == list(range(unit_count))
    assert np.ptp(list(map(len, units_by_shard))) <= 1


def simulate_cohort(is_quantitative=False, seed=0):
    """Simulate a cohort with a confounder and a SNP with no calls, whose models are unscored.

    The effects are weak, so that verdicts depend on the permutations.
    """
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, 0.3, (400, 90)).astype(np.int8)
    calls[:, 50] = calls[:, 3]
    ancestry = calls[:, 7] + rng.normal(0, 0.3, 400)
    trait = calls[:, :7] @ np.linspace(0.1, 0.5, 7) + (calls[:, 20] ^ calls[:, 80]) % 2 + ancestry
    trait += rng.normal(size=400)
    calls[rng.random(calls.shape) < 0.02] = -1
    calls[:, 60] = -1
    attributes = {"site": np.resize(["a", "b"], 400), "pc": ancestry}
    if not is_quantitative:
        trait = trait > np.median(trait)
    return cl.Dataset.from_numpy(calls, trait, attributes=attributes)


@pytest.mark.parametrize(
    ("is_quantitative", "settings", "permutation_count", "shard_count"),
    [
        (False, {"orders": [1, 2, 3]}, 39, 5),
        (False, {"orders": [3, 1], "top": 500, "given": "site", "covariates": "pc"}, 19, 3),
        (False, {"orders": [2, 3], "threshold": 1.5, "score": "k2"}, 0, 40),
        (False, {"orders": [4], "snps": [f"snp{i}" for i in range(5, 90, 2)]}, 2, 7),
        (False, {"between": (["snp3", "snp20"], [f"snp{i}" for i in range(90)])}, 99, 2),
        (False, {"threshold": 1e6}, 3, 2),
        (True, {"orders": [1, 2, 3], "covariates": "pc"}, 19, 4),
        (True, {"orders": [1], "quantitative": "values"}, None, 1),
    ],
)
def test_merged_shards_match_unsharded_scan(
    tmp_path, is_quantitative, settings, permutation_count, shard_count
):
    data = simulate_cohort(is_quantitative)

    def run_scan(**shard_options):
        hits = cl.scan(data, **settings, **shard_options)
        return hits if permutation_count is None else cl.assess(hits, permutation_count, seed=4)

    expected = run_scan()
    shards = [run_scan(shard=(i + 1, shard_count)) for i in range(shard_count)]
    paths = [tmp_path / f"part{i}.parquet" for i in range(shard_count)]
    for shard, path in zip(shards, paths, strict=True):
        shard.write(path)
    for merged in (cl.merge(shards), cl.merge(paths[::-1])):
        assert (merged.notes, merged.unscored, merged.shard) == (
            expected.notes,
            expected.unscored,
            None,
        )
        for suffix in ("tsv", "parquet"):
            expected_path = tmp_path / f"unsharded.{suffix}"
            merged_path = tmp_path / f"merged.{suffix}"
            expected.write(expected_path)
            merged.write(merged_path)
            assert expected_path.read_bytes() == merged_path.read_bytes()


def test_p_fwer_and_verdicts_require_permutations_of_all_shards():
    data = simulate_cohort()
    shards = [cl.assess(cl.scan(data, 1, shard=(i, 30)), 19) for i in range(1, 31)]
    (shard_models,) = (shard.models for shard in shards if shard.models.height)
    assert shard_models["p_fwer"].null_count() == shard_models.height
    merged_models = cl.merge(shards).models
    assert merged_models.equals(cl.assess(cl.scan(data, 1), 19).models)
    assert (shard_models["verdict"] != merged_models["verdict"]).any()


@pytest.fixture
def shard_paths(tmp_path):
    paths = [tmp_path / f"part{i}.parquet" for i in (1, 2, 3)]
    for shard_number, path in enumerate(paths, 1):
        cl.assess(cl.scan(simulate_cohort(), [2, 3], shard=(shard_number, 3)), 0).write(path)
    return paths


def test_merge_reports_missing_or_duplicate_shards(shard_paths):
    with pytest.raises(cl.InputError, match="shard 2 of 3 is missing"):
        cl.merge(shard_paths[::2])
    with pytest.raises(cl.InputError, match="shards 1, 3 of 3 are missing"):
        cl.merge(shard_paths[1])
    duplicate_path = shard_paths[0].with_name("copy.parquet")
    duplicate_path.write_bytes(shard_paths[0].read_bytes())
    with pytest.raises(cl.InputError, match=r"1 of 3 is given twice: .*part1.* and .*copy"):
        cl.merge([*shard_paths, duplicate_path])
    with pytest.raises(cl.InputError, match="no shards"):
        cl.merge([])


@pytest.mark.parametrize(
    ("scan_options", "assess_options", "message"),
    [
        ({"data": simulate_cohort(seed=1)}, {}, "the genotypes"),
        ({"alpha": 4}, {}, r"`alpha` \(4.0 against 15.0\)"),
        ({"top": 99}, {}, "`top`"),
        ({"given": "site"}, {}, "`given`"),
        ({"snps": [f"snp{i}" for i in range(89)]}, {}, "`snps`"),
        ({"shard": (2, 4)}, {}, r"`shards` \(4 against 3\)"),
        ({}, {"permutations": 1}, "`permutations`"),
        ({}, {"covariates": "pc"}, "the covariates of the tests"),
        ({}, None, "was not assessed"),
        ({"shard": None}, {}, "a whole scan, not a shard"),
    ],
)
def test_merge_reports_shard_with_mismatched_data_or_settings(
    shard_paths, scan_options, assess_options, message
):
    hits = cl.scan(**{"data": simulate_cohort(), "orders": [2, 3], "shard": (2, 3)} | scan_options)
    if assess_options is not None:
        hits = cl.assess(hits, **{"permutations": 0} | assess_options)
    hits.write(shard_paths[1])
    with pytest.raises(cl.InputError, match=f"part2.parquet.*{message}"):
        cl.merge(shard_paths)


def test_merge_reports_truncated_or_corrupt_shard(shard_paths):
    original_bytes = shard_paths[1].read_bytes()
    expected = cl.merge(shard_paths).to_frame()
    for length in (0, 3, 100, len(original_bytes) // 2, len(original_bytes) - 1):
        shard_paths[1].write_bytes(original_bytes[:length])
        with pytest.raises(cl.InputError, match=r"part2\.parquet is truncated"):
            cl.merge(shard_paths)
    table = pl.read_parquet(original_bytes)
    metadata = pl.read_parquet_metadata(shard_paths[0])
    table.write_parquet(
        shard_paths[1],
        metadata={key: value for key, value in metadata.items() if "credloci" in key},
    )
    with pytest.raises(cl.InputError, match=r"part2\.parquet .*checksum"):
        cl.merge(shard_paths)
    table.write_parquet(shard_paths[1])
    with pytest.raises(cl.InputError, match=r"part2\.parquet is not a saved scan"):
        cl.merge(shard_paths)
    shard_paths[1].write_bytes(original_bytes)
    assert cl.merge(shard_paths).to_frame().equals(expected)


def test_newer_format_version_is_rejected(shard_paths):
    header = json.loads(pl.read_parquet_metadata(shard_paths[0])["credloci"]) | {"version": 3}
    pl.read_parquet(shard_paths[0]).write_parquet(
        shard_paths[0], metadata={"credloci": json.dumps(header)}
    )
    with pytest.raises(cl.InputError, match=r"part1\.parquet has format version 3"):
        cl.merge(shard_paths)


def test_shard_is_rejected_where_complete_scan_is_required(data, tmp_path):
    shard = cl.assess(cl.scan(data, shard="1/2"), 0)
    assert (shard.shard, shard.describe()[:12]) == ((1, 2), "Shard 1 of 2")
    for function in (type(shard).findings, cl.finemap_interactions, cl.plot.network):
        with pytest.raises(cl.InputError, match="only shard 1 of 2"):
            function(shard)
    with pytest.raises(cl.InputError, match=r"saved as \.parquet"):
        shard.write(tmp_path / "a.tsv")


@pytest.mark.parametrize("shard", [(0, 2), (3, 2), "0/4", "3", (1.0, 2), 3, (1, 10**6)])
def test_invalid_shard_argument_is_rejected(data, shard):
    with pytest.raises(cl.InputError, match=r"count from 1|limit"):
        cl.scan(data, shard=shard)


@pytest.mark.parametrize("search", [cl.scan, cl.beam_search])
@pytest.mark.parametrize("is_quantitative", [False, True])
def test_saved_result_supports_assess_plots_and_report(tmp_path, search, is_quantitative):
    data = simulate_cohort(is_quantitative)
    path = tmp_path / "hits.parquet"
    hits = search(data, given="site", covariates="pc")
    hits.write(path)
    hits_without_data = cl.read_scan(path)
    hits_with_data = cl.read_scan(path, data)
    assert repr(hits_without_data) == repr(hits)
    assert hits_without_data.to_frame().equals(hits.to_frame())
    assert cl.plot.network(hits_without_data).axes[0].lines
    expected = cl.assess(hits, 9)
    for assessed_hits in (cl.assess(hits_with_data, 9), cl.assess(hits_without_data, 9, data=data)):
        assert assessed_hits.to_frame().equals(expected.to_frame())
    expected.write(path)
    assert cl.read_scan(path).findings() == expected.findings()
    cl.write_report(cl.read_scan(path, data), tmp_path / "report.html")
    with pytest.raises(cl.InputError, match="holds no genotypes"):
        cl.assess(hits_without_data)
    # Of cases and controls, only a list by interaction score depends on the covariates.
    if not is_quantitative and search is cl.beam_search:
        data.attributes["pc"] = -data.attributes["pc"]
        with pytest.raises(cl.InputError, match="other values of 'pc'"):
            cl.read_scan(path, data)
        assert cl.assess(cl.read_scan(path), 0, data=data).is_assessed
    else:
        data.attributes["pc"] = -data.attributes["pc"]
        with pytest.raises(cl.InputError, match="differ in the covariates"):
            cl.read_scan(path, data)
    data.attributes["site"] = data.attributes["site"][::-1]
    with pytest.raises(cl.InputError, match=r"hits\.parquet.*the values of `given`"):
        cl.read_scan(path, data)


def test_cli_merged_shards_match_unsharded_scan(run_cli, write_bed, tmp_path):
    calls = np.random.default_rng(0).integers(-1, 3, (301, 80))
    bed_path = write_bed(calls, bp_position=np.arange(80) * 300_000)
    scan_arguments = ["scan", bed_path, "--orders", "1-3", "--permutations", "19"]
    shard_paths = [tmp_path / f"part{i}.parquet" for i in (1, 2)]
    for shard_number, shard_path in enumerate(shard_paths, 1):
        run_cli(
            *scan_arguments,
            "--shard",
            f"{shard_number}/2",
            "--out",
            shard_path,
            "--checkpoint",
            tmp_path / "saved",
        )
    expected = run_cli(*scan_arguments).stdout
    output_path = tmp_path / "hits.tsv"
    bed_path.unlink()
    run_cli("merge", *shard_paths, "--out", output_path)
    assert (
        "shard 2 of 2 is missing"
        in run_cli("merge", shard_paths[0], "--out", output_path, expected_status=1).stderr
    )
    assert output_path.read_text() == expected
    assert (
        "overwrite"
        in run_cli("merge", *shard_paths, "--out", shard_paths[0], expected_status=2).stderr
    )
    assert (
        ".parquet"
        in run_cli(
            *scan_arguments, "--shard", "1/2", "--out", output_path, expected_status=2
        ).stderr
    )
    assert "count from 1" in run_cli(*scan_arguments, "--shard", "0/2", expected_status=2).stderr


def test_header_with_infinite_values_is_standard_json(study, tmp_path):
    data = cl.Dataset.from_numpy(*study, snps=['a"Infinity', *"bcdefgh"])
    hits = cl.assess(cl.scan(data, threshold=-np.inf), 0, min_distance=np.inf)
    path = tmp_path / "hits.parquet"
    hits.write(path)
    header = json.loads(pl.read_parquet_metadata(path)["credloci"], parse_constant=pytest.fail)
    assert header["settings"]["threshold"] == -np.inf
    assert header["assessment"]["min_distance"] == np.inf
    assert header["snps"]["names"][0] == 'a"Infinity'
    assert cl.read_scan(path, data).models.equals(hits.models)
