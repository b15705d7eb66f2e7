"""Lazy access to dosages, which stay in their file until a locus or a test needs them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.errors import InputError

# Maps sorted sample indices and sorted SNP indices to encoded dosages of shape (SNPs, samples).
DosageReader = Callable[[Indices, Indices], NDArray[np.uint16]]
# The encoding of src/genotypes/dosage.rs.
_DOSAGE_UNIT = 1 << 14
_MISSING_DOSAGE = np.iinfo(np.uint16).max
# The number of dosages, of 2 bytes each, that `Dosages.read_cached` keeps.
MAX_CACHED_DOSAGE_COUNT = 40_000_000


class _RowCache:
    """The dosages of recently read SNPs, by their index in the file, for one set of samples."""

    def __init__(self) -> None:
        self.entry: tuple[Indices, dict[int, NDArray[np.uint16]]] = (np.zeros(0, np.intp), {})

    def __reduce__(self) -> tuple[type[_RowCache], tuple[()]]:
        return _RowCache, ()


@dataclass(frozen=True, eq=False)
class Dosages:
    reader: DosageReader
    samples: Indices
    snps: Indices
    path: Path | None
    # The size and modification time at the first read, to detect a changed file.
    file_signature: tuple[int, int] | None
    _cache: _RowCache = field(default_factory=_RowCache, repr=False)

    @classmethod
    def from_reader(
        cls, reader: DosageReader, samples: Indices, snps: Indices, path: Path | None
    ) -> Dosages:
        return cls(reader, samples, snps, path and path.absolute(), _read_file_signature(path))

    @property
    def is_from_pipe(self) -> bool:
        """Whether the source is not a regular file, so that `read` would fail."""
        return self.path is not None and self.file_signature is None

    @property
    def is_readable(self) -> bool:
        """Whether the source is in memory, or is a regular file that has not changed."""
        return not self.is_from_pipe and _read_file_signature(self.path) == self.file_signature

    def take(self, samples: Indices, snps: Indices) -> Dosages:
        return replace(self, samples=self.samples[samples], snps=self.snps[snps])

    def read(self) -> NDArray[np.uint16]:
        if not self.is_readable:
            raise InputError(
                f"the dosages are needed again, but {self.path} has changed or cannot be read a "
                "second time; read it again, from a regular file"
            )
        snps, inverse = np.unique(self.snps, return_inverse=True)
        values = self.reader(self.samples, snps)
        return np.ascontiguousarray(values if np.array_equal(snps, self.snps) else values[inverse])

    def read_cached(self) -> NDArray[np.uint16]:
        """As `read`, but with no pass over the file if every SNP was read recently."""
        if self.path is None or not len(self.snps):
            return self.read()
        cached_samples, rows = self._cache.entry
        if not np.array_equal(cached_samples, self.samples):
            rows = {}
        snps = self.snps.tolist()
        if new_snps := sorted(set(snps) - rows.keys()):
            if (len(rows) + len(new_snps)) * len(self.samples) > MAX_CACHED_DOSAGE_COUNT:
                rows, new_snps = {}, sorted(set(snps))
            new_rows = replace(self, snps=np.array(new_snps)).read()
            rows = rows | dict(zip(new_snps, new_rows, strict=True))
            self._cache.entry = (self.samples, rows)
        return np.stack([rows[snp] for snp in snps])


def decode_dosages(encoded: NDArray[np.integer]) -> Floats:
    """Convert the output of `Dosages.read` to allele counts, with NaN where they are missing."""
    return np.asarray(np.where(encoded == _MISSING_DOSAGE, np.nan, encoded / _DOSAGE_UNIT))


def _read_file_signature(path: Path | None) -> tuple[int, int] | None:
    try:
        status = path.stat() if path is not None and path.is_file() else None
    except OSError:
        return None
    return status and (status.st_size, status.st_mtime_ns)
