"""A simulated genotype panel, with writers for every format that do not depend on credloci."""

from dataclasses import dataclass, replace

import bgen
import cyvcf2
import numpy as np
import pgenlib
import polars as pl
from bed_reader import to_bed

FORMATS = ["bed", "ped", "tped", "raw", "traw", "pgen", "vcf", "bcf", "bgen"]
DOSAGE_FORMATS = ["raw", "traw", "pgen", "vcf", "bcf", "bgen"]


def write_rows(path, rows, separator=" "):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def convert_vcf(source_path, output_path, mode):
    reader = cyvcf2.VCF(str(source_path))
    writer = cyvcf2.Writer(str(output_path), reader, mode)
    for variant in reader:
        writer.write_record(variant)
    writer.close()
    return output_path


@dataclass(frozen=True)
class Panel:
    """`values` holds ALT allele counts, with shape (SNPs, samples) and NaN for a missing call."""

    values: np.ndarray
    trait: np.ndarray
    sites: pl.DataFrame

    @classmethod
    def simulate(cls, sample_count=403, snp_count=60):
        """Simulate AR(1) LD, with causal SNPs rs20 and rs45; every sixth SNP is palindromic."""
        rng = np.random.default_rng(11)
        latent = rng.normal(size=(snp_count, 2, sample_count))
        for snp in range(1, snp_count):
            latent[snp] = 0.85 * latent[snp - 1] + 0.527 * latent[snp]
        thresholds = rng.uniform(0.4, 1.1, snp_count) * rng.choice([-1, 1, 1], snp_count)
        values = (latent > thresholds[:, None, None]).sum(axis=1).astype(float)
        trait = 0.9 * values[20] - 0.8 * values[45] + rng.normal(size=sample_count)
        values[rng.random(values.shape) < 0.01] = np.nan
        alleles = np.resize(["AT", "AG", "CT", "GT", "CA", "TC"], snp_count)
        sites = {
            "variant": [f"rs{i}" for i in range(snp_count)],
            "chromosome": ["2"] * snp_count,
            "position": 1000 + 10 * np.arange(snp_count),
            "effect_allele": [pair[0] for pair in alleles],
            "other_allele": [pair[1] for pair in alleles],
        }
        return cls(values, trait, pl.DataFrame(sites))

    def with_dosages(self):
        shrinkage = np.random.default_rng(1).choice([0, 0.05, 0.3], self.values.shape)
        return replace(self, values=np.round(self.values * (1 - shrinkage) + shrinkage, 2))

    @property
    def ids(self):
        return [f"id{i}" for i in range(self.values.shape[1])]

    @property
    def calls(self):
        return np.where(np.abs(self.values - self.values.round()) <= 0.1, self.values.round(), -1)

    @property
    def imputed(self):
        means = np.nanmean(self.values, axis=1, keepdims=True)
        return np.where(np.isnan(self.values), means, self.values)

    @property
    def ld(self):
        return np.corrcoef(self.imputed)

    @property
    def sumstats(self):
        r = np.corrcoef(self.imputed, self.trait)[-1, :-1]
        return self.sites.with_columns(z=r * np.sqrt(len(self.trait)))

    def write(self, output_directory, suffix):
        path = output_directory / f"panel.{suffix}"
        getattr(self, f"_write_{suffix}")(path)
        return path

    def _build_fam_rows(self):
        return [
            ["fam", name, 0, 0, 1, 1 + (y > 0)]
            for name, y in zip(self.ids, self.trait, strict=True)
        ]

    def _build_map_rows(self):
        return [
            [chromosome, name, 0, position]
            for name, chromosome, position, *_ in self.sites.iter_rows()
        ]

    def _format_allele_pairs(self):
        rows = []
        for (*_, alt, ref), calls in zip(self.sites.iter_rows(), self.calls, strict=True):
            # A missing call is -1, which indexes the last label.
            labels = np.array([f"{ref} {ref}", f"{ref} {alt}", f"{alt} {alt}", "0 0"])
            rows.append(labels[calls.astype(int)])
        return np.array(rows)

    def _format_dosages(self, missing_token):
        return np.where(np.isnan(self.values), missing_token, np.char.mod("%g", self.values))

    def _write_bed(self, path):
        names = ["sid", "chromosome", "bp_position", "allele_1", "allele_2"]
        to_bed(
            path,
            self.values.T.copy(),
            {name: column.to_list() for name, column in zip(names, self.sites, strict=True)},
        )
        write_rows(path.with_suffix(".fam"), self._build_fam_rows())

    def _write_ped(self, path):
        write_rows(path.with_suffix(".map"), self._build_map_rows())
        write_rows(path, np.hstack([self._build_fam_rows(), self._format_allele_pairs().T]))

    def _write_tped(self, path):
        write_rows(path.with_suffix(".tfam"), self._build_fam_rows())
        write_rows(path, np.hstack([self._build_map_rows(), self._format_allele_pairs()]))

    def _write_raw(self, path):
        names = [f"{name}_{alt}(/{ref})" for name, *_, alt, ref in self.sites.iter_rows()]
        header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", *names]
        write_rows(
            path, [header, *np.hstack([self._build_fam_rows(), self._format_dosages("NA").T])]
        )

    def _write_traw(self, path):
        header = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT", *self.ids]
        rows = np.hstack(
            [self._build_map_rows(), self.sites[:, 3:].to_numpy(), self._format_dosages("NA")]
        )
        write_rows(path, [header, *rows], "\t")

    def _build_vcf_site_rows(self):
        return [
            [chromosome, position, name, ref, alt]
            for name, chromosome, position, alt, ref in self.sites.iter_rows()
        ]

    def _write_pgen(self, path):
        header = ["#CHROM", "POS", "ID", "REF", "ALT"]
        write_rows(path.with_suffix(".pvar"), [header, *self._build_vcf_site_rows()], "\t")
        rows = [["#FID", "IID", "PAT", "MAT", "SEX", "PHENO1"], *self._build_fam_rows()]
        write_rows(path.with_suffix(".psam"), rows, "\t")
        snp_count, sample_count = self.values.shape
        with pgenlib.PgenWriter(
            bytes(path), sample_count, snp_count, dosage_present=True
        ) as writer:
            writer.append_dosages_batch(np.nan_to_num(self.values, nan=-9))

    def _write_vcf(self, path):
        cells = np.array(["0/0", "0|1", "1/1", "./."])[self.calls.astype(int)]
        has_dosages = np.nansum(self.values % 1) > 0
        if has_dosages:
            cells = np.char.add(np.char.add(cells, ":"), self._format_dosages("."))
        fixed_fields = [[".", ".", ".", "GT:DS" if has_dosages else "GT"]] * len(cells)
        header = [
            ["##fileformat=VCFv4.2"],
            *([f"##contig=<ID={name}>"] for name in self.sites["chromosome"].unique().sort()),
            ['##FORMAT=<ID=GT,Number=1,Type=String,Description="">'],
            ['##FORMAT=<ID=DS,Number=A,Type=Float,Description="">'],
            ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *self.ids],
        ]
        write_rows(
            path, [*header, *np.hstack([self._build_vcf_site_rows(), fixed_fields, cells])], "\t"
        )

    def _write_bcf(self, path):
        convert_vcf(self.write(path.parent, "vcf"), path, "wb")

    def _write_bgen(self, path):
        with bgen.BgenWriter(path, len(self.ids), self.ids) as writer:
            for (chromosome, position, name, *alleles), row in zip(
                self._build_vcf_site_rows(), self.values, strict=True
            ):
                probabilities = np.clip(1 - np.abs(row[:, None] - [0, 1, 2]), 0, 1)
                writer.add_variant(
                    name, name, chromosome, position, alleles, probabilities, bit_depth=16
                )
