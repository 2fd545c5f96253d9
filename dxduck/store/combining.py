"""Add a source that follows others. sql/derive/combined_entries.sql applies its rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, counted, listed, log, quoted, require_choice
from dxduck.db.database import Database
from dxduck.store.sources import (
    ROLES,
    all_sources,
    check_members,
    cut_at_even_odds,
    find_non_cohort,
    remove,
    save,
    source_or_members,
)

_OF_WHOLE_LISTS = ("fusion", "mean")
RULES = ("union", "intersection", "vote", *_OF_WHOLE_LISTS)


@dataclass(frozen=True)
class _Scale:
    source: str
    has_probabilities: bool
    is_scoped: bool
    is_classifier: bool


def combine(
    database: Database,
    name: str,
    members: Sequence[str],
    rule: str,
    at_least: int | None,
    role: str,
    replace: bool,
) -> None:
    require_choice("rule", rule, RULES)
    require_choice("role", role, ROLES)
    found = [each for member in members for each in find_non_cohort(database, member)]
    replaced = source_or_members(all_sources(database), name)
    if len(set(found)) != len(found) or len(found) < 2 or set(replaced) & set(found):
        raise DxduckError("Name the new source, then two or more different sources to combine.")
    if rule == "vote":
        at_least = len(found) // 2 + 1 if at_least is None else at_least
        if not 1 <= at_least <= len(found):
            raise DxduckError(f"--at-least must be from 1 to {len(found)}, the members' number.")
        log.info("A diagnosis needs %d of %d votes.", at_least, len(found))
    elif at_least is not None:
        raise DxduckError("--at-least belongs to --rule vote.")

    if replaced:
        if not replace:
            raise DxduckError(f"The study has a source {quoted(name)}. Add --replace, or rename.")
        if any(old.has_settings for old in replaced):
            log.warning("The earlier cut-off and --only of %s no longer apply.", quoted(name))
        if n_loaded := sum(old.layout != "combined" for old in replaced):
            loaded = counted(n_loaded, "loaded source")
            log.warning("--replace removes %s named %s.", loaded, quoted(name))
        remove(database, name)
    source_id = save(
        database,
        name,
        None,
        role=role,
        absent="skip",
        layout="combined",
        has_ranks=False,
        has_scores=rule in _OF_WHOLE_LISTS,
        is_lower_better=rule == "mean" and found[0].is_lower_better,
        rule=rule,
        at_least=at_least,
        depth=1 + max(member.depth for member in found),
    )
    database.run("sources.add_members", id=source_id, members=[each.source_id for each in found])
    check_members(database)
    scales = [_Scale(*row) for row in database.run("sources.scales", id=source_id)]
    if rule in _OF_WHOLE_LISTS and (n_cut := database.value("effects.n_cut", id=source_id)):
        log.info("--rule %s ignores the cut-off of %s.", rule, counted(n_cut, "member"))
    if rule == "mean":
        _settle_mean(database, name, scales)
    elif rule == "fusion":
        if classifiers := [each.source for each in scales if each.is_classifier]:
            raise DxduckError(
                "Fusion uses each list's ranks, and a classifier's one diagnosis is always first: "
                f"{listed(classifiers)}. Use --rule mean or --rule vote."
            )
    elif uncut := [member.source for member in found if not member.has_usual]:
        raise DxduckError(
            f"{quoted(uncut[0])} has no usual output yet. Set it with `dxduck cutoff`."
        )


def _settle_mean(database: Database, name: str, scales: Sequence[_Scale]) -> None:
    """Where the members score a fixed set of diagnoses, the whole list is no usual output."""
    others = [each.source for each in scales if not each.has_probabilities]
    if others:
        log.warning(
            "The scores of %s are not probabilities. The mean is sound only if all members use one "
            "scale, and it lists only the diagnoses that all of them score.",
            listed(others),
        )
    if not any(each.is_scoped for each in scales):
        return
    if others:
        log.warning("%s has no usual output until `dxduck cutoff` sets one.", quoted(name))
    else:
        cut_at_even_odds(database, name)
