"""Which columns each result shows to a person, and in how many tables."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dxduck.analysis.answer_metrics import count_without
from dxduck.analysis.caveats import SEPARATOR
from dxduck.analysis.kind import Kind, StudyKind, attached_kind
from dxduck.analysis.notices import WEIGHTED_AREA_CAUTION
from dxduck.common.messages import and_list, listed
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import UNAUDITED, Table
from dxduck.present.cells import SYNONYMS, Block, block, measures_in_units, number, plain
from dxduck.store.judges import GIVEN

Layout = Callable[[pd.DataFrame], list[Block]]
# In the order of Fraser, Naimi and Long's Figure 4.
FIGURE_4 = ["sensitivity", "comprehensiveness", "specificity", "ppv", "relevance"]
AUDITED = ["comprehensiveness", "relevance", "top1"]  # what stands for an audit where few fit
CAUSES = ["top1", "pccc", "csmf_accuracy"]
OF_ANSWERS = {
    Table.ORDERED: "Ordered classes",
    Table.MEASURES: "Cost and other measures",
    Table.CONFIDENCE: "Stated confidence",
}
MEMBERS_LEFT_OUT = "The mean leaves such members out, which can bias it."
_SIZES = {Table.ORDERED: "n_with_order", Table.CONFIDENCE: "n_with_confidence"}
MACRO_RATES = ["macro_sensitivity", "macro_specificity", "macro_ppv", "macro_f1"]
_CELLS = ["tp", "fp", "fn", "tn"]
_DIAGNOSIS = ["diagnosis", "diagnosis_name"]
_TEST = ["statistic", "p_value", "p_adjusted"]
_OF_DIAGNOSES = Table.FURTHER, Table.CALIBRATION, Table.REGIONS
_MOST_NAMED = 4
_CONFUSION = "Confusion matrix"
OF_MEMBERS = "Readers and runs behind each mean"
_OF_YES_NO = ["sensitivity", "specificity", "ppv", "npv"]
_FURTHER_OF_YES_NO = ["accuracy", "lr_positive", "lr_negative", "kappa"]
# A terminal's headings, where a column's name alone would mislead or is not its field's word.
_WEIGHTED = {"specificity": "specificity (weighted)", "auc": "auc (weighted)"}
_HEADINGS = {
    Kind.SCORED: SYNONYMS,
    Kind.ONE_ANSWER: {"top1": "accuracy (top1)"},
    Kind.GRADES: {"top1": "accuracy (top1)"},
    Kind.LISTS: {"specificity": _WEIGHTED["specificity"]},
}
AT_CUTOFF = (
    "These rates count the classes that pass a source's cut-off, while accuracy counts its "
    "likeliest class. To count that class here too, run `dxduck cutoff` with --top 1."
)
_CAVEAT = re.compile(
    r"(?P<metrics>[\w, ]+): (?P<reason>.*?)(?: in (?P<members>\d+ of \d+ members))?"
)
# The reasons that qualify a value, and do not explain a lack.
_OF_A_VALUE = ("0 for want", "no guide")
_GAP_TESTS = "Each p-value is of an unpaired test, and is not corrected for the number of gaps."
_NEEDS_OF_CAUSES = (
    "pccc and csmf_accuracy need a reference with one diagnosis per case, and two or more in all."
)


def metrics_in(table: Table, first: Sequence[str] = ()) -> list[str]:
    """Return the metrics that the registry puts in a table, after those named to come first."""
    return list(dict.fromkeys([*first, *(metric.name for metric in registry.shown_in(table))]))


def rank_metrics(rows: pd.DataFrame) -> list[str]:
    """Return those that say something new of a summary's lists: no top-k past the longest."""
    longest = _longest(rows)
    if longest == 1:
        return ["top1"]
    metrics = registry.shown_in(Table.RANKS)
    tops = {each.name: each.form.k for each in metrics if isinstance(each.form, forms.HitWithin)}
    return [name for name in metrics_in(Table.RANKS, list(tops)) if tops.get(name, 1) <= longest]


