import credloci as cl
import numpy as np
import pytest


@pytest.mark.parametrize("sample_count", [1, 3, 4, 5, 31, 32, 33, 63, 64, 65, 129])
def test_calls_round_trip_through_bed(write_bed, study, sample_count):
    genotypes = study[0][:sample_count]
    np.testing.assert_array_equal(cl.read_genotypes(write_bed(genotypes)).to_numpy(), genotypes)


@pytest.mark.parametrize("suffix", [".bed", ".fam", ""])
def test_scan_of_fileset_matches_scan_of_array(write_bed, data, suffix):
    loaded_data = cl.read_genotypes(write_bed().with_suffix(suffix))
    assert loaded_data.samples[:2] == ["id0", "id1"]
    assert cl.scan(loaded_data).to_frame().equals(cl.scan(data).to_frame())


@pytest.mark.parametrize(
    ("suffix", "corrupt_content", "message"),
    [
        (
            ".bed",
            lambda bed: bed[:-1],
            "has 610 bytes.*301 samples.*8 SNPs need 611; it is truncated",
        ),
        (".bed", lambda bed: bed[:2], "has 2 bytes"),
        (".bed", lambda bed: b"", "is empty"),
        (".bed", lambda bed: b"chr1\t10\t20\n", "not a PLINK .bed"),
        (".bed", lambda bed: bed[:2] + b"\0" + bed[3:], "sample-major"),
        (".bim", lambda bim: bim.split(b"\n", 1)[1], "7 SNPs need 535; the three files do not"),
        (".fam", lambda fam: fam.split(b"\n", 1)[1], "300 samples"),
        (".fam", lambda fam: fam[:-4], r"study\.fam: line 301 has 4 cells"),
        (".fam", lambda fam: fam.replace(b"id1 ", b"id0 "), "sample IDs must all differ"),
        (".fam", lambda fam: b"", "no samples"),
    ],
)
def test_corrupt_fileset_is_rejected(write_bed, suffix, corrupt_content, message):
    path = write_bed().with_suffix(suffix)
    path.write_bytes(corrupt_content(path.read_bytes()))
    with pytest.raises(cl.InputError, match=message):
        cl.read_genotypes(path)


def test_missing_fam_row_is_detected_when_bed_size_matches(write_bed):
    path = write_bed(np.tile([0, 1, 2], (7, 1))).with_suffix(".fam")
    path.write_text(path.read_text().split("\n", 1)[1])
    with pytest.raises(cl.InputError, match=r"more samples than the \.fam's 6"):
        cl.read_genotypes(path)


def test_missing_file_error_has_file_name(write_bed):
    path = write_bed()
    path.with_suffix(".bim").unlink()
    with pytest.raises(cl.InputError, match=r"study\.bim was not found"):
        cl.read_genotypes(path)


def test_fam_phenotype_codes_are_decoded(write_bed):
    def read_with_labels(labels, **options):
        return cl.read_genotypes(write_bed(np.zeros((4, 2)), pheno=labels), **options)

    assert read_with_labels(["1", "2", "0", "-9"]).phenotype.tolist() == [0, 1, -1, -1]
    assert read_with_labels(["0", "1", "0", "-9"], case=1).phenotype.tolist() == [0, 1, 0, -1]
    for labels, message in [
        (["0", "1", "0", "1"], "no 2.*--1"),
        (["0", "-9", "0", "0"], "--pheno"),
    ]:
        data = read_with_labels(labels)
        with pytest.raises(cl.InputError, match=message):
            cl.scan(data)


def test_missing_and_duplicate_snp_ids_are_made_unique(write_bed):
    path = write_bed(np.zeros((2, 4)), sid=[".", "rs1", "rs1", "rs2"], bp_position=[5, 6, 6, 7])
    assert cl.read_genotypes(path).snps == ["1:5:A1:A2", "1:6:A1:A2", "1:6:A1:A2#2", "rs2"]


