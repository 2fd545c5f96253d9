"""Say what the rules or a model have not yet judged, since that counts as a miss."""

from dxduck.common.messages import counted, quoted
from dxduck.db.engine import Engine


def unjudged_notices(engine: Engine) -> list[str]:
    notices = []
    for judge in engine.records("judging.automatic"):
        if judge.kind == "rules":
            if judge.has_newer_files:
                notices.append(
                    "Files were loaded after the rules judged, so hits may be missing. "
                    "Run `dxduck judge --rules` again."
                )
        elif n_pairs := engine.records("judging.unjudged", judge=judge.judge)[0].n_pairs:
            notices.append(
                f"The judge {quoted(judge.judge)} has no verdict on {counted(n_pairs, 'pair')} of "
                "texts, so hits may be missing. Run `dxduck judge --server --model` again, with "
                f"the model {quoted(judge.model)}."
            )
    return notices