def _longest(rows: pd.DataFrame) -> int:
    return int(max(rows["greatest_rank"].dropna(), default=1))


def query(rows: pd.DataFrame) -> list[Block]:
    return [plain(rows)]


def changes(rows: pd.DataFrame) -> list[Block]:
    """The diagnoses or cases of `diff`, with each name moved beside its code."""
    if "diagnosis_name" not in rows:
        return query(rows)
    columns = [name for name in rows.columns if name != "diagnosis_name"]
    if rows["diagnosis_name"].notna().any():
        columns.insert(columns.index("diagnosis") + 1, "diagnosis_name")
    return query(rows[columns])


def summary(rows: pd.DataFrame) -> list[Block]:
    """Each reference's tables, headed for a terminal."""
    blocks = []
    for reference, part in rows.groupby("reference", sort=False):
        kind = attached_kind(rows, str(reference))
        found = summary_of(part, kind)
        place = next(n for n, each in enumerate(found) if each.title != _CONFUSION)
        notes = [found[place].note, *kind.guesses]
        if kind.kind == Kind.SCORED:
            notes.insert(0, "Recall is sensitivity; precision is PPV.")
        found[place] = replace(found[place], note="\n".join(filter(None, notes)))
        blocks += [_headed(each, _HEADINGS.get(kind.kind, {})) for each in found]
    return blocks


def _headed(shown: Block, headings: Mapping[str, str]) -> Block:
    return replace(shown, headers=[headings.get(name, name) for name in shown.headers])


def summary_of(rows: pd.DataFrame, kind: StudyKind) -> list[Block]:
    """The tables of one reference, with the measures of its kind of study and no others."""
    is_single = rows["n_diagnoses"].max() == 1
    layout = _lists
    metrics = ["sensitivity", "specificity", "ppv", "top1"]
    if "n_audited" in rows:
        layout = _audited
        metrics = ["top1"] if kind.has_one_answer else AUDITED
    elif is_single:
        layout = _classifier
        metrics = ["sensitivity", "specificity", "ppv"]
        if kind.kind != Kind.YES_NO:
            metrics.append("auc")
        metrics += metrics_in(Table.REGIONS)
    elif kind.has_causes:
        metrics = CAUSES
    elif kind.has_one_answer:
        metrics = ["top1"]
    if kind.has_one_answer and layout is _lists:
        layout = _one_answer
    marked = _marked(rows)
    blocks = layout(marked, kind, f"against {rows['reference'].iloc[0]}")
    further = of_answers(marked)
    if kind.kind == Kind.GRADES:  # the weighted kappas lead
        blocks = [*further[:1], *blocks]
        further = further[1:]
    spread = "auc" if is_single else "top1"
    if kind.kind == Kind.YES_NO:
        spread = "sensitivity"
    blocks += [*further, *_members(marked, spread)]
    if "gap_to" in rows and rows["group"].nunique() > 1:
        others = rows[rows["group"] != rows["gap_to"]]
        metrics = [
            *metrics,
            *(m.name for m in registry.among(rows.columns) if m.table in OF_ANSWERS),
        ]
        gaps = [f"{metric}_gap{end}" for metric in metrics for end in ("", "_p")]
        note = _GAP_TESTS if others.columns.isin(gaps[1::2]).any() else ""
        keys = ["source", "group", "gap_to"]
        blocks.append(block(others, keys, gaps, "Gaps to the largest group", note))
    return blocks


def of_answers(rows: pd.DataFrame) -> list[Block]:
    """The measures and the stated confidence, with the cases that lack them where any do."""
    blocks = []
    for table, title in OF_ANSWERS.items():
        metrics = [each for each in registry.among(rows.columns) if each.table is table]
        names = [each.name for each in metrics]
        counts = list(dict.fromkeys(map(count_without, metrics)))
        if not names or (measured := rows[rows[counts].notna().any(axis=1)]).empty:
            continue
        counts = [name for name in counts if measured[name].any()]
        if table is not Table.MEASURES and "n_audited" in measured:
            measured = _over_unaudited(measured, names)
            title = f"{title}, audited"
        elif table is Table.CONFIDENCE:
            names += ["stated_confidence", "share_right"]
        size = _SIZES.get(table, "n_cases")
        keys, columns = ["source", "group", "value"], [size, *counts, *names]
        blocks.append(block(measured, keys, columns, title, keep_empty=True))
    return blocks


