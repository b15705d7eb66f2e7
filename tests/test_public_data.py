"""Reference results on public genotype data."""

import credloci as cl
import numpy as np
import pgenlib
import polars as pl
import pytest
from bed_reader import open_bed

GAMETES_FILE_STEMS = ["epi3way", "missing10", "imbalanced90"]
REFERENCE_SCORES = {
    "bde": [209.619669, 381.385972, 166.478534],
    "bdeu": [209.619669, 381.385972, 167.500132],
    "k2": [212.728120, 381.348088, 160.290639],
    "mml": [208.139505, 379.936206, 158.878758],
    "mml1": [190.550889, 374.524325, 153.466876],
    "mml2": [185.433067, 371.112443, 150.054994],
    "suz1": [158.750290, 373.238006, 153.195365],
    "suz2": [136.617013, 358.908565, 138.439847],
    "aic1": [236.639329, 396.351710, 177.161223],
    "aic2": [232.480446, 393.579121, 174.388634],
    "epi1": [203.244087, 383.125517, 163.082876],
    "epi2": [181.110811, 368.796076, 148.327358],
    "mdln": [254.661155, 401.896888, 182.706401],
    "mdr": [0.715000, 0.812964, 0.820139],
}


def get_causal_snps(data):
    """Return the causal SNPs of a GAMETES data set, whose names start with M or P."""
    return [snp for snp in data.snps if snp[0] in "MP"]


@pytest.mark.parametrize("score", cl.scores())
def test_scores_match_reference_values(public_data_directory, score):
    for name, expected in zip(GAMETES_FILE_STEMS, REFERENCE_SCORES[score], strict=True):
        data = cl.read_genotypes(public_data_directory / "gametes" / f"{name}.txt.gz")
        model = get_causal_snps(data)
        assert cl.score(data, model, score=score) == pytest.approx(expected, abs=6e-7)
        best_model = cl.scan(data, orders=[len(model)], score=score).models.row(0, named=True)
        assert (best_model["snps"], best_model["score"]) == (
            model,
            pytest.approx(expected, abs=6e-7),
        )


@pytest.mark.parametrize(
    ("name", "orders"),
    [
        ("epi2way_h005_n1600.txt.gz", "1-4"),
        ("epi3way.txt.gz", "1-4"),
        ("imbalanced90.txt.gz", "1-4"),
        ("missing10.txt.gz", "1-4"),
        ("main_h01.txt.gz", "1-4"),
        ("xor4.txt.gz", "1-4"),
        ("xor5.txt.gz", "1-5"),
        ("epi2way_1000snps.tsv.gz", "1,2"),
    ],
)
def test_cli_scan_ranks_causal_model_first(public_data_directory, run_cli, name, orders):
    path = public_data_directory / "gametes" / name
    first_row = run_cli("scan", path, "--orders", orders).stdout.splitlines()[1]
    assert first_row.split("\t")[0].split(",") == get_causal_snps(cl.read_genotypes(path))


def test_scan_of_table_written_by_r_ranks_causal_pair_first(public_data_directory):
    # The pair's effects are additive on the logit scale, so only the list by gain has it first.
    hits = cl.scan(cl.read_genotypes(public_data_directory / "mdr/mdr1.txt.gz"), rank_by="gain")
    assert hits.interactions["snps"][0].to_list() == ["SNP.4", "SNP.9"]


def test_asthma_scores_with_and_without_country_strata(public_data_directory):
    data = cl.read_genotypes(public_data_directory / "asthma/asthma.tsv")
    assert (len(data.snps), data.phenotype.sum()) == (51, 340)
    pair = ["rs184448", "rs324957"]
    best_model = cl.scan(data, score="bdeu", size_prior=False).models.row(0, named=True)
    assert (best_model["snps"], best_model["score"]) == (pair, pytest.approx(1.736, abs=5e-4))
    best_model = cl.scan(data, 2, snps=pair, given="country").models.row(0, named=True)
    assert (best_model["n"], best_model["score"]) == (1521, pytest.approx(-59.089492, abs=6e-7))


@pytest.mark.parametrize("name", ["bed/small", "bed/some_missing", "lct/LCT", "polyfun/chr1"])
def test_filesets_match_bed_reader(public_data_directory, name):
    data = cl.read_genotypes(public_data_directory / name)
    expected = open_bed(public_data_directory / f"{name}.bed").read()
    np.testing.assert_array_equal(data.to_numpy(), np.nan_to_num(expected, nan=-1))


@pytest.mark.parametrize("suffix", ["ped", "tped", "raw", "pgen", "vcf.gz", "bcf"])
def test_lct_calls_and_scores_match_bed_in_every_format(public_data_directory, suffix):
    bed_data, format_data = (
        cl.read_genotypes(
            public_data_directory / f"lct/LCT.{name}",
            public_data_directory / "lct/LCT.pop.tsv",
            case="TSI",
        )
        for name in ("bed", suffix)
    )
    assert cl.scan(format_data).models.equals(cl.scan(bed_data).models)
    is_swapped = (
        bed_data.variants["effect_allele"].to_numpy()
        != format_data.variants["effect_allele"].to_numpy()
    )
    bed_calls = bed_data.to_numpy()
    expected_calls = np.where(is_swapped & (bed_calls >= 0), 2 - bed_calls, bed_calls)
    np.testing.assert_array_equal(format_data.to_numpy(), expected_calls)
    if suffix == "vcf.gz":
        assert is_swapped.sum() == 112


