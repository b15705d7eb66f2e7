"""Options for reading and filtering genotypes."""

from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import click

import credloci as cl
from credloci.cli.options import common, parsers
from credloci.cli.paths import register_reads

if TYPE_CHECKING:
    pass

reader_options = common.combine_options(
    click.option(
        "--pheno",
        type=parsers.parse_path,
        metavar="PATH",
        help="A phenotype file, joined by sample ID.",
    ),
    click.option("--pheno-name", metavar="COLUMN", help="The phenotype's column."),
    click.option("--case", metavar="LABEL", help="The label of cases, if it is not recognised."),
    click.option("--1", "one_is_case", is_flag=True, help="As in PLINK: 1 is a case, 0 a control."),
    click.option(
        "--covar", type=parsers.parse_path, metavar="PATH", help="Covariates, joined by sample ID."
    ),
    click.option(
        "--categorical",
        type=parsers.parse_names,
        metavar="NAMES",
        help="Covariates whose numbers are labels, such as numbered sites.",
    ),
    click.option(
        "--attributes",
        type=parsers.parse_names,
        metavar="NAMES",
        multiple=True,
        help="Columns of a genotype table that are not SNPs.",
    ),
    click.option(
        "--map",
        "genetic_map",
        type=parsers.parse_path,
        metavar="PATH",
        help="Each marker's chromosome and position, in cM or bp.",
    ),
    click.option("--region", metavar="CHR:FROM-TO", help="Keep only the variants in this region."),
    click.option(
        "--extract", type=parsers.parse_path, metavar="LIST", help="Keep only these SNPs."
    ),
    click.option("--exclude", type=parsers.parse_path, metavar="LIST", help="Exclude these SNPs."),
    click.option(
        "--keep", type=parsers.parse_path, metavar="PATH", help="Keep only these samples."
    ),
    click.option("--maf", type=float, help="The minimum minor allele frequency."),
    click.option("--geno", type=float, help="The maximum missing call rate of a SNP."),
    click.option("--hwe", type=float, help="The minimum Hardy-Weinberg p-value, in the controls."),
    click.option(
        "--hard-call-threshold",
        type=float,
        help="The maximum distance of a called dosage from 0, 1 or 2.  "
        "[default: 0.5, the best guess]",
    ),
    click.option(
        "--snps-in-rows/--samples-in-rows",
        default=None,
        help="[default: inferred from the table's names]",
    ),
    click.option(
        "--sample", type=parsers.parse_path, metavar="PATH", help="A BGEN's .sample file."
    ),
)


@dataclass(frozen=True, kw_only=True)
class GenotypeOptions:
    """The parsed values of `reader_options`."""

    pheno: str | None
    pheno_name: str | None
    case: str | None
    one_is_case: bool
    covar: str | None
    categorical: list[str] | None
    attributes: tuple[list[str], ...]
    genetic_map: str | None
    region: str | None
    extract: str | None
    exclude: str | None
    keep: str | None
    maf: float | None
    geno: float | None
    hwe: float | None
    hard_call_threshold: float | None
    snps_in_rows: bool | None
    sample: str | None

    @classmethod
    def pop_from(cls, settings: dict[str, Any]) -> Self:
        """Remove these options from a command's `settings`, and validate them."""
        options = cls(**{field.name: settings.pop(field.name) for field in fields(cls)})
        if options.one_is_case and options.case not in (None, "1"):
            raise click.UsageError("--1 and --case disagree")
        return options

    def list_genotype_only_flags(self) -> list[str]:
        """Return the flags that are set, except --region, which also applies to an LD matrix.

        --samples-in-rows, and a --maf, --hwe or --hard-call-threshold of 0, count as unset: they
        would not change the LD.
        """
        value_by_flag = {
            "--pheno": self.pheno,
            "--pheno-name": self.pheno_name,
            "--case": self.case,
            "--1": self.one_is_case,
            "--covar": self.covar,
            "--categorical": self.categorical,
            "--attributes": self.attributes,
            "--map": self.genetic_map,
            "--extract": self.extract,
            "--exclude": self.exclude,
            "--keep": self.keep,
            "--maf": self.maf,
            # A threshold of 0 is the strictest filter.
            "--geno": self.geno is not None,
            "--hwe": self.hwe,
            "--hard-call-threshold": self.hard_call_threshold,
            "--snps-in-rows": self.snps_in_rows,
            "--sample": self.sample,
        }
        return [flag for flag, value in value_by_flag.items() if value not in (None, (), False)]

    def read_matching_panel(self, path: str, matching: object) -> cl.Dataset:
        """Read the SNPs that the summary statistics `matching` have, whatever --region is."""
        return replace(self, region=None).read_dataset(path, matching=matching)

    def read_dataset(
        self, path: str, *, matching: object = None, regions: list[str] | None = None
    ) -> cl.Dataset:
        """Read genotypes and print their summary. `regions` overrides --region."""
        register_reads(path, self.pheno, self.covar, self.genetic_map, self.sample)
        register_reads(self.extract, self.exclude, self.keep)
        data = cl.read_genotypes(
            path,
            pheno=self.pheno,
            pheno_name=self.pheno_name,
            case="1" if self.one_is_case else self.case,
            covar=self.covar,
            categorical=self.categorical or (),
            attributes=list(chain.from_iterable(self.attributes)),
            region=self.region if regions is None else regions,
            extract=None if self.extract is None else parsers.parse_names_or_file(self.extract),
            exclude=None
            if self.exclude is None
            else parsers.parse_names_or_file(self.exclude, allow_empty=True),
            keep=self.keep,
            matching=matching,
            maf=self.maf,
            geno=self.geno,
            hwe=self.hwe,
            hard_call_threshold=self.hard_call_threshold,
            snps_in_rows=self.snps_in_rows,
            sample=self.sample,
            genetic_map=self.genetic_map,
        )
        click.echo(f"Read {data.summary()}.", err=True)
        return data
