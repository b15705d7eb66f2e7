"""Reference results of fine-mapping on public loci."""

import credloci as cl
import numpy as np
import polars as pl
import pytest
from writers import write_rows


@pytest.fixture(scope="module")
def n3(public_data_directory):
    return np.load(public_data_directory / "n3/z.npy"), np.corrcoef(
        np.load(public_data_directory / "n3/X.npy").T
    )


def compute_pips(*arguments, **settings):
    return cl.finemap(*arguments, **settings).variants["pip"].to_numpy()


@pytest.mark.parametrize("trait_index", [0, 1])
def test_bayes_factors_and_pips_match_finemap(public_data_directory, n3, trait_index):
    z = n3[0][:, trait_index]
    ld = n3[1]
    prior_variance = 574 * 0.05**2
    reference = pl.read_csv(
        public_data_directory / f"n3/FINEMAP.y{trait_index + 1}.set.tsv", separator="\t"
    ).head(200)
    for members, log10_bf in reference.select("config", "config_log10bf").iter_rows():
        member_indices = [int(member) - 1 for member in members.split(",")]
        actual = cl.log_bayes_factor(z, ld, member_indices, prior_variance=prior_variance)
        assert actual / np.log(10) == pytest.approx(log10_bf, abs=1e-9)
    reference = pl.read_csv(
        public_data_directory / f"n3/FINEMAP.y{trait_index + 1}.snp.tsv", separator="\t"
    ).sort("snp")
    actual = compute_pips(z, ld, prior_variance=prior_variance, max_causal=3, max_abs_r=0.95)
    assert actual == pytest.approx(reference["snp_prob"].to_numpy(), abs=0.008)


def test_pips_match_caviarbf_and_susie(public_data_directory, n3):
    window = n3[0][740:800, 0], n3[1][740:800, 740:800]
    reference = pl.read_csv(public_data_directory / "n3/window_740_800.pips.tsv", separator="\t")
    caviarbf_pips, susie_pips = reference.to_numpy()[:, -2:].T
    assert compute_pips(*window, prior_variance=25, max_causal=3) == pytest.approx(
        caviarbf_pips, abs=1e-6
    )
    assert compute_pips(*window, prior_variance=25, n_causal=1) == pytest.approx(
        susie_pips, abs=1e-8
    )


@pytest.mark.parametrize("trait_index", [0, 1])
def test_sampled_pips_match_exact_pips_and_agree_across_seeds(n3, trait_index):
    locus = n3[0][:, trait_index], n3[1]
    exact_pips, sampled_pips = (
        compute_pips(*locus, max_causal=3, method=method) for method in ("exact", "sampled")
    )
    assert sampled_pips == pytest.approx(exact_pips, abs=0.01)
    assert compute_pips(*locus, seed=1) == pytest.approx(compute_pips(*locus, seed=2), abs=0.02)


def test_allele_flip_is_excluded_from_credible_sets(public_data_directory):
    locus = (
        cl.read_sumstats(public_data_directory / "flip/z.npy"),
        cl.read_ld(public_data_directory / "flip/ldref.npy"),
    )
    fit = cl.finemap(*locus, n=10_000)
    assert fit.variants["excluded"].is_not_null().arg_true().to_list() == [157]
    (members,) = fit.credible_sets["variants"].to_list()
    assert "snp50" in members
    assert compute_pips(*locus, n=10_000, check_ld=False)[157] > 0.999


def test_pips_agree_across_seeds_on_wide_locus(public_data_directory):
    arrays = np.load(public_data_directory / "wide/locus.npz")
    locus = arrays["z"], np.corrcoef(arrays["X"].T, dtype=np.float32)
    first_variants, second_variants = (
        cl.finemap(*locus, n=1000, seed=seed).variants for seed in (1, 2)
    )
    pip_differences = (first_variants["pip"] - second_variants["pip"]).abs()
    assert pip_differences.max() < min(0.06, 6 * first_variants["pip_error"].max())


@pytest.mark.parametrize("trait_index", [0, 1])
def test_master_file_pips_match_finemap(
    public_data_directory, n3, tmp_path, monkeypatch, trait_index
):
    monkeypatch.chdir(tmp_path)
    rows = [[j, 1, j, "A", "G", 0.3, z, 1] for j, z in enumerate(n3[0][:, trait_index], 1)]
    write_rows(tmp_path / "z", [["rsid chromosome position allele1 allele2 maf beta se"], *rows])
    np.savetxt("ld", n3[1], "%.6g")
    (tmp_path / "master").write_text("z;ld;snp;config;cred;log;n_samples\nz;ld;s;c;cred;l;574\n")
    cl.run_master_file("master", n_causal_snps=3)
    reference = pl.read_csv(
        public_data_directory / f"n3/FINEMAP.y{trait_index + 1}.snp.tsv", separator="\t"
    ).sort("snp")
    pips = pl.read_csv("s", separator=" ", null_values="NA").sort("index")["prob"]
    assert pips.to_numpy() == pytest.approx(reference["snp_prob"].to_numpy(), abs=0.01)


