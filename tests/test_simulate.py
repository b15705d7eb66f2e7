import pickle
from functools import reduce

import credloci as cl
import numpy as np
import polars as pl
import pytest
from bed_reader import open_bed
from scipy import stats

XOR_PENETRANCE = [[0, 0.1, 0], [0.1, 0, 0.1], [0, 0.1, 0]]
HEADER = "model,h2,maf,f00,f01,f02,f10,f11,f12,f20,f21,f22\n"


def compute_hwe_frequencies(maf):
    return stats.binom.pmf([0, 1, 2], 2, maf)


def compute_genotype_frequencies(model):
    return reduce(np.multiply.outer, map(compute_hwe_frequencies, model.maf))


def assert_pure_epistasis(model, heritability):
    prevalence = (compute_genotype_frequencies(model) * model.table).sum()
    variance = (compute_genotype_frequencies(model) * (model.table - prevalence) ** 2).sum()
    assert variance / (prevalence * (1 - prevalence)) == pytest.approx(heritability, abs=1e-12)
    assert (model.heritability, model.prevalence) == pytest.approx((heritability, prevalence))
    assert ((model.table >= 0) & (model.table <= 1)).all()
    for axis, maf in enumerate(model.maf):
        marginal_penetrance = np.tensordot(model.table, compute_hwe_frequencies(maf), (axis, 0))
        assert np.abs(marginal_penetrance - prevalence).max() < 1e-12


@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize(
    ("heritability", "maf", "prevalence"),
    [(0.001, 0.2, 0.01), (0.05, 0.2, None), (0.4, 0.4, 0.5), (0.05, None, 0.3)],
)
def test_random_models_are_purely_epistatic_with_requested_heritability(
    order, heritability, maf, prevalence
):
    if maf is None:
        maf = np.linspace(0.25, 0.5, order)
    models = [
        cl.PenetranceModel.pure(order, heritability, maf, prevalence, seed) for seed in range(10)
    ]
    for model in models:
        assert_pure_epistasis(model, heritability)
        if prevalence is not None:
            assert model.prevalence == pytest.approx(prevalence, abs=1e-12)
    assert len({model.table.tobytes() for model in models}) == 10


def test_default_model_grid_matches_published_grid():
    models = cl.pure_models()
    grid = [(h2, maf) for h2 in (0.4, 0.3, 0.2, 0.1, 0.05, 0.025, 0.01) for maf in (0.2, 0.4)]
    for model, (heritability, maf) in zip(models, np.repeat(grid, 5, axis=0), strict=True):
        assert model.maf == (maf, maf)
        assert_pure_epistasis(model, heritability)


@pytest.mark.parametrize(("order", "max_heritability"), [(3, 0.2), (4, 0.1), (5, 0.05)])
def test_default_max_heritability_depends_on_order(order, max_heritability):
    assert_pure_epistasis(cl.pure_models(order=order)[0], max_heritability)


def test_class_conditional_genotype_distribution_matches_penetrance():
    table = np.random.default_rng(0).random((3, 3, 3))
    model = cl.PenetranceModel(table, [0.2, 0.35, 0.5], snps=["a", "b", "c"])
    data, true_model = cl.simulate(model, 70_000, 130_000, 5, places=[4, 0, 2])
    assert data.snps == ["b", "snp1", "c", "snp3", "a"]
    counts = cl.table(data, true_model.snps)
    for column, sample_count, class_probability in (
        ("cases", 70_000, table),
        ("controls", 130_000, 1 - table),
    ):
        expected = (compute_genotype_frequencies(model) * class_probability).ravel()
        assert (
            stats.chisquare(counts[column], sample_count * expected / expected.sum()).pvalue > 1e-3
        )
    assert data.phenotype[:100_000].mean() == pytest.approx(0.35, abs=0.01)


