"""--label beside lists: a column with each case's true diagnosis becomes a reference."""

from dataclasses import replace

from dxduck.common.messages import DxduckError, quoted
from dxduck.read.cells.table import Table
from dxduck.read.checks.single_names import refuse_lists
from dxduck.read.layouts.plan import Plan


def with_truth(table: Table, header: str, plan: Plan, alternatives: str | None) -> Plan:
    role = table.used.get(label) if (label := table.lookup(header)) else None
    if role not in (None, "label"):
        raise DxduckError(f"{quoted(header)} is the label, and cannot also be the {role} column.")
    truth = table.named(header, "label")

    def stage() -> None:
        refuse_lists(
            table, truth, alternatives, "Load that column by itself with --role reference and"
        )
        plan.stage()
        if table.run("layouts.has_source", name=truth.header):
            raise DxduckError(f"{quoted(header)} is the label, and cannot also name a source.")
        table.run("layouts.truth", {"label": str(truth)}, name=truth.header)

    return replace(plan, stage=stage, implied_reference=truth.header)
