"""Build a whole study from one TOML manifest, whose keys are the commands' flags."""

import inspect
import shutil
import tomllib
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from dxduck.analysis.notices import has_errors
from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.output import replacing
from dxduck.common.resources import DATA
from dxduck.db.database import Database
from dxduck.judging.journal import Journals
from dxduck.options.declaration import FilePath
from dxduck.report.formats.overwriting import refuse_users_file
from dxduck.store.declaring import tell_lost_design
from dxduck.store.file import StudyFile
from dxduck.store.judges import GIVEN
from dxduck.store.keep import keep_analysts_objects
from dxduck.store.keep_judges import keep_judges, mark_given_files, tell_changed_judges
from dxduck.store.sources import all_sources
from dxduck.study import Study

# In the order they run: coding comes before the settings that name a code.
_BEFORE_JUDGING = ("load", "cases", "codes")
_LAST = ("cohort", "design", "judge", "judges")
_STEPS = (*_BEFORE_JUDGING, "set", "cutoff", "combine", *_LAST)
_KEYS = {"study", "validate", "report", *_STEPS}


@dataclass(frozen=True)
class Built:
    """`study` and `report` are None if validation failed; the old files then stay."""

    validation: pd.DataFrame
    study: Study | None = None
    report: Path | None = None
    scope: dict[str, Any] = field(default_factory=dict)  # the report's cases, judges and audit


def build(manifest: FilePath, *, force: bool = False, memory_limit: str | None = None) -> Built:
    """Load, validate and report. `force` keeps a study that fails validation."""
    path = Path(manifest)
    plan = _read(path)
    target = path.parent / str(plan.get("study", f"{path.stem}.duckdb"))
    [report] = _tables(path, plan, "report") or [{}]
    page = path.parent / str(report.pop("output", f"{target.stem}.html"))
    if page.resolve() == target.resolve():
        raise DxduckError(f"{path}: the study and its report are both {page}. Rename one.")
    refuse_users_file(page)
    journals = Journals(target, is_draft=True)  # a failed build loses no verdict
    try:
        with journals, replacing(page) as draft_page, StudyFile(target).rebuilding() as rebuilt:
            old, draft = rebuilt
            study = Study(draft.absolute(), memory_limit=memory_limit)
            study.journals = journals
            with chdir(path.parent):  # files are recorded as the manifest names them
                validation = _run_steps(path, plan, study, old, memory_limit, force)
            if has_errors(validation) and not force:
                raise _InvalidError(validation)
            study.report(draft_page, **report)
            for figures in draft_page.parent.glob("*/"):
                shutil.copytree(figures, page.parent / figures.name, dirs_exist_ok=True)
            if old:
                if gone := sorted(all_sources(old).keys() - set(study.sources()["source"])):
                    log.warning("%s lacks %s, so the study no longer has them.", path, listed(gone))
                with study.reading() as new:
                    tell_changed_judges(old, new, path)
                    tell_lost_design(old, new, path)
                keep_analysts_objects(old, draft)
    except _InvalidError as invalid:
        log.warning("Validation failed, so nothing is replaced. --force builds all the same.")
        return Built(invalid.args[0])
    log.info("Built %s and %s.", target, page)
    scope = {key: value for key, value in report.items() if key in ("where", "judge", "audit")}
    return Built(validation, Study(target, memory_limit=memory_limit), page, scope)


def demo(folder: FilePath = "dxduck-demo") -> Built:
    """Copy the synthetic cardiology study into a folder, and build it there."""
    folder = Path(folder)
    files = {folder / file.name: file for file in (DATA / "demo").iterdir()}
    for copy, file in files.items():
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise DxduckError(f"{copy} exists and is not the demo's. Name another folder.")
    for copy, file in files.items():
        with replacing(copy) as draft:
            shutil.copyfile(file, draft)
    return build(folder / "demo.toml")


class _InvalidError(Exception):
    """Leaves the drafts unpublished."""


def _read(path: Path) -> dict[str, Any]:
    try:
        plan = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DxduckError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise DxduckError(f"{path} is not TOML in UTF-8: {error}.") from None
    for key in plan.keys() - _KEYS:
        raise DxduckError(f"{path}: unknown key {quoted(key)}. Use {', '.join(sorted(_KEYS))}.")
    if "load" not in plan:
        raise DxduckError(f"{path} loads nothing. Add a [[load]] table with a file.")
    return plan


