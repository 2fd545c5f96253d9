"""A log of Inspect, as .eval or .json."""

import io
import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.read.files import formats
from dxduck.read.files.harness_logs.sample import TARGET_SEPARATOR, Sample, message_text
from dxduck.read.files.json_values import follow


def samples(file: Path, content: bytes) -> Iterator[tuple[str, Sample]]:
    is_archive = formats.suffix_of(file) == ".eval"
    header, archived = _archived(file, content) if is_archive else (json.loads(content), None)
    model, task = header["eval"]["model"], header["eval"]["task"]
    if (status := header.get("status", "started")) != "success":
        log.warning("%s: the run's status is %s, so samples may be missing.", file, quoted(status))
    for sample in archived or header.get("samples") or ():
        output = sample.get("output") or {}
        target = sample.get("target")
        answer = output.get("completion") or message_text(
            follow(output, "choices.0.message.content")
        )
        n_replies = sum(each.get("role") == "assistant" for each in sample.get("messages", ()))
        # The sample's usage also has the grader's, where that is the same model.
        usage = output.get("usage") if n_replies == 1 else sample.get("model_usage", {}).get(model)
        error = follow(sample, "error.message") or output.get("error")
        place = f"sample {quoted(sample['id'])}, epoch {sample['epoch']}"
        # A long answer is kept apart, and only referred to.
        answer = sample.get("attachments", {}).get(answer.removeprefix("attachment://"), answer)
        answered = Sample(
            case_id=sample["id"],
            model=model,
            answer=answer,
            target=TARGET_SEPARATOR.join(target) if isinstance(target, list) else target,
            task=task,
            epoch=sample["epoch"],
            options=sample.get("choices"),
            tokens=follow(usage, "total_tokens"),
            seconds=None if error else sample.get("working_time"),
            error=error,
            scores=dict(_inspect_scores(sample.get("scores") or {})),
            metadata=sample.get("metadata") or {},
        )
        yield place, answered


def _inspect_scores(scores: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for scorer, score in scores.items():
        if isinstance(value := score["value"], dict):
            yield from ((f"{scorer}_{key}", part) for key, part in value.items())
        else:
            yield scorer, value


def _archived(file: Path, content: bytes) -> tuple[Any, Iterator[Any]]:
    """Return the header and the samples of an .eval file, a zip archive packed by Zstandard."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    def member(name: str) -> Any:
        if archive.getinfo(name).file_size > limits.GZIP_BYTES:
            raise DxduckError(
                f"{file} has a sample of over {limits.GZIP_BYTES:,} bytes, the limit."
            )
        try:
            return json.loads(archive.read(name))
        except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError) as error:
            raise ValueError(error) from None

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile:
        raise DxduckError(f"{file} is not a sound log of Inspect. Write it again.") from None
    names = dict.fromkeys(archive.namelist())  # a sample that was retried is there twice
    header = member("header.json" if "header.json" in names else "_journal/start.json")
    return header, (member(name) for name in names if name.startswith("samples/"))
