import credloci as cl
import numpy as np
import pandas as pd
import pytest

LD = [[1, -0.5], [-0.5, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "variant\tz\n007\t1.5\nrs2\t-2\n",
        ",0\n007,1.5\nrs2,-2\n",
        "a1\tlocus\tz\nA\t007\t1.5\nC\trs2\t-2\n",
        "007 1.5\nrs2   -2e0\n",
        "\ufeffCHR,SNP,P,Z-score\r\n1,007,0.1,1.5\r\n\r\n1,rs2,0.05,-2\r\n",
        '# a comment\n"rsid";"z"\n"007";1,5\n"rs2";-2\n',
        '"","z"\n"007",1.5\n"rs2",-2\n',
    ],
)
def test_z_score_table_formats_are_parsed(write_file, text):
    assert cl.read_sumstats(write_file(text))["variant", "z"].rows() == [("007", 1.5), ("rs2", -2)]


@pytest.mark.parametrize("text", ["1.5\nNA\n", "z\n1.5\nnan\n", ",z\n0,1.5\n1,\n"])
def test_z_scores_without_variant_names_are_parsed(write_file, text):
    assert cl.read_sumstats(write_file(text)).rows() == [(1.5,), (None,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("snp\tp\na\t0.1\n", "one column called z"),
        ("snp\tz\n", "no variants"),
        ("snp\tz\na\t1\nb\tbig\n", "row 2 is 'big'"),
        ("1,5\n2,5\n", "decimal commas"),
        ("a 1,5\nb 2,5\n", "decimal commas"),
        ("6.5 1e-10\n0.1 0.9\n", "which is z"),
    ],
)
def test_invalid_z_score_table_is_rejected(write_file, text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.read_sumstats(write_file(text))


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("1 -0.5\n-0.5 1\n", None),
        ("1\t-.5\t\r\n-5e-1\t1.0\t\r\n", None),
        ("1;-0,5\n-0,5;1\n", None),
        ("a,b\n1,-0.5\n-0.5,1\n", ["a", "b"]),
        ("pos,10,20\n10,1,-0.5\n20,-0.5,1\n", ["10", "20"]),
        ("a 1 -0.5\nb -0.5 1\n", ["a", "b"]),
        (",a,b\na,1,-0.5\nb,-0.5,1\n", ["a", "b"]),
        ('"a" "b"\n"a" 1 -0.5\n"b" -0.5 1\n', ["a", "b"]),
    ],
)
def test_text_matrix_formats_are_parsed(write_file, text, expected_names):
    ld = cl.read_ld(write_file(text))
    assert (ld.values.tolist(), ld.variants) == (LD, expected_names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0 0\n0 1 0\n", "not a square matrix"),
        ("1 0\n0 1\n0 1\n0 1\n", "not a square matrix"),
        ("1 0\n0 one\n", 'line 2 has "one"'),
        ("1 0.5 O\n0.5 1 0\n0 0 1\n", 'line 1 has "O"'),
        ("1 0 0\n0 1\n0 0 1\n", "line 2"),
        (",a,b\nb,1,0\na,0,1\n", "different orders"),
    ],
)
def test_invalid_text_matrix_is_rejected(write_file, text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.read_ld(write_file(text))


@pytest.mark.parametrize(
    ("monomorphic_index", "has_header"), [(0, True), (1, True), (3, True), (1, False)]
)
def test_monomorphic_variant_in_pandas_csv_is_read_as_nan(tmp_path, monomorphic_index, has_header):
    ld = np.full((4, 4), 0.5) + np.eye(4) / 2
    ld[monomorphic_index] = np.nan
    ld[:, monomorphic_index] = np.nan
    pd.DataFrame(ld).to_csv(tmp_path / "ld.csv", index=False, header=has_header)
    np.testing.assert_array_equal(cl.read_ld(tmp_path / "ld.csv").values, ld)


@pytest.mark.parametrize("monomorphic_index", range(4))
def test_monomorphic_variant_in_plink_matrix_is_read_as_nan(tmp_path, monomorphic_index):
    ld = np.full((4, 4), 0.5) + np.eye(4) / 2
    ld[monomorphic_index] = np.nan
    ld[:, monomorphic_index] = np.nan
    np.savetxt(tmp_path / "plink.ld", ld, delimiter="\t")
    loaded_ld = cl.read_ld(tmp_path / "plink.ld")
    np.testing.assert_array_equal(loaded_ld.values, ld)
    assert loaded_ld.variants is None
    pd.DataFrame(ld).to_csv(tmp_path / "numbered.csv", header=False, na_rep="NA")
    np.testing.assert_array_equal(cl.read_ld(tmp_path / "numbered.csv").values, ld)


def test_npy_is_read_unless_truncated_or_non_numeric(tmp_path):
    path = tmp_path / "ld.npy"
    np.save(path, [1.5, np.nan])
    assert cl.read_sumstats(path).rows() == [(1.5,), (None,)]
    np.save(path, np.float32(LD))
    assert cl.read_ld(path).values.tolist() == LD
    original_bytes = path.read_bytes()
    for length in range(len(original_bytes)):
        path.write_bytes(original_bytes[:length])
        with pytest.raises(cl.InputError, match="not a valid"):
            cl.read_ld(path)
    np.save(path, np.array(LD, object))
    with pytest.raises(cl.InputError, match="of numbers"):
        cl.read_ld(path)


@pytest.mark.parametrize(
    "text", ["variants\tprior\na, b\t2\n\t1\n", 'Prior,Variants\n2,"a,b"\n1,\n']
)
def test_configuration_priors_are_parsed(write_file, text):
    assert cl.read_configuration_priors(write_file(text)) == {("a", "b"): 2, (): 1}
