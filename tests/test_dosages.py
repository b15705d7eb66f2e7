"""Dosages are searched as best-guess calls, and stay available for the tests."""

import os

import credloci as cl
import numpy as np
import polars as pl
import pytest
from credloci.data.dosages import decode_dosages
from test_vcf_calls import DECLARATIONS, format_vcf

NAMES = [f"rs{index}" for index in range(6)]


@pytest.fixture(scope="module")
def calls():
    return np.random.default_rng(0).binomial(2, 0.4, (300, len(NAMES)))


@pytest.fixture(scope="module")
def dosages(calls):
    shrinkage = np.random.default_rng(1).uniform(0, 0.4, calls.shape)
    return (calls + (0.8 - calls) * shrinkage).round(3)


@pytest.fixture(params=["array", "frame", "table"])
def read_matrix(request, tmp_path):
    def read_matrix(matrix):
        if request.param == "array":
            return cl.Dataset.from_numpy(matrix, snps=NAMES)
        frame = pl.DataFrame(matrix, NAMES)
        if request.param == "frame":
            return cl.Dataset.from_polars(frame)
        frame.write_csv(tmp_path / "table.csv")
        return cl.read_genotypes(tmp_path / "table.csv")

    return read_matrix


def test_dosages_give_best_guesses_and_are_kept(read_matrix, calls, dosages):
    data = read_matrix(dosages)
    np.testing.assert_array_equal(data.to_numpy(), calls)
    assert decode_dosages(data.dosage_source.read()) == pytest.approx(dosages.T, abs=1e-4)
    assert "6 SNPs had dosages: a search uses their best-guess calls" in data.notes[0]


def test_imputed_means_are_missing_calls(read_matrix, calls):
    is_missing = np.random.default_rng(2).random(calls.shape) < 0.1
    means = calls.mean(axis=0, where=~is_missing).round(3)
    data = read_matrix(np.where(is_missing, means, calls))
    np.testing.assert_array_equal(data.to_numpy(), np.where(is_missing, -1, calls))
    assert data.dosage_source is None
    assert f"took {is_missing.sum()} imputed means as missing" in data.notes[0]


def test_array_of_dosages_rejects_value_out_of_range(dosages):
    with pytest.raises(cl.InputError, match=r"'snp0' has the genotype 2\.5 in row 300"):
        cl.Dataset.from_numpy([*dosages, [2.5] * len(NAMES)])


def test_dosages_from_pipe_are_tested_as_calls(calls, dosages):
    status = (calls[:, 1] + calls[:, 4]) % 2 ^ (np.arange(len(calls)) % 5 == 0)
    text = pl.DataFrame(dosages, NAMES).with_columns(status=status).write_csv()
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, text.encode())
    os.close(write_descriptor)
    data = cl.read_genotypes(f"/dev/fd/{read_descriptor}")
    os.close(read_descriptor)

    assert "a pipe cannot be read a second time" in data.notes[0]
    hits, expected = (
        cl.assess(cl.scan(dataset, 2), permutations=0)
        for dataset in (data, cl.Dataset.from_numpy(calls, status, NAMES))
    )
    assert hits.interactions.equals(expected.interactions)
    with pytest.raises(cl.InputError, match="regular file"):
        cl.compute_ld(data)


@pytest.mark.parametrize(
    ("fields", "cells", "expected_calls", "expected_dosages"),
    [
        ("GT:DS", ["0/1:1.6", "./.:1.6", "./.:.", "./1:1.2"], [1, 2, -1, -1], [1.6, 1.6, -1, 1.2]),
        ("GT:GP", ["0/1:0,0.8,0.2", "./.:0.7,0.3,0", "./.:0,0,0"], [1, 0, -1], [1.2, 0.3, -1]),
        ("GP", ["0,0.2,0.8", "0.6,0.4", "0.33,0.33,0.33", "."], [2, 1, -1, -1], [1.8, 0.8, -1, -1]),
    ],
)
def test_vcf_dosages_fill_missing_calls(
    write_file, fields, cells, expected_calls, expected_dosages
):
    data = cl.read_genotypes(write_file(format_vcf(fields, cells, DECLARATIONS), "a.vcf"))
    assert data.to_numpy()[:, 0].tolist() == expected_calls
    values = decode_dosages(data.dosage_source.read())[0]
    assert np.nan_to_num(values, nan=-1) == pytest.approx(expected_dosages, abs=1e-4)


def test_phred_scaled_gp_is_not_a_dosage(write_file):
    text = format_vcf("GT:GP", ["0/1:30,0,30", "0/0:0,20,40"])
    assert cl.read_genotypes(write_file(text, "a.vcf")).dosage_source is None
