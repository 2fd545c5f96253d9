"""Decide which tables the files of one load make, and with which flags a log is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import pandas as pd

from dxduck.common.messages import DxduckError, counted, listed, log
from dxduck.common.option_checks import changed
from dxduck.options.preparing import WHOLE_ANSWERS, LoadOptions
from dxduck.read.files import formats, harness_logs
from dxduck.read.files.folders import FILE, Folder
from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.inputs import Data, Input
from dxduck.read.files.json_values import parse_json

# With any of these, the user says how to read the file.
_READING_FLAGS = {"diagnosis", "rank", "score", "records", "query"}


def gather(files: Sequence[Data], options: LoadOptions) -> tuple[list[Input], LoadOptions]:
    if not files:
        raise DxduckError("Name at least one file to load.")
    inputs: list[Input] = []
    for data in files:
        if isinstance(data, pd.DataFrame) or not Path(data).is_dir():
            inputs.append(data)
        else:
            folder = Folder.of(Path(data), options["layout"] in WHOLE_ANSWERS)
            inputs += folder.files if options["each_file"] else [folder]
    if any(isinstance(data, pd.DataFrame) for data in files):
        return inputs, options
    paths: list[Path] = []
    for each in inputs:
        paths += each.files if isinstance(each, Folder) else [Path(cast(str, each))]
    has_reading_flag = not _READING_FLAGS.isdisjoint(changed(LoadOptions, options))
    if not has_reading_flag and (logs := harness_logs.all_logs(paths)):
        name = str(files[0]) if len(files) == 1 else Folder.of_files(list(logs)).name
        _tell_of_others(name, [path for path in paths if path not in logs], len(files) > 1)
        found = harness_logs.read(name, logs)
        return [found.table], _with_flags(options, found.flags)
    has_folder = any(isinstance(each, Folder) for each in inputs)
    may_join = len(paths) > 1 and not has_folder and not options["each_file"]
    if may_join and _are_one_table(paths, options):
        return [Folder.of_files(paths)], options
    return inputs, options


def _tell_of_others(name: str, others: list[Path], were_named: bool) -> None:
    # The harnesses write these beside their logs.
    others = [path for path in others if not path.name.startswith(("results_", "logs.json"))]
    if others and were_named:
        raise DxduckError(f"{others[0]} is no harness's log, as others are. Load it by itself.")
    if others:
        log.warning("%s: %s not read: %s.", name, counted(len(others), "file"), listed(others, 5))


def _with_flags(options: LoadOptions, flags: dict[str, object]) -> LoadOptions:
    """The user's flags stand, and a log's own fill in the rest."""
    given = changed(LoadOptions, options)
    if "source" in given:  # it takes the model's place
        flags["source_column"] = cast(list[str], flags["source_column"])[1:]
    if given.get("layout", flags["layout"]) != flags["layout"]:
        flags.pop("options", None)
        if given["layout"] not in WHOLE_ANSWERS:
            flags.pop("verdict", None)
    if verdict := given.get("verdict", flags.get("verdict")):
        flags["judge"] = verdict
    if kind := given.pop("each_file", None):  # the logs are one table, with a column for the file
        given |= {"each_file": None, str(kind): FILE}
    if given.keys() & {"reader", "columns"}:
        flags.pop("run", None)
    if "case_by_order" in given:
        flags.pop("case")
    measures = (*cast(list[str], flags.pop("measure")), *options["measure"])
    for key, value in flags.items():
        if isinstance(value, list):
            flags[key] = tuple(value)
    settled = {**options, **flags, **given, "measure": tuple(dict.fromkeys(measures))}
    return cast(LoadOptions, settled)


def _are_one_table(paths: Sequence[Path], options: LoadOptions) -> bool:
    """Otherwise each file is read by its own header, and numbers its own rows."""
    named = [options["case"], options["run"], options["reader"], *options["source_column"]]
    return bool(options["source"] or options["source_column"]) and (
        FILE in named
        or options["records"] is not None
        or options["query"] is not None
        or _is_one_case(paths[0], options)
    )


def _is_one_case(path: Path, options: LoadOptions) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    try:
        record = parse_json(formats.decoded(str(path), path.read_bytes(), options["encoding"]))
    except (OSError, ValueError):
        return False  # its reader says what is wrong
    names = [fold(options["case"])] if options["case"] else usual_names("case")
    return isinstance(record, dict) and any(
        fold(key) in names and isinstance(value, str) for key, value in record.items()
    )
