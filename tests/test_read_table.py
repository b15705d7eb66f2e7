import contextlib
import gzip
import re

import credloci as cl
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

TSV_TABLE = "id\trs1\trs2\trs3\tClass\n007\t0\t1\t2\t1\n8\t2\tNA\t0\t0\nx\t1\t1\t0\t0\n"
CSV_TABLE = TSV_TABLE.replace("\t", ",")
SPACE_DELIMITED_TABLE = TSV_TABLE.replace("\t", " ")
TABLE_DIALECTS = {
    "tabs": TSV_TABLE,
    "commas": CSV_TABLE,
    "commas and spaces": TSV_TABLE.replace("\t", ", "),
    "decimal commas": TSV_TABLE.replace("\t", ";").replace(";1", ";1,0").replace(";2", ";2,00"),
    "decimal points": CSV_TABLE.replace(",1", ",1.0").replace(",0", ",0.000e+00"),
    "ragged spaces": TSV_TABLE.replace("\t", "   ").replace("\n", " \n  "),
    "spaces and tabs": TSV_TABLE.replace("\t1", " \t 1").replace("\t0", " 0"),
    "trailing separators": CSV_TABLE.replace("\n", ",\n"),
    "trailing separators below the header": CSV_TABLE.replace("0\n", "0,\n").replace("1\n", "1,\n"),
    "a trailing separator in the header": CSV_TABLE.replace("Class", "Class,"),
    "CRLF": TSV_TABLE.replace("\n", "\r\n"),
    "CR": TSV_TABLE.replace("\n", "\r"),
    "no last newline": TSV_TABLE.strip(),
    "byte-order mark": CSV_TABLE.encode("utf-8-sig"),
    "UTF-16": TSV_TABLE.encode("utf-16"),
    "gzip": gzip.compress(TSV_TABLE[:20].encode()) + gzip.compress(TSV_TABLE[20:].encode()),
    "quotes": "".join('"' + line.replace(",", '","') + '"\r\n' for line in CSV_TABLE.splitlines()),
    "upper case": TSV_TABLE.replace("id", "ID").replace("Class", "CLASS"),
    "blank rows": "\n" + CSV_TABLE.replace("\n", "\n\n,,,,\n"),
    "comments": "# one, two\n#\n" + CSV_TABLE + "# the end\n",
    "a title": "Genotypes, second batch\n\n" + CSV_TABLE,
    "a padded title": "Genotypes,,,,\n" + CSV_TABLE,
    "a title above spaces": "Our second batch\n" + SPACE_DELIMITED_TABLE,
    "Excel's hint": "sep=;\n" + TSV_TABLE.replace("\t", ";"),
    "numpy's header": "# " + SPACE_DELIMITED_TABLE,
    "R's row names": SPACE_DELIMITED_TABLE.removeprefix("id "),
    "an unnamed index": CSV_TABLE.removeprefix("id"),
    **{
        f"missing as {token!r}": CSV_TABLE.replace("NA", token)
        for token in ["", ".", "nan", "-1", "-9"]
    },
}


