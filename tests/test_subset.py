"""`Dataset.subset`, against data sets that are built or read with the same selection."""

import credloci as cl
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

SAMPLES = [f"s{index}" for index in range(60)]
SNPS = [f"rs{index}" for index in range(8)]


@pytest.mark.parametrize("is_quantitative", [False, True])
def test_subset_scans_like_a_dataset_built_from_the_selection(is_quantitative):
    rng = np.random.default_rng(0)
    calls = rng.integers(-1, 3, (len(SAMPLES), len(SNPS)))
    trait = rng.normal(size=len(SAMPLES)) if is_quantitative else rng.integers(0, 2, len(SAMPLES))
    sex = rng.choice(["f", "m"], len(SAMPLES))
    data = cl.Dataset.from_numpy(calls, trait, SNPS, samples=SAMPLES, attributes={"sex": sex})
    expected = cl.Dataset.from_numpy(
        calls[9:, 1::2], trait[9:], SNPS[1::2], samples=SAMPLES[9:], attributes={"sex": sex[9:]}
    )

    subset = data.subset(snps=reversed(SNPS[1::2]), samples=reversed(SAMPLES[9:]))

    assert (subset.snps, subset.samples) == (expected.snps, expected.samples)
    assert_frame_equal(cl.scan(subset, given="sex").models, cl.scan(expected, given="sex").models)
    assert data.to_numpy().tolist() == calls.tolist()


@pytest.mark.parametrize("read_frame", [cl.read_genotypes, cl.Dataset.from_polars])
@pytest.mark.parametrize(
    ("snp_indices", "sample_slice"), [([2, 3, 4], slice(None, None, 2)), ([3, 1], slice(5, 30))]
)
def test_subset_keeps_dosages(read_frame, snp_indices, sample_slice):
    dosages = np.random.default_rng(0).uniform(0, 2, (len(SAMPLES), len(SNPS)))
    frame = pl.DataFrame({"id": SAMPLES, **dict(zip(SNPS, dosages.T, strict=True))})
    subset = read_frame(frame).subset([SNPS[index] for index in snp_indices], SAMPLES[sample_slice])
    expected = np.corrcoef(dosages[sample_slice, sorted(snp_indices)].T)
    assert cl.compute_ld(subset).values == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"snps": "rs9"}, "unknown SNP 'rs9'"),
        ({"samples": ["x"]}, "unknown sample 'x'"),
        ({"snps": []}, "`snps` is empty"),
        ({"samples": []}, "`samples` is empty"),
    ],
)
def test_invalid_selection_is_rejected(selection, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Dataset.from_numpy([[0], [1]]).subset(**selection)
