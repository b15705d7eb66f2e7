"""Execution of resumable jobs and independent tasks, on local threads or on a Dask cluster."""
