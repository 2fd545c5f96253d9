"""One judge's rulings on a random sample, which correct what the other judges give on all cases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dxduck.analysis.frames import StudyFrame
from dxduck.analysis.selection import Pair, members_of, select
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import CaseSet, Engine
from dxduck.metrics.metric import UNAUDITED, Metric
from dxduck.stats.arrays import Flags, Ints
from dxduck.stats.results import Result
from dxduck.stats.variance.audit import AuditedResult
from dxduck.stats.variance.design import WeightingClasses
from dxduck.store.judges import all_judges, names_in

if TYPE_CHECKING:
    from dxduck.analysis.sample import Sample


@dataclass(frozen=True)
class AuditedCases:
    """Which of some cases count as audited, and what to say of the sampled ones that do not."""

    flags: Flags
    note: str


class Audit:
    """One judge's sample. `engine` holds the whole study as the auditors alone score it."""

    def __init__(self, auditors: Sequence[str], engine: Engine) -> None:
        judge, *self.adjudicators = auditors
        self.judge, self.engine = judge, engine
        drawn = engine.query("audit.drawn", judge=judge)
        self.is_drawn = not drawn.empty
        self.keys = (drawn if self.is_drawn else engine.query("audit.ruled"))["case_key"]
        self.truths: dict[Pair, Sample] = {}
        self._pairs = {(pair.source, pair.reference): pair for pair in select(engine).pairs}
        self._unsettled = engine.query("audit.unsettled", case_keys=self.keys.tolist())
        whole = engine.query("audit.of_whole_answers", case_keys=self.keys.tolist())
        self.is_of_whole_answers = bool(whole["does"].item())
        self._unseen = engine.query("audit.open_answers")
        self._prose = {row.source for row in engine.records("audit.prose_sources")}
        self._draws = _first_draws(engine, judge)
        self._phases: dict[int, tuple[StudyFrame, StudyFrame]] = {}

    @property
    def cautions(self) -> list[str]:
        if self.is_drawn:
            return []
        return [
            f"`dxduck review --sample` drew no cases for {quoted(self.judge)}, so the sample is "
            f"the {counted(len(self.keys), 'case')} that this judge ruled on. The audit is valid "
            "only if they were chosen at random, and not for having an entry in doubt."
        ]

    def as_audited(self, pair: Pair) -> Pair:
        """Return the pair as this judge scores it."""
        return self._pairs[pair.source, pair.reference]

    def among(self, keys: Ints, pairs: Sequence[Pair]) -> AuditedCases:
        """A blank keeps its case out for every source, and a missing ruling for its own."""
        if not all(pair.has_lists for pair in pairs):
            return AuditedCases(
                np.zeros(len(keys), bool), "a judge's ranks hold no entries to audit"
            )
        rows = self._unsettled[self._unsettled["reference"] == pairs[0].reference]
        sources = [each.source for pair in pairs for each in members_of(pair)]
        unruled = "an answer or entry" if self.is_of_whole_answers else "an entry"
        flags = np.isin(keys, self.keys)
        counts = []
        reasons = {
            "a blank verdict": rows["is_blank"],
            f"{unruled} with no ruling": rows["source"].isin(sources),
        }
        for reason, holds in reasons.items():
            if (is_out := flags & np.isin(keys, rows["case_key"][holds])).any():
                counts.append(f"{counted(int(is_out.sum()), 'sampled case')} with {reason}")
                flags &= ~is_out
        note = f"{' and '.join(counts)} kept out, which biases the audit unless it was by chance"
        notes = [note if counts else "", self.blind_spot(sources, pairs[0].reference, keys)]
        return AuditedCases(flags, "; ".join(filter(None, notes)))

    def blind_spot(self, sources: Sequence[str], reference: str, keys: Ints | None = None) -> str:
        """An auditor of entries sees only the names that were read from an answer."""
        if self.is_of_whole_answers or self._prose.isdisjoint(sources):
            return ""
        rows = self._unseen[self._unseen["reference"] == reference]
        rows = rows[rows["source"].isin(sources)]
        n_open = len(rows) if keys is None else int(rows["case_key"].isin(keys).sum())
        doubtful = f", as in {counted(n_open, 'unread or unsure answer')}" if n_open else ""
        return (
            f"the audit checked names and not whole answers, so it misses any misreading{doubtful} "
            "(see `dxduck review --answers`)"
        )

    def phases(self, study: StudyFrame) -> tuple[StudyFrame, StudyFrame]:
        """Return the frame of all cases, and that of the sample.

        Cases that came between two draws had less chance of being drawn, so they weigh more.
        """
        if self._draws["draw"].nunique() < 2:
            return study, study
        if id(study) not in self._phases:
            first = study.frame
            if first.is_simple:
                first = replace(first, base_weights=np.ones(first.n_cases))
            draws = self._draws.set_index("case_key")["draw"].reindex(study.keys, fill_value=0)
            drawn = WeightingClasses(draws.to_numpy(np.int32), np.isin(study.keys, self.keys))
            second = replace(first, adjustments=(*first.adjustments, drawn))
            self._phases[id(study)] = replace(study, frame=first), replace(study, frame=second)
        return self._phases[id(study)]


