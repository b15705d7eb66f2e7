"""The explanations of significant interactions, and the verdicts on adjusted effects."""

from dataclasses import replace

import credloci as cl
import numpy as np
import pytest
from credloci.epistasis.assessment.columns import update_p_fwer
from credloci.epistasis.assessment.explanations.components import AncestryComponents

PAIR = ["snp0", "snp1"]


def standardise(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def build_dataset(genotypes, trait, **attributes):
    return cl.Dataset.from_numpy(genotypes, trait, attributes=attributes)


def assess_pair(data, snps=PAIR, **settings):
    """Return the verdict and the explanation of a pair whose interaction is significant."""
    hits = cl.assess(cl.scan(data, 2, snps=snps, kinship="none", **settings), 0)
    row = hits.interactions.row(0, named=True)
    assert row["p_interaction"] < 1e-3
    return row["verdict"], row["explanation"]


def simulate_tags(rng, sample_count=3000):
    """SNP 2 is on the haplotypes that carry both SNP 0 and SNP 1."""
    haplotypes = rng.random((2, sample_count, 6)) < 0.4
    haplotypes[:, :, 2] = haplotypes[:, :, 0] & haplotypes[:, :, 1]
    return haplotypes.sum(axis=0)


def simulate_populations(rng, sample_count=1000, snp_count=200):
    """Return genotypes and populations. SNP 0 has one frequency in both, and SNP 1 does not."""
    frequencies = rng.beta(4, 4, (2, snp_count))
    frequencies[:, :2] = [[0.4, 0.2], [0.4, 0.7]]
    population = rng.integers(0, 2, sample_count)
    return rng.binomial(2, frequencies[population]), population


def simulate_cross(rng, line_count=300):
    """Return inbred lines with 4 chromosomes of 25 linked markers."""
    has_crossover = rng.random((line_count, 4, 25)) < [0.5, *[0.05] * 24]
    return 2 * (has_crossover.cumsum(axis=2) % 2).reshape(line_count, -1)


@pytest.mark.parametrize("is_binary", [False, True])
def test_unsearched_variant_explains_its_tags(is_binary):
    rng = np.random.default_rng(0)
    genotypes = simulate_tags(rng)
    trait = rng.normal(1.2 * genotypes[:, 2])
    data = build_dataset(genotypes, trait > 0.5 if is_binary else trait)
    assert assess_pair(data) == ("nearby variant", "snp2")


@pytest.mark.parametrize(
    ("position", "expected"),
    [(12e6, ("nearby variant", "snp2")), (90e6, ("interaction", None))],
)
def test_mapped_variant_must_be_near_a_snp(write_bed, position, expected):
    rng = np.random.default_rng(1)
    genotypes = simulate_tags(rng)
    status = rng.logistic(2 * genotypes[:, 2]) > 1
    positions = np.array([7e6, 9e6, position, 91e6, 92e6, 93e6], int)
    path = write_bed(genotypes, bp_position=positions, pheno=(status + 1).astype(str))
    assert assess_pair(cl.read_genotypes(path)) == expected


def test_haplotype_tag_does_not_explain_true_interaction():
    rng = np.random.default_rng(2)
    genotypes = simulate_tags(rng)
    trait = rng.normal(0.25 * genotypes[:, 0] * genotypes[:, 1])
    assert assess_pair(build_dataset(genotypes, trait)) == ("interaction", None)


@pytest.mark.parametrize(
    ("settings", "name"),
    [({"covariates": ["age", "origin"]}, "origin"), ({"given": "origin"}, "origin"), ({}, None)],
)
def test_effect_in_one_population_is_explained_by_ancestry(settings, name):
    rng = np.random.default_rng(3)
    genotypes, population = simulate_populations(rng)
    trait = rng.normal(1.2 * population * (genotypes[:, 0] - 0.8))
    data = build_dataset(genotypes, trait, age=rng.normal(size=1000), origin=population)
    assert assess_pair(data, **settings) == ("ancestry", name or "genotype PC1")


def test_effect_in_reference_level_is_explained_by_its_covariate():
    rng = np.random.default_rng(4)
    site = rng.integers(0, 8, 4000)
    frequencies = np.column_stack([np.full(4000, 0.5), np.where(site, 0.1, 0.8)])
    genotypes = rng.binomial(2, frequencies)
    trait = rng.normal((site == 0) * (genotypes[:, 0] - 1))
    data = build_dataset(genotypes, trait, site=np.array(list("abcdefgh"))[site])
    assert assess_pair(data, covariates="site") == ("ancestry", "site")


@pytest.mark.parametrize("covariates", [[], ["origin"]])
def test_true_interaction_survives_population_structure(covariates):
    rng = np.random.default_rng(5)
    genotypes, population = simulate_populations(rng)
    trait = rng.normal(population + 0.2 * standardise(genotypes[:, :2]).prod(axis=1))
    data = build_dataset(genotypes, trait, origin=population)
    assert assess_pair(data, covariates=covariates) == ("interaction", None)


def compute_component_scores(genotypes, rng):
    data = build_dataset(genotypes, rng.normal(size=len(genotypes)))
    null_model = cl.scan(data, 1, snps=PAIR, kinship="none")._search.null_model
    return AncestryComponents(data, null_model).compute_scores_without([0, 1])[1]


def test_components_capture_populations_and_not_linkage():
    rng = np.random.default_rng(6)
    genotypes, population = simulate_populations(rng)
    (scores,) = compute_component_scores(genotypes, rng)
    assert abs(np.corrcoef(scores, population)[0, 1]) > 0.95
    assert len(compute_component_scores(simulate_cross(rng), rng)) == 0
    assert len(compute_component_scores(rng.binomial(2, 0.3, (500, 200)), rng)) == 0


def test_true_interaction_survives_linkage_in_cross():
    rng = np.random.default_rng(7)
    genotypes = simulate_cross(rng)
    first, second = genotypes[:, [10, 60]].T - 1
    trait = rng.normal(0.4 * (first + second + first * second))
    assert assess_pair(build_dataset(genotypes, trait), ["snp10", "snp60"]) == ("interaction", None)


def test_liability_threshold_with_oversampled_cases_depends_on_scale():
    rng = np.random.default_rng(8)
    genotypes = rng.binomial(2, 0.4, (150_000, 2))
    status = rng.normal(0.7 * genotypes.sum(axis=1)) > 3.2
    is_sampled = status | (rng.random(150_000) < 0.08)
    data = build_dataset(genotypes[is_sampled], status[is_sampled])
    assert assess_pair(data) == ("depends on scale", "additive on the liability scale")


@pytest.mark.parametrize(
    ("compute_risks", "expected"),
    [
        (lambda a, b: 0.02 + 0.15 * (a + b), "additive on the risk scale"),
        (lambda a, b: 0.9 * 0.5 ** (a + b), "additive on the log risk scale"),
        (lambda a, b: 1 / (1 + np.exp(1 - 0.3 * (a + b) - 0.4 * a * b)), None),
        (lambda a, b: 1 / (1 + np.exp(1 - 0.7 * (a + b) + 0.5 * a * b)), None),
    ],
)
def test_link_explains_only_additive_risks(compute_risks, expected):
    rng = np.random.default_rng(9)
    genotypes = rng.binomial(2, 0.4, (6000, 2))
    data = build_dataset(genotypes, rng.random(6000) < compute_risks(*genotypes.T))
    assert assess_pair(data) == ("depends on scale" if expected else "interaction", expected)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (np.exp, "additive on the log scale"),
        (np.square, "additive on the power 0.5 scale"),
        (np.asarray, "ranks only"),
    ],
)
def test_large_additive_effects_depend_on_scale(transform, expected):
    rng = np.random.default_rng(10)
    genotypes = rng.binomial(2, 0.2, (3000, 2))
    data = build_dataset(genotypes, transform(rng.normal(1.5 + 0.7 * genotypes.sum(axis=1), 0.25)))
    assert assess_pair(data) == ("depends on scale", expected)


