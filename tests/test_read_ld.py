"""LD matrices read from every file format, and computed from genotypes."""

import gzip
from dataclasses import replace

import credloci as cl
import numpy as np
import polars as pl
import pytest
from scipy import sparse
from writers import write_rows


def write_ld_matrix(output_directory, panel, matrix_format):
    ld = panel.ld
    path = output_directory / f"r.{matrix_format.split()[0]}"
    match matrix_format:
        case "txt" | "txt square0":
            np.savetxt(path, np.tril(ld) if "square0" in matrix_format else ld)
        case "npy":
            np.save(path, ld)
        case "npz":
            np.savez(path, ld)
        case "npz coo" | "npz csr":
            lower_half = np.tril(ld) - np.eye(len(ld)) / 2
            sparse.save_npz(path, sparse.coo_matrix(lower_half).asformat(matrix_format.split()[1]))
        case _:
            values = ld[np.tril_indices(len(ld))] if "triangle" in matrix_format else ld
            dtype = "<f4" if "4" in matrix_format else "<f8"
            values.astype(dtype).tofile(path)
    return path


MATRIX_FORMATS = ["txt", "txt square0", "npy", "npz", "npz coo", "npz csr"]
MATRIX_FORMATS += ["ld.bin", "ld.bin 4", "ld.bin triangle", "ld.bin triangle 4"]


@pytest.mark.parametrize("matrix_format", MATRIX_FORMATS)
def test_matrix_and_region_are_identical_in_every_format(tmp_path, panel, matrix_format):
    path = write_ld_matrix(tmp_path, panel, matrix_format)
    assert cl.read_ld(path).values == pytest.approx(panel.ld, abs=1e-6)
    panel.sites.write_csv(tmp_path / "variants.csv")
    region_ld = cl.read_ld(path, tmp_path / "variants.csv", region="2:1100-1190")
    assert region_ld.values == pytest.approx(panel.ld[10:20, 10:20], abs=1e-6)
    assert region_ld.sites.equals(panel.sites[10:20])


@pytest.mark.parametrize("matrix_format", ["npy", "npz coo", "ld.bin", "ld.bin triangle 4"])
def test_truncated_matrix_is_rejected(tmp_path, panel, matrix_format):
    path = write_ld_matrix(tmp_path, panel, matrix_format)
    original_bytes = path.read_bytes()
    for length in (
        0,
        5,
        len(original_bytes) // 4,
        len(original_bytes) // 2,
        len(original_bytes) - 8,
    ):
        path.write_bytes(original_bytes[:length])
        with pytest.raises(cl.InputError, match=r"not a valid|truncated"):
            cl.read_ld(path, region="2")


def test_polyfun_and_plink2_variant_lists_are_detected(tmp_path, panel):
    table = panel.sites.rename(
        dict(zip(panel.sites.columns, ["rsid", "CHR", "BP", "A1", "A2"], strict=True))
    )
    (tmp_path / "r.gz").write_bytes(gzip.compress(table.write_csv(separator="\t").encode()))
    assert cl.read_ld(write_ld_matrix(tmp_path, panel, "npz coo")).sites.equals(panel.sites)
    write_rows(tmp_path / "r.vcor1.bin.vars", panel.sites[:, :1].rows())
    assert cl.read_ld(write_ld_matrix(tmp_path, panel, "vcor1.bin")).variants[:2] == ["rs0", "rs1"]


@pytest.mark.parametrize("coding", ["listed", "minor", "minor in a subset"])
def test_counted_allele_is_inferred_from_bed(tmp_path, panel, coding):
    signs = np.where((np.nanmean(panel.values, axis=1) > 1) & (coding != "listed"), -1, 1)
    if "subset" in coding:
        signs[[20, 33]] *= -1
    bed_path = panel.write(tmp_path, "bed")
    for name in ("panel.ld", "other.ld"):
        np.savetxt(tmp_path / name, panel.ld * np.outer(signs, signs), "%.6g")
    expected = cl.finemap(panel.sumstats["z"], panel.ld, max_causal=3).variants["pip"]
    for ld in (
        cl.read_ld(bed_path.with_suffix(".ld")),
        cl.read_ld(tmp_path / "other.ld", bed_path.with_suffix(".bim")),
    ):
        variants = cl.finemap(panel.sumstats, ld, max_causal=3).variants
        assert variants["pip"].to_list() == pytest.approx(expected.to_list(), abs=1e-4)
        assert (variants["alignment"] == "swapped").to_list() == (signs < 0).tolist()


