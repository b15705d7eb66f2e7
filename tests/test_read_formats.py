"""Genotype readers for every format, and their variant and sample filters."""

import gzip
import pickle
import sys
from dataclasses import replace

import bgen
import credloci as cl
import numpy as np
import polars as pl
import pytest
from writers import DOSAGE_FORMATS, FORMATS, convert_vcf, write_rows

VCF_HEADER = (
    "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\td\n"
)


def format_vcf(*records):
    return VCF_HEADER + "".join(f"{record}\n".replace(" ", "\t") for record in records)


def get_alt_calls(data, panel):
    """Return ALT allele counts with shape (SNPs, samples), whichever allele `data` counts."""
    alt_alleles = dict(panel.sites["variant", "effect_allele"].iter_rows())
    is_alt = [
        alt_alleles[name] == allele
        for name, allele in data.variants["variant", "effect_allele"].rows()
    ]
    return np.where(is_alt | (data.to_numpy() < 0), data.to_numpy(), 2 - data.to_numpy()).T


@pytest.fixture
def pheno(tmp_path, panel):
    rows = list(zip(panel.ids, 1 + (panel.trait > 0), strict=True))
    return write_rows(tmp_path / "pheno.txt", [["IID", "ill"], *rows[::-1]])


@pytest.mark.parametrize("suffix", FORMATS)
def test_calls_and_scores_are_identical_in_every_format(tmp_path, panel, pheno, suffix):
    data = cl.read_genotypes(panel.write(tmp_path, suffix), pheno)
    assert (data.snps, data.samples) == (panel.sites["variant"].to_list(), panel.ids)
    np.testing.assert_array_equal(get_alt_calls(data, panel), panel.calls)
    array_data = cl.Dataset.from_numpy(panel.calls.T, panel.trait > 0, data.snps)
    assert cl.scan(data).models.equals(cl.scan(array_data).models)
    if suffix != "raw":
        assert data.variants[:, :3].equals(panel.sites[:, :3])


@pytest.mark.parametrize("suffix", ["ped", "tped", "raw", "pgen"])
def test_phenotype_is_read_from_plink_formats(tmp_path, panel, suffix):
    path = panel.write(tmp_path, suffix)
    data = cl.read_genotypes(path if suffix == "raw" else path.with_suffix(""))
    np.testing.assert_array_equal(data.phenotype, panel.trait > 0)


@pytest.mark.parametrize("suffix", FORMATS)
def test_variant_and_sample_filters_apply_to_every_format(tmp_path, panel, suffix):
    keep = write_rows(tmp_path / "keep.txt", [["fam", name] for name in panel.ids[::-3]])
    extract = write_rows(tmp_path / "snps.txt", [[f"rs{i}"] for i in range(0, 60, 2)])
    path = panel.write(tmp_path, suffix)
    if suffix == "raw":
        # A .raw file has no coordinates.
        region = None
        snp_indices = range(0, 60, 2)
    else:
        region = "chr2:1,100-1,400"
        snp_indices = range(10, 41, 2)
    data = cl.read_genotypes(path, region=region, extract=extract, exclude=["rs12"], keep=keep)
    snp_indices = [index for index in snp_indices if index != 12]
    assert (data.snps, data.samples) == ([f"rs{i}" for i in snp_indices], panel.ids[::3])
    np.testing.assert_array_equal(get_alt_calls(data, panel), panel.calls[snp_indices, ::3])
    with pytest.raises(cl.InputError, match=r"no SNP is left|no chromosomes"):
        cl.read_genotypes(path, region="3")


@pytest.mark.parametrize("suffix", DOSAGE_FORMATS)
def test_scan_uses_best_guesses_and_ld_uses_dosages(tmp_path, panel, suffix):
    panel = panel.with_dosages()
    path = panel.write(tmp_path, suffix)
    data = pickle.loads(pickle.dumps(cl.read_genotypes(path, keep=panel.ids[3:], exclude=["rs0"])))
    panel_subset = replace(panel, values=panel.values[1:, 3:])
    best_guesses = np.nan_to_num(panel_subset.values.round(), nan=-1)
    np.testing.assert_array_equal(data.to_numpy().T, best_guesses)
    strict_data = cl.read_genotypes(path, hard_call_threshold=0.1)
    np.testing.assert_array_equal(strict_data.to_numpy().T, panel.calls)
    assert cl.compute_ld(data).values == pytest.approx(panel_subset.ld, abs=1e-4)
    assert cl.compute_ld(data, ["rs9", "rs3"]).values[0, 1] == pytest.approx(
        panel_subset.ld[8, 2], abs=1e-4
    )
    if suffix not in ("vcf", "bcf"):
        assert any("within 0.1 of 0, 1 or 2" in note for note in strict_data.notes)
        lenient_calls = cl.read_genotypes(path, hard_call_threshold=0.4).to_numpy().T
        np.testing.assert_array_equal(lenient_calls < 0, np.isnan(panel.values))
    path.write_bytes(b"")
    with pytest.raises(cl.InputError, match="has changed"):
        cl.compute_ld(data)


