from collections import Counter
from itertools import combinations

import credloci as cl
import numpy as np
import polars as pl
import pytest
from mdr import MDRClassifier
from sklearn.metrics import balanced_accuracy_score


@pytest.mark.parametrize(("case_count", "control_count"), [(100, 100), (61, 239)])
def test_mdr_without_folds_matches_scikit_mdr(case_count, control_count):
    data, true_model = cl.simulate(None, case_count, control_count, 7, seed=2)
    test_data = cl.simulate(true_model, 200, 200, 7, seed=3).data
    result = cl.mdr(data, [1, 2, 3], folds=None)
    assert result.models["test_accuracy"].to_list() == result.models["best"].to_list() == [None] * 3
    with pytest.raises(cl.InputError, match="no order is best"):
        result.predict(test_data)

    def predict_with_scikit_mdr(snps, dataset):
        classifier = MDRClassifier(default_label=1).fit(data.to_numpy(snps), data.phenotype)
        return classifier.predict(dataset.to_numpy(snps))

    for snps, order, accuracy in result.models["snps", "order", "accuracy"].iter_rows():
        accuracies = {
            combination: balanced_accuracy_score(
                data.phenotype, predict_with_scikit_mdr(combination, data)
            )
            for combination in combinations(data.snps, order)
        }
        assert accuracy == pytest.approx(max(accuracies.values()), abs=1e-12)
        assert accuracy == pytest.approx(accuracies[tuple(snps)], abs=1e-12)
        assert np.array_equal(
            result.fitted[order].predict(test_data)["high_risk"],
            predict_with_scikit_mdr(snps, test_data),
        )


@pytest.mark.parametrize("seed", range(12))
def test_model_selection_follows_from_fold_results(seed):
    data = cl.simulate(cl.PenetranceModel.pure(heritability=0.01), 60, 90, 10, seed=seed).data
    result = cl.mdr(data, [1, 2, 3], folds=5, seed=seed)
    for row in result.models.iter_rows(named=True):
        fold_results = result.winners.filter(order=row["order"])
        fold_models = [tuple(snps) for snps in fold_results["snps"]]
        test_accuracies = fold_results["test_accuracy"].to_numpy()
        selection_keys = {
            snps: (
                fold_count,
                round(
                    test_accuracies[[fold_model == snps for fold_model in fold_models]].mean(), 9
                ),
            )
            for snps, fold_count in Counter(fold_models).items()
        }
        assert selection_keys[tuple(row["snps"])] == max(selection_keys.values())
        assert row["consistency"] == max(selection_keys.values())[0]
        for column in ("train_accuracy", "test_accuracy"):
            assert row[column] == pytest.approx(fold_results[column].mean())
    ranked_models = result.models.sort(
        -pl.col("consistency"), -pl.col("test_accuracy").round(9), "order"
    )
    assert ranked_models["best"].to_list() == [True, False, False]
    assert result.best.snps == ranked_models["snps"][0].to_list()


def test_fold_assignment_is_determined_by_seed(data):
    baseline, same_seed_result, other_seed_result = (cl.mdr(data, seed=seed) for seed in (1, 1, 2))
    assert baseline.winners.equals(same_seed_result.winners)
    assert not np.array_equal(baseline.folds, other_seed_result.folds)
    assert baseline.best.snps == other_seed_result.best.snps == ["snp1", "snp4"]


@pytest.mark.parametrize(
    "run_search",
    [
        lambda data: cl.mdr(data, 2),
        lambda data: cl.mdr(data, 2, snps=data.snps),
        lambda data: cl.scan(data, 2, "mdr"),
        lambda data: cl.scan(data, score="mdr", between=(data.snps, data.snps)),
        lambda data: cl.beam_search(data, 2, "mdr"),
        lambda data: cl.beam_search(data, 2, "mdr", starts=100),
        lambda data: cl.beam_search(data, 3, "mdr", snps=[*cl.simulate().model.snps, "snp99"]),
        lambda data: cl.two_stage(data, orders=2, scores="mdr"),
    ],
)
def test_null_snp_with_low_call_rate_is_excluded(run_search):
    complete_data, true_model = cl.simulate()
    calls = complete_data.to_numpy()
    calls[60:, -1] = -1
    data = cl.Dataset.from_numpy(calls, complete_data.phenotype)
    result = run_search(data)
    assert sorted(result.models["snps"][0]) == sorted(true_model.snps)
    assert result.notes[0] == "left out 1 SNP with under half the median call count"
    assert not cl.scan(data, 1).notes
    assert not cl.scan(data, 1, "mdr", snps="snp99").notes


def test_cells_are_stratified_by_given(data):
    result = cl.mdr(data, 2, given="site")
    table = cl.table(data, ["snp1", "snp4"], given="site")
    assert result.cells["cases", "controls"].equals(table["cases", "controls"])
    assert result.cells.row(-1)[:3] == (2, ["site", "snp1", "snp4"], ["south", "2", "2"])
    assert result.models["n"][0] == table["cases"].sum() + table["controls"].sum()


def test_invalid_arguments_are_rejected(data):
    with pytest.raises(cl.InputError, match="200 folds each need a case"):
        cl.mdr(data, folds=200)
    with pytest.raises(cl.TooLargeError, match="100 folds in 3 strata"):
        cl.mdr(data, folds=100, given="snp0")
    with pytest.raises(cl.InputError, match="no model of order 1"):
        cl.mdr(cl.Dataset.from_numpy([[-1]] * 4, [0, 0, 1, 1]), 1, folds=2)


def test_cli_matches_python_api(write_bed, run_cli, tmp_path):
    path = write_bed(bp_position=np.arange(1, 9), allele_1=list("ACGTTGCA"))
    result = cl.mdr(cl.read_genotypes(path), [2, 3], folds=4, seed=9)
    arguments = ["mdr", path, "--orders", "2-3", "--folds", 4, "--seed", 9]
    assert run_cli(*arguments).stdout == "".join(result.iter_tsv())
    run_cli(*arguments, "--out", tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.cells.parquet").equals(result.cells)
    assert result.cells["alleles"][0].to_list() == ["C", "T"]
    assert "best model" not in run_cli("mdr", path, "--folds", 1).stderr
    assert pl.read_parquet(tmp_path / "a.models.parquet")["position"][0].to_list() == [2, 5]


def test_snp_names_may_collide_with_output_columns(study, data):
    names = ["a", "risk", "b", "c", "cases", *"def"]
    renamed_data = cl.Dataset.from_numpy(
        *study, names, attributes={"high_risk": data.attributes["site"]}
    )
    result = cl.mdr(renamed_data, 2, given="high_risk")
    expected = cl.mdr(data, 2, given="site")
    assert result.best.snps == ["risk", "cases"]
    assert result.best.cells.columns[:3] == ["high_risk#2", "risk#2", "cases#2"]
    assert result.best.cells.rows() == expected.best.cells.rows()
    assert result.predict(renamed_data).equals(expected.predict(data))
