"""`p_fwer` with covariates, LOCO predictions and relatives."""

import json
import pickle

import credloci as cl
import numpy as np
import pytest
from credloci import _native
from credloci.epistasis.assessment.latent_model import build_latent_model
from credloci.epistasis.permutation_job import PermutationJob
from credloci.errors import InputError

SAMPLE_COUNT = 400


def build_job(hits, permutation_count):
    search = hits._search
    cohort = search.build_cohort()
    variables = [*search.given, *search.score_covariates]
    return PermutationJob(
        cohort.build_native,
        search.request,
        permutation_count=permutation_count,
        seed=0,
        size_prior=search.size_prior,
        latent_model=build_latent_model(search.null_model, cohort.trait_values, variables),
    )


def compute_maxima(job, data):
    native_job = job.prepare(data.packed_genotypes)
    return job.run_time_slice(native_job, [(0, native_job.unit_count)], np.inf, [], None)[1]


def simulate_batches(seed, effect=0.0):
    """Cases are mostly in the batch in which snp0 loses its heterozygotes. snp1 has `effect`."""
    rng = np.random.default_rng(seed)
    batch = np.arange(SAMPLE_COUNT) % 2
    genotypes = rng.binomial(2, 0.4, (SAMPLE_COUNT, 6))
    genotypes[(batch == 1) & (genotypes[:, 0] == 1), 0] = 0
    log_odds = 2 * batch - 1 + effect * (genotypes[:, 1] - 0.8)
    status = log_odds + rng.logistic(size=SAMPLE_COUNT) > 0
    return cl.Dataset.from_numpy(genotypes, status, attributes={"batch": batch})


def test_batch_effect_is_no_main_effect_but_a_real_one_is():
    hits = cl.scan(simulate_batches(0, effect=1.5), 1)
    assert cl.assess(hits, 39).models["p_fwer"][1] <= 0.05
    models = cl.assess(hits, 39, covariates="batch").models
    assert models["snps"].head(2).to_list() == [["snp1"], ["snp0"]]
    assert models["p_fwer"][0] == 0.025
    assert models["p_fwer"][1] > 0.1


def test_p_fwer_is_uniform_with_a_confounding_covariate():
    from scipy import stats

    p_values = []
    for seed in range(30):
        data = simulate_batches(seed)
        hits = cl.scan(data, 1, top=1, covariates="batch", threads=1)
        maxima = compute_maxima(build_job(hits, 19), data)
        p_values.append((0.5 + (maxima >= hits.models["evidence"][0]).sum()) / 20)
    assert stats.kstest(p_values, "uniform").pvalue > 0.05


def test_permutations_keep_the_association_with_a_covariate():
    """A SNP that copies the covariate keeps its score, which a plain bootstrap would vary."""
    rng = np.random.default_rng(1)
    carrier = rng.integers(0, 2, 2000)
    status = carrier + rng.logistic(size=2000) > 0
    data = cl.Dataset.from_numpy(carrier[:, None], status, attributes={"carrier": carrier})
    hits = cl.scan(data, 1, covariates="carrier")
    maxima = compute_maxima(pickle.loads(pickle.dumps(build_job(hits, 50))), data)
    evidence = hits.models["evidence"][0]
    assert evidence > 40
    assert np.median(np.abs(maxima - evidence)) < 1.5


def test_samples_with_a_missing_covariate_keep_their_status():
    rng = np.random.default_rng(2)
    status = rng.integers(0, 2, SAMPLE_COUNT)
    age = np.where(np.arange(SAMPLE_COUNT) < 100, np.nan, rng.normal(size=SAMPLE_COUNT))
    genotypes = np.where(np.isnan(age), status, -1)[:, None]
    data = cl.Dataset.from_numpy(genotypes, status, attributes={"age": age})
    hits = cl.scan(data, 1, covariates="age")
    maxima = compute_maxima(build_job(hits, 5), data)
    np.testing.assert_allclose(maxima, hits.models["evidence"][0])


