import credloci as cl
import numpy as np
import pytest

CAUSAL_PAIR = ["snp1", "snp4"]


@pytest.mark.parametrize("score", ["bde", "bdeu", "k2", "mdln", "mdr"])
def test_risks_match_reference_formulas(data, score):
    cells = cl.fit_model(data, [*CAUSAL_PAIR, "snp0", "snp2"], score, alpha=9).cells
    cases = cells["cases"].to_numpy()
    controls = cells["controls"].to_numpy()
    n = cases + controls
    overall_risk = cases.sum() / (cases + controls).sum()
    is_high_risk = cases * controls.sum() >= controls * cases.sum()
    high_group_risk = cases[is_high_risk].sum() / n[is_high_risk].sum()
    low_group_risk = cases[~is_high_risk].sum() / n[~is_high_risk].sum()
    expected = {
        "bde": (cases + data.phenotype.mean() / 9) / (n + 1 / 9),
        "bdeu": (cases + 0.5 / 9) / (n + 1 / 9),
        "k2": (cases + 1) / (n + 2),
        "mdln": np.where(n > 0, cases / n.clip(1), overall_risk),
        "mdr": np.where(is_high_risk, high_group_risk, low_group_risk),
    }[score]
    assert (n == 0).any()
    assert np.allclose(cells["risk"], expected)
    assert np.array_equal(cells["high_risk"], expected >= overall_risk)


def test_predict_matches_snps_and_strata_by_name(data):
    model = cl.fit_model(data, CAUSAL_PAIR, given=["site", "snp0"])
    new_data = cl.Dataset.from_numpy(
        [[2, 0, 1], [1, 1, 0], [-1, 0, 0], [0, 0, 0], [0, 0, -1]],
        snps=["snp4", "snp1", "snp0"],
        attributes={"Site": ["South", "north", "north", "east", "north"]},
    )
    expected = [
        model.cells.filter(site="south", snp0="1", snp1=0, snp4=2)["risk"].item(),
        model.cells.filter(site="north", snp0="0", snp1=1, snp4=1)["risk"].item(),
    ]
    assert model.predict(new_data)["risk"].to_list() == [*expected, None, None, None]
    with pytest.raises(cl.InputError, match="unknown SNP"):
        model.predict(cl.Dataset.from_numpy([[0]]))
    with pytest.raises(cl.InputError, match="need that attribute"):
        model.predict(cl.Dataset.from_numpy([[0] * 5]))
    with pytest.raises(cl.InputError, match="'north', 'south' in the model, but 'N'"):
        model.predict(cl.Dataset.from_numpy([[0] * 5], attributes={"site": ["N"]}))


def test_predict_aligns_alleles(write_bed, study):
    def read_with_alleles(alleles, calls):
        effect_alleles = [pair[0] for pair in alleles] * 4
        other_alleles = [pair[1] for pair in alleles] * 4
        return cl.read_genotypes(write_bed(calls, allele_1=effect_alleles, allele_2=other_alleles))

    calls = study[0]
    swapped_calls = np.where(calls < 0, -1, 2 - calls)
    data = read_with_alleles(["AG", "AT"], calls)
    model = cl.fit_model(data, ["snp4", "snp2"], given="snp0")
    for alleles, recoded_calls in (("GA", swapped_calls), ("TC", calls), ("CT", swapped_calls)):
        assert model.predict(read_with_alleles([alleles, "AT"], recoded_calls)).equals(
            model.predict(data)
        )
    with pytest.raises(cl.InputError, match="A/G in the model, but A/C"):
        model.predict(read_with_alleles(["AC", "AT"], calls))
    with pytest.raises(cl.InputError, match="one strand"):
        cl.fit_model(data, CAUSAL_PAIR).predict(read_with_alleles(["TC", "AT"], calls))


def test_predicted_risk_is_independent_of_other_samples(write_file):
    rows = "".join(f"f p{i} 0 0 1 {1 + (i % 3 > i % 2)} {i % 3}\n" for i in range(30))
    data = cl.read_genotypes(write_file("FID IID PAT MAT SEX PHENOTYPE rs1_A\n" + rows, "a.raw"))
    model = cl.fit_model(data, "rs1")
    model_without_alleles = cl.fit_model(
        cl.Dataset.from_numpy(data.to_numpy(), data.phenotype, ["rs1"]), "rs1"
    )
    for calls in (["AA"], ["GG"], ["AG"], ["AA", "AA", "GG"], ["GG", "GG", "AA"]):
        new_rows = "".join(f"p{name} {call}\n" for name, call in zip("abc", calls, strict=False))
        new_data = cl.read_genotypes(write_file("id rs1\n" + new_rows))
        expected = [model.cells["risk"][call.count("A")] for call in calls]
        assert model.predict(new_data)["risk"].to_list() == expected
        with pytest.raises(cl.InputError, match="does not say which allele"):
            model_without_alleles.predict(new_data)


def test_cli_predict_matches_api(run_cli, tmp_path):
    model = cl.PenetranceModel.pure(heritability=0.3)
    training_cohort = cl.simulate(model, snps=5)
    test_cohort = cl.simulate(training_cohort.model, snps=5, seed=1)
    training_cohort.write(tmp_path / "old.bed")
    test_cohort.write(tmp_path / "new.csv")
    snps = ",".join(training_cohort.model.snps)
    arguments = ["predict", tmp_path / "old.bed", tmp_path / "new.csv", "--snps", snps]
    assert "new.csv: the model counts A" in run_cli(*arguments, expected_status=1).stderr
    process = run_cli(*arguments, "--same-alleles")
    predictions = cl.fit_model(training_cohort.data, training_cohort.model.snps).predict(
        test_cohort.data
    )
    assert process.stdout == "".join(cl.iter_tsv(predictions))
    assert (predictions["high_risk"].to_numpy() == test_cohort.data.phenotype).mean() > 0.7
