"""The output of OpenAI's batch API, for chat completions or responses."""

from collections.abc import Iterator
from pathlib import Path

from dxduck.read.files.harness_logs.sample import Sample, json_lines, message_text
from dxduck.read.files.json_values import follow


def samples(file: Path, content: bytes) -> Iterator[tuple[str, Sample]]:
    rows = list(json_lines(content))
    models = [model for _, row in rows if (model := follow(row, "response.body.model"))]
    for place, row in rows:
        body = follow(row, "response.body") or {}
        error = follow(row, "error.message") or follow(body, "error.message") or row["error"]
        if not error and (status := follow(row, "response.status_code")) not in (None, 200):
            error = f"status {status}"
        said = [
            message_text(each.get("content"))
            for each in body.get("output") or ()
            if each.get("type") == "message"
        ]
        answers = [
            message_text(follow(choice, "message.content") or choice.get("text"))
            for choice in body.get("choices") or ()
        ]
        model = body.get("model") or next(iter(models), None)
        # A request for several answers has one count of tokens for them all.
        tokens = None if len(answers) > 1 else follow(body, "usage.total_tokens")
        for epoch, answer in enumerate(answers or ["\n".join(said)], 1):
            case = row["custom_id"]
            yield place, Sample(case, model, answer, epoch=epoch, tokens=tokens, error=error)