@pytest.mark.parametrize("is_binary", [False, True])
def test_permutations_keep_the_correlation_of_replicated_lines(is_binary):
    """The line effect inflates each SNP's score, in the permutations as in the trait."""
    rng = np.random.default_rng(3)
    genotypes = np.repeat(rng.binomial(2, 0.5, (100, 300)), 6, axis=0)
    trait = np.repeat(rng.normal(size=100), 6) + rng.normal(size=600)
    data = cl.Dataset.from_numpy(genotypes, trait > 0 if is_binary else trait)
    kinship = np.kron(np.eye(100), np.ones((6, 6)))
    hits = cl.scan(data, 1, top=1, kinship=kinship)
    lower, upper = np.quantile(compute_maxima(build_job(hits, 99), data), [0.05, 0.95])
    assert lower < hits.models["evidence"][0] < upper
    shuffled_maxima = compute_maxima(build_job(cl.scan(data, 1, top=1, kinship="none"), 99), data)
    assert np.quantile(shuffled_maxima, 0.95) < lower


@pytest.mark.parametrize("is_binary", [False, True])
def test_permutations_keep_the_association_with_loco_predictions(is_binary, write_file):
    rng = np.random.default_rng(4)
    genotypes = rng.binomial(2, 0.5, (SAMPLE_COUNT, 5))
    prediction = genotypes[:, 0] + rng.normal(size=SAMPLE_COUNT)
    trait = prediction + rng.normal(size=SAMPLE_COUNT)
    data = cl.Dataset.from_numpy(genotypes, trait > 1 if is_binary else trait)
    lines = [["FID_IID", *(f"0_{sample}" for sample in data.samples)]]
    lines += [[chromosome, *map(str, prediction / 2)] for chromosome in "12"]
    path = write_file("".join(" ".join(line) + "\n" for line in lines), "trait.loco")
    hits = cl.scan(data, 1, loco=path)
    maxima = compute_maxima(build_job(hits, 99), data)
    shuffled_maxima = compute_maxima(build_job(cl.scan(data, 1), 99), data)
    assert shuffled_maxima.max() < np.median(maxima)
    assert abs(hits.models["evidence"][0] - maxima.mean()) < 3 * maxima.std()


def test_exchangeable_traits_are_shuffled():
    data = simulate_batches(0)
    trait = np.random.default_rng(5).normal(size=SAMPLE_COUNT)
    quantitative = cl.Dataset.from_numpy(data.to_numpy(), trait, attributes=data.attributes)
    for hits in [
        cl.scan(data, 1),
        cl.scan(data, 1, given="batch", covariates="batch"),
        cl.scan(quantitative, 1, covariates="batch"),
    ]:
        assert build_job(hits, 1).latent_model is None


def test_shards_and_threads_draw_the_same_permutations():
    data = simulate_batches(6)
    expected = cl.assess(cl.scan(data, covariates="batch", threads=1), 39)
    shards = [cl.scan(data, covariates="batch", threads=2, shard=(i, 2)) for i in (1, 2)]
    assert cl.merge(cl.assess(shard, 39) for shard in shards).models.equals(expected.models)


def test_version_1_checkpoint_of_shuffles_is_redone(tmp_path, caplog):
    hits = cl.scan(simulate_batches(7), 1, rank_by="gain")
    cl.assess(hits, 19, checkpoint=tmp_path)
    with pytest.raises(InputError, match="differ in `permutation scheme`"):
        cl.assess(hits, 19, covariates="batch", checkpoint=tmp_path)

    path = tmp_path / "permutations.npz"
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | {"version": 1}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(InputError, match="differ in `seed`"):
        cl.assess(hits, 19, seed=1, covariates="batch", checkpoint=tmp_path)
    redone = cl.assess(hits, 19, covariates="batch", checkpoint=tmp_path)
    assert "is from an earlier method, so its work is redone" in caplog.text
    assert redone.models.equals(cl.assess(hits, 19, covariates="batch").models)


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"samples": np.full(SAMPLE_COUNT, SAMPLE_COUNT, np.uintp)},
        {"baseline": np.zeros(1)},
        {"families": [([0, 1], np.ones(2, np.float32))]},
    ],
)
def test_core_rejects_an_inconsistent_latent_model(invalid_fields):
    data = simulate_batches(0)
    job = build_job(cl.scan(data, 1, covariates="batch"), 1)
    arguments = (data.packed_genotypes, job.build_cohort(), job.request, 1, 0, True)
    with pytest.raises(InputError, match="a latent model needs"):
        _native.Permutations(*arguments, job.latent_model | invalid_fields)
