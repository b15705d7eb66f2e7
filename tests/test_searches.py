"""The two-stage search and beam search."""

import math

import credloci as cl
import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="module")
def cohort():
    """SNP `planted` has an effect only in carriers of `e4`; attribute APOE is carrier status."""
    e4, planted = np.indices((3, 3))
    odds = 0.1 * np.where(e4 > 0, 8 * 0.3**planted, 1)
    model = cl.PenetranceModel(odds / (1 + odds), [0.2, 0.3], snps=["e4", "planted"])
    simulated_data = cl.simulate(model, 861, 550, 3_001).data
    snps = [snp for snp in simulated_data.snps if snp != "e4"]
    attributes = {"APOE": np.where(simulated_data.to_numpy("e4")[:, 0] > 0, "carrier", "other")}
    return cl.Dataset.from_numpy(
        simulated_data.to_numpy(snps), simulated_data.phenotype, snps, attributes=attributes
    )


def test_two_stage_matches_published_model_count_and_detects_causal_snp(cohort):
    result = cl.two_stage(cohort, "apoe")
    assert (result.screened, sum(result.searched.values())) == (3_000, 4_254_726)
    best_model = result.models.row(0, named=True)
    assert best_model["snps"] == ["APOE", "planted"]
    assert best_model["evidence"] == pytest.approx(
        best_model["score"] - math.log(math.comb(3_001, 2))
    )
    screen = cl.scan(cohort, 1, given="APOE").models
    assert result.screen["variant"].to_list() == screen["snps"].list.first().to_list()


@pytest.mark.parametrize("score", cl.scores())
@pytest.mark.parametrize("given", [[], ["site"]])
def test_second_stage_with_snp_anchor_matches_scan(data, score, given):
    result = cl.two_stage(data, "snp1", 5, scores=score, top=99, given=given, size_prior=False)
    selected_snps = ["snp1", *result.screen["variant"]]
    scan_result = cl.scan(
        data, [1, 2, 3, 4], score, given=given, snps=selected_snps, size_prior=False
    )
    assert result.searched == scan_result.searched
    actual, expected = (
        frame.with_columns(pl.col("snps").list.sort()).sort("snps")["snps", "order", "n", "score"]
        for frame in (result.models, scan_result.models)
    )
    assert actual.equals(expected)
    assert result.models["score"].is_sorted(descending=True)


def test_screen_and_gene_counts_are_computed_per_score(cohort):
    genes = {snp: [f"G{i % 3}", "ALL"] for i, snp in enumerate(cohort.snps)} | {"planted": "GAB2"}
    result = cl.two_stage(cohort, "APOE", 12, scores=["bdeu54", "suz1"], top=10, genes=genes)
    options_by_criterion = {"bdeu54": {"score": "bdeu", "alpha": 54}, "suz1": {"score": "suz1"}}
    for name, score_options in options_by_criterion.items():
        screen = cl.scan(cohort, 1, given="APOE", top=12, **score_options).models
        assert result.screen.filter(criterion=name)["score"].equals(screen["score"])
    for criterion, gene, model_count, snp_count, best_rank in result.gene_counts.iter_rows():
        gene_snps_by_model = [
            {snp for snp in model if gene in np.atleast_1d(genes.get(snp, []))}
            for model in result.models.filter(criterion=criterion)["snps"]
        ]
        ranks = [rank for rank, gene_snps in enumerate(gene_snps_by_model, 1) if gene_snps]
        assert (model_count, snp_count) == (len(ranks), len(set().union(*gene_snps_by_model)))
        assert best_rank == min(ranks, default=None)
    assert result.gene_counts.filter(gene="GAB2")["best_rank"].to_list() == [1, 1]


def test_two_stage_without_anchor_screens_single_snps(data):
    result = cl.two_stage(data, best=50, orders=[2, 3])
    assert result.searched == {2: 28, 3: 56}
    assert result.models["snps"][0].to_list() == ["snp1", "snp4"]


