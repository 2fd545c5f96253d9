"""Open a study as a command's options ask: on some cases, by some judges, or with an audit."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, cast

from dxduck.analysis import notices
from dxduck.analysis.selection import as_list
from dxduck.common.messages import DxduckError, log
from dxduck.db.engine import Engine
from dxduck.options.shared import Auditing, Restricting

if TYPE_CHECKING:  # it imports scipy, which is slow
    from dxduck.analysis.audit import Audit


class StudyAccess(ABC):
    conditions: tuple[str, ...] = ()  # those that `where` has added

    @abstractmethod
    def reading(self) -> AbstractContextManager[Engine]:
        """Open the whole study, whatever `where` has said."""

    def judged_by(self, judges: Sequence[str]) -> AbstractContextManager[Engine]:
        """Open the whole study as these judges alone score it."""
        raise DxduckError(
            "Scoring by chosen judges matches every entry anew, which only a study's own file "
            "can do. Run this on the file that was exported."
        )

    @contextmanager
    def restricted(
        self, where: str | None = None, judges: Sequence[str] | None = None
    ) -> Iterator[Engine]:
        """Open the study on the cases that meet its own conditions and this one.

        With `judges`, only their verdicts count; with an empty list, nobody's.
        """
        conditions = self.conditions if where is None else (*self.conditions, where)
        with self.reading() if judges is None else self.judged_by(judges) as engine:
            if conditions:
                from dxduck.analysis import restriction

                yield restriction.where(engine, conditions)
            else:
                yield engine

    @contextmanager
    def scored(self, options: Restricting) -> Iterator[Engine]:
        """Open the study as a command's options ask. An auditor is not among its judges."""
        chosen = as_list(options["judge"])
        judges = chosen or None
        audit = cast(Auditing, options).get("audit")
        if audit is not None:
            from dxduck.analysis.audit import auditors_in, corrected_judges, within_reach

            auditors = auditors_in(audit)
            with self.reading() as engine:
                judges = corrected_judges(engine, auditors, chosen)
        with self.restricted(options["where"], judges) as engine:
            if audit is not None:
                with self.reading() as whole:
                    engine = within_reach(engine, whole, auditors[0])
            engine.judges = chosen
            engine.is_audited = audit is not None
            for notice in notices.judge_notices(engine):
                log.warning("%s", notice)
            yield engine

    @contextmanager
    def auditing(self, options: Auditing) -> Iterator["Audit | None"]:
        """Open the audit that the options ask for, if any."""
        if options["audit"] is None:
            yield None
            return
        from dxduck.analysis.audit import Audit, auditors_in, refuse_misfits

        refuse_misfits(options)
        auditors = auditors_in(options["audit"])
        with self.judged_by(auditors) as engine:
            audit = Audit(auditors, engine)
            for caution in audit.cautions:
                log.warning("%s", caution)
            yield audit
