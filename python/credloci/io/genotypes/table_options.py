"""Options that determine which columns of a genotype table or frame are SNPs."""

from dataclasses import dataclass

from credloci import _native
from credloci._utils.columns import as_text_column
from credloci._utils.logging import format_truncated_list
from credloci.data import column_names
from credloci.data.phenotype.categories import Values
from credloci.data.samples import find_id_columns
from credloci.errors import InputError
from credloci.io.genotypes.cross_codes import CROSS_CODES, is_missing_code
from credloci.io.genotypes.genotype_data import GenotypeData
from credloci.io.genotypes.table_checks import find_summary_labels

SINGLE_LETTER_CODINGS = ("cross", "nucleotides")

_MIN_UNREAD_MARKER_COUNT = 5


@dataclass(frozen=True)
class TableOptions:
    # Columns that must be present, and are not SNPs.
    attributes: list[str]
    # `pheno_name` and the columns of the phenotype and covariate files: not SNPs, if present.
    external_columns: list[str]
    # The candidate sample IDs in the phenotype and covariate files.
    sample_ids: set[str]
    # The names in the marker map.
    marker_names: set[str]
    snps_in_rows: bool | None
    hard_call_threshold: float
    has_explicit_threshold: bool
    # Whether a VCF's GP gives the dosages of a site without DS.
    reads_probabilities: bool = True

    def build_attribute_mask(self, names: list[str], source: str) -> list[bool]:
        """Return for each column whether its name shows that it is not a SNP."""
        shared_names = [
            name
            for name in self.external_columns
            if not name.isdigit() and column_names.match_name(name, names)
        ]
        declared_names = self.attributes + shared_names + find_summary_labels(names)
        return column_names.build_attribute_mask(names, declared_names, source)

    def find_id_column(
        self, first_name: str, attributes: dict[str, Values], has_single_letters: bool
    ) -> str | None:
        """Return `first_name` if that column holds the sample IDs, and no name says so.

        Tables of crosses and inbred lines head it with many words, such as "line" or "genotype".
        """
        is_declared = column_names.match_name(first_name, self.attributes) is not None
        if first_name not in attributes or is_declared or column_names.is_attribute(first_name):
            return None
        if not (has_single_letters or self.sample_ids) or find_id_columns(attributes):
            return None
        cells = set(map(str, attributes[first_name]))
        if len(cells) < len(attributes[first_name]):
            return None
        is_text = 2 * len(as_text_column(cells).numbers()[1]) > len(cells)
        match_count = len(cells & self.sample_ids)
        if is_text:
            return first_name if has_single_letters or match_count else None
        return first_name if 2 * match_count > len(cells) else None

    def reject_unread_markers(self, data: GenotypeData) -> None:
        """Raise `InputError` if many attributes are coded like the markers of a cross.

        The columns read as SNPs are then traits with small values, which outnumber the markers.
        """
        declared_names = self.attributes + self.external_columns
        marker_names = [
            name
            for name, values in data.samples.attributes.items()
            if _has_cross_codes(values) and not column_names.match_name(name, declared_names)
        ]
        if len(marker_names) >= _MIN_UNREAD_MARKER_COUNT:
            raise InputError(
                f"{data.samples.source}: {format_truncated_list(marker_names, 3)} are coded A, H "
                f"and B, but {format_truncated_list(data.sites.names, 3)} also look like "
                "genotypes; name those that are not SNPs in `attributes` (--attributes)"
            )

    def reject_ambiguous_dosages(self, data: GenotypeData) -> None:
        """Raise `InputError` if at most half of the SNPs have fractional values.

        Such columns could be attributes, like heights or risk scores. An explicit
        `hard_call_threshold` declares that they are dosages.
        """
        has_dosages = data.call_stats["has_dosages"]
        if 0 < has_dosages.sum() <= len(has_dosages) / 2 and not self.has_explicit_threshold:
            name = data.sites.names[int(has_dosages.argmax())]
            raise InputError(
                f"{data.samples.source}: {name!r} has fractions, but most SNPs have only 0, 1 and "
                "2; if they are dosages, set `hard_call_threshold` (--hard-call-threshold 0.5, "
                "or 0.1 to leave uncertain ones missing); name every column that is not a SNP in "
                "`attributes` (--attributes)"
            )


def _has_cross_codes(values: Values) -> bool:
    cells = {
        str(value).upper() for value in values[: _native.PREVIEW_ROW_COUNT] if value is not None
    }
    codes = {cell for cell in cells if not is_missing_code(cell)}
    return len(codes) > 1 and codes.issubset(CROSS_CODES)
