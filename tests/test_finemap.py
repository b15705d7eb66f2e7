import credloci as cl
import numpy as np
import pandas as pd
import polars as pl
import pytest

Z = [3, 2, 0.5]
LD = np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])


def get_pips(fit):
    return fit.variants["pip"].to_numpy()


@pytest.mark.parametrize("backend", cl.backends())
def test_worked_example_matches_known_values(backend):
    fit = cl.finemap(Z, LD, prior_variance=0.2, n_causal=2, variants=list("abc"), backend=backend)
    configurations = fit.configurations
    assert configurations["variants"].to_list() == [["a", "b"], ["a", "c"], ["b", "c"]]
    assert [
        f"{bayes_factor:.{digits}f}"
        for bayes_factor, digits in zip(configurations["log_bf"].exp(), [3, 4, 4], strict=True)
    ] == ["2.212", "1.8013", "1.1875"]
    assert configurations["posterior"].round(4).to_list() == [0.4253, 0.3464, 0.2283]
    assert get_pips(fit).round(4).tolist() == [0.7717, 0.6536, 0.5747]
    assert fit.credible_configurations(0.8)["complete"].to_list() == [True] * 3
    assert fit.credible_configurations(0.7).height == 2
    assert (fit.method, fit.error, fit.posterior_held) == ("exact", 0, pytest.approx(1))


def test_truncated_credible_configurations_are_flagged_incomplete(caplog):
    fit = cl.finemap(Z, LD, prior_variance=0.2, n_causal=2, top=2)
    assert fit.posterior_held == pytest.approx(0.7717, abs=1e-4)
    assert fit.credible_configurations(0.8)["complete"].to_list() == [False] * 2
    assert "not complete" in caplog.text


def test_sample_size_adjusts_z_and_scales_effect():
    fit = cl.finemap([20], [[1]], n=1000)
    adjusted_z = 20 * np.sqrt(999 / 1398)
    shrinkage = adjusted_z**2 / (adjusted_z**2 + 1)
    assert fit.prior_variance == pytest.approx((adjusted_z**2,))
    assert fit.variants.row(0, named=True) == pytest.approx(
        {
            "variant": "snp0",
            "z": 20,
            "pip": 1,
            "credible_set": 1,
            "excluded": None,
            "pip_error": 0,
            "effect_mean": shrinkage * adjusted_z / np.sqrt(1000),
            "effect_sd": np.sqrt(shrinkage / 1000),
        }
    )
    assert cl.log_bayes_factor([20], [[1]], 0, n=1000) == pytest.approx(
        fit.configurations["log_bf"][0]
    )


def test_posterior_equals_prior_without_evidence():
    def fit_with_priors(**priors):
        return cl.finemap([0, 0, 0], LD, prior_variance=1e-12, **priors)

    assert fit_with_priors().sizes["posterior"].to_numpy() == pytest.approx(
        np.array([8, 12, 6, 1]) / 27
    )
    assert fit_with_priors(max_causal=1).sizes["posterior"].to_list() == pytest.approx([0.4, 0.6])
    assert fit_with_priors(prior_sizes=[1, 2, 5]).sizes[
        "posterior"
    ].to_numpy() * 8 == pytest.approx([1, 2, 5])
    assert get_pips(fit_with_priors(prior_weights=[2, 0, 6])) == pytest.approx([0.5, 0, 0.75])
    assert get_pips(fit_with_priors(prior_weights=[0.25, 0, 0.75])) == pytest.approx(
        get_pips(fit_with_priors(prior_weights=[0.75, 0, 2.25]))
    )
    assert get_pips(fit_with_priors(n_causal=2, max_abs_r=0.5)) == pytest.approx([0.5, 0.5, 1])
    configuration_priors = {(): 1, ("snp0", 2): 3, "snp2": 4}
    assert get_pips(fit_with_priors(prior_configurations=configuration_priors)) == pytest.approx(
        [3 / 8, 0, 7 / 8]
    )


