"""The samples that lm-evaluation-harness writes with --log_samples."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from dxduck.read.files import formats
from dxduck.read.files.harness_logs.sample import TARGET_SEPARATOR, Sample, json_lines


def samples(file: Path, content: bytes) -> Iterator[tuple[str, Sample]]:
    stem = formats.unpacked_path(file).stem
    named = re.fullmatch(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[^_]+)", stem)
    results = file.with_name(f"results_{named['time']}.json") if named else None
    model = None
    if results and results.is_file():
        model = json.loads(formats.file_bytes(results)).get("model_name")
    for place, row in json_lines(content):
        answers = row["filtered_resps"]
        target = row.get("target")
        options = None
        if len(answers) > 1:  # the likelihood of each option, of which the greatest is chosen
            requests = row["arguments"]
            pairs = map(dict.values, requests.values()) if isinstance(requests, dict) else requests
            options = [continuation.strip() for _, continuation in pairs]
            likelihoods = [float(likelihood) for likelihood, *_ in answers]
            answers = [options[likelihoods.index(max(likelihoods))]]
            if str(target).isdecimal() and int(target) < len(options):
                target = options[int(target)]
        answer = answers[0][0] if isinstance(answers[0], list) else answers[0]
        if isinstance(target, list):
            target = TARGET_SEPARATOR.join(map(str, target))
        scores = row.get("metrics") or ("acc", "acc_norm", "exact_match")
        answered = Sample(
            case_id=row["doc_id"],
            model=model or stem,
            answer=None if answer == "[invalid]" else answer,  # the filter found nothing
            target=target,
            task=named["task"] if named else None,
            filter=row.get("filter"),
            options=options,
            scores={name: row[name] for name in scores if name in row},
        )
        yield place, answered
