"""Detection of relatives from the genotypes, and its kernels against a plain reference."""

import credloci as cl
import numpy as np
import pytest
from credloci import _native
from credloci.epistasis.null_model.relatedness import detection, families
from credloci.epistasis.null_model.relatedness.detection import detect_kinship


def draw_unrelated(rng, sample_count, frequencies):
    return (rng.random((2, sample_count, frequencies.shape[-1])) < frequencies).sum(axis=0)


def draw_sibships(rng, family_count, size, frequencies):
    parents = rng.random((2, family_count, 1, 2, len(frequencies))) < frequencies
    is_first = rng.random((family_count, size, 2, len(frequencies))) < 0.5
    return np.where(is_first, *parents).sum(axis=2).reshape(family_count * size, -1)


def draw_population_frequencies(rng, snp_count):
    """Returns the frequencies of two populations at an F_ST of 0.1."""
    ancestral = rng.uniform(0.2, 0.8, snp_count)
    return rng.beta(9 * ancestral, 9 * (1 - ancestral), (2, snp_count))


def draw_meioses(rng, count, chromosome_count, chromosome_length=25):
    """Returns which of two haplotypes each gamete has, on chromosomes of 100 cM."""
    is_switch = rng.random((count, chromosome_count, chromosome_length)) < 1 / chromosome_length
    is_switch[:, :, 0] = rng.random((count, chromosome_count)) < 0.5
    return (is_switch.cumsum(axis=2) % 2 == 1).reshape(count, -1)


def draw_herd(rng, sample_count):
    """Returns the last of six generations with 40 breeding animals."""
    haplotypes = rng.random((2, 40, 500)) < rng.uniform(0.1, 0.5, 500)
    for count in [40] * 5 + [sample_count]:
        parents = [haplotypes[:, rng.integers(20, size=count) + start] for start in (0, 20)]
        haplotypes = np.array([np.where(draw_meioses(rng, count, 20), *pair) for pair in parents])
    return haplotypes.sum(axis=0)


def detect_families(genotypes, threads=1):
    data = cl.Dataset.from_numpy(genotypes)
    kinship = detect_kinship(data, np.arange(len(genotypes)), threads)
    return kinship and [rows.tolist() for batch in kinship.basis.batches for rows in batch.rows]


def list_consecutive_groups(count, size):
    return np.arange(count * size).reshape(count, size).tolist()


def as_native(indices):
    return np.asarray(indices, np.uintp)


def compute_reference_relationships(genotypes, basis):
    signs = genotypes - 1.0
    residuals = signs - signs @ basis.T @ basis
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    return residuals @ residuals.T


@pytest.mark.parametrize("backend", _native.list_backends())
def test_kernels_equal_the_reference(backend):
    rng = np.random.default_rng(0)
    genotypes = draw_sibships(rng, 140, 5, rng.uniform(0.1, 0.9, 333))
    packed = cl.Dataset.from_numpy(genotypes).packed_genotypes
    samples = np.flatnonzero(rng.random(700) < 0.8)
    panels, references = [], []
    for snps in (rng.permutation(333)[:150], np.arange(333)):
        directions = np.column_stack([genotypes.mean(axis=0) - 1, rng.normal(size=333)])
        basis = np.ascontiguousarray(np.linalg.qr(directions[snps]).Q.T, np.float32)
        panels.append(
            _native.RelationshipPanel(packed, as_native(samples), as_native(snps), basis, backend)
        )
        references.append(compute_reference_relationships(genotypes[samples][:, snps], basis))

    rows = rng.permutation(len(samples))[:400].reshape(2, 200)
    matrices = panels[1].compute_matrices(as_native(rows), 3).reshape(2, 200, 200)
    expected = references[1][rows[:, :, None], rows[:, None, :]]
    np.testing.assert_allclose(matrices, expected, atol=1e-5)

    expected_pairs = np.argwhere(np.triu((references[0] > 0.4) & (references[1] >= 0.45), 1))
    for threads in (1, 3):
        pairs, values = panels[1].find_pairs(panels[0], (0.4, 0.45), 10_000, threads, None)
        np.testing.assert_array_equal(pairs.reshape(-1, 2), expected_pairs)
        np.testing.assert_allclose(values, references[1][*expected_pairs.T], atol=1e-5)
    assert panels[1].find_pairs(panels[0], (0.4, 0.45), len(values), 2, None) is not None
    assert panels[1].find_pairs(panels[0], (0.4, 0.45), len(values) - 1, 2, None) is None


