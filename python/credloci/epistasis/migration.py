"""Resuming a scan whose checkpoint was started in format version 1."""

from dataclasses import replace

from credloci._utils.logging import log_notes
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.migration import select_digested_calls
from credloci.epistasis.jobs import SCAN_JOB_NAME
from credloci.epistasis.options import ScanOptions
from credloci.execution.checkpoint import get_first_version, iter_headers
from credloci.execution.options import ExecutionOptions


def adopt_version_1_checkpoint(
    data: Dataset, options: ScanOptions, execution: ExecutionOptions
) -> tuple[Dataset, ScanOptions]:
    """Return version 1's calls and ranking by gain, if any shard of this scan was started in it."""
    require_dataset(data)
    if execution.checkpoint is None:
        return data, options
    headers = iter_headers(execution.checkpoint, SCAN_JOB_NAME, execution.shard)
    header = next((header for header in headers if get_first_version(header) == 1), None)
    if header is None:
        return data, options
    data = select_digested_calls(data, header["data"])
    if options.rank_by != "gain":
        note = (
            f"the checkpoint in {execution.checkpoint} was started with `interactions` ranked by "
            "gain, and keeps that ranking; a new directory ranks by interaction"
        )
        log_notes([note])
    return data, replace(options, rank_by="gain")