@pytest.fixture
def read_with_phenotype_file(write_bed, tmp_path):
    def read_with_phenotype_file(text, fam_columns=None, **options):
        (tmp_path / "pheno.txt").write_text(text)
        path = write_bed(np.zeros((3, 2)), **{"iid": ["007", "7", "c"], **(fam_columns or {})})
        return cl.read_genotypes(path, tmp_path / "pheno.txt", **options)

    return read_with_phenotype_file


@pytest.mark.parametrize(
    "text",
    [
        "FID IID asthma\n0 7 1\n0 z 1\n0 007 2\n",
        "#FID\tIID\tasthma\n0\t7\t1\n0\tc\t0\n0\t007\t2\n",
        "#IID\tasthma\n7\tcontrol\n007\tcase\n",
        "0 7 1\n0 007 2\n0 c -9\n",
        "z,1\n7,0\n007,1\n",
        "7,control\n007,case\n",
        "person;age;Status\n7;41,5;0\n007;50,1;1\nc;33;\n",
        "site,sample_id,case\nx,7,FALSE\ny,007,TRUE\n",
        '"",person,asthma\n' + "".join(f"{i + 1},{i + 7},0\n" for i in range(7)) + "8,007,1\n",
        '"smoker" "status"\n"7" "yes" "control"\n"007" "yes" "case"\n',
        "0,c,\n0,7,1\n0,007,2\n",
        "id,asthma,remarks\n7,0,\n007,1,moved away\n",
        "IID asthma\n7 no\n007 yes\n",
    ],
)
def test_phenotype_file_is_joined_by_id(read_with_phenotype_file, text):
    assert read_with_phenotype_file(text).phenotype.tolist() == [1, 0, -1]


def test_duplicate_iids_are_disambiguated_by_fid(read_with_phenotype_file):
    data = read_with_phenotype_file(
        "FID IID y\nb 1 2\na 1 1\na 2 1\n", {"fid": list("aab"), "iid": list("121")}
    )
    assert (data.samples, data.phenotype.tolist()) == (["a_1", "a_2", "b_1"], [0, 0, 1])


def test_other_phenotype_file_columns_become_attributes(read_with_phenotype_file):
    text = "IID site a\nc x 0\n7 y 1\nz y 1\n"
    data = read_with_phenotype_file(text, pheno_name="a")
    assert data.attributes["site"] == [None, "y", "x"]
    assert "no row for 1 sample" in data.notes[0]
    assert "ignored 1 row" in data.notes[1]
    data = read_with_phenotype_file(text, {"pheno": list("211")}, pheno_name="phenotype")
    assert data.phenotype.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("IID a\n7 1\n7 0\n", {}, "repeated: '7'"),
        ("IID a\np 1\nq 0\n", {}, "no sample ID in .*'p', 'q'.* is in .*'007'"),
        ("IID a b\n7 1 0\nc 0 1\n", {}, "could be any of 'a', 'b'"),
        ("IID a b\n7 1 0\nc 0 1\n", {"pheno_name": "z"}, "no column 'z'; it has 'a', 'b'"),
        ("IID pheno1 pheno2\n7 1 0\nc 0 1\n", {}, "could be any of 'pheno1', 'pheno2'"),
        ("IID asthma status\n7 1 0\nc 0 1\n", {}, "could be any of 'asthma', 'status'"),
        ("IID smoker\n7 1\nc 0\n", {}, "was not found among 'smoker'"),
        ("IID a\n7 2\nc 0\n", {}, "labels '0', '2'; name the cases"),
        (",a\n1,0\n2,1\n", {}, "row numbers but no sample IDs"),
        ("id,a,\nx,1,\n7,0,recheck\nc,1,\n", {}, "line 3 has 3 cells, but the header has 2"),
        ("1\n0\n1\n", {}, "needs a column of sample IDs"),
    ],
)
def test_invalid_phenotype_file_is_rejected(read_with_phenotype_file, text, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.scan(read_with_phenotype_file(text, **options))