def _first_draws(engine: Engine, judge: str) -> pd.DataFrame:
    """Return the cases that the sample stands for, each with the first draw that could take it."""
    drawn = statement("audit.drawn").rstrip(";")
    return engine.fetch(statement("audit.first_draws", drawn=drawn), {"judge": judge})


def auditors_in(option: str) -> list[str]:
    """Return the judge whose sample it is, and then any who settled that judge's disputes."""
    return list(dict.fromkeys(names_in([option])))


def corrected_judges(whole: Engine, auditors: Sequence[str], chosen: Sequence[str]) -> list[str]:
    """Return the judges that an audit corrects: those chosen, or else all that it can.

    The correction is the judges' error on the sample. A second reviewer of that same sample would
    hide it there, and leave it in every other case.
    """
    if not set(auditors).isdisjoint(chosen):
        raise DxduckError("--audit corrects other judges, so --judge cannot name the same.")
    rows = whole.records("audit.fellow_reviewers", judge=auditors[0])
    fellows = [row.judge for row in rows if row.judge not in auditors]
    reason = f"ruled on the sample of {quoted(auditors[0])} and on the other cases unequally"
    if named := [name for name in chosen if name in fellows]:
        raise DxduckError(
            f"{listed(named)} {reason}, which would bias the audit. Name others with --judge."
        )
    if fellows and not chosen:
        log.warning("The audit leaves out %s, who %s.", listed(fellows), reason)
    left_out = {*auditors, *fellows}
    return list(chosen) or [name for name in all_judges(whole) if name not in left_out]


def within_reach(engine: Engine, whole: Engine, judge: str) -> Engine:
    """Leave out the cases that came after the judge's last draw. `whole` has all the judges."""
    draws = _first_draws(whole, judge)["draw"].unique().tolist()
    parameters = {"audit_judge": judge, "audit_draws": draws}
    reached = statement("audit.reached").rstrip(";")
    later = statement("audit.n_later", reached=reached)
    if not draws or not (n_later := int(whole.fetch(later, parameters)["n"].item())):
        return engine
    from dxduck.analysis.restriction import Restricted  # sqlglot is slow to import

    notice = (
        f"{counted(n_later, 'case')} came after the sample of {quoted(judge)} was drawn, and so "
        "cannot be corrected. Every result here leaves such cases out, until "
        "`dxduck review --sample` draws some of them."
    )
    log.warning("%s", notice)
    restricted = Restricted(engine, CaseSet(reached, parameters), is_group=False)
    restricted.cohort = " ".join(filter(None, [engine.cohort, notice]))
    return restricted


def refuse_misfits(options: Mapping[str, object]) -> None:
    reasons = {
        "method": "it has a test of its own",
        "test": "a corrected table holds no counts of cases",
    }
    for name, reason in reasons.items():
        if options.get(name):
            raise DxduckError(f"--audit cannot honour --{name}: {reason}. Drop one of the two.")


def require_auditable(metric: Metric) -> None:
    if not metric.is_auditable:
        raise DxduckError(
            f"--audit cannot correct {metric.name}, a mean over every text that is listed: a "
            "sample of the cases lists fewer texts. Use macro_sensitivity, or a pooled rate."
        )


def beside_tests(results: Iterable[Result]) -> pd.DataFrame:
    """Return the columns that an audit adds to its tests; other tests get none."""
    rows = pd.DataFrame(
        {
            "estimate_a" + UNAUDITED: each.unaudited[0],
            "estimate_b" + UNAUDITED: each.unaudited[1],
            "difference" + UNAUDITED: each.unaudited[0] - each.unaudited[1],
            "n_audited": each.n_audited,
        }
        if isinstance(each, AuditedResult)
        else {}
        for each in results
    )
    return rows.astype({"n_audited": "Int64"}) if "n_audited" in rows else rows