def test_vcf_half_haploid_polyploid_and_multiallelic_calls_are_decoded(write_file):
    records = [
        "1 5 . A C . . . GT ./1 1/. . 0|1",
        "1 6 h A C . . . GT 0 1 . 1",
        "1 7 x A C . . . GT 1 0/1 1/1/1 0/0",
        "1 8 m A C,G . . . GT 1/2 2/2 0/1 ./2",
        "1 9 d A C . . . DS 0.04 1.5 . 2",
    ]
    data = cl.read_genotypes(write_file(format_vcf(*records), "a.vcf"))
    assert data.snps == ["1:5:C:A", "h", "x", "1:8:C:A", "1:8:G:A", "d"]
    assert data.to_numpy().T.tolist() == [
        [-1, -1, -1, 1],
        [0, 2, -1, 2],
        [2, 1, -1, 0],
        [1, 0, 1, -1],
        [1, 2, 0, -1],
        [0, 2, -1, 2],
    ]
    for note in ("1 multiallelic site", "3 half calls", "4 haploid calls", "1 polyploid call"):
        assert note in " ".join(data.notes)


def test_vcf_samples_are_joined_to_plink_phenotype_file(write_file):
    path = write_file(
        format_vcf("1 5 a A C . . . GT 0/0 0/1 0/0 1/1").replace(
            "\ta\tb\tc\td", "\tf_1\tf_2\tg_1\tg_2"
        ),
        "a.vcf",
    )
    for header in ("", "FID IID y\n"):
        pheno = write_file(f"{header}g 2 2\ng 1 1\nf 1 2\n")
        assert cl.read_genotypes(path, pheno).phenotype.tolist() == [1, -1, 0, 1]
    assert cl.read_genotypes(path, keep=write_file("g 1\n")).samples == ["g_1"]


def test_truncated_vcf_is_rejected(tmp_path, panel):
    vcf_path = panel.write(tmp_path, "vcf")
    bgzf_bytes = convert_vcf(vcf_path, tmp_path / "blocks.vcf.gz", "wz").read_bytes()
    for content in (
        vcf_path.read_bytes()[:-500],
        gzip.compress(vcf_path.read_bytes())[:-500],
        bgzf_bytes[:-28],
    ):
        (tmp_path / "cut.vcf.gz").write_bytes(content)
        with pytest.raises(cl.InputError, match="truncated"):
            cl.read_genotypes(tmp_path / "cut.vcf.gz")


@pytest.mark.parametrize(
    ("suffix", "corrupt_suffix"),
    [
        *((suffix, suffix) for suffix in ("bgen", "pgen", "bcf", "ped", "tped")),
        *(("pgen", name) for name in ("pvar", "psam")),
        ("ped", "map"),
        ("tped", "tfam"),
    ],
)
def test_truncated_or_missing_file_is_rejected(tmp_path, panel, suffix, corrupt_suffix):
    path = panel.write(tmp_path, suffix)
    corrupt_path = path.with_suffix(f".{corrupt_suffix}")
    content = corrupt_path.read_bytes()
    if corrupt_path == path:
        corrupt_path.write_bytes(content[:-40])
    else:
        last_line_offset = content.rindex(b"\n", 0, -1) + 1
        corrupt_path.write_bytes(content[:last_line_offset])
    with pytest.raises(cl.InputError, match=r"panel\."):
        cl.read_genotypes(path)
    corrupt_path.unlink()
    with pytest.raises(cl.InputError, match=rf"panel\.{corrupt_suffix} was not found"):
        cl.read_genotypes(path)


def test_ped_with_compound_genotypes_and_three_column_map_is_parsed(write_file):
    write_file("1 a 5\n1 b 6\n", "s.map")
    data = cl.read_genotypes(write_file("f 1 0 0 1 2 12 00\nf 2 0 0 1 1 22 A0\n", "s.ped"))
    assert data.to_numpy().tolist() == [[1, -1], [0, -1]]
    assert data.notes == ("took 1 half call as missing",)


def test_raw_dominance_columns_are_ignored(write_file):
    text = "FID IID PAT MAT SEX PHENOTYPE rs_1_G rs_1_HET\nf a 0 0 1 2 2 0\n"
    assert cl.read_genotypes(write_file(text, "s.raw")).variants.rows() == [("rs_1", "G")]


