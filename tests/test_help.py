"""What --help and `demo` tell a new user."""

import inspect
import re
import shlex
from pathlib import Path
from unittest.mock import Mock

import pytest
import typer
from helpers import ROOT

import dxduck
from dxduck import manifest
from dxduck.cli import app
from dxduck.common.option_checks import settled
from dxduck.options.declaration import declared, parameters_and_options
from dxduck.options.examples import EXAMPLES

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.quick
@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_every_flag_and_an_example_that_parses(name, cli):
    command, shown = COMMANDS[name], cli.run(f"{name} --help").stdout
    assert not re.search(r"<[\w\[\]|]+>", shown)
    assert all(flag in shown for each in command.params for flag in each.opts if "--" in flag)
    for example in EXAMPLES[name]:
        assert example in shown
        _, example_name, *arguments = shlex.split(example)
        assert command.make_context(example_name, list(arguments)).params
        inputs = re.findall(r"(?<!-o)(?<!aliases) (\w+\.(?:csv|toml))", example)
        assert all((ROOT / "data/demo" / file).exists() for file in inputs)


@pytest.mark.quick
def test_loads_options_stand_in_small_groups(cli):
    groups = re.split(r"^\w.*:\n", cli.run("load --help").stdout, flags=re.M)
    sizes = [len(re.findall(r"^  --", group, re.M)) for group in groups]
    assert sum(sizes) > 30
    assert max(sizes) <= 12


def test_the_demo_prints_a_few_lines_and_a_command_that_works(demo, cli, monkeypatch):
    built = manifest.Built(demo.sql("from validation"), demo, Path("report.html"))
    monkeypatch.setattr(manifest, "demo", lambda folder: built)
    result = cli.run("demo")
    assert len(result.output.splitlines()) < 15
    [command] = re.findall(r"dxduck (compare .*)", result.stdout)
    assert "sensitivity" in cli.run(command).stdout


@pytest.mark.quick
def test_the_help_leads_with_a_few_commands_and_lists_each_once(cli):
    _, title, first, *_ = re.split(r"^(\w[\w ]*):\n", shown := cli.run("--help").stdout, flags=re.M)
    everyday = re.findall(r"^  ([a-z-]+)  ", first, re.M)
    assert title == "Everyday commands"
    assert {"load", "summary", "compare", "report"} <= {*everyday} and len(everyday) <= 7
    assert sorted(re.findall(r"^  ([a-z][a-z-]*)  ", shown, re.M)) == sorted(COMMANDS)


@pytest.mark.quick
def test_completion_offers_the_commands_and_little_else():
    study = dxduck.open("none.duckdb")
    offered = {name.replace("_", "-") for name in dir(study) if name[0] != "_"}
    assert offered - COMMANDS.keys() == {"close", "path", "where"}
    assert {"summary", "on-curve", "load"} <= offered


WITH_OPTIONS = [
    each for _, each in inspect.getmembers(dxduck.Study) if hasattr(each, "__signature__")
]


@pytest.mark.quick
@pytest.mark.parametrize("method", [*WITH_OPTIONS, dxduck.plan], ids=lambda each: each.__name__)
def test_a_docstring_has_every_keyword_and_an_example_that_fits(method):
    _, options = parameters_and_options(method.__wrapped__)
    examples, keywords = method.__doc__.split("\n\nExample:\n")[1].split("\n\nKeywords:\n")
    assert re.findall(r"^    (\w+): \S", keywords, re.M) == list(declared(options))
    assert not re.search(r" --[a-z]", keywords)
    for example in examples.splitlines():
        package = Mock()
        eval(example, {"dxduck": package})
        _, arguments, given = package.mock_calls[-1]
        inspect.signature(method).bind(*["self"] * (method is not dxduck.plan), *arguments, **given)
        settled(options, {name: given[name] for name in given.keys() & declared(options)})


@pytest.mark.quick
def test_an_example_is_the_commands_own_in_python():
    call = "compare('program', 'physicians', metric=['sensitivity', 'ppv'])"
    assert f"dxduck.open('demo.duckdb').{call}" in dxduck.Study.compare.__doc__
    assert "dxduck.plan(sensitivity=0.9, prevalence=0.2, margin=0.05)" in dxduck.plan.__doc__