def test_bim_without_bed_requires_keep_allele_order(tmp_path, panel):
    path = write_ld_matrix(tmp_path, panel, "txt")
    bed_path = panel.write(tmp_path, "bed")
    bed_path.unlink()
    with pytest.raises(cl.InputError, match=r"counts the minor allele.*--keep-allele-order"):
        cl.read_ld(path, bed_path.with_suffix(".bim"))
    assert cl.read_ld(path, bed_path.with_suffix(".bim"), keep_allele_order=True).sites.equals(
        panel.sites
    )


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (np.square, "r squared"),
        (lambda ld: ld[np.ix_(*[np.random.default_rng(0).permutation(60)] * 2)], "do not agree"),
        (lambda ld: ld[1:, 1:], "59 rows, but"),
    ],
)
def test_matrix_inconsistent_with_bed_is_rejected(tmp_path, panel, transform, message):
    bed_path = panel.write(tmp_path, "bed")
    np.savetxt(bed_path.with_suffix(".ld"), transform(panel.ld))
    if transform is np.square:
        variants_path = None
    else:
        variants_path = bed_path
        assert cl.read_ld(bed_path.with_suffix(".ld")).variants is None
    with pytest.raises(cl.InputError, match=message):
        cl.read_ld(bed_path.with_suffix(".ld"), variants_path)


def test_matrix_of_one_region_is_matched_to_bed_variants(tmp_path, panel):
    path = panel.write(tmp_path, "bed").with_suffix(".ld")
    np.savetxt(path, panel.ld[10:20, 10:20])
    assert cl.read_ld(path, region="2:1100-1190").sites.equals(panel.sites[10:20])
    with pytest.raises(cl.InputError, match="10 rows, but"):
        cl.read_ld(path, path.with_suffix(".bed"), region="3")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.ld",
            " CHR_A BP_A SNP_A CHR_B BP_B SNP_B R2\n 1 5 a 1 6 b 0.5\n",
            "r squared.*--r square",
        ),
        ("a.ld", " CHR_A BP_A SNP_A CHR_B BP_B SNP_B R\n 1 5 a 1 6 b 0.5\n", "only some pairs"),
        ("a.unphased.vcor2", "1\n", "r squared"),
        ("a.bcor", "", "--bcor-to-text"),
    ],
)
def test_unsupported_formats_are_rejected_with_specific_error(write_file, name, text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.read_ld(write_file(text, name))


def test_missing_calls_are_mean_imputed_and_monomorphic_ld_is_nan(tmp_path, panel):
    values = panel.values.copy()
    values[3] = 2
    values[4] = np.nan
    values[5, 1:] = 1
    values[5, 0] = np.nan
    ld = cl.read_ld(replace(panel, values=values).write(tmp_path, "bed"))
    expected = panel.ld
    expected[3:6] = np.nan
    expected[:, 3:6] = np.nan
    np.testing.assert_allclose(ld.values, expected, atol=1e-6)
    exclusion_reasons = cl.finemap(panel.sumstats, ld).variants["excluded"]
    assert exclusion_reasons[2:7].to_list() == [None, *["missing LD"] * 3, None]


def test_ld_is_computed_from_covariate_residuals(tmp_path, panel):
    pc = np.nansum(panel.values, axis=0) * 1e6
    site = np.resize(["a", "b", "c"], 403)
    rows = [["IID", "pc", "site", "same"], *zip(panel.ids, pc, site, 2 * pc, strict=True)]
    data = cl.read_genotypes(
        panel.write(tmp_path, "bed"), covar=write_rows(tmp_path / "c.txt", rows)
    )
    design = np.column_stack([pc, *(site == label for label in "abc")])
    residuals = panel.imputed.T - design @ np.linalg.lstsq(design, panel.imputed.T, rcond=None)[0]
    ld = cl.compute_ld(data).values
    assert ld == pytest.approx(np.corrcoef(residuals.T), abs=1e-5)
    assert cl.compute_ld(data, covariates=[]).values == pytest.approx(panel.ld, abs=1e-6)
    sumstats = panel.sumstats
    assert (
        cl.finemap(sumstats, data)
        .variants["pip"]
        .equals(cl.finemap(sumstats["z"], ld).variants["pip"])
    )
    with pytest.raises(cl.InputError, match="cannot be adjusted"):
        cl.finemap(sumstats, ld, covariates=["pc"])


@pytest.mark.parametrize("suffix", ["bed", "vcf"])
@pytest.mark.parametrize("region_arguments", [[], ["--region", "2:1100-1500"]])
def test_cli_finemap_accepts_genotypes_as_ld(run_cli, tmp_path, panel, suffix, region_arguments):
    path = panel.write(tmp_path, suffix)
    region_sumstats = panel.sumstats[10:51]
    sumstats = panel.sumstats if region_arguments else region_sumstats
    sumstats.reverse().write_csv(tmp_path / "gwas.csv")
    run_cli(
        "finemap",
        tmp_path / "gwas.csv",
        "--ld",
        path,
        *region_arguments,
        "--out",
        tmp_path / "locus.csv",
    )
    expected = cl.finemap(region_sumstats["z"], panel.ld[10:51, 10:51]).variants["pip"]
    variants = pl.read_csv(tmp_path / "locus.variants.csv").reverse()
    assert variants["pip"].to_list() == pytest.approx(expected.to_list(), abs=0.02)
    credible_sets = pl.read_csv(tmp_path / "locus.credible_sets.csv").sort("position")
    assert credible_sets["variants", "chromosome", "position"].rows() == [
        ("rs20", 2, 1200),
        ("rs45", 2, 1450),
    ]
