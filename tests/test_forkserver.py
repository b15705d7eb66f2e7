"""Parquet in the workers of a fork server, Python 3.14's default start method on Linux.

The timeouts only turn a hang into a failure.
"""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems default to spawn")

SCRIPT = """
import multiprocessing, os
import credloci as cl
import polars as pl

{module_level_code}

def round_trip(index):
    hits = cl.scan(cl.simulate(snps=20, seed=index).data)
    hits.write(f"hits{{index}}.parquet")
    cl.write_table(pl.DataFrame({{"variant": ["a"], "z": [2.0]}}), f"z{{index}}.parquet")
    is_equal = cl.read_scan(f"hits{{index}}.parquet").models.equals(hits.models)
    return is_equal, cl.read_sumstats(f"z{{index}}.parquet")["z"][0]

def check_in_forked_child(index):
    round_trip(index)
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        cl.check_output("child.parquet")
    except cl.InputError:
        os._exit(3)
    os._exit(0)

if __name__ == "__main__":
    round_trip(0)
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        print(pool.map_async({task}, [1, 2]).get(timeout=60))
"""


def run_script(directory, task="round_trip", module_level_code=""):
    script = directory / "main.py"
    script.write_text(SCRIPT.format(task=task, module_level_code=module_level_code))
    return subprocess.run(
        [sys.executable, script], cwd=directory, capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("module_level_code", ["", "hits = cl.scan(cl.simulate().data)"])
def test_worker_reads_and_writes_parquet(tmp_path, module_level_code):
    process = run_script(tmp_path, module_level_code=module_level_code)
    assert process.stdout == "[(True, 2.0), (True, 2.0)]\n", process.stderr


def test_worker_rejects_parquet_if_the_server_started_polars_threads(tmp_path):
    process = run_script(tmp_path, module_level_code="pl.DataFrame({'x': [1]}).write_parquet('x')")
    assert "InputError: cannot write hits" in process.stderr
    assert 'under `if __name__ == "__main__":`' in process.stderr


def test_raw_fork_of_a_worker_rejects_parquet(tmp_path):
    process = run_script(tmp_path, task="check_in_forked_child")
    assert process.stdout == "[3, 3]\n", process.stderr
