"""Imports point one way."""

import ast

import pytest
from helpers import ROOT

LAYERS = [
    *("version", "options", "common", "db", "metrics", "stats", "read", "store", "validation"),
    *("analysis", "present", "judging", "report", "share", "study", "manifest", "cli", "__main__"),
]


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


@pytest.mark.quick
def test_a_package_imports_only_those_before_it():
    source = ROOT / "dxduck"
    for file in set(source.rglob("*.py")) - {source / "__init__.py"}:
        layer = file.relative_to(source).parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imported(file) if name.startswith("dxduck.")}
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), file
