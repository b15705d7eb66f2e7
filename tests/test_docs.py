"""Runs each page's examples in order, in one directory. Commands run in-process for speed."""

import inspect
import re
import shutil
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import credloci as cl
import numpy as np
import pytest
from click.testing import CliRunner
from credloci.cli import main
from doc_example_inputs import CAUSAL_VARIANTS, write_inputs
from doc_examples import DOC_PAGES, REPOSITORY_ROOT, extract_anchors, parse_examples, read_prose

# This page's output comes from public data, so a separate test checks it against that data.
SCAN_GUIDE = REPOSITORY_ROOT / "docs/scan-guide.md"


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    write_inputs(directory)
    return directory


@pytest.fixture
def fake_slurm_cluster(monkeypatch):
    """Replace `dask_jobqueue` with a stub that starts one in-process worker on loopback."""
    with ExitStack() as stack:

        def create_cluster(**_):
            distributed = pytest.importorskip("distributed")
            cluster = distributed.LocalCluster(
                n_workers=1,
                threads_per_worker=1,
                processes=False,
                host="127.0.0.1",
                protocol="tcp://",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
            client = stack.enter_context(distributed.Client(stack.enter_context(cluster)))
            return SimpleNamespace(scale=lambda jobs: None, get_client=lambda: client)

        monkeypatch.setitem(
            sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=create_cluster)
        )
        yield


@pytest.fixture
def run_example(input_directory, tmp_path, monkeypatch, capsys, caplog, fake_slurm_cluster):
    """A function that runs an example in a copy of the inputs and returns its log and output."""
    shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run_example(example):
        caplog.clear()
        if example.arguments is None:
            try:
                exec(compile(example.code, example.location, "exec"), {})
            except cl.InputError as error:
                skip_without_extra(str(error))
                raise
            output = capsys.readouterr().out
            assert output
        else:
            output = run_command(example.arguments)
        return "\n".join([*caplog.messages, output])

    return run_example


def skip_without_extra(message):
    match = re.search(r"needs the package (\w+)", message)
    if match and not find_spec(match[1]):
        assert "pip install" in message
        pytest.skip(f"needs {match[1]}")


def run_command(arguments):
    expanded_arguments = []
    for argument in arguments:
        if "*" in argument:
            expanded_arguments.extend(str(path) for path in Path().glob(argument))
        else:
            expanded_arguments.append(argument)
    result = CliRunner().invoke(main, expanded_arguments, catch_exceptions=False)
    skip_without_extra(result.stderr)
    assert result.exit_code == 0, result.stderr
    for option in {"--out", "--report"}.intersection(expanded_arguments):
        assert list(Path().glob(expanded_arguments[expanded_arguments.index(option) + 1] + "*"))
    return result.output


@pytest.mark.parametrize("page", DOC_PAGES, ids=lambda page: page.name)
def test_examples_print_documented_output(page, run_example, subtests):
    for example in parse_examples(page):
        with subtests.test(example.location):
            output = run_example(example)
            assert page == SCAN_GUIDE or example.expected_output in output
            if re.search(r"gwas\.regenie|panel\.bed|--ld ld\.txt", example.code):
                for credible_sets_path in Path().glob("*.credible_sets.tsv"):
                    output += credible_sets_path.read_text("utf-8")
                    credible_sets_path.unlink()
                assert all(variant in output for variant in CAUSAL_VARIANTS)


def test_scan_guide_output_matches_public_data(public_data_directory, run_example):
    shutil.copyfile(public_data_directory / "asthma/asthma.tsv", "asthma.tsv")
    shutil.copyfile(public_data_directory / "crosses/arabidopsis.csv", "arabidopsis.csv")
    for example in parse_examples(SCAN_GUIDE):
        output = run_example(example)
        assert example.expected_output in output
        assert example.arguments is None or "Nothing stands out" in output


def test_worked_example_text_matches_computed_values():
    page = REPOSITORY_ROOT / "docs/finemap.md"
    namespace = {}
    exec(parse_examples(page)[0].code, namespace)
    fit = namespace["fit"]
    text = read_prose(page)
    for variants, log_bf, posterior in fit.configurations["variants", "log_bf", "posterior"].rows():
        assert f"| {', '.join(variants)} | {np.exp(log_bf):.5g} | {posterior:.4f} |" in text
    for variant, pip in fit.variants["variant", "pip"].rows():
        assert f"{pip:.4f} for {variant}" in text
    assert fit.credible_configurations(0.8).height == 3


@pytest.mark.parametrize(
    "text",
    [
        "```py\nprint(1)\n```\n",
        "```\ncredloci demo\n```\n",
        "```text\ncredloci demo\n```\n",
        "```sh\npython -m credloci demo\n```\n",
        "```sh\nmake demo && credloci demo\n```\n",
        "```sh\ncredloci demo\n",
    ],
)
def test_unrunnable_code_block_is_rejected(text, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(ValueError, match=r"page\.md"):
        parse_examples(page)


def test_links_resolve_to_files_and_anchors():
    for page in DOC_PAGES:
        for name, anchor in re.findall(
            r"\]\(([\w./-]+\.(?:md|png))?(?:#(.+?))?\)", read_prose(page)
        ):
            target = page.parent / (name or page.name)
            assert target.is_file(), (page.name, name)
            assert not anchor or anchor in extract_anchors(target), (page.name, name, anchor)


def test_public_signatures_have_resolvable_annotations():
    # `inspect.signature` evaluates deferred annotations, which fails for a name that is imported
    # only under TYPE_CHECKING.
    modules = [cl, cl.plot] if find_spec("matplotlib") else [cl]
    exports = [
        getattr(module, name) for module in modules for name in module.__all__ if name != "plot"
    ]
    classes = [
        export
        for export in exports
        if inspect.isclass(export) and not issubclass(export, Exception)
    ]
    methods = [getattr(cls, name) for cls in classes for name in dir(cls) if name[0] != "_"]
    for callable_object in [*classes, *filter(inspect.isfunction, exports + methods)]:
        assert str(inspect.signature(callable_object)).startswith("(")