def test_interaction_on_values_alone_is_a_finding():
    rng = np.random.default_rng(11)
    genotypes = 2 * rng.integers(0, 2, (400, 2))
    data = build_dataset(genotypes, np.exp(rng.normal(0.4 * genotypes.sum(axis=1), 0.6)))
    assert assess_pair(data) == ("depends on scale", "values only")
    finding = cl.assess(cl.scan(data), 0).findings()[0]
    assert finding.startswith("An interaction that depends on the scale is shown for snp0 + snp1")
    assert "holds on the trait's values" in finding


@pytest.mark.parametrize("outlier", [10.0, 1e9])
def test_no_power_explains_true_interaction_of_main_effects(outlier):
    rng = np.random.default_rng(12)
    first, second = (genotypes := rng.binomial(2, 0.4, (3000, 2))).T
    trait = rng.normal(10 + 0.4 * (first + second) + 0.25 * first * second)
    trait[0] = outlier
    assert assess_pair(build_dataset(genotypes, trait)) == ("interaction", None)


def test_verdict_does_not_depend_on_other_models():
    rng = np.random.default_rng(13)
    genotypes, population = simulate_populations(rng, 600, 60)
    data = build_dataset(genotypes, rng.normal(2 * population * (genotypes[:, 0] - 0.8)))
    short_list, long_list = (
        cl.assess(cl.scan(data, 2, top=top, kinship="none"), 0).interactions for top in (2, 20)
    )
    assert short_list["verdict"].to_list() == ["ancestry"] * 2
    assert short_list.equals(long_list.head(2))


