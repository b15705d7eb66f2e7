import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import credloci as cl
import numpy as np
import pytest

# test_docs.py must run with only pytest and the wheel, so other packages are imported late.
if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data_directory():
    """Directory of public data sets with reference results, which are not in the repository."""
    default_directory = Path(__file__).resolve().parents[2] / "shared"
    data_directory = Path(os.environ.get("CREDLOCI_SHARED", default_directory)) / "data"
    if not data_directory.is_dir():
        pytest.skip("set CREDLOCI_SHARED to the directory of public data")
    return data_directory


@pytest.fixture(scope="session")
def study():
    """Genotypes with missing calls, and a phenotype that depends on SNPs 1 and 4."""
    rng = np.random.default_rng(7)
    genotypes = rng.binomial(2, 0.4, (301, 8)).astype(np.int8)
    risk = np.where((genotypes[:, 1] + genotypes[:, 4]) % 2, 0.75, 0.2)
    genotypes[rng.random(genotypes.shape) < 0.03] = -1
    return genotypes, (rng.random(301) < risk).astype(int)


@pytest.fixture(scope="session")
def data(study):
    return cl.Dataset.from_numpy(*study, attributes={"site": np.resize(["north", "south"], 301)})


@pytest.fixture(scope="session")
def locus():
    return cl.example_locus()


@pytest.fixture(scope="session")
def panel():
    from writers import Panel

    return Panel.simulate()


@pytest.fixture
def write_file(tmp_path):
    """Function that writes `text` as UTF-8, with no newline translation, and returns the path."""

    def write_file(text, name="input.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def write_bed(tmp_path, study):
    """Function that writes a PLINK fileset with bed-reader; keywords set .fam and .bim columns."""
    from bed_reader import to_bed

    def write_fileset(genotypes=study[0], **columns):
        sample_count, snp_count = genotypes.shape
        properties = {
            "iid": [f"id{i}" for i in range(sample_count)],
            "sid": [f"snp{i}" for i in range(snp_count)],
            "chromosome": ["1"] * snp_count,
            "pheno": np.resize(study[1] + 1, sample_count).astype(str),
        }
        path = tmp_path / "study.bed"
        to_bed(path, np.where(genotypes < 0, -127, genotypes).astype(np.int8), properties | columns)
        return path

    return write_fileset


@pytest.fixture(scope="session")
def cli_path():
    return Path(sys.executable).with_name("credloci")


@pytest.fixture(scope="session")
def run_cli(cli_path):
    """Function that runs the installed command; it must exit with `expected_status`."""

    def run_command(*arguments, expected_status=0):
        process = subprocess.run(
            [cli_path, *map(str, arguments)], capture_output=True, text=True, timeout=120
        )
        assert "Traceback" not in process.stderr
        assert process.returncode == expected_status, process.stderr
        return process

    return run_command
