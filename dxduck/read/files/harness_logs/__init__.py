"""The logs of Inspect and lm-evaluation-harness, and OpenAI's batch output, as one table."""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dxduck.common.messages import DxduckError, quoted
from dxduck.read.files import formats
from dxduck.read.files.harness_logs import inspect_ai, lm_eval, openai_batch
from dxduck.read.files.harness_logs.flags import VERDICTS, flags_for
from dxduck.read.files.harness_logs.sample import Sample
from dxduck.read.files.json_values import cell_text
from dxduck.read.files.typed import Columns, Part

_HEAD_BYTES = 4096
_INSPECT_HEAD = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":\s*\{')


@dataclass(frozen=True)
class Logs:
    table: Columns
    flags: dict[str, Any]


Reader = Callable[[Path, bytes], Iterator[tuple[str, Sample]]]  # gives each with its place


def inspect_logs(files: Sequence[Path]) -> dict[Path, Reader]:
    """Return the logs of Inspect, which unlike the others cannot be read as plain rows."""
    starts_with_log = _reader(files[0]) is inspect_ai.samples
    if not starts_with_log and not any(file.suffix == ".eval" for file in files):
        return {}
    return {file: inspect_ai.samples for file in files if _reader(file) is inspect_ai.samples}


def all_logs(files: Sequence[Path]) -> dict[Path, Reader]:
    lines = [file for file in files if formats.suffix_of(file) in (".jsonl", ".ndjson")]
    return inspect_logs(files) or {file: reader for file in lines if (reader := _reader(file))}


def _reader(file: Path) -> Reader | None:
    suffix = formats.suffix_of(file)
    if suffix == ".eval":
        return inspect_ai.samples
    if suffix not in formats.JSON or not file.is_file():
        return None
    try:
        is_packed = file != formats.unpacked_path(file)
        with gzip.open(file) if is_packed else file.open("rb") as opened:
            head = opened.read(_HEAD_BYTES) if suffix == ".json" else opened.readline()
        if suffix == ".json":
            return inspect_ai.samples if _INSPECT_HEAD.match(head) else None
        keys = set(json.loads(head))
    except (OSError, EOFError, ValueError, TypeError, RecursionError, zlib.error):
        return None  # the plain reader says what is wrong
    if {"doc_id", "filtered_resps"} <= keys:
        return lm_eval.samples
    return openai_batch.samples if {"custom_id", "response", "error"} <= keys else None


def read(name: str, logs: dict[Path, Reader]) -> Logs:
    samples: list[Sample] = []
    parts = []
    digest = hashlib.sha256()
    for file, reader in logs.items():
        content = formats.file_bytes(file)
        digest.update(content)
        n_before = len(samples)
        try:
            for place, sample in reader(file, formats.unpacked(file, content)):
                sample.file = formats.unpacked_path(file).stem
                # Inspect has a scorer called `answer`.
                sample.scores = {
                    f"score_{key}" if key in vars(sample) else key: value
                    for key, value in sample.scores.items()
                }
                samples.append(sample)
                parts.append(Part(len(samples), f"{file}, {place}"))
        except DxduckError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise DxduckError(
                f"{file} looks like a harness's log, but is cut short or of another form "
                f"({quoted(error)}). Write it again, or name its columns with --case and "
                "--diagnosis."
            ) from None
        if len(samples) == n_before:
            raise DxduckError(f"{file} holds no samples. Run the harness with its samples logged.")
    models = {sample.model for sample in samples} - {None}
    for sample in samples:
        if not sample.model:  # a batch's file of errors names none
            sample.model = next(iter(models)) if len(models) == 1 else sample.file
    flags = flags_for(name, samples)
    table = Columns.of(name, list(map(_record, samples)), parts=parts, sha256=digest.hexdigest())
    return Logs(table, flags)


def _record(sample: Sample) -> dict[str, Any]:
    fields = {key: value for key, value in vars(sample).items() if value is not None}
    scores, metadata = fields.pop("scores"), fields.pop("metadata")
    verdicts = {key: VERDICTS.get(cell_text(value), value) for key, value in scores.items()}
    fields.setdefault("answer", None)
    fields.setdefault("error", None)
    for key, value in (metadata | verdicts).items():
        fields.setdefault(key, value)
    return fields
