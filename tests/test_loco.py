"""Leave-one-chromosome-out predictions from step 1 of REGENIE."""

import gzip
import pickle

import credloci as cl
import numpy as np
import pytest
from click.testing import CliRunner
from credloci.cli import main

SAMPLE_COUNT = 200
IDS = [f"s_{index}" for index in range(SAMPLE_COUNT)]
RNG = np.random.default_rng(0)
GENOTYPES = RNG.binomial(2, 0.4, (SAMPLE_COUNT, 6))
# The third chromosome has no SNPs, so its row is the whole prediction.
PARTS = np.vstack([RNG.normal(size=(2, SAMPLE_COUNT)), np.zeros(SAMPLE_COUNT)]).round(3)
TOTAL = PARTS.sum(axis=0)
TRAIT = (TOTAL + RNG.normal(size=SAMPLE_COUNT)).round(3)


def format_loco(ids=IDS, missing_index=None):
    """REGENIE sorts the IDs as text, and ends each line with a space."""
    order = np.argsort(ids)
    lines = [["FID_IID", *(f"fam_1_{ids[index]}" for index in order)]]
    for chromosome, row in enumerate(TOTAL - PARTS, 1):
        cells = ("NA" if index == missing_index else f"{row[index]:.6g}" for index in order)
        lines.append([str(chromosome), *cells])
    return "".join(" ".join(line) + " \n" for line in lines)


@pytest.fixture
def table_path(tmp_path):
    rows = zip(IDS, TRAIT, *GENOTYPES.T, strict=True)
    lines = ["IID ldl rs1 rs2 rs3 rs4 rs5 rs6", *(" ".join(map(str, row)) for row in rows)]
    (tmp_path / "cohort.txt").write_text("\n".join(lines) + "\n")
    return tmp_path / "cohort.txt"


@pytest.fixture
def data(table_path):
    return cl.read_genotypes(table_path, pheno_name="ldl")


@pytest.fixture
def loco_path(tmp_path):
    (tmp_path / "fit_1.loco").write_text(format_loco())
    return tmp_path / "fit_1.loco"


def test_predictions_are_aligned_and_regressed_out(data, loco_path):
    loco_path.write_text(format_loco(missing_index=3))
    hits = cl.scan(data, loco=loco_path, quantitative="values")
    model = hits._search.null_model
    samples = np.delete(np.arange(SAMPLE_COUNT), 3)
    assert model.samples.tolist() == samples.tolist()
    np.testing.assert_allclose(model.loco.whole_genome, TOTAL[samples], atol=1e-9)
    np.testing.assert_allclose(model.loco.get_offsets("chr2"), PARTS[0, samples], atol=1e-9)
    expected = (TRAIT - np.polyval(np.polyfit(TOTAL[samples], TRAIT[samples], 1), TOTAL))[samples]
    residuals = model.scales[0].residuals
    np.testing.assert_allclose(residuals / residuals.std(), expected / expected.std(), atol=1e-5)
    assert "the null model left out 1 sample with no prediction in fit_1.loco" in hits.notes


def test_list_selects_the_trait_and_finds_a_moved_compressed_file(data, tmp_path):
    (tmp_path / "fit_2.loco.gz").write_bytes(gzip.compress(format_loco().encode()))
    list_path = tmp_path / "fit_pred.list"
    list_path.write_text("hdl /moved/fit_1.loco.gz\nldl /moved/fit_2.loco.gz\n")
    loco = cl.scan(data, loco=list_path)._search.null_model.loco
    np.testing.assert_allclose(loco.whole_genome, TOTAL, atol=1e-9)
    assert cl.list_input_files(list_path) == [list_path, tmp_path / "fit_2.loco.gz"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.loco", "", "is empty"),
        ("a.loco", "IID a b\n", "must start with FID_IID"),
        ("a.loco", "FID_IID 0_s_1\n1 0.5\n", "has 1 row of predictions"),
        ("a.loco", "FID_IID 0_s_1 0_s_2\n1 1 2\n2 1\n", "line 3 has 1 prediction, but"),
        ("a.loco", "FID_IID 0_s_1\n1 1\n2 high\n", "line 3 has 'high' for '0_s_1'"),
        ("a.loco", "FID_IID 0_s_1\n1 1\n2 inf\n", "neither a finite number nor NA"),
        ("a.loco", "FID_IID 0_s_1\n1 1\nchr1 2\n", "the chromosomes must all differ"),
        ("a.loco", "FID_IID 0_t_1\n1 1\n2 2\n", "no sample ID in"),
        ("a.loco", "FID_IID 0_s_1\n1 NA\n2 NA\n", "no prediction for any sample"),
        ("a.loco", "FID_IID a_s_1 b_s_1\n1 1 2\n2 1 2\n", "both 'a_s_1' and 'b_s_1' match"),
        ("a_pred.list", "a x.loco\nb y.loco\n", "lists the traits 'a', 'b', but not 'ldl'"),
        ("a_pred.list", "ldl x.loco\n", "x.loco for 'ldl', but that file does not exist"),
        ("a.txt", "FID IID ldl\n", "is not from step 1 of REGENIE"),
    ],
)
def test_invalid_file_is_rejected(data, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(cl.InputError, match=message):
        cl.scan(data, loco=tmp_path / name)


def test_stored_result_needs_the_predictions_again(data, loco_path, tmp_path):
    hits = cl.scan(data, loco=loco_path, top=3)
    expected = cl.assess(hits, 0).interactions
    hits.write(tmp_path / "hits.parquet")
    pickled = pickle.dumps(hits)
    assert b"LocoPredictions" not in pickled
    for stored in (pickle.loads(pickled), cl.read_scan(tmp_path / "hits.parquet")):
        with pytest.raises(cl.InputError, match="pass the same `loco` to assess"):
            cl.assess(stored, 0, data=data)
        assert cl.assess(stored, 0, data=data, loco=loco_path).interactions.equals(expected)


def test_shards_with_other_predictions_do_not_merge(data, loco_path):
    first, second = (cl.scan(data, loco=loco_path, shard=(number, 2)) for number in (1, 2))
    with pytest.raises(cl.InputError, match="differ in `null model of the tests`"):
        cl.merge([cl.assess(first, 0), cl.assess(second, 0, loco=False)])
    loco_path.write_text(format_loco(missing_index=0))
    with pytest.raises(cl.InputError, match="differ in the LOCO predictions"):
        cl.merge([first, cl.scan(data, loco=loco_path, shard=(2, 2))])


def test_output_cannot_replace_a_listed_file(table_path, loco_path, tmp_path):
    list_path = tmp_path / "fit_pred.list"
    list_path.write_text(f"ldl {loco_path}\n")
    arguments = ["scan", table_path, "--loco", list_path, "--out", loco_path]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert "--out would overwrite the input" in result.output
