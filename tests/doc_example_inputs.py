"""Simulated input files for the documentation examples, written without optional dependencies."""

import gzip

import credloci as cl
import numpy as np
import polars as pl

CAUSAL_VARIANTS = ["rs20", "rs45"]


def write_inputs(directory):
    rng = np.random.default_rng(11)
    _write_study(directory, rng)
    _write_locus(directory, rng)
    _write_asthma(directory, rng)
    _write_cross(directory)


def _write_columns(path, separator="\t", **columns):
    pl.DataFrame(columns).write_csv(path, separator=separator)


def _write_study(directory, rng):
    cl.simulate(cases=150, controls=150, snps=12).write(directory / "study.bed")
    data = cl.read_genotypes(directory / "study.bed")
    _write_columns(
        directory / "traits.tsv", IID=data.samples, asthma=data.phenotype, bmi=rng.normal(size=300)
    )
    _write_columns(
        directory / "apoe.txt", IID=data.samples, APOE=rng.choice(["carrier", "other"], 300)
    )
    _write_columns(
        directory / "genes.tsv", snp=data.snps, gene=[f"GENE{i // 3}" for i in range(12)]
    )


def _write_locus(directory, rng, sample_count=400, snp_count=60):
    """Adjacent SNPs are in LD, CAUSAL_VARIANTS affect the trait, and the counted allele is A."""
    latent_values = rng.normal(size=(snp_count, 2, sample_count))
    for snp_index in range(1, snp_count):
        latent_values[snp_index] = (
            0.85 * latent_values[snp_index - 1] + 0.527 * latent_values[snp_index]
        )
    calls = (latent_values > 0.5).sum(axis=1)
    trait = 0.9 * calls[20] - 0.8 * calls[45] + rng.normal(size=sample_count)
    r = np.corrcoef(calls, trait)[-1, :-1]
    z = r * np.sqrt((sample_count - 2) / (1 - r**2))
    sample_ids = [f"id{i}" for i in range(sample_count)]
    snp_ids = [f"rs{i}" for i in range(snp_count)]
    positions = 136_000_000 + 1_000 * np.arange(snp_count)
    sites = list(zip(snp_ids, positions, calls, strict=True))

    bed_codes = np.array([3, 2, 0], np.uint8)[calls].reshape(snp_count, -1, 4)
    packed_codes = bed_codes @ np.array([1, 4, 16, 64], np.uint8)
    (directory / "panel.bed").write_bytes(b"\x6c\x1b\x01" + packed_codes.tobytes())
    (directory / "panel.bim").write_text(
        "".join(f"2 {name} 0 {position} A G\n" for name, position, _ in sites)
    )
    (directory / "panel.fam").write_text(
        "".join(f"{name} {name} 0 0 0 -9\n" for name in sample_ids)
    )
    genotype_fields = np.array(["0/0", "0/1", "1/1"])
    rows = [
        ["##fileformat=VCFv4.2"],
        ["##contig=<ID=2>"],
        ['##FORMAT=<ID=GT,Number=1,Type=String,Description="">'],
        ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *sample_ids],
        *(
            [f"2\t{position}\t{name}\tG\tA\t.\t.\t.\tGT", *genotype_fields[row]]
            for name, position, row in sites
        ),
    ]
    with gzip.open(directory / "panel.vcf.gz", "wt") as file:
        file.writelines("\t".join(row) + "\n" for row in rows)

    _write_columns(directory / "trait.txt", IID=sample_ids, height=trait)
    _write_columns(
        directory / "covariates.txt", IID=sample_ids, age=rng.integers(20, 80, sample_count)
    )
    (directory / "regions.txt").write_text("2:136000000-137000000\n")
    _write_columns(directory / "z.tsv", variant=snp_ids, z=z)
    np.savetxt(directory / "ld.txt", np.corrcoef(calls))
    regenie_columns = {
        "CHROM": 2,
        "GENPOS": positions,
        "ID": snp_ids,
        "ALLELE0": "G",
        "ALLELE1": "A",
    }
    _write_columns(
        directory / "gwas.regenie", " ", **regenie_columns, N=sample_count, BETA=z / 10, SE=0.1
    )

    # The FINEMAP inputs use every fifth variant, to limit the number of configurations written.
    finemap_columns = {
        "rsid": snp_ids[::5],
        "chromosome": 2,
        "position": positions[::5],
        "allele1": "A",
    }
    _write_columns(
        directory / "locus.z",
        " ",
        **finemap_columns,
        allele2="G",
        maf=0.3,
        beta=z[::5] / 10,
        se=0.1,
    )
    np.savetxt(directory / "locus.ld", np.corrcoef(calls[::5]))
    extensions = ["z", "ld", "snp", "config", "cred", "log"]
    _write_columns(
        directory / "master",
        ";",
        **{extension: [f"locus.{extension}"] for extension in extensions},
        n_samples=sample_count,
    )


def _write_asthma(directory, rng, sample_count=300):
    """Simulate the columns of SNPassoc's asthma study, which is not in the repository."""
    _write_columns(
        directory / "asthma.tsv",
        country=rng.choice(["Spain", "Sweden", "UK"], sample_count),
        gender=rng.choice(["Females", "Males"], sample_count),
        age=rng.uniform(25, 55, sample_count),
        bmi=rng.normal(25, 3, sample_count),
        smoke=rng.integers(0, 2, sample_count),
        casecontrol=rng.integers(0, 2, sample_count),
        **{f"rs{i}": rng.choice(["AA", "AG", "GG"], sample_count) for i in range(5)},
    )


def _write_cross(directory, line_count=60):
    """Simulate inbred lines in the layout of R/qtl's multitrait, which is not in the repository."""
    rng = np.random.default_rng(12)
    lines = ["X3.Hydroxypropyl,m1,m2,m3,m4", ",4,4,5,5", ",0,50,0,50"]
    lines += [
        ",".join([f"{rng.normal():.3f}", *rng.choice(["A", "B"], 4)]) for _ in range(line_count)
    ]
    (directory / "arabidopsis.csv").write_text("\n".join(lines) + "\n")
