"""The options of fine-mapping, and the stored keys and schemas that must not follow a rename."""

import json
import subprocess
import sys
from zipfile import ZipFile

import credloci as cl
import numpy as np
import pytest
from credloci.finemapping.options import FinemapOptions, LociOptions, MasterFileOptions
from credloci.finemapping.result import TABLE_SCHEMAS

REGION = "2:1000-1290"


@pytest.fixture
def genotypes(panel, tmp_path):
    return cl.read_genotypes(panel.write(tmp_path, "bed"))


def test_defaults_are_readable_without_numpy_or_polars():
    code = (
        "import sys\n"
        "from credloci.finemapping.options import FinemapOptions\n"
        "print(FinemapOptions.max_causal, sorted({'numpy', 'polars'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "10 []"


@pytest.mark.parametrize(
    ("options_class", "keywords", "message"),
    [
        (FinemapOptions, {"n": "500"}, "n must be a number"),
        (FinemapOptions, {"prior_variance": "25"}, "prior_variance must be"),
        (FinemapOptions, {"max_causal": 0}, "max_causal must be"),
        (FinemapOptions, {"seed": -1}, "seed must be"),
        (FinemapOptions, {"n_causal": 1, "prior_sizes": [0, 1]}, "not both"),
        (FinemapOptions, {"prior_configurations": {0: 1}, "max_abs_r": 0.9}, "not both"),
        (FinemapOptions, {"prior_configurations": [0]}, "must be a dict"),
        (LociOptions, {"p": 1}, "p must be"),
        (LociOptions, {"window": 0}, "window must be"),
        (MasterFileOptions, {"prior_std": 0}, "prior_std must be"),
        (MasterFileOptions, {"corr_config": 2}, "corr_config must be"),
    ],
)
def test_construction_rejects_invalid_options(options_class, keywords, message):
    with pytest.raises(cl.InputError, match=message):
        options_class(**keywords)


@pytest.mark.parametrize(
    "keywords",
    [{"coverage": 1}, {"method": "guess"}, {"n": 2}, {"prior_variance": 0}, {"n_causal": 0}],
)
def test_finemap_loci_rejects_invalid_values_before_reading_files(tmp_path, keywords):
    (name,) = keywords
    with pytest.raises(cl.InputError, match=rf"^{name}\b"):
        cl.finemap_loci(tmp_path / "missing.tsv", tmp_path / "missing.bed", [REGION], **keywords)


@pytest.mark.parametrize("check_ld", [False, True])
def test_table_schemas_match_a_fit(check_ld):
    fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], check_ld=check_ld)
    for table_name, schema in TABLE_SCHEMAS.items():
        assert list(getattr(fit, table_name).schema.items()) == list(schema.items())


def test_tables_have_their_schemas_if_no_locus_finishes(panel, genotypes):
    loci = cl.finemap_loci(panel.sumstats, genotypes, ["9:1-2"])
    assert not loci.fits
    for table_name, schema in TABLE_SCHEMAS.items():
        columns = list(getattr(loci, table_name).schema.items())
        assert columns[-len(schema) :] == list(schema.items())


def test_locus_checkpoint_has_the_keys_and_values_of_format_1(panel, genotypes, tmp_path):
    cl.finemap_loci(
        panel.sumstats,
        genotypes,
        [REGION],
        checkpoint=tmp_path / "checkpoint",
        n=403.0,
        prior_variance=np.array([25.0, 40.5]),
        prior_sizes={2: 0.25, 1: 0.75},
        seed=np.int64(7),
        backend="portable",
    )
    (path,) = (tmp_path / "checkpoint").iterdir()
    with ZipFile(path) as archive:
        member_names = archive.namelist()
        header = json.loads(archive.read("header.json"))
    expected_settings = {
        "n": 403,
        "prior_variance": [25, 40.5],
        "max_causal": 10,
        "n_causal": None,
        "method": "auto",
        "check_ld": True,
        "seed": 7,
        "covariates": [],
        "same_strand": False,
        "prior_sizes": [[1, 0.75], [2, 0.25]],
        "max_abs_r": None,
        "coverage": 0.95,
        "min_abs_r": 0.5,
        "top": 100,
        "tolerance": None,
    }
    # Headers are compared as JSON text, in which 403 differs from 403.0.
    assert json.dumps(header["settings"]) == json.dumps(expected_settings)
    assert list(header["fit"]) == [
        "method",
        "error",
        "coverage",
        "posterior_held",
        "prior_variance",
        "ld_inflation",
        "ld_noise",
        "ld_repair",
        "notes",
        "_settings",
    ]
    assert member_names == [
        "header.json",
        "variants.parquet",
        "credible_sets.parquet",
        "configurations.parquet",
        "sizes.parquet",
        "diagnostics.parquet",
        "r2.parquet",
    ]