@pytest.mark.parametrize(
    "text",
    [
        "SNP\tGene\nrs1\tA\nrs2\tA\nrs2\tB\nrs3\tNA\n",
        'gene_id,chr,Gene name,rsID\nE1,1,A,rs1\nE2,1,"A, B",rs2\nE3,2,,rs3\n',
        '"snp" "gene"\n"1" "rs1" "A"\n"2" "rs2" "A - B"\n',
        "#SNP\tid\tgene\nrs1\tx\tA\nrs2\ty\tA;B\n",
        "rs1 A\nrs2 A\nrs2 B\n",
        "A\trs1\nA|B\trs2\n",
    ],
)
def test_gene_map_formats_are_parsed(write_file, text):
    assert cl.read_genes(write_file(text)) == {"rs1": ["A"], "rs2": ["A", "B"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"anchor": "rs0"}, "`anchor` names 'rs0'"),
        ({"anchor": ["snp0", "snp1"]}, "one SNP"),
        ({"anchor": "same"}, "must vary"),
        ({"anchor": "age"}, "301 levels"),
        ({"anchor": "snp0", "given": "snp0"}, "both the anchor and"),
        ({"anchor": "class"}, "no level"),
        ({"orders": 7}, "from 1 to 6"),
        ({"best": 1, "orders": 3}, "no model"),
        ({"scores": []}, "at least one"),
        ({"genes": {"rs1": "A"}}, "maps none"),
    ],
)
def test_two_stage_rejects_invalid_arguments(study, settings, message):
    data = cl.Dataset.from_numpy(
        *study, attributes={"class": study[1], "same": np.ones(301), "age": np.arange(301)}
    )
    with pytest.raises(cl.InputError, match=message):
        cl.two_stage(data, **settings)


def test_cli_two_stage_matches_api(write_bed, write_file, run_cli, tmp_path):
    path = write_bed(bp_position=np.arange(1, 9))
    covar = write_file("IID APOE\n" + "".join(f"id{i} {i % 2}\n" for i in range(301)), "apoe.txt")
    genes = write_file("snp gene\nsnp4 =A\n", "genes.txt")
    result = cl.two_stage(
        cl.read_genotypes(path, covar=covar), "APOE", 8, 3, ["k2", "bde9"], 3, genes
    )
    arguments = [
        "two-stage",
        path,
        "--covar",
        covar,
        "--anchor",
        "APOE",
        "--best",
        8,
        "--orders",
        3,
    ]
    arguments += ["--scores", "k2,bde9", "--top", 3, "--genes", genes]
    assert run_cli(*arguments).stdout == "".join(result.iter_tsv())
    assert "\tAPOE,snp1,snp4\t" in run_cli(*arguments).stdout
    run_cli(*arguments, "--out", tmp_path / "a")
    assert "k2\t'=A\t3\t1\t1\n" in (tmp_path / "a.gene_counts.tsv").read_text()


def test_beam_search_detects_order_5_model_that_extends_a_pair():
    a, b, *modifiers = np.indices([3] * 5)
    pair_sign = np.where((a == 1) != (b == 1), 1, -1)
    heterozygous_count = sum(genotype == 1 for genotype in modifiers)
    log_odds = pair_sign * 0.3**heterozygous_count * 6
    model = cl.PenetranceModel(1 / (1 + np.exp(-log_odds)), 0.5)
    data, true_model = cl.simulate(model, 40_000, 40_000, 300)
    hits = cl.beam_search(data, max_order=6)
    best_model = hits.models.row(0, named=True)
    assert best_model["snps"] == true_model.snps
    assert best_model["score"] == cl.score(data, true_model.snps)
    assert best_model["evidence"] == pytest.approx(
        best_model["score"] - math.log(math.comb(300, 5))
    )


def test_beam_search_result_is_flagged_as_not_exhaustive(data, write_bed, run_cli):
    hits = cl.beam_search(data)
    assert (hits.exhaustive, cl.scan(data).exhaustive) == (False, True)
    assert "not exhaustive" in repr(hits)
    assert not hits.to_frame()["exhaustive"].any()
    process = run_cli("beam", write_bed())
    assert "not exhaustive" in process.stderr
    assert process.stdout == "".join(cl.assess(hits, 0).iter_tsv())


def test_beam_starts_accept_snp_names_or_count(data, write_bed, run_cli):
    names = cl.scan(data, 1, top=2).models["snps"].list.first()
    expected = "".join(cl.assess(cl.beam_search(data, starts=names), 0).iter_tsv())
    assert cl.beam_search(data, starts=2).searched[1] == 2
    for starts in (2, ",".join(names)):
        assert run_cli("beam", write_bed(), "--starts", starts).stdout == expected
    with pytest.raises(cl.InputError, match="the SNPs searched"):
        cl.beam_search(data, starts="snp0", given="snp0")
