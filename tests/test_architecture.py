"""Structural rules that import-linter does not cover."""

import ast
import graphlib
import re

import credloci as cl
import grimp
import pytest
from doc_examples import REPOSITORY_ROOT

PACKAGE = REPOSITORY_ROOT / "python" / "credloci"
# The directories to which a documented source path may be relative.
SOURCE_ROOTS = [REPOSITORY_ROOT, PACKAGE, REPOSITORY_ROOT / "src"]


def find_cited_paths(page):
    """Return the code spans of `page` that name a source file or directory."""
    spans = re.findall(r"`([\w./*-]+)`", page.read_text("utf-8"))
    return [span for span in spans if span.endswith((".py", ".pyi", ".rs", ".toml", "/"))]


def has_source(path):
    return any(file.suffix in (".py", ".rs") for file in [path, *path.glob("*")])


def is_existing_path(pattern):
    return any(any(root.glob(pattern)) for root in SOURCE_ROOTS)


@pytest.mark.parametrize(
    "page", sorted((REPOSITORY_ROOT / "docs").glob("*.md")), ids=lambda page: page.name
)
def test_documented_source_paths_exist(page):
    assert [path for path in find_cited_paths(page) if not is_existing_path(path)] == []


def test_architecture_page_lists_every_top_level_module():
    cited_paths = find_cited_paths(REPOSITORY_ROOT / "docs" / "architecture.md")
    modules = [
        f"{path.name}/" if path.is_dir() else path.name
        for directory in (PACKAGE, REPOSITORY_ROOT / "src")
        for path in directory.iterdir()
        if has_source(path) and not path.name.startswith("__")
    ]
    assert "epistasis/" in modules
    assert [module for module in modules if module not in cited_paths and module != "lib.rs"] == []


def test_modules_have_no_import_cycle():
    graph = grimp.build_graph("credloci", cache_dir=None)
    # The one exception that pyproject.toml declares.
    graph.remove_import(importer="credloci.data.dataset", imported="credloci.io.genotypes.api")
    # grimp attributes `from credloci import _native`, an extension module, to the root package.
    imports = {
        name: graph.find_modules_directly_imported_by(name) - {name} for name in graph.modules
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_dataset_private_fields_are_used_only_in_the_data_package():
    fields = {name for name in vars(cl.Dataset.from_numpy([[0]])) if name.startswith("_")}
    assert "_genotypes" in fields
    # Results have a `_sites` of their own, so that name is told apart by its receiver.
    dataset_names = re.compile(r".*(data|panel)(\(\))?")
    violations = []
    for path in set(PACKAGE.rglob("*.py")) - set((PACKAGE / "data").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and node.attr in fields:
                receiver = ast.unparse(node.value)
                is_shared_name = node.attr == "_sites" and not dataset_names.fullmatch(receiver)
                if receiver != "self" and not is_shared_name:
                    violations.append(f"{path.name}:{node.lineno}")
    assert violations == []
