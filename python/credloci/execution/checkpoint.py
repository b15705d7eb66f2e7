"""A job's checkpoint: its completed units and their result, in a .npz file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import log_notes
from credloci.data.fingerprint import describe_differences
from credloci.errors import InputError
from credloci.execution.job import Job
from credloci.execution.units import Shard, Units
from credloci.output import headers
from credloci.output.files import create_directory, write_files

_FILE_KIND = "checkpoint"


@dataclass(frozen=True, eq=False)
class Checkpoint[ResultT]:
    path: Path
    job: Job[ResultT]
    header: headers.Header

    @classmethod
    def from_job(
        cls,
        checkpoint_directory: Path,
        job: Job[ResultT],
        base_header: headers.Header,
        shard: Shard | None,
        unit_count: int,
    ) -> Checkpoint[ResultT]:
        """Derive the path and header. Each shard has a file, so shards can share a directory."""
        if shard is None:
            file_name = f"{job.name}.npz"
            stored_shard = None
        else:
            file_name = f"{job.name}-{shard.number}-of-{shard.shards}.npz"
            stored_shard = [shard.number, shard.shards]
        path = checkpoint_directory / file_name
        first_version = headers.FORMAT_VERSION
        if path.exists():
            first_version = get_first_version(_read_header(path))
        header = {
            "first_version": first_version,
            "data": base_header["data"],
            "settings": base_header["settings"] | job.get_settings() | {"shard": stored_shard},
            "units": unit_count,
        }
        return cls(path, job, header)

    def read(self) -> tuple[Units, ResultT] | None:
        """Return the completed units and their result, or None if there are none to resume."""
        create_directory(self.path.parent)
        if not self.path.exists():
            return None
        with _open_checkpoint(self.path) as (header, arrays):
            added_settings = self.job.get_version_2_settings() if header["version"] == 1 else {}
            is_outdated = not added_settings.keys() <= header["settings"].keys()
            header["settings"] = added_settings | header["settings"]
            require_same_run(self.path, header, self.header)
            if is_outdated:
                log_notes([f"{self.path} is from an earlier method, so its work is redone"])
                return None
            if header["units"] != self.header["units"]:
                raise ValueError(
                    f"header field `units` is {header['units']}, expected {self.header['units']}"
                )
            return Units.from_ranges(arrays["done"].tolist()), self.job.from_arrays(arrays)

    def write(self, completed_units: Units, result: ResultT) -> None:
        """Replace the file atomically."""
        header_bytes = headers.dumps(_FILE_KIND, self.header).encode()
        arrays: dict[str, NDArray[Any]] = {
            "header": np.frombuffer(header_bytes, np.uint8),
            "done": np.array(completed_units.ranges, np.uint64).reshape(-1, 2),
            **self.job.to_arrays(result),
        }
        try:
            write_files({self.path: lambda file: np.savez(file, **arrays)})  # type: ignore[arg-type]
        except InputError as error:
            message = str(error)
            if self.path.is_file():
                message += "; the last checkpoint is intact, and the same command resumes from it"
            raise InputError(message) from None


def iter_headers(directory: Path, job_name: str, shard: Shard | None) -> Iterator[headers.Header]:
    """Yield the header of each checkpoint of a job, over all shards."""
    pattern = f"{job_name}.npz" if shard is None else f"{job_name}-*-of-{shard.shards}.npz"
    for path in sorted(directory.glob(pattern)):
        # A shard reports its own file when it reads it, and another shard's is not its concern.
        with suppress(InputError):
            yield _read_header(path)


def get_first_version(header: headers.Header) -> int:
    """Return the format version that a checkpoint was started in."""
    version: int = header["version"]
    return int(header.get("first_version", version))


def _read_header(path: Path) -> headers.Header:
    with _open_checkpoint(path) as (header, _):
        return header


@contextmanager
def _open_checkpoint(path: Path) -> Iterator[tuple[headers.Header, Mapping[str, NDArray[Any]]]]:
    with (
        headers.translate_read_errors(path, "delete it to start again"),
        path.open("rb") as file,
        np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays,
    ):
        yield headers.loads(arrays["header"].tobytes(), _FILE_KIND, path), arrays


def require_same_run(
    path: Path, stored_header: headers.Header, expected_header: headers.Header
) -> None:
    """Raise `InputError` if the checkpoint at `path` has other data digests or settings."""
    if mismatch := describe_differences(stored_header, expected_header):
        raise InputError(
            f"the checkpoint {path} is of another run than this one: {mismatch}; choose another "
            "directory, or delete this file"
        )
