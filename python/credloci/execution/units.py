"""Sets of numbered work units, and their assignment to shards."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from credloci.errors import InputError, TooLargeError

# A half-open range of unit indices: (start, end).
UnitRange = tuple[int, int]

_MAX_SHARD_COUNT = 100_000
_UNIT_INDEX_LIMIT = 2**64
_SHARD_PATTERN = re.compile(r"(\d{1,9})/(\d{1,9})")


@dataclass(frozen=True)
class Units:
    """A set of unit indices, as sorted ranges that neither overlap nor touch."""

    ranges: tuple[UnitRange, ...] = ()

    @classmethod
    def from_ranges(cls, ranges: Iterable[Sequence[int]]) -> Units:
        """Return the union of half-open `ranges`, which may be empty, unsorted or overlapping."""
        merged_ranges: list[UnitRange] = []
        for start, end in sorted(map(tuple, ranges)):
            if merged_ranges and start <= merged_ranges[-1][1]:
                last_start, last_end = merged_ranges[-1]
                merged_ranges[-1] = (last_start, max(last_end, end))
            elif start < end:
                merged_ranges.append((start, end))
        return cls(tuple(merged_ranges))

    def __len__(self) -> int:
        return sum(end - start for start, end in self.ranges)

    def __or__(self, other: Units) -> Units:
        return Units.from_ranges(self.ranges + other.ranges)

    def __sub__(self, other: Units) -> Units:
        return ~(~self | other)

    def __invert__(self) -> Units:
        bounds = [bound for unit_range in self.ranges for bound in unit_range]
        bounds = [0, *bounds, _UNIT_INDEX_LIMIT]
        return Units.from_ranges(zip(bounds[::2], bounds[1::2], strict=True))

    def take_first(self, unit_count: int) -> Units:
        """Return the `unit_count` lowest units, or all of them if there are fewer."""
        ranges = []
        remaining_count = unit_count
        for start, end in self.ranges:
            length = min(end - start, remaining_count)
            ranges.append((start, start + length))
            remaining_count -= length
        return Units.from_ranges(ranges)


class Shard(NamedTuple):
    """One of `shards` disjoint parts of a job. `number` is 1-based."""

    number: int
    shards: int

    def __str__(self) -> str:
        return f"{self.number} of {self.shards}"

    def assign_units(self, unit_count: int, round_count: int) -> Units:
        """Return this shard's units. The shards' unit counts differ by at most 1.

        Units differ in cost. To balance the load, they are split into at most `round_count`
        blocks, and each shard gets one slice of each block, rotated by the CRC-32 of the block's
        start index. Stored shards and checkpoints depend on this exact rule.
        """
        shard_count = self.shards
        # The division rounds up.
        max_block_size = shard_count * -(-unit_count // (shard_count * round_count))
        ranges = []
        for block_start in range(0, unit_count, max_block_size):
            block_size = min(max_block_size, unit_count - block_start)
            slice_index = (self.number + zlib.crc32(str(block_start).encode())) % shard_count
            start = block_start + block_size * slice_index // shard_count
            end = block_start + block_size * (slice_index + 1) // shard_count
            ranges.append((start, end))
        return Units.from_ranges(ranges)


def parse_shard(shard: str | tuple[int, int]) -> Shard:
    """Parse and validate a `shard` argument as `scan` does, without running anything.

    Args:
        shard: A shard's 1-based number and the number of shards, as "3/16" or (3, 16).

    Returns:
        A tuple of those two integers.

    Raises:
        InputError: If `shard` is malformed, or its number is not from 1 to the number of shards.
        TooLargeError: If there are more than 100,000 shards.

    >>> tuple(parse_shard("3/16"))
    (3, 16)
    """
    parts: object = shard
    if isinstance(shard, str) and (pattern_match := _SHARD_PATTERN.fullmatch(shard.strip())):
        parts = tuple(map(int, pattern_match.groups()))
    match parts:
        case (Integral() as number, Integral() as shard_count) if (
            1 <= int(number) <= int(shard_count)
        ):
            if int(shard_count) > _MAX_SHARD_COUNT:
                raise TooLargeError(
                    f"{shard_count} shards are past the limit of {_MAX_SHARD_COUNT:,}"
                )
            return Shard(int(number), int(shard_count))
    raise InputError(
        f"a shard is its number and the number of shards, such as 3/16, not {shard!r}; "
        "shards count from 1"
    )