def test_findings_name_the_explanation_and_accept_its_absence():
    rng = np.random.default_rng(14)
    genotypes = simulate_tags(rng)
    hits = cl.assess(cl.scan(build_dataset(genotypes, rng.normal(genotypes[:, 2])), snps=PAIR), 0)
    assert hits.findings()[0] == (
        "The test is passed by snp0 + snp1, but the effect of a nearby variant explains that: snp2."
    )
    assert "nearby variant (snp2)" in repr(hits)
    models, interactions = (frame.drop("explanation") for frame in hits._get_top_lists())
    assert replace(hits, models=models, interactions=interactions).findings()


@pytest.mark.parametrize(("covariates", "name"), [(["origin"], "origin"), ([], "genotype PC1")])
def test_only_real_effect_survives_population_structure(covariates, name):
    rng = np.random.default_rng(15)
    genotypes, population = simulate_populations(rng)
    status = rng.logistic(2 * population + genotypes[:, 0]) > 2
    data = build_dataset(genotypes, status, origin=population)
    hits = cl.scan(data, snps=data.snps[:6], covariates=covariates, kinship="none")
    rows = cl.assess(hits, 0).models["snps", "verdict", "explanation"].rows()
    results = {tuple(snps): (verdict, explanation) for snps, verdict, explanation in rows}
    assert results["snp0",] == ("main effect", None)
    assert results["snp1",] == results["snp0", "snp1"] == ("confounded", name)


@pytest.mark.parametrize("is_binary", [False, True])
def test_line_effects_give_no_main_effect(is_binary):
    rng = np.random.default_rng(16)
    line = np.repeat(np.arange(50), 8)
    genotypes = rng.binomial(2, 0.4, (50, 30))[line]
    trait = rng.normal(rng.normal(size=50)[line], 0.5)
    data = build_dataset(genotypes, trait > 0 if is_binary else trait)
    kinship = (line[:, None] == line).astype(float)
    models = cl.assess(cl.scan(data, kinship=kinship), 0).models
    assert set(models["verdict"]) <= {"confounded", "may be chance"}
    assert set(models["explanation"].drop_nulls()) == {"relatedness"}


def test_opposite_effects_in_strata_survive_adjustment():
    rng = np.random.default_rng(17)
    genotypes, sex = rng.binomial(2, 0.5, (1000, 3)), rng.integers(0, 2, 1000)
    status = rng.logistic((2 * sex - 1) * (genotypes[:, 0] - 1)) > 0
    data = build_dataset(genotypes, status, sex=sex, age=rng.normal(size=1000))
    hits = cl.assess(cl.scan(data, 1, given="sex", covariates="age"), 0)
    assert hits.models["snps", "verdict"].row(0) == (["snp0"], "main effect")


def test_loco_predictions_explain_confounded_effect(write_file):
    rng = np.random.default_rng(18)
    predictions = rng.normal(size=800)
    frequencies = np.column_stack([0.3 + 0.3 * (predictions > 0), np.full(800, 0.4)])
    genotypes = rng.binomial(2, frequencies)
    data = build_dataset(genotypes, rng.normal(predictions + 0.4 * genotypes[:, 1]))
    header = " ".join(["FID_IID", *(f"{sample}_{sample}" for sample in data.samples)])
    offsets = " ".join(map(str, predictions / 2))
    path = write_file(f"{header}\n1 {offsets}\n2 {offsets}\n", "step1_1.loco")
    models = cl.assess(cl.scan(data, 1, loco=path), 0).models
    assert sorted(models["snps", "verdict", "explanation"].rows()) == [
        (["snp0"], "confounded", "the LOCO predictions"),
        (["snp1"], "main effect", None),
    ]


def test_merged_permutations_clear_the_explanation():
    rng = np.random.default_rng(19)
    genotypes, population = simulate_populations(rng, 500, 2)
    data = build_dataset(genotypes, rng.logistic(3 * population) > 1.5, origin=population)
    models = cl.assess(cl.scan(data, 1, top=1, covariates="origin"), 0).models
    for maximum, expected in [(0.0, ("confounded", "origin")), (1e6, ("may be chance", None))]:
        revised_models = update_p_fwer(models, np.full(19, maximum))
        assert revised_models["verdict", "explanation"].row(0) == expected
