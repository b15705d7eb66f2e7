"""The `Dataset`: genotypes with their variants, samples, phenotype and attributes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from credloci import _native
from credloci._utils.columns import is_frame
from credloci._utils.logging import capture_notes, format_count, format_truncated_list, log_notes
from credloci._utils.types import Indices
from credloci._utils.validation import Names, as_name_list, require_unique
from credloci.data.calls import CallReader, read_call_subset
from credloci.data.column_names import match_name
from credloci.data.dosage_calls import pack_array
from credloci.data.dosages import Dosages
from credloci.data.packing import subset_genotypes
from credloci.data.phenotype.case_control import Coding, Phenotype
from credloci.data.phenotype.categories import Values
from credloci.data.phenotype.column_types import (
    ColumnType,
    ColumnTypes,
    declare_categorical,
    has_categorical_dtype,
)
from credloci.data.sites import Sites, take
from credloci.errors import InputError


class Dataset:
    """A study's genotypes, packed at two bits per call.

    Create one with `read_genotypes`, `from_numpy`, `from_polars` or `from_pandas`.

    Attributes:
        snps: The SNPs' names, in input order.
        samples: The samples' IDs; their row numbers, from 0, if the input has none.
        attributes: Other columns, such as sex or site, by name. `given` can use them.
        attribute_types: "categorical" or "quantitative" for each attribute whose type a .sample
            file, a frame or `categorical` declares. Any other's type is inferred from its values.
        covariates: The attributes that came from a covariate file. LD, a quantitative trait and
            the test of interaction are adjusted for them.
        chromosomes: Each SNP's chromosome, or None if the input has none.
        notes: What the reader excluded or renamed.
    """

    def __init__(
        self,
        genotypes: _native.Genotypes,
        sites: Sites,
        samples: list[str],
        phenotype: Phenotype,
        attributes: dict[str, Values],
        *,
        attribute_types: ColumnTypes | None = None,
        covariates: Iterable[str] = (),
        dosages: Dosages | None = None,
        v1_call_reader: CallReader | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self._genotypes = genotypes
        self._phenotype = phenotype
        self._sites = sites
        self._dosages = dosages
        self._v1_call_reader = v1_call_reader
        self.snps = sites.names
        self.samples = samples
        self.attributes = attributes
        self.attribute_types = dict(attribute_types or {})
        self.covariates = list(covariates)
        self.chromosomes = sites.chromosomes
        self.notes = log_notes([*notes, *phenotype.notes])

    @classmethod
    def from_numpy(
        cls,
        genotypes: ArrayLike,
        phenotype: ArrayLike | None = None,
        snps: Iterable[str] | None = None,
        *,
        samples: Iterable[str] | None = None,
        case: object = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        categorical: Names = (),
    ) -> Dataset:
        """Create a data set from an array of allele counts.

        Args:
            genotypes: Shape (samples, SNPs), with 0, 1 or 2; -1 or NaN is a missing call. If most
                SNPs have fractions, they are dosages.
            phenotype: Shape (samples,): two classes, or a quantitative trait.
            snps: The SNPs' names. By default a frame's column names, or snp0, snp1 and so on.
            samples: The samples' IDs. By default their row numbers, from 0.
            case: The cases' label, unless the classes are 0/1, 1/2, True/False or the like.
            attributes: Other columns by name, each of shape (samples,).
            categorical: The attributes whose numbers are labels, such as numbered sites. A pandas
                or polars column of a categorical type needs no mention.

        Returns:
            A data set that holds its own packed copy of the genotypes.

        Raises:
            InputError: If a value is not a genotype, a shape does not match, or names repeat.

        >>> Dataset.from_numpy([[0, 1], [2, -1]], [1, 0], snps=["rs1", "rs2"])
        <Dataset: 2 SNPs, 2 samples (1 case, 1 control)>
        """
        matrix = _as_genotype_matrix(genotypes)
        sample_count, snp_count = matrix.shape
        if snps is None:
            snps = getattr(genotypes, "columns", None)
        snp_names = _resolve_names("snps", snps, snp_count, "snp")
        sample_ids = _resolve_names("samples", samples, sample_count, "")
        phenotype_column = Phenotype(None, "the data set was made without a phenotype")
        if phenotype is not None:
            labels = _as_sample_column("the phenotype", phenotype, sample_count)
            column_type = ColumnType.CATEGORICAL if has_categorical_dtype(phenotype) else None
            phenotype_column = Phenotype.from_values(
                labels, "", None, case, Coding.LITERAL, column_type
            )
        if not isinstance(attributes, Mapping | None):
            raise InputError("`attributes` must be a dict of names and columns")
        attribute_columns = {
            str(name): _as_sample_column(repr(name), values, sample_count)
            for name, values in (attributes or {}).items()
        }
        categorical_names = as_name_list("categorical", categorical) + [
            str(name)
            for name, values in (attributes or {}).items()
            if has_categorical_dtype(values)
        ]
        calls, dosages, notes = pack_array(matrix, snp_names)
        return cls(
            calls,
            Sites(snp_names),
            sample_ids,
            phenotype_column,
            attribute_columns,
            attribute_types=declare_categorical(categorical_names, attribute_columns),
            dosages=dosages,
            notes=notes,
        )

    @classmethod
    def from_polars(
        cls,
        frame: pl.DataFrame,
        pheno_name: str | None = None,
        case: object = None,
        *,
        attributes: Names = (),
        categorical: Names = (),
    ) -> Dataset:
        """Create a data set from a polars frame, whose columns are classified as in a text table.

        Args:
            frame: A row for each sample, and a column for each SNP and attribute.
            pheno_name: The phenotype's column, unless it has a standard name such as "Class".
            case: The cases' label, unless the classes are 0/1, 1/2, True/False or the like.
            attributes: Columns that look like SNPs but are not.
            categorical: The attributes whose numbers are labels, besides any of a categorical type.

        Returns:
            A data set that holds its own packed copy of the genotypes.

        Raises:
            InputError: If `frame` is not a frame, has no SNP column, or has an invalid genotype.

        >>> Dataset.from_polars(pl.DataFrame({"rs1": [0, 2, None], "Class": [1, 0, 0]}))
        <Dataset: 1 SNP, 3 samples (1 case, 2 controls; a case has '1' in column 'Class')>
        """
        return _read_frame("polars", frame, pheno_name, case, attributes, categorical)

    @classmethod
    def from_pandas(
        cls,
        frame: Any,
        pheno_name: str | None = None,
        case: object = None,
        *,
        attributes: Names = (),
        categorical: Names = (),
    ) -> Dataset:
        """Create a data set from a pandas frame.

        Args:
            frame: As for `from_polars`. An index other than row numbers gives the sample IDs.
            pheno_name: As for `from_polars`.
            case: As for `from_polars`.
            attributes: As for `from_polars`.
            categorical: As for `from_polars`.

        Returns:
            A data set that holds its own packed copy of the genotypes.

        Raises:
            InputError: As for `from_polars`.

        >>> import pandas as pd
        >>> frame = pd.DataFrame({"rs1": [0, 2], "Class": [1, 0]}, index=["ann", "bo"])
        >>> Dataset.from_pandas(frame).samples
        ['ann', 'bo']
        """
        return _read_frame("pandas", frame, pheno_name, case, attributes, categorical)

    @property
    def variants(self) -> pl.DataFrame:
        """A row for each SNP: `variant` and, if known, `chromosome`, `position`, `effect_allele`
        (the one that is counted) and `other_allele`."""
        return self._sites.to_frame()

    @property
    def phenotype(self) -> NDArray[np.int8] | None:
        """int8 of shape (samples,): 1 for a case, 0 for a control and -1 if missing.

        It is None if the phenotype is absent or is not binary.
        """
        return self._phenotype.values

    @property
    def packed_genotypes(self) -> _native.Genotypes:
        """The two-bit calls, in the form that the engines take."""
        return self._genotypes

    @property
    def variant_sites(self) -> Sites:
        """The SNPs' names, coordinates and alleles, in the form that the engines take."""
        return self._sites

    @property
    def phenotype_column(self) -> Phenotype:
        """The parsed phenotype, binary or quantitative, in the form that the engines take."""
        return self._phenotype

    @property
    def dosage_source(self) -> Dosages | None:
        """The reader of the dosages behind the calls; None if the input had only hard calls."""
        return self._dosages

    def to_numpy(self, snps: Names | None = None) -> NDArray[np.int8]:
        """Unpack the genotypes.

        Args:
            snps: The SNPs to unpack, in this order. By default, all.

        Returns:
            An int8 array of shape (samples, SNPs), with 0, 1 or 2; -1 is a missing call.

        Raises:
            InputError: If a name is unknown.

        >>> Dataset.from_numpy([[0, 1], [2, float("nan")]]).to_numpy("snp1").tolist()
        [[1], [-1]]
        """
        indices = self.get_snp_indices("snps", snps)
        calls = np.empty((len(indices), len(self.samples)), np.int8)
        self._genotypes.unpack(indices, calls)
        return calls.T

    def subset(self, snps: Names | None = None, samples: Names | None = None) -> Dataset:
        """Return a data set of the named SNPs and samples, which keep their present order.

        Args:
            snps: The SNPs to keep. By default, all.
            samples: The IDs of the samples to keep. By default, all.

        Returns:
            A new `Dataset`, with the phenotype, attributes and dosages of those samples. The
            phenotype keeps its coding and type, and `notes` is empty.

        Raises:
            InputError: If a name is unknown, or a list is empty.

        >>> data = Dataset.from_numpy([[0, 1], [2, 1], [1, 0]], [1, 0, 0], samples=["a", "b", "c"])
        >>> data.subset(snps="snp0", samples=["a", "b"])
        <Dataset: 1 SNP, 2 samples (1 case, 1 control)>
        """
        snp_indices = np.unique(np.array(self.get_snp_indices("snps", snps), np.intp))
        sample_indices = self._get_sample_indices(samples)
        for argument, indices in (("snps", snp_indices), ("samples", sample_indices)):
            if not len(indices):
                raise InputError(f"`{argument}` is empty; a data set needs at least one")
        v1_call_reader = None
        if self._v1_call_reader is not None:
            names = None if snps is None else set(take(self.snps, snp_indices))
            v1_call_reader = partial(read_call_subset, self._v1_call_reader, sample_indices, names)
        return Dataset(
            subset_genotypes(self._genotypes, sample_indices, snp_indices),
            self._sites.take(snp_indices),
            take(self.samples, sample_indices),
            self._phenotype.take(sample_indices),
            {name: take(values, sample_indices) for name, values in self.attributes.items()},
            attribute_types=self.attribute_types,
            covariates=self.covariates,
            dosages=self._dosages and self._dosages.take(sample_indices, snp_indices),
            v1_call_reader=v1_call_reader,
        )

    def _get_sample_indices(self, samples: Names | None) -> Indices:
        """Return the sorted indices of the named samples; all indices for None."""
        if samples is None:
            return np.arange(len(self.samples))
        sample_ids = set(as_name_list("samples", samples))
        if unknown := sorted(sample_ids.difference(self.samples)):
            raise InputError(
                f"unknown sample {format_truncated_list(unknown)}; "
                f"the data has {format_truncated_list(self.samples, 3)}"
            )
        return np.flatnonzero([sample in sample_ids for sample in self.samples])

    @cached_property
    def _snp_index_by_name(self) -> dict[str, int]:
        return dict(zip(self.snps, range(len(self.snps)), strict=True))

    def is_snp(self, name: str) -> bool:
        """Test whether a name in `given` or `covariates` refers to a SNP.

        Args:
            name: The name of a SNP or an attribute.

        Returns:
            True if a SNP has this name and no attribute does.

        >>> Dataset.from_numpy([[0], [1]], snps=["rs1"]).is_snp("rs1")
        True
        """
        return name not in self.attributes and name in self._snp_index_by_name

    def get_snp_indices(self, argument: str, snps: Names | None) -> Sequence[int]:
        """Look up SNPs by name.

        Args:
            argument: The caller's parameter that holds the names, for error messages.
            snps: The names, or None for all SNPs.

        Returns:
            Each name's zero-based index in `self.snps`.

        Raises:
            InputError: If a name is unknown.

        >>> Dataset.from_numpy([[0, 1]], snps=["rs1", "rs2"]).get_snp_indices("snps", "rs2")
        [1]
        """
        if snps is None:
            return range(len(self.snps))
        names = as_name_list(argument, snps)
        if unknown := [name for name in names if name not in self._snp_index_by_name]:
            if similar_name := match_name(unknown[0], self.snps):
                hint = f"did you mean {similar_name!r}?"
            else:
                hint = f"the data has {format_truncated_list(self.snps, 3)}"
            raise InputError(f"unknown SNP {format_truncated_list(unknown)}; {hint}")
        return [self._snp_index_by_name[name] for name in names]

    def summary(self) -> str:
        """Describe the data set's size.

        Returns:
            One line with the numbers of SNPs, samples, cases and controls.

        >>> Dataset.from_numpy([[0], [1], [2]], [1, 0, 0]).summary()
        '1 SNP, 3 samples (1 case, 2 controls)'
        """
        snps = format_count(len(self.snps), "SNP")
        samples = format_count(len(self.samples), "sample")
        return f"{snps}, {samples} ({self._phenotype.describe()})"

    def __repr__(self) -> str:
        return f"<Dataset: {self.summary()}>"


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise InputError(
            f"expected a Dataset, not {type(data).__name__}; "
            "make one with read_genotypes or Dataset.from_numpy"
        )


