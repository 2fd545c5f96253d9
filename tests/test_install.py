"""Installed outside the checkout, the package has all it needs."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_demo_runs_from_an_install(tmp_path, route):
    if route == "wheel":
        uv("build", ROOT, "--out-dir", tmp_path)  # by way of the sdist
        [package] = tmp_path.glob("*.whl")
    elif shutil.which("git") and (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    site = tmp_path / "site"
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", site, package)
    code = "import dxduck.__main__ as m, dxduck.common.resources as r; print(r.SQL); m.main()"
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output(
        [sys.executable, "-c", code, "demo"], cwd=tmp_path, env=environment, encoding="utf-8"
    )
    assert output.startswith(str(site))
    assert "comprehensiveness" in output
    assert (tmp_path / "dxduck-demo/report.html").exists()
