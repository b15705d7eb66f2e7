"""Backward compatibility with the files of each format version. Never regenerate those files.

`study.bed` is simulated. The checkpoints are from an interrupted scan of its orders 1 to 3, and an
interrupted run of 19 permutations. The shards and `hits.parquet` have the same settings.
"""

import shutil
from pathlib import Path

import credloci as cl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from test_checkpoints import count_checkpoint_units

SCAN_OPTIONS = {"orders": [1, 2, 3], "top": 20, "given": "sex"}


@pytest.fixture(params=["v1"])
def fixture_directory(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / "stored" / request.param, tmp_path / "stored")


@pytest.fixture
def data(fixture_directory):
    return cl.read_genotypes(fixture_directory / "study.bed")


def assert_matches_stored_result(hits, fixture_directory):
    assert_frame_equal(hits.to_frame(), pl.read_parquet(fixture_directory / "hits.parquet"))


def assert_matches_stored_lists(hits, fixture_directory):
    """The tests of interaction have changed since, but not the lists or the permutations."""
    columns = ["list", "snps", "n", "score", "evidence", "gain", "p_fwer", "posterior"]
    stored = pl.read_parquet(fixture_directory / "hits.parquet")
    assert_frame_equal(hits.to_frame()[columns], stored[columns])


def test_stored_result_loads(fixture_directory, data):
    hits = cl.read_scan(fixture_directory / "hits.parquet", data)
    assert_matches_stored_result(hits, fixture_directory)
    assert_matches_stored_lists(cl.assess(hits, 19), fixture_directory)


def test_stored_shards_merge_with_stored_and_new_shards(fixture_directory, data):
    shard_paths = sorted(fixture_directory.glob("part*.parquet"))
    assert_matches_stored_result(cl.merge(shard_paths), fixture_directory)
    new_shard = cl.assess(cl.scan(data, **SCAN_OPTIONS, rank_by="gain", shard=(1, 3)), 19)
    for shards in ([new_shard, *shard_paths[1:]], [*shard_paths[1:], new_shard]):
        merged = cl.merge(shards)
        assert_matches_stored_lists(merged, fixture_directory)
        assert merged.models.columns == new_shard.models.columns
        assert "keep the tests of an earlier release" in merged.notes[-1]
    with pytest.raises(cl.InputError, match='differ in `rank_by` \\("gain" against "interaction"'):
        cl.merge([cl.assess(cl.scan(data, **SCAN_OPTIONS, shard=(1, 3)), 19), *shard_paths[1:]])


def test_stored_checkpoints_resume(fixture_directory, data):
    checkpoint_paths = [fixture_directory / "scan.npz", fixture_directory / "permutations.npz"]
    initial_counts = list(map(count_checkpoint_units, checkpoint_paths))
    hits = cl.assess(
        cl.scan(data, **SCAN_OPTIONS, checkpoint=fixture_directory),
        19,
        checkpoint=fixture_directory,
    )
    assert_matches_stored_lists(hits, fixture_directory)
    # The checkpoint is now in the current format, and still keeps its ranking.
    rerun = cl.scan(data, **SCAN_OPTIONS, checkpoint=fixture_directory)
    assert_frame_equal(rerun.interactions, hits.interactions[rerun.interactions.columns])
    assert all(
        0 < initial_count < count_checkpoint_units(path)
        for initial_count, path in zip(initial_counts, checkpoint_paths, strict=True)
    )


def test_stored_locus_checkpoint_resumes(fixture_directory, data, caplog):
    loci = cl.finemap_loci(
        fixture_directory / "gwas.csv", data, ["1"], checkpoint=fixture_directory
    )
    assert "resumed 1 of 1" in caplog.text
    assert_frame_equal(
        loci.variants, cl.finemap_loci(fixture_directory / "gwas.csv", data, ["1"]).variants
    )