def _read_frame(
    library: str,
    frame: object,
    pheno_name: str | None,
    case: object,
    attributes: Names,
    categorical: Names,
) -> Dataset:
    # Imported here, because the readers import this module.
    from credloci.io.genotypes.api import read_genotypes

    if not is_frame(frame):
        raise InputError(f"expected a {library} DataFrame, not {type(frame).__name__}")
    return read_genotypes(
        frame, None, pheno_name, case, attributes=attributes, categorical=categorical
    )


def _as_genotype_matrix(genotypes: ArrayLike) -> NDArray[Any]:
    try:
        matrix = genotypes if isinstance(genotypes, np.ma.MaskedArray) else np.asarray(genotypes)
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the genotypes must be a matrix of numbers, with -1 or NaN for a missing call: {error}"
        ) from None
    if matrix.ndim != 2:
        raise InputError(f"the genotypes must be samples by SNPs, not of shape {matrix.shape}")
    return matrix


def _resolve_names(
    argument: str, names: Iterable[str] | None, expected_count: int, prefix: str
) -> list[str]:
    if names is None:
        return list(map(f"{prefix}{{}}".format, range(expected_count)))
    names = as_name_list(argument, names)
    if len(names) != expected_count:
        raise InputError(
            f"`{argument}` has {len(names)} names, but the genotypes have {expected_count}"
        )
    require_unique(names, f"the names in `{argument}`")
    return names