def test_example_locus_recovers_signals_and_excludes_flipped_allele(locus):
    fit = cl.finemap(*locus, n=4000)
    assert [
        sorted(set(members) & {"causal1", "causal2"}) for members in fit.credible_sets["variants"]
    ] == [["causal1"], ["causal2"]]
    assert fit.variants.filter(pl.col("pip").is_null()).select("variant", "excluded").rows() == [
        ("flipped", "flipped allele")
    ]
    max_residual_row = fit.diagnostics.sort(pl.col("residual").abs()).row(-1, named=True)
    assert (max_residual_row["variant"], max_residual_row["flip_log_lr"] > 3) == ("flipped", True)
    assert (fit.method, fit.ld_noise, fit.ld_repair) == ("sampled", 0, 0)
    assert "2 credible sets" in repr(fit)


def test_mcmc_depends_on_seed_but_not_thread_count(locus):
    baseline_fit = cl.finemap(*locus, seed=1, threads=1)
    same_seed_fit = cl.finemap(*locus, seed=1, threads=4)
    other_seed_fit = cl.finemap(*locus, seed=2, threads=1)
    assert baseline_fit.variants.equals(same_seed_fit.variants)
    assert baseline_fit.configurations.equals(same_seed_fit.configurations)
    assert 0 < np.nanmax(np.abs(get_pips(baseline_fit) - get_pips(other_seed_fit))) < 0.02
    assert cl.finemap(*locus, tolerance=5e-4).error <= 5e-4 < baseline_fit.error


def test_variants_in_perfect_ld_have_equal_pips_at_any_z():
    ld = np.array([[1, 1, -1, 0], [1, 1, -1, 0], [-1, -1, 1, 0], [0, 0, 0, 1.0]])
    for z in (8, 200, 10_000):
        fit = cl.finemap([z, z, -z, 0], ld)
        assert get_pips(fit)[:3] == pytest.approx([get_pips(fit)[0]] * 3, abs=1e-6)
        assert fit.credible_sets["variants"].to_list() == [["snp0", "snp1", "snp2"]]


def test_null_locus_has_no_credible_sets(locus):
    ld = locus[1].values
    fit = cl.finemap(np.random.default_rng(0).multivariate_normal(np.zeros(500), ld), ld)
    assert fit.credible_sets.is_empty()
    assert fit.configurations["variants"][0].to_list() == []


def test_missing_values_exclude_only_affected_variants():
    ld = np.eye(5)
    ld[:3, :3] = LD
    ld[3, :] = np.nan
    ld[:, 3] = np.nan
    fit = cl.finemap([*Z, 9, np.nan], ld)
    assert fit.variants["excluded"].to_list() == [None, None, None, "missing LD", "missing z"]
    assert get_pips(fit)[:3] == pytest.approx(get_pips(cl.finemap(Z, LD)))
    assert not any(column.is_nan().any() for column in fit.variants.select(pl.col(pl.Float64)))


def test_labelled_inputs_are_matched_by_name():
    ld = pd.DataFrame(LD, list("abc"), list("abc"))
    fit = cl.finemap(pd.Series([0.5, 9, 2, 3], list("cxba")), ld)
    assert fit.variants["excluded"].to_list() == [None, "not in LD", None, None]
    assert get_pips(fit)[[3, 2, 0]] == pytest.approx(get_pips(cl.finemap(Z, LD)))


def test_labels_take_precedence_over_row_order():
    expected = get_pips(cl.finemap(Z, LD, prior_weights=[0.1, 2, 3]))[::-1]
    for names in (["1:5", "b", "c"], [100, 200, 300]):
        z = pd.Series(Z, names)[::-1]
        weights = pd.Series([0.1, 2, 3], names)
        ld = pd.DataFrame(LD, names, names)
        ld_frames = [ld, ld.reset_index()]
        if isinstance(names[0], str):
            ld_frames.append(ld.set_axis([7, 8, 9]))
        for ld_frame in ld_frames:
            assert get_pips(cl.finemap(z, ld_frame, prior_weights=weights)) == pytest.approx(
                expected
            )
    r_style_ld = pd.DataFrame(LD, columns=["X1.5", "b", "c"])
    z = pl.LazyFrame({"locus": ["c", "b", "1:5"], "z": Z[::-1]})
    assert get_pips(cl.finemap(z, r_style_ld)) == pytest.approx(get_pips(cl.finemap(Z, LD))[::-1])
    assert cl.finemap(Z, LD, prior_sizes={2: 1}).sizes["posterior"].to_list() == [0, 0, 1]
    duplicate_names_fit = cl.finemap(Z, LD, variants=["a", "a", "a#2"])
    assert duplicate_names_fit.variants["variant"].to_list() == ["a", "a#3", "a#2"]


