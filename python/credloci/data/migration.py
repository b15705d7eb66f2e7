"""Matching stored files whose digests are of dosages as format version 1 called them.

Version 1 left a dosage missing if it was over 0.1 from 0, 1 or 2. A run that is resumed keeps
those calls, and stores their digests again, so the version of its files is not consulted.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress

from credloci._utils.logging import log_notes
from credloci.data.dataset import Dataset, read_with_v1_calls
from credloci.data.fingerprint import digest_genotypes
from credloci.errors import InputError


def select_stored_calls(data: Dataset, is_match: Callable[[Dataset], bool]) -> Dataset:
    """Return `data` with the calls of version 1 if only those satisfy `is_match`, or else as is."""
    is_from_pipe = data.dosage_source is not None and data.dosage_source.is_from_pipe
    if (data._v1_call_reader is None and not is_from_pipe) or is_match(data):
        return data
    if is_from_pipe:
        log_notes(["if the stored run is of format version 1, pass `--hard-call-threshold 0.1`"])
        return data
    # If the filters now leave no SNP, say, the caller's report of the mismatch is the right error.
    with suppress(InputError):
        if is_match(v1_data := read_with_v1_calls(data)):
            log_notes(["called the dosages as the stored run did, at a threshold of 0.1"])
            return v1_data
    return data


def select_digested_calls(data: Dataset, stored_digests: Mapping[str, str]) -> Dataset:
    """As `select_stored_calls`, given the `data` field of a stored header."""
    return select_stored_calls(
        data, lambda candidate: digest_genotypes(candidate).items() <= stored_digests.items()
    )