def test_null_snps_are_independent_in_hwe_and_missing_at_random():
    data, true_model = cl.simulate(None, 10_000, 10_001, 300, noise_maf=(0.1, 0.4), missing=0.07)
    calls = np.ma.masked_less(
        data.to_numpy([snp for snp in data.snps if snp not in true_model.snps]), 0
    )
    assert calls.mask.mean() == pytest.approx(0.07, abs=0.001)
    assert (data.to_numpy(true_model.snps) < 0).mean() == pytest.approx(0.07, abs=0.005)
    mafs = calls.mean(axis=0).data / 2
    assert stats.kstest(mafs, stats.uniform(0.1, 0.3).cdf).pvalue > 1e-3
    assert np.abs((calls == 1).mean(axis=0) - 2 * mafs * (1 - mafs)).max() < 0.02
    r = np.corrcoef(np.c_[calls.filled(0), data.phenotype].T)
    assert r[np.triu_indices(len(r), 1)].std() == pytest.approx(20_001**-0.5, rel=0.03)


def test_seed_determines_genotypes_and_causal_snp_indices():
    simulation, same_seed_simulation, other_seed_simulation = (
        cl.simulate(seed=seed) for seed in (5, 5, 6)
    )
    assert np.array_equal(simulation.data.to_numpy(), same_seed_simulation.data.to_numpy())
    assert (
        simulation.model.snps == same_seed_simulation.model.snps != other_seed_simulation.model.snps
    )
    unpickled_simulation = pickle.loads(pickle.dumps(simulation))
    data, true_model = cl.simulate(unpickled_simulation.model, seed=6)
    assert true_model.snps == simulation.model.snps
    assert sorted(data.snps) == sorted(simulation.data.snps)
    assert sorted(cl.scan(data).models["snps"][0]) == sorted(true_model.snps)


@pytest.mark.parametrize("name", ["a.bed", "a.tsv", "a.csv", "a.txt.gz"])
@pytest.mark.parametrize("control_count", [31, 32, 33, 98])
def test_cohort_and_model_round_trip_through_files(tmp_path, monkeypatch, name, control_count):
    monkeypatch.setattr("credloci.simulation.files._CALLS_IN_BLOCK", 300)
    simulation = cl.simulate(None, 32, control_count, 9, missing=0.1)
    simulation.write(tmp_path / name)
    assert sorted(tmp_path.iterdir()) == sorted(simulation.paths(tmp_path / name))
    data = simulation.data
    loaded_data = cl.read_genotypes(tmp_path / name)
    assert (loaded_data.snps, loaded_data.samples) == (data.snps, data.samples)
    assert np.array_equal(loaded_data.to_numpy(), data.to_numpy())
    assert np.array_equal(loaded_data.phenotype, data.phenotype)
    (model,) = cl.read_models(tmp_path / "a.model.tsv")
    assert model.to_frame().equals(simulation.model.to_frame())
    if name == "a.bed":
        assert np.array_equal(
            np.nan_to_num(open_bed(tmp_path / name).read(), nan=-1), data.to_numpy()
        )


