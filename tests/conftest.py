import logging
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from helpers import SHARED, Cli
from hypothesis import settings

import dxduck
from dxduck.store import schema
from dxduck.store.file import StudyFile

pytest_plugins = ["workers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs commands in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "s.duckdb"
    file = StudyFile(path)
    with file.locked(create=True) as database, file.transaction(database):
        pass
    return path


@pytest.fixture(scope="session", autouse=True)
def real_upgrade(empty_file):
    """Makes a new study copy the schema of `empty_file`, in a sixth of the migrations' time."""
    upgrade = schema.upgrade

    def copy_or_upgrade(database, version, is_scratch=False):
        if version:
            upgrade(database, version)
            return
        [(name,)] = database.execute("""select replace(current_database(), '"', '""')""")
        database.connection.execute(
            f"attach '{empty_file}' as empty_file (read_only); "
            f'copy from database empty_file to "{name}"; detach empty_file'
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schema, "upgrade", copy_or_upgrade)
        yield upgrade


@pytest.fixture
def study(empty_file, tmp_path):
    """A study with a file, and no sources."""
    return dxduck.open(shutil.copy(empty_file, tmp_path))


@pytest.fixture
def new_study(tmp_path, monkeypatch, real_upgrade):
    """A study that has no file yet, and that the migrations will create."""
    monkeypatch.setattr(schema, "upgrade", real_upgrade)
    return dxduck.open(tmp_path / "s.duckdb")


@pytest.fixture
def said(caplog):
    """What dxduck has said aloud so far."""
    caplog.set_level(logging.INFO, "dxduck")
    return lambda: caplog.text


@pytest.fixture(scope="session")
def demo(made_once):
    """Shared, so only for reading. Its report is slow and seldom needed: see `demo_report`."""

    def build(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(dxduck.Study, "report", lambda _, output, **options: output.touch())
            dxduck.demo(folder).report.unlink()

    return dxduck.open(made_once("demo", build) / "demo.duckdb")


@pytest.fixture(scope="session")
def demo_report(demo, made_once):
    options = tomllib.loads(demo.path.with_name("demo.toml").read_text(encoding="utf-8"))["report"]
    name = options.pop("output")
    return made_once("report", lambda folder: demo.report(folder / name, **options)) / name


@pytest.fixture
def own_demo(demo, tmp_path):
    shutil.copytree(demo.path.parent, tmp_path, dirs_exist_ok=True)
    return dxduck.open(tmp_path / "demo.duckdb")


@pytest.fixture(scope="session")
def screening(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("screening") / "screening.duckdb")
    file = Path(__file__).parents[1] / "data/demo/screening.csv"
    study.load(file, layout="binary", label="heart_failure", score=["ecg_model", "risk_score"])
    return study


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the published data sets are not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def ecg(shared, made_once):
    data = shared / "ecg"
    readers = ["dnn", "cardiology_residents", "emergency_residents", "medical_students"]
    files = " ".join(f"{data}/{name}.csv" for name in readers)
    scores = f"{data}/dnn_scores.csv {data}/dnn_scores_retrained.csv"

    def build(folder):
        path, cli = folder / "ecg.duckdb", Cli()
        cli.run(
            f"load {path} {data}/gold_standard.csv --layout matrix --case-by-order --role reference"
        )
        cli.run(f"load {path} {files} --layout matrix --case-by-order")
        cli.run(f"load {path} {scores} --layout scores --case-by-order")
        cli.run(f"cases {path} {data}/attributes.csv --case-by-order")
        cli.run(f"validate {path}")

    return dxduck.open(made_once("ecg", build) / "ecg.duckdb")


@pytest.fixture(scope="session")
def rare_disease(shared, tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("rare") / "rare.duckdb")
    frames = []
    for language in ("en", "de"):
        rows = pd.read_csv(shared / f"rare-disease-llm/{language}.tsv", sep="\t", dtype=str)
        frames.append(rows.rename(columns={"label": "case_id"}))
        study.load(frames[-1], source=language, verdict="is_correct", absent="skip")
    truth = pd.concat(frames)[["case_id", "correct_term"]].drop_duplicates()
    study.load(truth, source="truth", role="reference", diagnosis="correct_term")
    papers = truth["case_id"].str.extract(r"^(PMID_+\d+|STX)")[0]
    study.cases(truth[["case_id"]].assign(paper=papers))
    study.codes(shared / "mondo/mondo_exactmatch_omim.sssom.tsv", kind="aliases")
    return study
