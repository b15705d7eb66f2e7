"""A supplied kinship in a beam search, in a loaded result, and confounded with the covariates."""

import credloci as cl
import numpy as np
import pytest
from click.testing import CliRunner
from credloci.cli import main
from credloci.epistasis.null_model.relatedness.kinship import Kinship

SAMPLE_COUNT = 120
SIBLING_PAIRS = np.kron(np.eye(SAMPLE_COUNT // 2), [[1, 0.5], [0.5, 1]])
RNG = np.random.default_rng(0)
GENOTYPES = RNG.binomial(2, 0.4, (SAMPLE_COUNT, 16))
TRAIT = (
    3 * GENOTYPES[:, 0] * GENOTYPES[:, 1]
    + np.repeat(RNG.normal(size=SAMPLE_COUNT // 2), 2)
    + RNG.normal(size=SAMPLE_COUNT)
)


def test_beam_search_stores_kinship_for_assess():
    data = cl.Dataset.from_numpy(GENOTYPES, TRAIT)
    hits = cl.assess(cl.beam_search(data, 2, kinship=SIBLING_PAIRS), permutations=0)
    expected = cl.assess(cl.beam_search(data, 2), permutations=0, kinship=SIBLING_PAIRS)
    assert hits.interactions.height
    assert hits.to_frame().equals(expected.to_frame())


def test_beam_command_accepts_kinship(tmp_path, caplog):
    table_path, kinship_path = tmp_path / "cohort.txt", tmp_path / "kinship.txt"
    table = np.column_stack([TRAIT, GENOTYPES[:, :3]])
    np.savetxt(table_path, table, "%g", header="ldl rs1 rs2 rs3", comments="")
    np.savetxt(kinship_path, SIBLING_PAIRS, "%g")
    arguments = ["beam", str(table_path), "--pheno-name", "ldl", "--kinship", str(kinship_path)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0
    assert "kinship.txt relates 120 samples in 60 groups of 2" in caplog.text


def test_report_of_loaded_result_omits_inflation_without_kinship(tmp_path):
    data = cl.Dataset.from_numpy(GENOTYPES, TRAIT)
    hits = cl.assess(cl.scan(data, top=1, kinship=SIBLING_PAIRS), permutations=0)
    hits.write(tmp_path / "hits.parquet")
    cl.write_report(cl.read_scan(tmp_path / "hits.parquet", data), tmp_path / "hits.html")
    page = (tmp_path / "hits.html").read_text("utf-8")
    assert "is shown for snp0 + snp1" in page
    assert "inflation factor" not in page


@pytest.mark.parametrize("block_count", [1, 3])
def test_heritability_is_zero_if_fixed_effects_span_kinship(block_count):
    blocks = np.arange(SAMPLE_COUNT).reshape(block_count, -1)
    matrix = np.ones((blocks.shape[1], blocks.shape[1]))
    kinship = Kinship.from_blocks(SAMPLE_COUNT, [(rows, matrix) for rows in blocks])
    design = np.repeat(np.eye(block_count), blocks.shape[1], axis=0)
    for residuals in np.random.default_rng(1).normal(size=(8, SAMPLE_COUNT)):
        assert kinship.fit_correlation(residuals, design).heritability == 0
