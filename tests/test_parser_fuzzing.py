"""Fuzzing of credloci's parsers: a corrupt file must give a result or an InputError."""

import contextlib
import warnings
from dataclasses import replace

import credloci as cl
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from scipy import sparse

TOKENS = [b"", b"\t", b" ", b"\n", b",", b";", b'"', b"#", b"0", b"-", b"/", b".", b"A", b"\xff"]
TOKENS += [b"nan", b"inf", b"1e999", b"9" * 30, b"NA", "é".encode()]
# An edit is (relative offset, number of bytes to delete, token to insert).
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(TOKENS)), max_size=3
)


def make_genotype_reader(suffix):
    def read_and_finemap(directory):
        data = cl.read_genotypes(directory / f"panel.{suffix}", maf=0, hwe=0)
        assert data.to_numpy().shape == (len(data.samples), len(data.snps))
        cl.finemap(np.ones(len(data.snps)), data)

    return read_and_finemap


def finemap_locus_files(directory, ld_file_name="r.txt"):
    z = cl.read_sumstats(directory / "gwas.txt", region="2")
    fit = cl.finemap(z, cl.read_ld(directory / ld_file_name, directory / "sites.csv", region="2"))
    assert fit.variants["pip"].drop_nulls().is_finite().all()


READERS = {
    **{f"panel.{name}": make_genotype_reader("bed") for name in ("bed", "bim", "fam")},
    **{f"panel.{name}": make_genotype_reader("ped") for name in ("ped", "map")},
    **{f"panel.{name}": make_genotype_reader("tped") for name in ("tped", "tfam")},
    **{f"panel.{name}": make_genotype_reader(name) for name in ("raw", "traw")},
    "panel.psam": make_genotype_reader("pgen"),
    "panel.sample": make_genotype_reader("bgen"),
    "covar.txt": lambda directory: cl.compute_ld(
        cl.read_genotypes(directory / "panel", covar=directory / "covar.txt")
    ),
    **dict.fromkeys(["gwas.txt", "r.txt", "sites.csv"], finemap_locus_files),
    "models.tsv": lambda directory: cl.study(directory / "models.tsv", 1, sizes=20, snps=3),
    "genes.tsv": lambda directory: cl.read_genes(directory / "genes.tsv"),
    "r.bin": lambda directory: finemap_locus_files(directory, "r.bin"),
    "r.npz": lambda directory: finemap_locus_files(directory, "r.npz"),
    **dict.fromkeys(["master", "a.z", "a.k"], lambda _: cl.run_master_file("master", prior_k=True)),
}


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory, panel):
    directory = tmp_path_factory.mktemp("fuzzing")
    small_panel = replace(
        panel, values=panel.values[1:5, :9], trait=panel.trait[:9], sites=panel.sites[1:5]
    )
    for suffix in ("bed", "ped", "tped", "raw", "traw", "pgen", "bgen"):
        small_panel.write(directory, suffix)
    ld = panel.ld[1:5, 1:5]
    np.savetxt(directory / "r.txt", ld, "%.3f")
    ld.tofile(directory / "r.bin")
    sparse.save_npz(directory / "r.npz", sparse.coo_matrix(ld), compressed=False)
    small_panel.sites.write_csv(directory / "sites.csv")
    variant_rows = "".join(
        " ".join(map(str, site)) + " 0.3 1.5 0.5\n" for site in small_panel.sites.iter_rows()
    )
    sample_rows = "".join(f"id{i} {i % 2} {i * i}\n" for i in range(9))
    for name, text in {
        "gwas.txt": "SNP CHR BP A1 A2 EAF OR P\n" + variant_rows,
        "a.z": "rsid chromosome position allele1 allele2 maf beta se\n" + variant_rows,
        "models.tsv": "model\tmaf\tf0\tf1\tf2\na\t0.2\t0.1\t0.2\t0.4\nb\t0.5\t0\t0.5\t1\n",
        "genes.tsv": "snp\tgene\nrs1\tA,B\nrs2\tC\n",
        "a.k": "0.6 0.3 0.1\n",
        "master": "z;ld;snp;config;cred;k;n_samples\na.z;r.txt;snp;config;cred;a.k;500\n",
        "covar.txt": "IID sex age\n" + sample_rows,
        "panel.sample": "ID sex age\n0 D C\n" + sample_rows,
    }.items():
        (directory / name).write_text(text)
    return directory


@pytest.mark.parametrize("file_name", READERS)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=EDITS, retained_fraction=st.just(1) | st.floats(0, 1))
def test_truncated_or_mutated_file_parses_or_raises_input_error(
    input_directory, monkeypatch, file_name, edits, retained_fraction
):
    monkeypatch.chdir(input_directory)
    path = input_directory / file_name
    original_content = path.read_bytes()
    content = original_content
    for relative_offset, deleted_length, token in edits:
        start = int(relative_offset * len(content))
        # A slash could turn an output of the master file into a path outside `input_directory`.
        replacement = token.strip(b"/") if file_name == "master" else token
        content = content[:start] + replacement + content[start + deleted_length :]
    content = content[: int(retained_fraction * len(content))]
    allowed_errors = [] if content == original_content else [cl.InputError]
    path.write_bytes(content)
    try:
        with contextlib.suppress(*allowed_errors), warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            READERS[file_name](input_directory)
    finally:
        path.write_bytes(original_content)