def test_pruning_drops_rare_uncalled_constant_and_linked_snps():
    rng = np.random.default_rng(1)
    genotypes = draw_unrelated(rng, 150, np.array([0.4, 0.01, 0.4, 0.4, 0.4, 0.4, 0.8]))
    genotypes[:100, 2] = -1
    genotypes[:, 3] = 1
    genotypes[:, 5] = 2 - genotypes[:, 0]
    snps, counts = _native.prune_snps(cl.Dataset.from_numpy(genotypes).packed_genotypes)
    assert snps.tolist() == [0, 4, 6]
    assert counts[:4].tolist() == np.bincount(genotypes[:, 0], minlength=4).tolist()


@pytest.mark.parametrize(("family_count", "size"), [(200, 4), (20, 30)])
def test_sibships_are_found(family_count, size):
    rng = np.random.default_rng(2)
    genotypes = draw_sibships(rng, family_count, size, rng.uniform(0.1, 0.5, 1000))
    assert detect_families(genotypes, threads=2) == list_consecutive_groups(family_count, size)


def test_sibships_are_found_within_two_populations():
    rng = np.random.default_rng(3)
    first, second = draw_population_frequencies(rng, 1000)
    genotypes = np.vstack([draw_sibships(rng, 90, 3, first), draw_sibships(rng, 40, 3, second)])
    assert detect_families(genotypes) == list_consecutive_groups(130, 3)


def test_inbred_replicates_are_found_despite_missing_and_wrong_calls():
    rng = np.random.default_rng(4)
    genotypes = np.repeat(2 * (rng.random((100, 1000)) < 0.3), 3, axis=0)
    genotypes = np.where(rng.random(genotypes.shape) < 0.02, 2 - genotypes, genotypes)
    genotypes[rng.random(genotypes.shape) < 0.1] = -1
    assert detect_families(genotypes) == list_consecutive_groups(100, 3)


def test_replicated_lines_of_a_cross_share_a_family():
    genotypes = np.repeat(2 * draw_meioses(np.random.default_rng(5), 150, 10), 3, axis=0)
    families = detect_families(genotypes)
    assert len(families) > 140
    assert all(
        any(set(line) <= set(rows) for rows in families) for line in list_consecutive_groups(150, 3)
    )


def test_herd_is_one_family():
    assert detect_families(draw_herd(np.random.default_rng(6), 300)) == [list(range(300))]