def _members(rows: pd.DataFrame, metric: str) -> list[Block]:
    """The spread of the readers or runs behind each mean."""
    if "n_members" not in rows or (rows := rows[rows["n_members"].notna()]).empty:
        return []
    metric = metric if rows.reindex(columns=[metric]).notna().any(axis=None) else "sensitivity"
    columns = ["n_members", f"{metric}_min", f"{metric}_max"]
    columns += ["same_first", "right_in_every_run", "right_in_any_run"]
    note = "The audit does not correct this table." if "n_audited" in rows else ""
    return [block(rows, ["source", "group"], columns, OF_MEMBERS, note)]


def _sizes(rows: pd.DataFrame) -> list[str]:
    """Weights make the cases worth fewer."""
    is_weighted = "effective_n" in rows and (rows["effective_n"] < rows["n_cases"] - 0.05).any()
    return ["n_cases", "effective_n"] if is_weighted else ["n_cases"]


def _marked(rows: pd.DataFrame) -> pd.DataFrame:
    if "is_small" not in rows:
        return rows
    return rows.assign(group=rows["group"] + rows["is_small"].map({True: " (small)", False: ""}))


def _causes(rows: pd.DataFrame, kind: StudyKind) -> tuple[list[str], str]:
    """Return the columns of causes of death, if they are wanted, and why some rows lack them."""
    if not kind.has_causes:
        return [], ""
    are_lacking = rows.loc[rows["mrr"].notna(), "pccc"].isna().any()
    return ["n_causes", *metrics_in(Table.CAUSES)], _NEEDS_OF_CAUSES if are_lacking else ""


def is_cut_elsewhere(rows: pd.DataFrame, kind: StudyKind) -> bool:
    """Of one answer per case: whether a cut-off keeps other classes than the likeliest one."""
    follows_first = np.allclose(rows["sensitivity"].astype(float), rows["top1"].astype(float))
    is_first_alone = follows_first and np.allclose(rows["mean_list_length"].astype(float), 1)
    return kind.has_class_scores and not is_first_alone


def _one_answer(rows: pd.DataFrame, kind: StudyKind, against: str) -> list[Block]:
    keys = ["source", "group"]
    causes, note = _causes(rows, kind)
    rates = MACRO_RATES if kind.has_classes else []
    is_scored = kind.has_class_scores
    is_cut = is_cut_elsewhere(rows, kind)
    counts = ["n_with_reference", *_sizes(rows)[1:]]
    if not is_cut and rows["n_empty"].any():
        counts.append("n_empty")
    main = [*counts, "top1", *([] if is_cut else rates)]
    if is_scored:
        main.append("macro_auc")
    main += [*causes, "cannot_miss_sensitivity", "best_grade"]
    title = "One class per case" if kind.has_classes else "One answer per case"
    blocks = [block(rows, keys, main, f"{title} {against}", note)]
    if is_cut and rates and len(cut := rows[rows[rates].notna().any(axis=1)]):
        blocks.append(block(cut, keys, rates, "At the cut-off", AT_CUTOFF))
    # Among all the classes, the right one is sure to be.
    deeper = [f"top{k}" for k in (3, 5, 10) if is_scored and k < _longest(rows)]
    return [*blocks, block(rows, keys, deeper, "Among the likeliest classes")] if deeper else blocks