def test_bgen_sample_file_ploidy_and_phase_are_decoded(tmp_path, write_file):
    path = tmp_path / "x.bgen"
    with bgen.BgenWriter(path, 2) as writer:
        mixed_ploidy_probabilities = np.array([[0, 1, np.nan], [0, 1, 0]])
        ploidy = np.array([1, 2], np.uint8)
        writer.add_variant("a", ".", "01", 5, ["A", "G"], mixed_ploidy_probabilities, ploidy)
        writer.add_variant(
            "b", "b", "01", 6, ["A", "G"], np.eye(2)[[[1, 1], [0, 1]]].reshape(2, 4), phased=True
        )
    with pytest.raises(cl.InputError, match=r"no sample IDs.*--sample"):
        cl.read_genotypes(path, write_file("id y\n0 1\n1 0\n"))
    sample_path = write_file(
        "ID_1 ID_2 missing sex ill\n0 0 0 D B\nf p 0 1 1\nf q 0 2 0\n", "other.sample"
    )
    data = cl.read_genotypes(path, sample=sample_path, region="1")
    assert (data.snps, data.samples, data.phenotype.tolist()) == (["a", "b"], ["p", "q"], [1, 0])
    assert data.to_numpy().tolist() == [[2, 2], [1, 1]]
    write_file("ID\n0\np\n", "x.sample")
    with pytest.raises(cl.InputError, match="has 1 sample, but"):
        cl.read_genotypes(path)


def test_multiallelic_bgen_site_is_split(tmp_path):
    path = tmp_path / "x.bgen"
    alleles = ["A", "G", "T"]
    with bgen.BgenWriter(path, 6) as writer:
        writer.add_variant("a", "a", "1", 5, alleles, np.eye(6))
        phased_probabilities = np.eye(3)[[[0, 0], [1, 0], [1, 1], [0, 2], [2, 1], [2, 2]]].reshape(
            6, 6
        )
        writer.add_variant("b", "b", "1", 6, alleles, phased_probabilities, phased=True)
        mixed_ploidy_probabilities = np.eye(6)
        mixed_ploidy_probabilities[:3, 3:] = mixed_ploidy_probabilities[5] = np.nan
        writer.add_variant(
            "c", "c", "1", 7, alleles, mixed_ploidy_probabilities, np.repeat(np.uint8([1, 2]), 3)
        )
    data = cl.read_genotypes(path)
    assert data.snps[:2] == ["1:5:G:A", "1:5:T:A"]
    diploid_calls = [[0, 1, 2, 0, 1, 0], [0, 0, 0, 1, 1, 2]]
    assert data.to_numpy().T.tolist() == [
        *diploid_calls * 2,
        [0, 2, 0, 0, 1, -1],
        [0, 0, 2, 1, 1, -1],
    ]
    assert "split 3 multiallelic sites" in data.notes[0]


@pytest.mark.parametrize(
    ("suffix", "module"), [("vcf", "cyvcf2"), ("pgen", "pgenlib"), ("bgen", "bgen")]
)
def test_missing_optional_dependency_error_has_install_command(
    tmp_path, panel, monkeypatch, suffix, module
):
    path = panel.write(tmp_path, suffix)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(cl.InputError, match=f": pip install {module}$"):
        cl.read_genotypes(path)


def test_sex_chromosome_aliases_are_recognised(tmp_path, panel, pheno):
    chromosomes = pl.Series("chromosome", ["chr2"] * 57 + ["chrX", "chrY", "chrM"])
    path = replace(panel, sites=panel.sites.with_columns(chromosomes)).write(tmp_path, "vcf")
    assert cl.scan(cl.read_genotypes(path, pheno), 1).searched == {1: 57}
    assert cl.read_genotypes(path, region="23").snps == ["rs57"]


def test_maf_geno_and_hwe_filters_exclude_snps(write_bed):
    hwe_calls = np.repeat([0, 1, 2], [25, 50, 25])
    homozygous_calls = np.repeat([0, 2], 50)
    calls_by_snp = {
        "in_hwe": [hwe_calls, hwe_calls],
        "non_hwe_in_cases": [hwe_calls, homozygous_calls],
        "non_hwe_in_controls": [homozygous_calls, hwe_calls],
        "non_hwe_on_x": [homozygous_calls, homozygous_calls],
        "maf_at_limit": [np.repeat([2, 1], [90, 10])] * 2,
        "rare": [np.repeat([2, 1], [91, 9])] * 2,
        "missingness_at_limit": [np.where(np.arange(100) % 10, hwe_calls, -1)] * 2,
        "high_missingness": [np.where(np.arange(100) % 9, hwe_calls, -1)] * 2,
    }
    chromosomes = ["X" if name == "non_hwe_on_x" else "1" for name in calls_by_snp]
    calls = np.reshape([*calls_by_snp.values()], (-1, 200)).T
    labels = np.repeat(["1", "2"], 100)
    path = write_bed(calls, sid=[*calls_by_snp], chromosome=chromosomes, pheno=labels)
    data = cl.read_genotypes(path, maf=0.05, geno=0.1, hwe=1e-6)
    assert data.snps == [
        "in_hwe",
        "non_hwe_in_cases",
        "non_hwe_on_x",
        "maf_at_limit",
        "missingness_at_limit",
    ]
    assert [note[:15] for note in data.notes] == ["left out 1 SNP "] * 3
    with pytest.raises(cl.InputError, match=r"maf must be from 0 to 0\.5"):
        cl.read_genotypes(path, maf=5)