@pytest.fixture
def read_table(tmp_path):
    def read_table(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cl.read_genotypes(path, **options)

    return read_table


@pytest.mark.parametrize("dialect", TABLE_DIALECTS)
def test_every_dialect_is_parsed_identically(read_table, dialect):
    data = read_table(TABLE_DIALECTS[dialect])
    assert (data.snps, data.samples) == (["rs1", "rs2", "rs3"], ["007", "8", "x"])
    assert data.to_numpy().tolist() == [[0, 1, 2], [2, -1, 0], [1, 1, 0]]
    assert data.phenotype.tolist() == [1, 0, 0]


def test_non_genotype_columns_become_attributes(read_table):
    text = "town,sex,height,ward,rs1,ill\nLeeds,1,180.5,1,0,yes\nYork,2,160,2,1,no\n"
    data = read_table(text, pheno_name="ILL", attributes="ward")
    assert data.snps == ["rs1"]
    assert data.attributes["town"] == ["Leeds", "York"]
    assert data.notes == ("read 'town', 'sex', 'height', 'ward' as sample attributes, not as SNPs",)


def test_quoted_cell_may_contain_newline(read_table):
    data = read_table('a,Class,note\n0,1,"one,\ntwo"\n1,0,ok\n')
    assert data.attributes["note"] == ["one,\ntwo", "ok"]


def test_phenotype_file_column_is_not_parsed_as_snp(read_table, tmp_path):
    (tmp_path / "pheno.csv").write_text("id,asthma\nb,0\na,1\n")
    data = read_table("id,rs1,asthma\na,0,1\nb,2,0\n", pheno=tmp_path / "pheno.csv")
    assert (data.snps, data.phenotype.tolist()) == (["rs1"], [1, 0])


@pytest.mark.parametrize(
    "options",
    [{"pheno": [0, 1, 1]}, {"pheno_name": 5}, {"attributes": 5}, {"pheno": "~nobody.csv"}],
)
def test_invalid_argument_types_and_paths_are_rejected(read_table, options):
    with pytest.raises(cl.InputError, match=r"must be|cannot be read"):
        read_table(TSV_TABLE, **options)


def test_invalid_call_after_1000_rows_is_reported_with_line_number(read_table):
    with pytest.raises(cl.InputError, match='line 1003 has "9" in column "b"'):
        read_table("a,b,Class\r\n\r\n" + "0,1,1\r\n" * 1000 + "0,9,0\r\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV_TABLE.replace("NA", "3"), 'line 3 has "3" in column "rs2"'),
        ("a,b,Class\n0,0.97,1\n1,1.93,0\n", "'b' has fractions.*--hard-call-threshold"),
        ("a,b,Class\n0,AG,1\n1,GG,0\n", 'has "AG" in column "b".*both codings'),
        ("a,b,Class\n" + "0,NC,1\n" * 40 + "1,2,0\n", 'has "NC" in column "b"'),
        ("a,b,Class\n" + "-1,0,1\n1,-1,0\n" * 20, "as -1, 0 and 1"),
        ('a,Class,note\n0,1,ok\n1,0,"redo\n2,1,ok\n', "a quote .* below line 2 is not closed"),
        ('a,Class,note\n0,1,"\n1,0,ok\n2,1,"\n0,0,ok\n', "a quote .* is not closed"),
        (TSV_TABLE[:-5], "line 4 has 3 cells, but the header has 5; is the file truncated"),
        (TSV_TABLE.replace("NA", "1\t1"), "line 3 has 6 cells, but the header has 5"),
        (TSV_TABLE.replace("rs3", "rs1"), "repeated: 'rs1'"),
        (TSV_TABLE.replace("x", "8"), "sample IDs must all differ.*'8'"),
        ("0 1 1 0\n1 1 2 1\n", "needs a header"),
        (TSV_TABLE.replace("Class", "ill"), "phenotype's column was not found.*--pheno-name"),
        (TSV_TABLE.replace("rs3", "Status"), "could be any of 'Status', 'Class'"),
        (TSV_TABLE.splitlines()[0], "no samples"),
        ("id,Class\na,1\n", "no column of genotypes"),
        ("", "is empty"),
        (gzip.compress(TSV_TABLE.encode(), mtime=0)[:-12], "cannot be read"),
        (TSV_TABLE.replace("x", "é").encode("latin-1"), "line 4 is not UTF-8"),
        (b"PK\x03\x04\x00\x00", "is not text"),
    ],
)
def test_invalid_table_error_has_file_name_and_cause(read_table, content, message):
    with pytest.raises(cl.InputError, match=rf"table\.txt.*{message}"):
        cl.scan(read_table(content))


ALLELE_CODED_TABLE = (
    "id,town,ward,rs1,rs2,Class\na,Leeds,1,AG,CC,1\nb,York,0,GA,NA,0\nc,York,2,GG,CT,0\n"
)


@pytest.mark.parametrize("missing_token", ["NA", "", "./.", "00", "0/0", "--", "NN", "C0"])
@pytest.mark.parametrize("allele_separator", ["", "/", "|", " "])
def test_allele_coded_genotypes_count_minor_allele(read_table, missing_token, allele_separator):
    text = re.sub("([ACGT])([ACGT])", rf"\1{allele_separator}\2", ALLELE_CODED_TABLE).replace(
        "NA", missing_token
    )
    data = read_table(text)
    assert data.variants.rows() == [("rs1", "A", "G"), ("rs2", "T", "C")]
    assert data.to_numpy().tolist() == [[1, 0], [1, -1], [0, 1]]
    assert list(data.attributes) == ["town", "ward", "Class"]


