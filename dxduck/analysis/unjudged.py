"""Say what the rules, an ontology or a model have not yet judged, since that counts as a miss."""

from dxduck.common.messages import counted, quoted
from dxduck.common.notes import Decisive
from dxduck.db.engine import Engine


def unjudged_notices(engine: Engine) -> list[str]:
    notices: list[str] = []
    for judge in engine.records("judging.automatic"):
        if judge.kind != "model" and judge.has_newer_files:
            notices.append(
                Decisive(
                    f"Files were loaded after the {judge.kind} judged, so hits may be missing. "
                    f"Run `dxduck judge --{judge.kind}` again."
                )
            )
    for judge in engine.records("doubts.models"):
        name = quoted(judge.judge)
        again = f"again, with the model {quoted(judge.model)}."
        if judge.rules_on_answers:
            [(n_answers,)] = engine.records("doubts.n_unruled", judge=judge.judge)
            if n_answers:
                notices.append(
                    Decisive(
                        f"The judge {name} has no ruling on {counted(n_answers, 'whole answer')}, "
                        "so hits may be missing. Run `dxduck judge --server --model --answers` "
                        f"{again}"
                    )
                )
        elif n_pairs := engine.records("judging.unjudged", judge=judge.judge)[0].n_pairs:
            notices.append(
                Decisive(
                    f"The judge {name} has no verdict on {counted(n_pairs, 'pair')} of texts, so "
                    f"hits may be missing. Run `dxduck judge --server --model` {again}"
                )
            )
    return notices