def test_keep_does_not_match_fid_as_iid(write_bed, write_file):
    path = write_bed(np.zeros((4, 2)), fid=list("1122"), iid=list("1212"))
    assert cl.read_genotypes(path, keep=write_file("FID IID\n1 2\n2 2\n")).samples == ["1_2", "2_2"]
    with pytest.raises(cl.InputError, match="no sample of `keep`"):
        cl.read_genotypes(path, keep=["nobody"])


def test_covariates_are_joined_by_id(write_bed, write_file):
    path = write_bed(np.zeros((3, 2)), pheno=list("121"))
    data = cl.read_genotypes(path, covar=write_file("FID IID age status\n0 id2 30 1\n0 id0 50 0\n"))
    assert (data.covariates, data.attributes["age"]) == (["age", "status"], ["50", None, "30"])
    assert data.phenotype.tolist() == [0, 1, 0]
    assert "adjusts only for `given`" in cl.scan(data, orders=1).notes[0]
    assert cl.read_genotypes(path, covar=write_file("0 id2 30\n0 id0 50\n")).covariates == [
        "COVAR1"
    ]


def test_cli_scan_filters_variants_and_writes_coordinates(run_cli, tmp_path, panel, pheno):
    path = panel.write(tmp_path, "vcf")
    output_path = tmp_path / "hits.parquet"
    arguments = ["scan", path, "--pheno", pheno, "--extract", "rs20,rs45,rs3", "--maf", "0.01"]
    header, first_row = run_cli(*arguments).stdout.splitlines()[:2]
    assert "gain\tlist\tchromosome\tposition\tp_fwer" in header
    assert "models\t2,2\t1200,1450\t" in first_row
    run_cli(*arguments, "--out", output_path)
    assert pl.read_parquet(output_path)["position"][0].to_list() == [1200, 1450]


def test_vcf_non_record_lines_are_skipped_and_malformed_records_rejected(write_file):
    record = "1 5 a A C . . . GT 0/0 0/1 0/0 1/0"
    for last_line in ("", "#note"):
        assert cl.read_genotypes(write_file(format_vcf(record, last_line), "a.vcf")).snps == ["a"]
    assert (
        cl.read_genotypes(write_file(format_vcf(record[:-3] + "2/2"), "a.vcf")).to_numpy()[3, 0]
        == -1
    )
    messages_by_text = {
        format_vcf(record) + record + "\n": "has no tabs",
        format_vcf(record, "1 6 b"): "truncated",
        format_vcf(record)[:-3]: "seems truncated",
        format_vcf(record.replace("GT", "GP")): "neither GT nor DS",
    }
    for text, message in messages_by_text.items():
        with pytest.raises(cl.InputError, match=message):
            cl.read_genotypes(write_file(text, "a.vcf"))


def test_dash_paired_with_allele_is_parsed_as_deletion(write_file):
    write_file("a 1 0 0 1 1\nb 1 0 0 1 1\nc 1 0 0 1 1\nd 1 0 0 1 1\n", "s.tfam")
    data = cl.read_genotypes(
        write_file("1 x 0 5 - - A A A - A A\n1 y 0 6 - - A A A G A A\n", "s.tped")
    )
    assert data.to_numpy().T.tolist() == [[2, 0, 1, 0], [-1, 0, 1, 0]]
    with pytest.raises(cl.InputError, match="if 0 is an allele"):
        cl.read_genotypes(write_file("1 x 0 5 0 0 0 1 0 1 1 1\n" * 10, "s.tped"))


def test_unmatched_exclude_names_are_reported(write_bed):
    data = cl.read_genotypes(write_bed(np.zeros((2, 3)), sid=["a;b", "c", "d"]), exclude=["b", "z"])
    assert data.snps == ["c", "d"]
    assert "did not find 1 name of `exclude`: 'z'" in data.notes