def _lists(rows: pd.DataFrame, kind: StudyKind, against: str) -> list[Block]:
    keys = ["source", "group"]
    figure_4 = [*_sizes(rows), *metrics_in(Table.USUAL, FIGURE_4)]
    if np.allclose(rows["relevance"], rows["relevance_with_empty"], 0, 1e-12, equal_nan=True):
        figure_4.remove("relevance_with_empty")
    lists = metrics_in(Table.LISTS, ["mean_list_length", "n_empty", "n_unscored"])
    causes, of_causes = _causes(rows, kind)
    ranks = ["n_with_reference", *rank_metrics(rows), *causes]
    areas = metrics_in(Table.AREAS, ["auc", "observed_share"])
    parts = [
        ("mean_list_length", figure_4, f"Usual output {against}", ""),
        ("mean_list_length", lists, "Lists", ""),
        ("mrr", ranks, f"Ranks {against}", of_causes),
        ("auc", areas, "Weighted ROC", WEIGHTED_AREA_CAUTION),
    ]
    return [
        block(rows[rows[needed].notna()], keys, columns, title, note)
        for needed, columns, title, note in parts
        if rows[needed].notna().any()
    ] or [block(rows, keys, ["n_cases", "n_unscored"], against.capitalize())]


def _audited(rows: pd.DataFrame, kind: StudyKind, against: str) -> list[Block]:
    """The corrected values over the unaudited ones."""
    keys = ["source", "group", "value"]
    usual = metrics_in(Table.USUAL, FIGURE_4)
    if rows["relevance" + UNAUDITED].equals(rows["relevance_with_empty" + UNAUDITED]):
        usual.remove("relevance_with_empty")
    tables = {
        "Ranks": rank_metrics(rows),
        "Usual output": usual,
        "Lists and areas": [*metrics_in(Table.LISTS), *metrics_in(Table.AREAS)],
    }
    if kind.has_one_answer:
        tables = {"One answer per case": ["top1", "cannot_miss_sensitivity", "best_grade"]}
    blocks = []
    for title, names in tables.items():
        scored = [name for name in names if rows.filter([name + UNAUDITED]).notna().any(axis=None)]
        shown = [each.name for each in registry.among(scored) if each.is_auditable]
        if shown:
            columns = [*_sizes(rows), "n_audited", *shown]
            title = f"{title} {against}, audited"
            blocks.append(
                block(_over_unaudited(rows, shown), keys, columns, title, keep_empty=True)
            )
    return blocks or [block(rows, keys, ["n_cases", "n_audited"], against.capitalize())]


