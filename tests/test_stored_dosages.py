"""Files of format version 1, whose digests are of dosages called at 0.1. Never regenerate them.

`study.traw` is simulated. `geno=0.2` left out rs7, whose best guesses pass that filter.
`scan.npz` is from an interrupted scan with the settings of `hits.parquet`.
"""

import pickle
import shutil
from pathlib import Path

import credloci as cl
import polars as pl
import pytest
from test_checkpoints import count_checkpoint_units

SCAN_OPTIONS = {"orders": [1, 2, 3], "top": 5}


@pytest.fixture(autouse=True)
def use_fixture_directory(tmp_path, monkeypatch):
    source = Path(__file__).parent / "stored" / "v1-dosages"
    monkeypatch.chdir(shutil.copytree(source, tmp_path / "stored"))


def read_study(**options):
    return cl.read_genotypes("study.traw", "status.csv", geno=0.2, **options)


def test_stored_result_opens_with_its_data():
    data = read_study()
    assert "rs7" in data.snps
    for candidate in (data, pickle.loads(pickle.dumps(data.subset(samples=data.samples)))):
        hits = cl.assess(cl.read_scan("hits.parquet", candidate), permutations=0)
        assert hits.interactions["snps"][0].to_list() == ["rs1", "rs4"]


def test_stored_result_rejects_other_data():
    for data in (read_study(hard_call_threshold=0.5), read_study(exclude=["rs0"])):
        with pytest.raises(cl.InputError, match="differ in the genotypes"):
            cl.read_scan("hits.parquet", data)


def test_stored_checkpoint_resumes_with_its_calls():
    initial_count = count_checkpoint_units(Path("scan.npz"))
    expected = cl.read_scan("hits.parquet").models["snps", "score"]
    # The second scan reads the checkpoint that the first one wrote.
    for _ in range(2):
        hits = cl.scan(read_study(), **SCAN_OPTIONS, checkpoint=".")
        assert hits.models["snps", "score"].equals(expected)
    assert 0 < initial_count < count_checkpoint_units(Path("scan.npz"))
    hits.write("resumed.parquet")
    assert cl.read_scan("resumed.parquet", read_study()).models.equals(hits.models)


def test_stored_locus_checkpoint_resumes(caplog):
    loci = cl.finemap_loci(pl.read_csv("gwas.csv"), read_study(), ["1"], checkpoint=".")
    assert "resumed 1 of 1" in caplog.text
    assert loci.variants.sort("pip")["variant"][-1] == "rs2"