def test_model_table_is_read_from_csv_spreadsheet_export_and_frame(write_file):
    csv_text = HEADER + "00,0.05,0.5,0,0.1,0,0.1,0,0.1,0,0.1,0\n"
    spreadsheet_text = "\ufeffMy models;;\r\n" + csv_text.upper().replace(",", ";").replace(
        ".", ","
    )
    frame = pl.read_csv(write_file(csv_text), schema_overrides={"model": pl.String})
    for source in (write_file(csv_text, "a.csv"), write_file(spreadsheet_text, "b.csv"), frame):
        (model,) = cl.read_models(source)
        assert (model.name, model.nominal_heritability, model.table.tolist()) == (
            "00",
            0.05,
            XOR_PENETRANCE,
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no models"),
        (HEADER + "a,,0.5,0,1,0,1,0,1,0,1,\n", "f22 in row 1 has no value"),
        (HEADER + "a,,0.5,0,1,0,1,0,1,0,1,x\n", "f22 in row 1 is 'x'"),
        (HEADER + "a,,0.5,0,10,0,10,0,10,0,10,0\n", "row 1: a penetrance is a probability"),
        (HEADER + "a,0.4,0.5,0,0.1,0,0.1,0,0.1,0,0.1,0\n", "h2 is 0.4, but .* 0.0526"),
        (HEADER + "a,,0.5,0,1,0,1,0,1,0,1,0\n" * 2, "names must all differ"),
        ("maf,f00,f01\n0.5,0,1\n", "no column 'f02'"),
        ("f0,f1,f2\n0,1,1\n", "no column 'maf'"),
        (
            "maf,maf2,f00,f01,f02,f10,f11,f12,f20,f21,f22\n" + "0.5," * 10 + "1\n",
            "no column 'maf1'",
        ),
        ("maf,prevalence,f0,f1,f2\n0.5,0.01,0,1,1\n", "prevalence is 0.01, but .* 0.75"),
        ("a,b\n0,1\n", "columns of penetrances"),
    ],
)
def test_invalid_model_table_is_rejected(write_file, text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.read_models(write_file(text))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.PenetranceModel([0.1, 0.2], 0.5), "three values"),
        (lambda: cl.PenetranceModel(XOR_PENETRANCE, [0.1, 0.2, 0.3]), "one for each"),
        (lambda: cl.PenetranceModel(XOR_PENETRANCE, 20), "at most 0.5"),
        (lambda: cl.PenetranceModel([0, 0, 0], 0.5), "one class"),
        (lambda: cl.PenetranceModel([0, np.nan, 1], 0.5), "not NaN"),
        (lambda: cl.PenetranceModel(XOR_PENETRANCE, 0.5, snps=["a", "=1+1"]), "rename"),
        (lambda: cl.PenetranceModel.pure(1), "2 to 5"),
        (lambda: cl.PenetranceModel.pure(10**12), "limit"),
        (lambda: cl.PenetranceModel.pure(2, 0), "between 0 and 1"),
        (lambda: cl.PenetranceModel.pure(2, 0.4, 0.2, 0.5), "highest found was 0.31"),
        (lambda: cl.simulate(XOR_PENETRANCE), "must be a PenetranceModel"),
        (lambda: cl.simulate(cases=0), "cases"),
        (lambda: cl.simulate(snps=1), "more than the 1"),
        (lambda: cl.simulate(missing=5), "missing calls"),
        (lambda: cl.simulate(noise_maf=(0.4, 0.1)), "range"),
        (lambda: cl.simulate(places=[1, 1]), "different indices"),
        (lambda: cl.simulate(cases=10**6, snps=10**6), "limits"),
        (lambda: cl.simulate().write("a.vcf"), "choose .bed"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(cl.InputError, match=message):
        call()


def test_cli_simulate_matches_api(run_cli, write_file):
    model = cl.PenetranceModel.pure(3, 0.05, [0.3, 0.4, 0.5], 0.2, seed=4)
    expected = "".join(cl.simulate(model, 20, 30, 7, missing=0.1, seed=4).iter_tsv())
    cohort_arguments = ["--cases", 20, "--controls", 30, "--snps", 7, "--missing", 0.1, "--seed", 4]
    maf_arguments = ["--maf", "0.3,0.4,0.5"]
    table = ",".join(map(str, model.table.ravel()))
    path = write_file(model.to_frame().write_csv(), "a.model.tsv")
    for model_arguments in (
        ["--order", 3, "--heritability", 0.05, "--prevalence", 0.2, *maf_arguments],
        ["--penetrance", table, *maf_arguments],
        ["--models", path],
    ):
        assert run_cli("simulate", *model_arguments, *cohort_arguments).stdout == expected
    assert (
        "--maf cannot"
        in run_cli("simulate", "--models", path, *maf_arguments, expected_status=2).stderr
    )
    assert (
        "choose a --model"
        in run_cli("simulate", "--models", path, "--model", "b", expected_status=2).stderr
    )
    process = run_cli(
        "simulate", "--models", path, "--out", path.with_name("a.bed"), expected_status=2
    )
    assert "overwrite" in process.stderr
