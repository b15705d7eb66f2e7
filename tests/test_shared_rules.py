"""Rules that the core implements once, checked through each reader or engine that uses them."""

import gzip

import credloci as cl
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

ENCODERS = {
    "utf-8-sig": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_lists_accept_the_encodings_of_tables(tmp_path, encode):
    (tmp_path / "names").write_bytes(encode("rs1, rs2\r\nrs\u00e9\r\n"))
    (tmp_path / "regions").write_bytes(encode("chr start end name\r\n2 10 50 LCT\r\n"))
    assert cl.read_names(tmp_path / "names") == ["rs1", "rs2", "rs\u00e9"]
    assert cl.read_regions(tmp_path / "regions").rows() == [("LCT", "2:10-50")]


def test_gzipped_bed_regions_have_zero_based_starts(tmp_path):
    path = tmp_path / "loci.bed.gz"
    path.write_bytes(gzip.compress(b"2\t9\t50\tLCT\n"))
    assert cl.read_regions(path).rows() == [("LCT", "2:10-50")]


def test_parquet_and_text_select_the_same_coordinate_ids(tmp_path):
    ids = ["2:100:A:G", "chr2_150_C_T", "02-160", "2:300:A:G", "2:550:A:G", "3:120:A:G", "rs120"]
    frame = pl.DataFrame({"variant": ids, "z": np.arange(len(ids)) + 0.5})
    frame.write_csv(tmp_path / "z.csv")
    frame.write_parquet(tmp_path / "z.parquet")
    regions = ["2:100-200", "2:500-600"]
    from_parquet = cl.read_sumstats(tmp_path / "z.parquet", region=regions)
    assert from_parquet["variant"].to_list() == [*ids[:3], "2:550:A:G"]
    assert_frame_equal(from_parquet, cl.read_sumstats(tmp_path / "z.csv", region=regions))


@pytest.mark.parametrize(
    ("chromosomes", "expected_snps"),
    [
        (["1", "chr1", "23", "chrX", "chrM", "25"], {"snp0", "snp1", "snp5"}),
        (["1", "29", "23", "chrX", "chr26", "Z"], {"snp0", "snp1", "snp2", "snp4"}),
    ],
    ids=["human", "cattle"],
)
def test_sex_chromosome_codes_are_excluded_from_a_scan(tmp_path, chromosomes, expected_snps):
    cl.simulate(snps=6).write(tmp_path / "study.bed")
    rows = (f"{code} snp{index} 0 {index + 1} A G\n" for index, code in enumerate(chromosomes))
    (tmp_path / "study.bim").write_text("".join(rows))
    hits = cl.scan(cl.read_genotypes(tmp_path / "study.bed"), orders=1)
    assert {snp for (snp,) in hits.models["snps"].to_list()} == expected_snps
