"""One answer in a log, whichever harness wrote it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dxduck.read.files.json_values import cell_text

TARGET_SEPARATOR = " || "  # between targets of which any is right


@dataclass
class Sample:
    case_id: Any
    model: Any
    answer: Any
    target: Any = None
    task: Any = None
    epoch: Any = 1
    filter: Any = None
    options: Any = None
    tokens: Any = None
    seconds: Any = None
    error: Any = None
    file: str = ""
    scores: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)


def message_text(content: Any) -> str:
    """Return a message's text, without its reasoning or images."""
    if isinstance(content, list):
        return "\n".join(
            each["text"] for each in content if each.get("type") in ("text", "output_text")
        )
    return cell_text(content)


def json_lines(content: bytes) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(content.splitlines(), 1):
        if line.strip():
            yield f"row {number}", json.loads(line)