@pytest.mark.parametrize(
    ("name", "row_count", "first_row"),
    [
        ("sumstats/plink2.Q.glm.linear", 600, ("rs62224621", -0.328846, "22", 16060639, "C", "T")),
        (
            "sumstats/plink2.B.glm.logistic.hybrid",
            600,
            ("rs62224621", -0.567644, "22", 16060639, "C", "T"),
        ),
        ("sumstats/regenie_firth.regenie", 1000, ("1", 0.113736**0.5, "1", 1, "1", "2")),
        ("sumstats/saige_plink.txt", 32, ("rs4", -0.106006 / 1.59247**0.5, "1", 4, "C", "A")),
        ("sumstats/bolt_impute2.stats", 300, ("rs34151105", 0.156633, "17", 1665, "T", "C")),
        (
            "polyfun/chr1.finemap_sumstats.txt.gz",
            966,
            ("rs3748597", 0.85233, "1", 888659, "T", "C"),
        ),
        (
            "polyfun/RBC.sumstats.small.parquet",
            6419,
            ("rs117929481", -0.330161, "22", 30500088, "T", "C"),
        ),
        ("finemap/study1.z", 730, ("19:49149607:G:A", 0.886166, "19", 49149607, "G", "A")),
    ],
)
def test_public_sumstats_files_are_parsed(public_data_directory, name, row_count, first_row):
    sumstats = cl.read_sumstats(public_data_directory / name)
    assert (sumstats.height, sumstats.row(0)[:6]) == (row_count, pytest.approx(first_row, abs=1e-5))


@pytest.mark.parametrize("name", ["Q.glm.linear", "B.glm.logistic.hybrid"])
def test_plink2_sumstats_are_consistent_with_in_sample_ld(public_data_directory, name):
    sumstats = cl.read_sumstats(public_data_directory / f"sumstats/plink2.{name}")
    fit = cl.finemap(
        sumstats, cl.read_genotypes(public_data_directory / "sumstats/plink2_genotypes"), n=369
    )
    assert set(fit.variants["excluded"]) <= {None, "missing z"}
    assert fit.diagnostics["residual"].abs().max() < 5


def test_polyfun_matrix_matches_ld_computed_from_panel(public_data_directory):
    stored_ld = cl.read_ld(public_data_directory / "polyfun/ld.npz")
    panel = cl.read_genotypes(public_data_directory / "polyfun/chr1")
    assert cl.compute_ld(panel, stored_ld.variants).values == pytest.approx(
        stored_ld.values, abs=1e-6
    )
    sumstats = cl.read_sumstats(
        public_data_directory / "polyfun/chr1.finemap_sumstats.txt.gz", region="1:46000001-49000001"
    )
    assert compute_pips(sumstats, stored_ld, max_causal=5) == pytest.approx(
        compute_pips(sumstats, panel, max_causal=5), abs=1e-4
    )


def test_minor_allele_coding_of_lct_matrix_is_detected(public_data_directory, tmp_path):
    pheno = public_data_directory / "lct/LCT.pop.tsv"
    data = cl.read_genotypes(public_data_directory / "lct/LCT", pheno, case="TSI")
    fit = cl.finemap_genotypes(data, max_causal=2)
    np.savetxt(
        tmp_path / "plink.ld", cl.read_ld(public_data_directory / "lct/LCT.ped").values, "%.6g"
    )
    ld = cl.read_ld(tmp_path / "plink.ld", public_data_directory / "lct/LCT.bed")
    matrix_variants = cl.finemap(fit.variants.drop("pip"), ld, max_causal=2).variants
    assert (matrix_variants["alignment"] == "swapped").sum() == 112
    assert matrix_variants["pip"].to_numpy() == pytest.approx(
        fit.variants["pip"].to_numpy(), abs=1e-3
    )
    with pytest.raises(cl.InputError, match="count different alleles"):
        cl.finemap(15 * cl.compute_ld(data).values[100], ld.values)


def test_sparse_chromosome_retains_signal_with_small_reference_panel(public_data_directory):
    sumstats = cl.read_sumstats(public_data_directory / "polyfun/chr1.finemap_sumstats.txt.gz")
    credible_sets = cl.finemap(
        sumstats, cl.read_genotypes(public_data_directory / "polyfun/chr1")
    ).credible_sets["variants"]
    assert ["rs2088102"] in credible_sets.to_list()