def _as_sample_column(description: str, values: ArrayLike, sample_count: int) -> Values:
    try:
        column = np.array(values).squeeze() if sample_count > 1 else np.array(values).ravel()
    except ValueError:
        raise InputError(f"{description} must have one value for each sample") from None
    if column.shape != (sample_count,):
        raise InputError(
            f"{description} has shape {column.shape}, but the genotypes have {sample_count} rows; "
            "they must be samples by SNPs"
        )
    if isinstance(values, np.ma.MaskedArray):
        return list(values.ravel().tolist())
    return column if column.dtype.kind in "biuf" else column.tolist()


def read_with_v1_calls(data: Dataset) -> Dataset:
    """Return `data` with its dosages called as the digests of format version 1 have them."""
    if data._v1_call_reader is None:
        return data
    genotypes, sites, dosages = data._v1_call_reader()
    # The phenotype's notes were logged with `data`.
    with capture_notes():
        return Dataset(
            genotypes,
            sites,
            data.samples,
            data.phenotype_column,
            data.attributes,
            attribute_types=data.attribute_types,
            covariates=data.covariates,
            dosages=dosages,
        )


def extract_ld_panel(
    data: Dataset,
    snp_indices: Indices,
    sites: Sites,
    dosages: Dosages | None,
    with_attributes: bool,
) -> Dataset:
    """Return the SNPs at `snp_indices` with only what LD needs, to be sent to a worker.

    The panel has no sample IDs and no phenotype. `sites` and `dosages` describe those SNPs.
    """
    sample_count = len(data.samples)
    return Dataset(
        subset_genotypes(data.packed_genotypes, np.arange(sample_count), snp_indices),
        sites,
        [""] * sample_count,
        Phenotype(None),
        data.attributes if with_attributes else {},
        attribute_types=data.attribute_types,
        covariates=data.covariates,
        dosages=dosages,
    )