def test_scan_of_snp_major_table_detects_causal_models(public_data_directory):
    data = cl.read_genotypes(public_data_directory / "mdr/bitepi.csv")
    hits = cl.scan(data)
    assert hits.models["snps"][0].to_list() == ["M0A"]
    assert hits.interactions["snps"][0].to_list() == ["M1B", "M1C"]
    # The order-4 effect (p = 2e-5) is smaller than a Bayesian score's penalty for 81 cells.
    best_snps = cl.scan(data, 4, score="mdr", rank_by="gain").interactions["snps"][0]
    assert best_snps.to_list() == ["M2D", "M2E", "M2F", "M2G"]
    findings = cl.assess(cl.scan(data, 4), 0).interactions.filter(verdict="interaction")
    assert findings["snps"].to_list() == [best_snps.to_list()]


@pytest.mark.parametrize("name", ["additive50", "het50"])
def test_two_causal_pairs_rank_first(public_data_directory, name):
    data = cl.read_genotypes(public_data_directory / f"gametes/{name}.txt.gz")
    pairs = cl.scan(data, 2).interactions["snps"].head(2).to_list()
    assert sorted(pairs[0] + pairs[1]) == sorted(get_causal_snps(data))


@pytest.mark.parametrize(
    ("name", "snp_count", "expected_calls"),
    [
        ("passed_body_alt", 31, [[0, 1], [0, 1], [0, 0]]),
        ("passed_body_id", 4, [[0, 1]] * 4),
        ("passed_body_samples", 8, [[0, 1], [-1, -1], [1, 1], [1, 1], [1, 0], [1, 1], [1, 0]]),
        ("passed_ploidy_000", 2, [[-1, 1], [0, 1]]),
    ],
)
def test_vcf_specification_examples_are_parsed(
    public_data_directory, name, snp_count, expected_calls
):
    data = cl.read_genotypes(public_data_directory / f"vcf/{name}.vcf")
    assert len(set(data.snps)) == snp_count
    assert data.to_numpy().T[: len(expected_calls)].tolist() == expected_calls


def test_multiallelic_pgen_with_compressed_pvar_matches_pgenlib(public_data_directory):
    prefix = public_data_directory / "pgen/chr21_phase3_start"
    data = cl.read_genotypes(prefix, pheno_name="SuperPop", case="AFR")
    pvar = pgenlib.PvarReader(f"{prefix}.pvar.zst".encode())
    pgen = pgenlib.PgenReader(f"{prefix}.pgen".encode(), pvar=pvar)
    alleles = np.empty(5008, np.int32)
    expected_calls = []
    for index in range(pvar.get_variant_ct()):
        pgen.read_alleles(index, alleles)
        expected_calls += [
            (alleles.reshape(-1, 2) == alt).sum(1) for alt in range(1, pvar.get_allele_ct(index))
        ]
    np.testing.assert_array_equal(data.to_numpy().T, expected_calls)
    assert len(data.snps) > pvar.get_variant_ct()
    assert data.phenotype.sum() == 661


def test_sample_major_bed_is_rejected_with_conversion_hint(public_data_directory):
    with pytest.raises(cl.InputError, match=r"sample-major.*--make-bed"):
        cl.read_genotypes(public_data_directory / "bed/smallmode0.bed")


def test_quantitative_trait_matches_reference_score_and_pair(public_data_directory):
    data = cl.read_genotypes(public_data_directory / "gametes/continuous_sd05.txt.gz")
    score = cl.score(data, get_causal_snps(data), quantitative="values")
    assert score == pytest.approx(211.963363, abs=1e-6)
    best_model = cl.assess(cl.scan(data, [1, 2, 3])).models["snps", "p_fwer", "verdict"].row(0)
    assert best_model == (get_causal_snps(data), 0.001, "interaction")


def test_asthma_study_has_no_significant_interaction(public_data_directory):
    hits = cl.scan(cl.read_genotypes(public_data_directory / "asthma/asthma.tsv"))
    assert set(cl.assess(hits, covariates="country").to_frame()["verdict"]) == {"may be chance"}


def test_mdr_selects_causal_pair(public_data_directory, run_cli):
    rows = run_cli(
        "mdr", public_data_directory / "mdr" / "mdr1.txt.gz", "--orders", "1-3"
    ).stdout.splitlines()
    assert [row.split("\t")[0] for row in rows if row.endswith("True")] == ["SNP.4,SNP.9"]


def test_study_with_10_replicates_matches_published_tables(public_data_directory):
    """A count from 700 data sets, scaled to the paper's 7,000, has a standard error <= 130."""
    summary = cl.study(
        public_data_directory / "paper" / "velez70.tsv", replicates=10, sizes=200
    ).summary
    published_tables = pl.read_csv(public_data_directory / "paper" / "tables.tsv", separator="\t")
    rows_by_criterion = {row["criterion"]: row for row in summary.iter_rows(named=True)}
    assert set(rows_by_criterion) == {*published_tables["criterion"], "bde", "mml"}
    for table, criterion, expected, *_ in published_tables.iter_rows():
        if table != "hard" and criterion not in ("suz2", "epi1", "epi2"):
            assert 10 * rows_by_criterion[criterion][table] == pytest.approx(expected, abs=400)