@pytest.mark.parametrize(
    "cells",
    [("AA", "Aa", "aa"), ("AA", "AB", "BB"), ("A/A", "AT/A", "AT/AT"), ("0/0", "1|0", "1/1")],
)
def test_alternative_genotype_encodings_are_parsed(read_table, cells):
    assert read_table("rs1\n" + "\n".join([cells[0], *cells])).to_numpy().T.tolist() == [
        [0, 0, 1, 2]
    ]


def test_triallelic_snp_is_excluded(read_table):
    data = read_table(ALLELE_CODED_TABLE.replace("GG", "GT"))
    assert (data.snps, data.notes[0]) == (["rs2"], "left out 1 SNP with over two alleles: 'rs1'")


@pytest.mark.parametrize(
    "text",
    [
        "id,007,8,x\nrs1,0,2,1\nrs2,1,NA,1\nrs3,2,0,0\nClass,1,0,0\n",
        ",007,8,x\nStatus,case,control,control\nrs1,0,2,1\nrs2,1,,1\nrs3,2,0,0\n",
        "SNP MAF BP gene 007 8 x\nrs1 .1 5 LCT 0 2 1\nrs2 .2 6 LCT 1 . 1\nrs3 .3 7 MCM6 2 0 0\n"
        "Class . . . 1 0 0\n",
    ],
)
def test_snp_major_table_is_parsed(read_table, text):
    data = read_table(text)
    assert (data.snps, data.samples) == (["rs1", "rs2", "rs3"], ["007", "8", "x"])
    assert data.to_numpy().tolist() == [[0, 1, 2], [2, -1, 0], [1, 1, 0]]
    assert data.phenotype.tolist() == [1, 0, 0]


def test_orientation_is_inferred_or_set_by_snps_in_rows(read_table, tmp_path):
    rows = "".join(f"N{i},0,1,2,1\n" for i in range(50))
    assert len(read_table(f",0,1,2,3\n{rows}Class,0,1,1,0\n").snps) == 50
    assert read_table(f"VarSam,1,1,0,0\n{rows}").phenotype.tolist() == [1, 1, 0, 0]
    assert len(read_table(f"id,a,b,c,d\n{rows}").snps) == 4
    assert len(read_table(f"id,a,b,c,d\n{rows}", snps_in_rows=True).snps) == 50
    (tmp_path / "pheno.csv").write_text("id,ill\nd,1\nc,0\nb,0\na,0\n")
    data = read_table(f"id,a,b,c,d\n{rows}", pheno=tmp_path / "pheno.csv")
    assert data.phenotype.tolist() == [0, 0, 0, 1]
    with pytest.raises(cl.InputError, match='line 52 has "7" in column "b"'):
        read_table(f"snp,a,b,c,d\n{rows}bad,0,7,1,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "A1,A2,A3,y\n0,1,2,1\n1,1,0,0\n",
        "IID,A1,A2,A3,y\nRS1000,0,1,2,1\nRS1001,1,1,0,0\n",
        "race,A1,A2,A3,y\nAA,0,1,2,1\nEA,1,1,0,0\n",
    ],
)
def test_misleading_names_and_values_do_not_affect_layout_detection(read_table, text):
    assert read_table(text, pheno_name="y").snps == ["A1", "A2", "A3"]
    assert read_table(text).snps == ["A1", "A2", "A3", "y"]


@settings(max_examples=1000, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([TSV_TABLE, CSV_TABLE, SPACE_DELIMITED_TABLE, ALLELE_CODED_TABLE]),
    st.lists(
        st.tuples(st.integers(0, 60), st.integers(0, 9), st.text('\t ,;"#\n\r019aé', max_size=4))
    ),
)
def test_fuzzed_table_is_parsed_consistently_or_rejected(read_table, text, edits):
    for start, length, replacement in edits:
        text = text[:start] + replacement + text[start + length :]
    with contextlib.suppress(cl.InputError):
        data = read_table(text)
        assert data.to_numpy().shape == (len(data.samples), len(data.snps))
