"""Where and how a resumable job runs."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from credloci._utils.validation import as_path, validate_range
from credloci.execution.units import Shard, parse_shard


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """The arguments that control a job's execution. None of them changes what a unit computes."""

    checkpoint: Path | None = None
    # In seconds.
    checkpoint_every: float = 30
    shard: Shard | None = None
    # A Dask client or a scheduler's address.
    client: Any = None
    progress: bool | None = None

    @classmethod
    def from_arguments(
        cls,
        *,
        checkpoint: object = checkpoint,
        checkpoint_every: object = checkpoint_every,
        shard: str | tuple[int, int] | None = shard,
        client: object = client,
        progress: bool | None = progress,
    ) -> Self:
        """Validate and convert the keywords of a public function."""
        return cls(
            checkpoint=None if checkpoint is None else as_path("checkpoint", checkpoint),
            checkpoint_every=validate_range("checkpoint_every", checkpoint_every, math.inf),
            shard=None if shard is None else parse_shard(shard),
            client=client,
            progress=progress,
        )
