"""Published interactions in public crosses."""

import credloci as cl
import pytest
from click.testing import CliRunner
from credloci.cli import main


@pytest.mark.parametrize("trait", ["ELISA_blup_AR1_2012", "ELISA_blup_AR1_2015"])
def test_wheat_scan_ranks_7a_and_7b_first(public_data_directory, trait):
    directory = public_data_directory / "crosses"
    data = cl.read_genotypes(
        directory / "wheat.genotypes.csv.gz",
        directory / "wheat.phenotypes.csv",
        trait,
        genetic_map=directory / "wheat.map.txt.gz",
    )
    assert (len(data.snps), len(data.samples)) == (3729, 162)
    hits = cl.assess(cl.scan(data), permutations=0)
    best_model = hits.to_frame().row(0, named=True)
    positions = dict(zip(best_model["chromosome"], best_model["position"], strict=True))
    assert 117 <= positions["7A"] <= 120
    assert 47 <= positions["7B"] <= 59
    best_hit = hits.to_frame().sort("p_interaction", nulls_last=True).row(0, named=True)
    assert best_hit["chromosome"] == ["7A", "7B"]
    assert best_hit["position"] == pytest.approx([positions["7A"], positions["7B"]], abs=5)
    assert best_hit["p_interaction"] <= 0.05
    assert best_hit["verdict"] in ("interaction", "depends on scale")


def test_arabidopsis_scan_ranks_chromosomes_4_and_5_first(public_data_directory):
    path = public_data_directory / "crosses" / "arabidopsis.csv"
    arguments = ["scan", str(path), "--pheno-name", "X3.Hydroxypropyl", "--permutations", "0"]
    first_row = CliRunner().invoke(main, arguments).stdout.splitlines()[1]
    assert first_row.startswith("GH.250C,GH.117C\t")
    assert "\t4,5\t7.328,35.356\t" in first_row
    assert "\tdepends on scale" in first_row
