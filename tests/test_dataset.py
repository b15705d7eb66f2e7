import pickle

import credloci as cl
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as numpy_strategies


@given(
    numpy_strategies.arrays(
        np.int8,
        numpy_strategies.array_shapes(min_dims=2, max_dims=2, max_side=140),
        elements=st.integers(-1, 2),
    ),
    st.sampled_from([np.int8, np.int64, np.float32, object]),
    st.sampled_from("CF"),
)
def test_genotypes_round_trip_through_packing_and_pickling(calls, dtype, memory_order):
    data = cl.Dataset.from_numpy(calls.astype(dtype, order=memory_order))
    np.testing.assert_array_equal(data.to_numpy(), calls)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(data)).to_numpy(), calls)


@pytest.mark.parametrize(
    "genotypes",
    [[[0, np.nan]], [[0, None]], [[0, -9]], np.ma.array([[0, 2]], np.int8, mask=[[False, True]])],
)
def test_missing_call_encodings_become_minus_one(genotypes):
    assert cl.Dataset.from_numpy(genotypes).to_numpy().tolist() == [[0, -1]]


@pytest.mark.parametrize("value", [3, -2, 0.5, 256, 257, np.inf])
@pytest.mark.parametrize("memory_order", "CF")
def test_invalid_genotype_error_names_snp_and_row(value, memory_order):
    with pytest.raises(cl.InputError, match=rf"SNP 'b' has the genotype {value} in row 2"):
        cl.Dataset.from_numpy(
            np.array([[0, 1], [2, 1], [0, value]], order=memory_order), snps=["a", "b"]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 2], [0, 1, 1]), "samples by SNPs"),
        (([[0], [1, 2]], [0, 1]), "matrix of numbers"),
        (([["AA"], ["AG"]], [0, 1]), "matrix of numbers"),
        (([[0, 1, 2]], [0, 1, 1]), r"shape \(3,\), but the genotypes have 1 rows"),
        (([[0, 1]], [1], ["a"]), "`snps` has 1 names"),
        (([[0, 1]], [1], ["a", "a"]), "repeated: 'a'"),
    ],
)
def test_invalid_arrays_raise_input_error(arguments, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Dataset.from_numpy(*arguments)


@pytest.mark.parametrize(
    ("labels", "case_label"),
    [
        ([0, 1, np.nan], None),
        ([0, 1, -1], None),
        ([1, 2, -9], None),
        ([False, True, None], None),
        (["Control", "CASE", "NA"], None),
        (["0.0", "1,0", ""], None),
        (["0E+00", "1.00e+00", " "], None),
        (["not\u00a0ill", "very\u00a0 ill", "#N/A"], "Very ill"),
        (np.ma.array([0, 1, 1], mask=[0, 0, 1]), None),
        ([0, 2, np.nan], 2),
        ([-1, 1, np.nan], 1),
        ([2, 1, -9], "1"),
        (["well", "Ill", "."], "ill"),
    ],
)
def test_phenotype_encodings_are_normalised(labels, case_label):
    data = cl.Dataset.from_numpy([[0], [1], [2]], labels, case=case_label)
    assert data.phenotype.tolist() == [0, 1, -1]
    assert data.notes == ("left out 1 sample with no phenotype",)


@pytest.mark.parametrize(
    ("labels", "case_label", "message"),
    [
        (None, None, "without a phenotype"),
        ([1, 1, 1], None, "one class only"),
        ([1, 1, 1], 1, "no controls"),
        ([0, 2, 2], None, "labels '0', '2'; name the cases"),
        ([0, 1, 2], None, "labels '0', '1', '2'; name the cases"),
        ([0, 1, 1], "ill", "no label 'ill'"),
        ([np.nan] * 3, None, "has no values"),
    ],
)
def test_invalid_phenotypes_raise_input_error(labels, case_label, message):
    with pytest.raises(cl.InputError, match=message):
        cl.scan(cl.Dataset.from_numpy([[0], [1], [2]], labels, case=case_label), 1)


def test_from_polars_classifies_snp_id_and_attribute_columns(data):
    frame = pl.DataFrame(data.to_numpy(), data.snps).with_columns(pl.all().replace(-1, None))
    frame = frame.with_columns(
        id=pl.format("p{}", pl.int_range(301)),
        ill=pl.Series(data.phenotype) == 1,
        weight=pl.lit(70.5),
        town=pl.lit("Leeds"),
        ward=pl.lit(1),
    )
    dataset = cl.Dataset.from_polars(frame, "ill", attributes=["ward"])
    assert (dataset.snps, dataset.samples[:2]) == (data.snps, ["p0", "p1"])
    assert list(dataset.attributes) == ["ill", "weight", "town", "ward"]
    assert cl.scan(dataset).models.equals(cl.scan(data).models)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([0, 3], "genotype 3 in row 1"),
        ([0.0, 0.5], "'b' has fractions"),
        (["AA", "AG"], "cannot have both codings"),
    ],
)
def test_from_polars_rejects_invalid_genotypes(column, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Dataset.from_polars(pl.DataFrame({"a": [0, 1], "b": column, "Class": [0, 1]}))


@pytest.mark.parametrize("dtype", ["float64", "Int8", "category", "string"])
def test_from_pandas_reads_allele_counts_of_any_dtype(data, dtype):
    frame = pd.DataFrame(data.to_numpy(), [f"p{i}" for i in range(301)], data.snps).astype("Int8")
    frame = frame.mask(frame < 0).astype(dtype).assign(ill=data.phenotype == 1, town="Leeds")
    dataset = cl.Dataset.from_pandas(frame, "ill")
    assert (dataset.snps, dataset.samples[:2]) == (data.snps, ["p0", "p1"])
    assert cl.scan(dataset).models.equals(cl.scan(data).models)


@pytest.mark.parametrize("frame_module", [pd, pl])
def test_read_genotypes_accepts_allele_and_dosage_frames(frame_module):
    columns = {"a": ["AG", "GG", None], "b": ["C/C", "T/C", "C/C"], "ward": [0, 1, 2]}
    dataset = cl.read_genotypes(frame_module.DataFrame(columns))
    assert (dataset.to_numpy().T.tolist(), list(dataset.attributes)) == (
        [[1, 0, -1], [0, 1, 0]],
        ["ward"],
    )
    dosages = {"a": [0.05, 0.5, 2], "b": [1.3, 0.2, 1]}
    dataset = cl.read_genotypes(frame_module.DataFrame(dosages))
    assert dataset.to_numpy().T.tolist() == [[0, 1, 2], [1, 0, 1]]
    assert cl.compute_ld(dataset).values == pytest.approx(
        np.corrcoef([*dosages.values()]), abs=1e-4
    )


def test_pandas_row_numbers_are_not_used_as_sample_ids(write_file):
    frame = pd.DataFrame({"rs1": [0, 1, 2, 1]})
    phenotype_path = write_file("IID y\n1 0\n2 1\n3 1\n4 0\n")
    subset = frame.drop(index=1)
    subset_path = phenotype_path.with_name("part.csv")
    subset.to_csv(subset_path)
    for source in (subset, subset_path):
        with pytest.raises(cl.InputError, match="no sample IDs"):
            cl.read_genotypes(source, phenotype_path)
    assert len(cl.read_genotypes(pd.concat([frame, frame])).samples) == 8
    indexed_frame = frame.assign(FID="f", IID=[4.0, 3.0, 1.0, 2.0]).set_index(["FID", "IID"])
    assert cl.read_genotypes(indexed_frame, phenotype_path).phenotype.tolist() == [0, 1, 0, 1]


def test_centred_genotype_coding_is_rejected():
    with pytest.raises(cl.InputError, match="-1, 0 and 1"):
        cl.Dataset.from_polars(pl.DataFrame({"rs1": [-1, 0, 1] * 20}))