def draw_two_populations(rng):
    return draw_unrelated(rng, 800, draw_population_frequencies(rng, 500)[np.arange(800) // 600])


def draw_one_locus(rng):
    founders = rng.random((12, 1000)) < rng.uniform(0.1, 0.5, 1000)
    return founders[rng.integers(12, size=(2, 600))].sum(axis=0)


def draw_two_arrays(rng):
    genotypes = draw_unrelated(rng, 500, rng.uniform(0.1, 0.5, 600))
    genotypes[:150, ::2] = -1
    return genotypes


UNRELATED_COHORTS = {
    "300 SNPs": lambda rng: draw_unrelated(rng, 1000, rng.uniform(0.1, 0.5, 300)),
    "20 SNPs": lambda rng: draw_unrelated(rng, 3000, np.full(20, 0.1)),
    "cross": lambda rng: 2 * draw_meioses(rng, 400, 5),
    "unordered cross": lambda rng: 2 * draw_meioses(rng, 300, 20)[:, rng.permutation(500)],
    "two populations": draw_two_populations,
    "one locus": draw_one_locus,
    "shared missing calls": draw_two_arrays,
    "constant": lambda rng: np.ones((50, 100), int),
}


@pytest.mark.parametrize("name", UNRELATED_COHORTS)
def test_no_family_is_invented(name):
    assert detect_families(UNRELATED_COHORTS[name](np.random.default_rng(7))) is None


@pytest.mark.parametrize("is_herd", [False, True])
def test_size_limits_name_the_options(monkeypatch, is_herd):
    rng = np.random.default_rng(8)
    if is_herd:
        monkeypatch.setattr(families, "MAX_FAMILY_SIZE", 200)
        genotypes = draw_herd(rng, 300)
    else:
        monkeypatch.setattr(detection, "MAX_SAMPLE_COUNT", 700)
        genotypes = draw_sibships(rng, 200, 4, np.full(300, 0.3))
    data = cl.Dataset.from_numpy(genotypes, rng.normal(size=len(genotypes)))
    with pytest.raises(cl.TooLargeError, match=r"--loco.*--kinship FILE.*--keep.*--kinship none"):
        cl.scan(data, snps=data.snps[:5])
    assert len(cl.scan(data, snps=data.snps[:5], kinship="none").interactions) == 10


@pytest.mark.parametrize("is_herd", [False, True])
def test_product_terms_are_calibrated_among_replicates(is_herd):
    rng = np.random.default_rng(9)
    lines = draw_herd(rng, 100) if is_herd else draw_unrelated(rng, 100, np.full(500, 0.3))
    genotypes = np.repeat(lines[:, lines.std(axis=0) > 0.5], 4, axis=0)
    calls = (genotypes - genotypes.mean(axis=0)) / genotypes.std(axis=0)
    kinship = detect_kinship(cl.Dataset.from_numpy(genotypes), np.arange(400), 1)
    products = calls[:, rng.integers(150, size=300)] * calls[:, -1 - rng.integers(150, size=300)]
    mean_squares = []
    for _ in range(8):
        additive = calls @ rng.normal(size=calls.shape[1])
        trait = (
            additive / additive.std() + np.repeat(rng.normal(size=100), 4) + rng.normal(size=400)
        )
        correlation = kinship.fit_correlation(trait, np.ones((400, 1)))
        terms = correlation.whiten(np.column_stack([np.ones(400), trait, products]))
        terms = terms[:, 1:] - terms[:, :1] @ np.linalg.lstsq(terms[:, :1], terms[:, 1:])[0]
        terms /= np.linalg.norm(terms, axis=0)
        mean_squares.append(400 * np.mean((terms[:, 0] @ terms[:, 1:]) ** 2))
    assert np.mean(mean_squares) == pytest.approx(1, abs=0.12)


def test_copies_of_samples_do_not_change_the_scores():
    rng = np.random.default_rng(10)
    genotypes, trait = draw_unrelated(rng, 150, np.full(300, 0.4)), rng.normal(size=150)
    scores = []
    for count in (1, 3):
        data = cl.Dataset.from_numpy(np.repeat(genotypes, count, axis=0), np.repeat(trait, count))
        hits = cl.scan(data, snps=data.snps[:4], quantitative="values")
        scores.append(hits.interactions["interaction_score"].to_list())
    assert scores[1] == pytest.approx(scores[0], abs=1e-3)


def test_loco_predictions_replace_a_kinship_that_is_too_large(monkeypatch, tmp_path):
    monkeypatch.setattr(families, "MAX_FAMILY_SIZE", 200)
    rng = np.random.default_rng(11)
    data = cl.Dataset.from_numpy(draw_herd(rng, 300), rng.normal(size=300))
    rows = [["FID_IID", *(f"0_{sample}" for sample in data.samples)]]
    rows += [[chromosome, *rng.normal(size=300)] for chromosome in range(1, 24)]
    path = tmp_path / "trait.loco"
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    hits = cl.scan(data, snps=data.snps[:5], loco=path)
    assert any("only `loco` accounts for them" in note for note in hits.notes)
