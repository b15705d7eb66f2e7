"""Every format of a supplied kinship gives the same matrix, and bad input a clear error."""

import gzip

import credloci as cl
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from credloci.epistasis.null_model.relatedness.supplied import SuppliedKinship

# The data set has the samples s0 to s7. The matrices have another order, and the extra sample s8.
ORDER = [5, 2, 8, 0, 7, 1, 4, 6, 3]
IDS = [f"s{index}" for index in ORDER]
RELATIONSHIPS = np.eye(9)
for first, second, value in [(0, 3, 0.5), (0, 6, 0.25), (3, 6, 0.125), (1, 7, 0.5), (2, 8, 0.5)]:
    RELATIONSHIPS[first, second] = RELATIONSHIPS[second, first] = value
EXPECTED = RELATIONSHIPS[:8, :8]
MATRIX = RELATIONSHIPS[np.ix_(ORDER, ORDER)]
ENTRIES = [(i, j, MATRIX[i, j]) for i, j in np.argwhere(np.tril(MATRIX))]
PAIRS = [(IDS[i], IDS[j], value) for i, j, value in ENTRIES if i != j]
DATA = cl.Dataset.from_numpy(np.zeros((8, 1)), samples=[f"s{index}" for index in range(8)])


def format_rows(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


PLINK1_IDS = format_rows(("family", name) for name in IDS)
PLINK2_IDS = format_rows([["#IID"], *([name] for name in IDS)])
FILES = {
    "gemma.cXX.txt": (format_rows(0.3 * EXPECTED), None),
    "emmax.aBN.kinf": (format_rows(0.5 * EXPECTED, " "), None),
    "r.csv": (pd.DataFrame(MATRIX, IDS, IDS).to_csv(quoting=2), None),
    "unnamed.csv": (
        pd.DataFrame(EXPECTED, range(1, 9), [f"V{i}" for i in range(1, 9)]).to_csv(quoting=2),
        None,
    ),
    "square.rel": (format_rows(MATRIX), ("square.rel.id", PLINK1_IDS)),
    "square0.rel": (format_rows(np.tril(MATRIX)), ("square0.rel.id", PLINK2_IDS)),
    "triangle.rel.gz": (
        gzip.compress(format_rows(row[: i + 1] for i, row in enumerate(MATRIX)).encode()),
        ("triangle.rel.id", PLINK1_IDS),
    ),
    "x.rel.bin": (MATRIX.tobytes(), ("x.rel.id", PLINK2_IDS)),
    "square0.king": (format_rows(np.tril(MATRIX) / 2), ("square0.king.id", PLINK2_IDS)),
    "triangle.king": (
        format_rows(row[:i] / 2 for i, row in enumerate(MATRIX) if i),
        ("triangle.king.id", "#FID\tIID\n" + PLINK1_IDS),
    ),
    "x.king.bin": ((MATRIX[np.tril_indices(9, -1)] / 2).tobytes(), ("x.king.id", PLINK2_IDS)),
    "x.grm.bin": (MATRIX[np.tril_indices(9)].astype("<f4").tobytes(), ("x.grm.id", PLINK1_IDS)),
    "x.grm.sp": (format_rows(ENTRIES), ("x.grm.id", PLINK1_IDS)),
    "x.grm.gz": (
        gzip.compress(format_rows((i + 1, j + 1, 900, value) for i, j, value in ENTRIES).encode()),
        ("x.grm.id", PLINK1_IDS),
    ),
    "plink.kin0": (
        "#FID1\tIID1\tFID2\tIID2\tNSNP\tHETHET\tIBS0\tKINSHIP\n"
        + format_rows((0, a, 0, b, 900, 0.1, 0, value / 2) for a, b, value in PAIRS),
        None,
    ),
    "king.kin": (
        "FID ID1 ID2 Phi Kinship\n"
        + format_rows((("family", a, b, 0, value / 2) for a, b, value in PAIRS), " "),
        None,
    ),
    "plink.genome": (
        "  FID1 IID1  FID2 IID2 PI_HAT\n"
        + format_rows((("", a, a, b, b, value) for a, b, value in PAIRS), "  "),
        None,
    ),
}
OBJECTS = {
    "array": EXPECTED,
    "coefficients": (EXPECTED / 2).tolist(),
    "sparse": scipy.sparse.csr_array(EXPECTED),
    "pandas": pd.DataFrame(MATRIX, IDS, IDS),
    "unlabelled pandas": pd.DataFrame(EXPECTED),
    "polars": pl.DataFrame({"IID": IDS, **dict(zip(IDS, MATRIX, strict=True))}),
    "pairs": pl.DataFrame(PAIRS, ["ID1", "ID2", "relationship"], orient="row"),
}


def write_files(directory, name, content, id_file=None):
    if id_file is not None:
        (directory / id_file[0]).write_text(id_file[1])
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / name


def read_dense_matrix(option, data=DATA):
    sample_count = len(data.samples)
    basis = SuppliedKinship.from_option(option, data).build_kinship(np.arange(sample_count)).basis
    return basis.multiply(basis.eigenvalues, np.eye(sample_count))


@pytest.mark.parametrize("name", FILES)
def test_file_gives_the_relationships(tmp_path, name):
    matrix = read_dense_matrix(write_files(tmp_path, name, *FILES[name]))
    np.testing.assert_allclose(matrix, EXPECTED, atol=1e-7)


@pytest.mark.parametrize("name", OBJECTS)
def test_object_gives_the_relationships(name):
    np.testing.assert_allclose(read_dense_matrix(OBJECTS[name]), EXPECTED, atol=1e-12)


def test_npy_gives_the_relationships(tmp_path):
    np.save(tmp_path / "kinship.npy", EXPECTED.astype(np.float32))
    np.testing.assert_allclose(read_dense_matrix(tmp_path / "kinship.npy"), EXPECTED, atol=1e-7)


def test_repeated_individual_ids_are_matched_with_their_families(tmp_path):
    data = cl.Dataset.from_numpy(np.zeros((8, 1)), samples=[f"s{index}_1" for index in range(8)])
    id_file = ("x.rel.id", format_rows((name, 1) for name in IDS))
    path = write_files(tmp_path, "x.rel", format_rows(MATRIX), id_file)
    np.testing.assert_allclose(read_dense_matrix(path, data), EXPECTED, atol=1e-12)


def test_pairs_of_absent_samples_do_not_change_the_scale():
    pairs = pl.DataFrame({"ID1": ["s0", "x"], "ID2": ["s1", "y"], "Kinship": [0.25, 1.0]})
    assert read_dense_matrix(pairs)[0, 1] == pytest.approx(0.5)


def test_identity_by_state_is_centred():
    centring = np.eye(8) - 1 / 8
    expected = read_dense_matrix(centring @ EXPECTED @ centring)
    np.testing.assert_allclose(read_dense_matrix(0.7 + 0.3 * EXPECTED), expected, atol=1e-12)


def replace_entry(index, value):
    matrix = EXPECTED.copy()
    matrix[index] = value
    return matrix


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (np.ones((8, 3)), r"must be square, not of shape \(8, 3\)"),
        (np.eye(9), "has 9 rows and no sample IDs, but the genotypes have 8 samples"),
        (replace_entry((0, 3), 0.1), "not symmetric: it has 0.1 and 0.5 for .* 's0' and 's3'"),
        (replace_entry((0, 3), np.nan), "has nan for the samples 's0' and 's3'"),
        (replace_entry(([0, 3], [3, 0]), 7), "has 7 for .*, which is far more than the diagonal"),
        (1 - EXPECTED, "has 0 on its diagonal, for the sample 's0'"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "b"]), "no sample ID in .* is in the genotypes"),
        (pd.DataFrame(np.eye(2), ["s0", "s0"], ["s0", "s0"]), "sample IDs .*'s0'"),
        (pl.DataFrame({"ID1": ["s0"], "ID2": ["s1"], "x": [0.5]}), "has no column KINSHIP"),
        (pl.DataFrame({"ID1": ["s0"], "ID2": ["s1"], "Kinship": [np.nan]}), "not a finite number"),
        ({"s0": "s1"}, "must be 'auto', 'none', a path, or a square matrix"),
    ],
)
def test_invalid_matrix_is_rejected(option, message):
    with pytest.raises(cl.InputError, match=message):
        read_dense_matrix(option)


