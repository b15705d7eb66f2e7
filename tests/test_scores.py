"""`score` and `table`. The brute-force tests of every score are in tests/core."""

import credloci as cl
import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BIC, K2, BDeu


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("score", "scorer_class", "options"),
    [("k2", K2, {}), ("bdeu", BDeu, {"equivalent_sample_size": 15}), ("suz1", BIC, {})],
)
def test_scores_match_pgmpy(data, order, score, scorer_class, options):
    snps = data.snps[1 : order + 1]
    frame = pd.DataFrame(data.to_numpy(snps), columns=snps).assign(y=data.phenotype)
    states = {**{snp: [0, 1, 2] for snp in snps}, "y": [0, 1]}
    scorer = scorer_class(frame[(frame >= 0).all(axis=1)], state_names=states, **options)
    expected = scorer.local_score("y", tuple(snps)) - scorer.local_score("y", ())
    assert cl.score(data, snps, score=score) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("score", ["bdeu", "k2", "mml2", "suz2", "aic2", "epi2"])
def test_score_given_snp_equals_difference_of_scores(study, score):
    data = cl.Dataset.from_numpy(np.abs(study[0]), study[1])
    difference = cl.score(data, ["snp1", "snp4"], score) - cl.score(data, "snp4", score)
    assert cl.score(data, "snp1", score, given="snp4") == pytest.approx(difference, abs=1e-7)


def test_table_counts_samples_with_complete_genotypes(data):
    table = cl.table(data, ["snp4", "snp1"], given="site")
    assert table.columns == ["site", "snp4", "snp1", "cases", "controls"]
    assert table.height == 18
    genotypes = data.to_numpy(["snp4", "snp1"])
    for site, a, b, case_count, control_count in table.iter_rows():
        is_in_cell = (np.array(data.attributes["site"]) == site) & (genotypes == (a, b)).all(axis=1)
        assert [control_count, case_count] == np.bincount(
            data.phenotype[is_in_cell], minlength=2
        ).tolist()


def test_model_without_genotyped_cases_is_unscored():
    data = cl.Dataset.from_numpy([[-1, 0], [1, 1], [2, 0]], [1, 0, 0])
    with pytest.raises(cl.InputError, match="no case or no control is called"):
        cl.score(data, "snp0")
    hits = cl.scan(data)
    assert hits.models["snps"].to_list() == [["snp1"]]
    assert hits.unscored == {1: 1, 2: 1}
    assert "left out 2 models" in hits.notes[0]


@pytest.mark.parametrize(
    ("snps", "given", "message"),
    [
        (["snp1", "snp1"], [], "repeated: 'snp1'"),
        (["snp1"], ["snp1"], "repeated: 'snp1'"),
        (["SNP1"], [], "unknown SNP 'SNP1'; did you mean 'snp1'"),
        ([f"snp{i}" for i in range(7)], [], "at most 6"),
    ],
)
def test_invalid_models_are_rejected(data, snps, given, message):
    with pytest.raises(cl.InputError, match=message):
        cl.score(data, snps, given=given)


def test_score_name_suffix_sets_alpha(data):
    assert cl.score(data, "snp1", "BDeu54") == cl.score(data, "snp1", "bdeu", 54)
    with pytest.raises(cl.InputError, match="its own alpha"):
        cl.score(data, "snp1", "bdeu54", 9)
