"""The suites that come with dxduck. Nothing here imports Great Expectations."""

import json
import shutil
from pathlib import Path

from dxduck.common.messages import DxduckError, log
from dxduck.common.output import replacing
from dxduck.common.resources import EXPECTATIONS


def files() -> list[Path]:
    return sorted(EXPECTATIONS.glob("*.json"))


def check_names(suite: str) -> list[str]:
    entries = json.loads((EXPECTATIONS / f"{suite}.json").read_bytes())["expectations"]
    return [entry["meta"]["name"] for entry in entries]


def copy_to(folder: Path) -> None:
    copies = {file: folder / file.name for file in files()}
    for copy in filter(Path.exists, copies.values()):
        raise DxduckError(f"{copy} exists, and may hold edits. Name another folder.")
    for file, copy in copies.items():
        with replacing(copy) as draft:
            shutil.copyfile(file, draft)
    log.info("Wrote the built-in suites to %s. Edit one, and give it to --suite.", folder)