def _over_unaudited(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Follow each row by one of its unaudited values."""
    both = pd.concat([rows.assign(value="corrected"), _unaudited(rows, names)])
    return both.sort_index(kind="stable").astype({"n_audited": "Int64"})


def _unaudited(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    values = {name: rows[name + UNAUDITED] for name in names}
    return rows.filter(items=["source", "group", "n_cases"]).assign(value="unaudited", **values)


def _classifier(rows: pd.DataFrame, kind: StudyKind, against: str) -> list[Block]:
    keys = ["source", "group"]
    first = rows.iloc[0]
    if kind.kind == Kind.YES_NO:
        title, main, further, calibration = "Yes/no tests", _OF_YES_NO, _FURTHER_OF_YES_NO, []
        weighted = "weighted " if "effective_n" in _sizes(rows) else ""
        baseline = f"The {weighted}prevalence is {number('prevalence', first['prevalence'])}."
    else:
        title = "Classifiers"
        calibration = metrics_in(Table.CALIBRATION)
        main = metrics_in(Table.DIAGNOSES, ["sensitivity", "ppv", "specificity", "accuracy"])
        main.append("average_precision")
        further = [name for name in metrics_in(Table.FURTHER) if name not in main]
        no_skill = ["AUC 0.500", f"average precision {number('auc', first['prevalence'])}"]
        if rows["accuracy"].notna().any():
            no_skill.insert(0, f"accuracy {number('accuracy', first['no_skill_accuracy'])}")
        baseline = f"No skill: {', '.join(no_skill)}."
    notes = [baseline if rows["prevalence"].nunique() == 1 else "", caveats(rows, keys, main)]
    note = "\n".join(filter(None, notes))
    blocks = [
        block(rows, keys, [*_sizes(rows), *main], f"{title} {against}", note, keep_empty=True)
    ]
    for part, names, title in [
        (rows, further, "Further measures"),
        # A call of 0 or 1 is no probability.
        (rows[~rows["source"].isin(kind.yes_no_sources)], calibration, "Calibration"),
        (rows, metrics_in(Table.REGIONS), regions_title(rows)),
    ]:
        if part.filter(items=names).notna().any(axis=None):
            blocks.append(block(part, keys, names, title, caveats(part, keys, names)))
    if len(cut := rows[rows["tp"].notna()]):
        sides = [
            cut.assign(called="positive", present=cut["tp"], absent=cut["fp"]),
            cut.assign(called="negative", present=cut["fn"], absent=cut["tn"]),
        ]
        matrix = pd.concat(sides).sort_index(kind="stable")
        blocks.insert(0, block(matrix, [*keys, "called"], ["present", "absent"], _CONFUSION))
    return blocks


def regions_title(rows: pd.DataFrame) -> str:
    floors = {
        "specificity_from": "the area from specificity {:g}% up",
        "at_specificity": "sensitivity at specificity {:g}%",
        "at_sensitivity": "specificity at sensitivity {:g}%",
    }
    parts = [text.format(100 * rows[name].max()) for name, text in floors.items() if name in rows]
    return f"Parts of the ROC curve: {'; '.join(parts)}"


def caveats(rows: pd.DataFrame, keys: Sequence[str], metrics: Collection[str]) -> str:
    """Say once why each of these metrics has no value, and of which rows."""
    about: dict[tuple[tuple[str, ...], str, str | None], list[str]] = {}
    for row in rows.reindex(columns=[*keys, "caveats"]).dropna(subset="caveats").itertuples(False):
        *names, text = (str(value) for value in row if pd.notna(value))
        for clause in filter(None, map(_CAVEAT.fullmatch, text.split(SEPARATOR))):
            if shown := tuple(name for name in clause["metrics"].split(", ") if name in metrics):
                key = shown, clause["reason"], clause["members"]
                about.setdefault(key, []).append(", ".join(names))
    return "\n".join(_caveat(*key, listed(names, _MOST_NAMED)) for key, names in about.items())


def _caveat(metrics: Sequence[str], reason: str, members: str | None, whose: str) -> str:
    start = f"For {members} in {whose}" if members else f"For {whose}"
    if reason.startswith(_OF_A_VALUE):
        return f"{start}, {and_list(metrics)} {'are' if len(metrics) > 1 else 'is'} {reason}."
    names = and_list(metrics, "or")
    mean = f" {MEMBERS_LEFT_OUT}" if members else ""
    return f"{start}, there is no {names}: {reason}.{mean}"


def diagnoses(rows: pd.DataFrame) -> list[Block]:
    main = metrics_in(Table.DIAGNOSES, ["n_test", "n_reference", *_CELLS, "sensitivity", "ppv"])
    further = [name for table in _OF_DIAGNOSES for name in metrics_in(table)]
    return _per_pair(_marked(rows), [*_DIAGNOSIS, "group"], [*main, *further, "n_audited", *_TEST])


def curve(rows: pd.DataFrame) -> list[Block]:
    rates = ["sensitivity", "specificity", "ppv", *_CELLS, "mean_list_length"]
    if "greatest_rank" in rows:
        rows = rows[rows["k"] <= _longest(rows)]
    blocks = _per_pair(_marked(rows), ["group", "threshold", "k"], ["hit_rate", "ndcg", *rates])
    headings = {} if "diagnosis" in rows else _WEIGHTED
    return [_headed(each, headings) for each in blocks] or [plain(rows)]


def _per_pair(rows: pd.DataFrame, keys: list[str], columns: list[str]) -> list[Block]:
    return [
        block(part, keys, columns, f"{source} against {reference}", caveats(part, keys, columns))
        for (source, reference), part in rows.groupby(["source", "reference"], sort=False)
    ]


def tests(rows: pd.DataFrame) -> list[Block]:
    """The results of compare, on-curve, diff and test: a table for each two sources."""
    if "is_main" in rows:
        rows = rows[rows["is_main"]]
    columns = ["specificity", "estimate_a", "estimate_b", "estimate_old", "estimate_new"]
    columns += ["difference", "difference" + UNAUDITED, "method"]
    if rows["method"].str.startswith("or").any():  # papers quote Obuchowski and Rockette's F
        columns += ["statistic", "df"]
    columns += ["p_value", "p_adjusted", "p_wilcoxon", "n_cases", "n_audited", "gate"]
    sides = [side for side in ("source_a", "source_b", "new", "old") if side in rows]
    if not sides:
        return [block(rows, [], [*columns, "statistic"], note=_notes(rows))]
    a, b = ("A", "B") if "source_a" in rows else ("new", "old")
    keys = ["group", "metric", *_DIAGNOSIS]
    return [
        measures_in_units(
            block(_weighted(part), keys, columns, f"{one} ({a}) less {other} ({b})", _notes(part)),
            part,
        )
        for (one, other), part in rows.groupby(sides, sort=False)
    ]


def _weighted(rows: pd.DataFrame) -> pd.DataFrame:
    """Mark the tests of whole lists whose names are also those of one diagnosis's measures."""
    return rows.assign(
        metric=rows["metric"].where(rows["diagnosis"].notna(), rows["metric"].replace(_WEIGHTED))
    )


def _notes(rows: pd.DataFrame) -> str:
    """Give each note once, after the rows that it is about. A lone diagnosis needs no naming."""
    labels = rows.reindex(columns=["metric", *_DIAGNOSIS]).astype(object)
    tests, names = labels["metric"].fillna(""), labels["diagnosis_name"].fillna(labels["diagnosis"])
    if names.nunique(dropna=False) > 1:
        tests = (tests + " " + names.fillna("")).str.strip()
    if "group" in rows:
        tests += " in " + rows["group"]
    about: dict[str, list[str]] = {}
    for test, note in zip(tests, rows["note"], strict=True):
        about.setdefault(note, []).append(test)
    notes = [
        f"{', '.join(names)}: {note}.".removeprefix(": ") for note, names in about.items() if note
    ]
    for reason in rows.get("gate_reason", pd.Series()).dropna().unique():
        notes.insert(0, f"Failed: {reason}.")
    if "n_audited" in rows:
        notes.append("Each source and the difference are corrected apart, so they may not add up.")
    return "\n".join(notes)


def agreement(rows: pd.DataFrame) -> list[Block]:
    counts = ["n_both", "n_source_only", "n_reference_only", "n_neither", "n_pairs"]
    columns = [*counts, "agreement", "kappa", "fleiss_kappa", "ac1"]
    source, reference = rows[["source", "reference"]].iloc[0]
    title = f"Among {source}" if source == reference else f"{source} against {reference}"
    overall = [
        "pooled_kappa",
        "kappa_linear",
        "kappa_quadratic",
        "pooled_fleiss_kappa",
        "pooled_ac1",
    ]
    return [
        block(rows, _DIAGNOSIS, columns, title),
        block(rows.head(1), [], overall, "Over all diagnoses"),
    ]


def threshold(rows: pd.DataFrame) -> list[Block]:
    first = rows.iloc[0]
    goal = [first["goal"]] if first["goal"] in ("fbeta", "youden", "cost") else []
    rates = ["sensitivity", "specificity", "ppv", "npv", "f1", *goal]
    held_out = rows.head(1)[[f"cv_{rate}" for rate in rates]].set_axis(rates, axis=1)
    title = f"Best for {first['source']} by {first['goal']}, on these cases (optimistic)"
    note = "Ten-fold cross-validation: each case is cut at the point chosen without it."
    has_bounds = rows.columns.str.endswith("_low").any()
    bounds = (
        "The interval allows for the choice of the threshold on these cases." if has_bounds else ""
    )
    return [
        block(rows, [*_DIAGNOSIS, "threshold", "top"], [*_CELLS, *rates], title, bounds),
        block(held_out, [], rates, "Expected on new cases", note),
    ]


def sources(rows: pd.DataFrame) -> list[Block]:
    columns = ["role", "layout", "n_cases", "n_entries", "absent", "cutoff", "only", "rule"]
    columns += ["members", "member_of", "condition", "file", "sha256"]
    short = rows.assign(sha256=rows["sha256"].astype("str").str[:12])
    return [block(short, ["source"], columns)]


def design(rows: pd.DataFrame) -> list[Block]:
    columns = ["n_cases", "total_weight", "effective_n"]
    return [block(rows, ["reference"], columns, note=" ".join(rows["fault"].dropna().unique()))]


def judges(rows: pd.DataFrame) -> list[Block]:
    counts = ["n_rulings", "n_yes", "n_no", *(n for n in ("n_blank", "n_graded") if rows[n].any())]
    columns = ["kind", "model", "added_on", *counts, "n_entries", "n_decided"]
    # Nothing says who gave the verdicts that came with the data.
    rows = rows.assign(kind=rows["kind"].mask(rows["judge"] == GIVEN, "unstated"))
    return [block(rows, ["judge"], columns, "Judges, in the order in which they decide")]


def judge_agreement(rows: pd.DataFrame) -> list[Block]:
    columns = [
        "n_entries",
        "agreement",
        "kappa",
        "n_only_a",
        "n_only_b",
        "confirmed",
        "more_lenient",
    ]
    note = (
        "Confirmed is the share of the later judge's yeses, or of the rules', that the other "
        "accepts."
    )
    if (is_one_sided := rows["kappa"].isna() & (rows["n_neither"] == 0)).any():
        note += (
            " Rules and ontologies never say no, so the matches that they miss are not counted "
            "here. A judge with no “no” has no agreement or kappa."
        )
        only_a, only_b = (rows[name].astype("Int64") for name in ("n_only_a", "n_only_b"))
        rows = rows.assign(
            agreement=rows["agreement"].mask(is_one_sided),
            n_only_a=only_a.mask(is_one_sided & (only_a == 0)),
            n_only_b=only_b.mask(is_one_sided & (only_b == 0)),
        )
    return [
        block(
            rows,
            ["judge_a", "judge_b"],
            columns,
            "Agreement of the judges, on the entries that both ruled on",
            note,
        )
    ]


def dictionary(rows: pd.DataFrame) -> list[Block]:
    """A table per view, whose first row describes the view itself."""
    columns = ["type", "meaning", "lineage"]
    return [
        block(part.iloc[1:], ["column"], columns, f"{view}: {part['meaning'].iloc[0]}")
        for view, part in rows.groupby("view", sort=False)
    ]


def measures(rows: pd.DataFrame) -> list[Block]:
    columns = ["meaning", "view", "range", "better", "methods"]
    return [
        block(part, ["metric"], columns, f"Per {level}")
        for level, part in rows.groupby("level", sort=False)
    ]


def validation(rows: pd.DataFrame) -> list[Block]:
    """A table of the first faults of each failed check, then the profile and the tally."""
    blocks = []
    columns = ["source", "file", "file_row", "value", "detail"]
    for (severity, status, name), part in rows.groupby(
        ["severity", "status", "check_name"], sort=False
    ):
        first = part.iloc[0]
        if status == "failed":
            more = " The view validation has more." if first["n_faults"] > 5 else ""
            title = f"{severity}: {name} ({first['n_faults']:,})"
            blocks.append(block(part.head(5), [], columns, title, first["remedy"] + more))
        elif part["detail"].notna().any():
            blocks.append(block(part, [], columns[:1] + columns[-1:], f"profile: {name}"))
    checks = rows.drop_duplicates(["suite", "check_name"])
    outcome = checks["status"].mask(checks["status"] == "failed", checks["severity"])
    order = ["error", "warning", "info", "passed", "not applicable"]
    tally = outcome.value_counts().reindex(order, fill_value=0)
    return [*blocks, block(tally.to_frame().T, [], order, "Checks")]