@pytest.mark.parametrize(
    "ld",
    [
        LD.tolist(),
        LD.astype("f4"),
        LD.astype(">f8"),
        np.asfortranarray(LD),
        pl.DataFrame(LD),
        np.kron(LD, np.ones((2, 2)))[::2, ::2],
    ],
)
def test_ld_accepts_any_array_type_and_layout(ld):
    assert get_pips(cl.finemap(np.c_[Z], ld)) == pytest.approx(
        get_pips(cl.finemap(Z, LD)), abs=1e-6
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"z": [1, 2]}, "sizes differ"),
        ({"z": [1, np.inf, 0]}, "snp1. has a z of inf"),
        ({"z": [np.nan] * 3}, "no variant has both"),
        ({"z": "z.tsv"}, "read_sumstats"),
        ({"ld": LD[:2]}, "must be square"),
        ({"ld": np.tril(LD)}, "not symmetric.*one triangle"),
        ({"ld": 2 * LD}, "not a correlation matrix.*covariance"),
        ({"ld": np.where(LD == 0.8, 1.5, LD)}, "outside -1 to 1"),
        ({"ld": [[1, 1, -1], [1, 1, 1], [-1, 1, 1]], "check_ld": False}, "positive semidefinite"),
        ({"prior_variance": 0}, r"\(W\) must be positive"),
        ({"prior_variance": [1, -1]}, r"\(W\) must be positive"),
        ({"z": pd.Series(Z).sort_values(), "ld": pd.DataFrame(LD)}, "sort_index"),
        ({"z": pd.Series(Z, list("cba")), "variants": list("abc")}, "another order"),
        ({"variants": ["a"]}, "1 names for 3"),
        ({"prior_weights": {"snp0": 1}}, "none for 'snp1'"),
        ({"n": 1}, "sample size"),
        ({"n_causal": 4}, "more causal variants than the 3"),
        ({"n_causal": 3, "max_abs_r": 0.5}, "max_abs_r"),
        ({"n_causal": 1, "prior_sizes": [1, 1]}, "not both"),
        ({"prior_weights": [1, 2]}, "2 prior_weights for 3"),
        ({"prior_weights": [1, np.nan, 2]}, "at least 0"),
        ({"prior_configurations": {("rs1",): 1}}, "no variant 'rs1'"),
        ({"method": "fast"}, "auto, exact or sampled"),
        ({"coverage": 95}, "such as 0.95"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_invalid_inputs_raise_input_error(overrides, message):
    with pytest.raises(cl.InputError, match=message):
        cl.finemap(**{"z": Z, "ld": LD, **overrides})


def test_infeasible_exact_enumeration_is_rejected(locus):
    with pytest.raises(cl.TooLargeError, match=r"too large.*lower max_causal"):
        cl.finemap(*locus, method="exact")


def test_prior_weight_column_applies_unless_overridden():
    z = pl.DataFrame({"z": np.array(Z), "prior_weight": [0.1, 2.0, 3.0]})
    for frame in (z, pd.DataFrame(z.to_dict(as_series=False))):
        fit = cl.finemap(frame, LD)
        assert np.array_equal(get_pips(fit), get_pips(cl.finemap(Z, LD, prior_weights=[0.1, 2, 3])))
        assert "took prior_weights from the column prior_weight" in fit.notes
    for prior in ({"prior_weights": [3, 2, 1]}, {"prior_configurations": {(0,): 1, (1,): 2}}):
        assert np.array_equal(
            get_pips(cl.finemap(z, LD, **prior)), get_pips(cl.finemap(Z, LD, **prior))
        )