def _tables(path: Path, plan: dict[str, Any], key: str) -> list[dict[str, Any]]:
    tables = plan.get(key, [])
    tables = tables if isinstance(tables, list) else [tables]
    is_single = key not in _STEPS
    if not all(isinstance(table, dict) for table in tables) or (is_single and len(tables) > 1):
        raise DxduckError(
            f"{path}: write {key} as {f'one [{key}]' if is_single else f'[[{key}]]'}."
        )
    return [{name.replace("-", "_"): value for name, value in each.items()} for each in tables]


def _run_steps(
    path: Path,
    plan: dict[str, Any],
    study: Study,
    old: Database | None,
    memory_limit: str | None,
    force: bool,
) -> pd.DataFrame:
    steps = [
        (step, number, table)
        for step in _STEPS
        for number, table in enumerate(_tables(path, plan, step), 1)
    ]
    # A combined source's own settings have to wait until it exists.
    combined = [table.get("name") for step, _, table in steps if step == "combine"]
    steps.sort(key=lambda each: each[0] in ("set", "cutoff") and each[2].get("source") in combined)
    steps.sort(key=lambda each: each[0] in _LAST)  # a role may be set last of all
    steps.append(("validate", 1, next(iter(_tables(path, plan, "validate")), {})))
    first_judging = next(each for each in steps if each[0] not in _BEFORE_JUDGING)
    for each in steps:
        step, number, table = each
        if each is first_judging:  # so that no model is asked again
            _keep_verdicts(old, StudyFile(study.path, memory_limit), _tables(path, plan, "codes"))
        if step == "codes" and "judge" in table:
            # The draws and combined sources that a review's file is held to come later.
            table = {"force": True} | table
        try:
            result = _call(getattr(study, step), table)
            if step == "judge":
                _require_verdicts(result, force)
        except DxduckError as error:
            raise DxduckError(f"{path}, {step} {number}: {error}") from None
    return result


def _keep_verdicts(old: Database | None, draft: StudyFile, codes: list[dict[str, Any]]) -> None:
    verdicts = [{"judge": GIVEN} | table for table in codes if table.get("kind") == "verdicts"]
    if any(table["judge"] == GIVEN for table in verdicts):
        mark_given_files(draft)
    if old:
        keep_judges(old, draft, {table["judge"] for table in verdicts if table.get("replace")})


def _require_verdicts(outcome: pd.DataFrame, force: bool) -> None:
    if "n_unanswered" not in outcome:
        raise DxduckError("nothing is built after a dry run.")
    if outcome["n_unanswered"].any() and not force:
        raise DxduckError(
            "what has no verdict may count as a miss, so nothing is replaced. Build again to "
            "ask for them; --force builds all the same."
        )


def _call(method: Callable[..., pd.DataFrame], table: dict[str, Any]) -> pd.DataFrame:
    table = dict(table)
    leading = {"load": ["file"], "combine": ["name", "members"]}.get(method.__name__, [])
    if "files" in table:
        table["file"] = table.pop("files")
    try:
        arguments = [table.pop(key) for key in leading]
        bound = inspect.signature(method).bind(*arguments, **table)
    except KeyError as missing:
        raise DxduckError(f"the key {missing} is missing.") from None
    except TypeError as error:
        raise DxduckError(f"{error}.") from None
    _check_types(bound)
    return method(*arguments, **table)


def _check_types(bound: inspect.BoundArguments) -> None:
    for name, value in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        kind = parameter.annotation
        if parameter.kind is parameter.KEYWORD_ONLY:
            continue  # the method checks its options itself
        if isinstance(kind, str):  # a file or a DataFrame; a manifest can only name files
            kind = str | list[str] if parameter.kind is parameter.VAR_POSITIONAL else str
        try:
            for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
                TypeAdapter(kind).validate_python(each, strict=True)
        except ValidationError as error:
            raise DxduckError(f"{name}: {error.errors()[0]['msg']}.") from None