@pytest.mark.parametrize(
    ("name", "content", "id_file", "message"),
    [
        ("x.grm.bin", bytes(100), ("x.grm.id", PLINK1_IDS), "100 bytes.* 9 samples.*truncated"),
        ("x.grm.bin", bytes(100), None, r"x\.grm\.id"),
        ("x.grm.sp", "0 9 0.5\n", ("x.grm.id", PLINK1_IDS), "two indices of the 9 samples"),
        ("x.rel", format_rows(EXPECTED), ("x.rel.id", PLINK1_IDS), "has 8 rows, but .* 9 samples"),
        ("x.rel", "1\n0 1\n0 0 1\n0 0 0 1\n0\n", None, "line 5: its length is 1, not 5"),
        ("x.grm.id", PLINK1_IDS, None, "pass the matrix that it belongs to"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, name, content, id_file, message):
    with pytest.raises(cl.InputError, match=message):
        read_dense_matrix(write_files(tmp_path, name, content, id_file))


def test_scan_leaves_out_the_samples_that_a_matrix_lacks():
    rng = np.random.default_rng(0)
    trait = np.repeat(rng.normal(size=50), 2) + 0.7 * rng.normal(size=100)
    ids = [f"s{index}" for index in range(100)]
    data = cl.Dataset.from_numpy(rng.integers(3, size=(100, 4)), trait, samples=ids)
    matrix = np.kron(np.eye(45), [[1, 0.5], [0.5, 1]])
    partial = cl.scan(data, kinship=pd.DataFrame(matrix, ids[:90], ids[:90]), quantitative="values")
    subset = cl.scan(data.subset(samples=ids[:90]), kinship=matrix / 2, quantitative="values")
    assert "the null model left out 10 samples with no row in `kinship`" in partial.notes
    assert "`kinship` relates 90 samples in 45 groups of 2" in partial.notes
    expected = subset.interactions["interaction_score"].to_list()
    assert partial.interactions["interaction_score"].to_list() == pytest.approx(expected)
