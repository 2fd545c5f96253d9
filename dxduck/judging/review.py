"""Choose what a person should judge, and write it as a file that gives nothing else away.

Near spellings are those with a token-set ratio of 80 or more. The ontology's path between two texts
is shown only in a doubtful review by someone with no sample, so that an audit stays blind. A new
draw takes other cases, and drops any earlier draw of which the person has judged nothing.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from rapidfuzz import fuzz, process, utils

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.output import replacing
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.judging.by_rules import RULES
from dxduck.judging.review_file import writer_of
from dxduck.judging.review_page import page
from dxduck.judging.review_return import draws
from dxduck.options.judging import ReviewOptions
from dxduck.read.staging.verdict_files import STAMP_COLUMN, Stamp
from dxduck.store import answer_rulings, judges
from dxduck.store.attributes import find_attribute
from dxduck.store.file import StudyFile

_NEAR = 80  # of 100. Two short names that share only "syndrome" score about 70.
_NEAR_STEPS = 2  # in the ontology, or as far as its credit reaches
_NEARNESS = {"narrower": 2, "broader": 2, "sibling": 1}
_SHOWN = ["case_id", "reference", "reference_label", "listed", "listed_label"]


def write_review(file: StudyFile, output: Path, options: ReviewOptions) -> pd.DataFrame:
    _check(output, options)
    name = options["judge"]
    if not options["sample"]:
        with file.reading() as database:
            if options["sample"] == 0 and not draws(database, name):
                raise DxduckError(f"{quoted(name)} has no sample yet, so --sample is at least 1.")
            rows = _rows(database, options)
            if rows.empty:
                log.warning(
                    "There is nothing for %s to judge, so no file is written.", quoted(name)
                )
                return rows
            with replacing(output) as draft:
                _write(database, rows, draft, output, options)
    else:
        # The file appears only once its draw is stored.
        with replacing(output) as draft, file.locked() as database, file.transaction(database):
            _draw(database, name, options["sample"], options["seed"])
            rows = _rows(database, options)
            _write(database, rows, draft, output, options)
    log.info(
        "Wrote %s: %s on %s. %s with `dxduck verdicts --judge` and the name %s.",
        output,
        counted(len(rows), "item" if _is_page(output) else "row"),
        counted(rows["case_id"].nunique(), "case"),
        "Load the file that it saves" if _is_page(output) else "Once it is filled in, load it",
        quoted(name),
    )
    return rows


def _is_page(output: Path) -> bool:
    return output.suffix.lower() in (".html", ".htm")


def _write(
    database: Database, rows: pd.DataFrame, draft: Path, output: Path, options: ReviewOptions
) -> None:
    stamp = Stamp(options["judge"], is_settling=bool(options["between"]))
    if n_cases := options["sample"]:
        draw = draws(database, stamp.judge)[-1]
        stamp = replace(stamp, n_cases=n_cases, seed=options["seed"], draw=draw)
    if not _is_page(output):
        # A third reviewer's sheet needs the stamp to decide before the two.
        stamped = rows.assign(**{STAMP_COLUMN: str(stamp)}) if stamp.is_settling else rows
        writer_of(output)(stamped, draft)
        return
    if rows.empty:
        raise DxduckError("The cases drawn have nothing left to judge. Give a larger --sample.")
    names = [find_attribute(database, name).attribute for name in options["show"]]
    attributes = database.query("review.attributes", names=names)
    draft.write_text(page(rows, attributes, stamp, output, options), encoding="utf-8")


def _check(output: Path, options: ReviewOptions) -> None:
    if options["doubtful"] and options["sample"] is not None:
        raise DxduckError(
            "Give --sample or --doubtful, not both: doubtful pairs are no random sample. "
            "--limit shortens their list."
        )
    if options["between"] and (options["doubtful"] or options["sample"] is not None):
        raise DxduckError("--between takes every disagreement, so give no --sample or --doubtful.")
    if options["show"] and not _is_page(output):
        raise DxduckError("--show needs a page. Name an .html file.")
    if options["limit"] is not None and not options["doubtful"]:
        raise DxduckError("--limit needs --doubtful. For fewer cases, give --sample.")
    if options["limit"] is not None and options["limit"] < 1:
        raise DxduckError("--limit is at least 1.")
    if options["sample"] is not None and options["sample"] < 0:
        raise DxduckError("--sample is at least 1, or 0 for what the earlier draws still lack.")
    if options["judge"] == RULES:
        raise DxduckError(f"{quoted(RULES)} is the built-in judge. Give --judge a person's name.")
    if output.exists():
        raise DxduckError(f"{output} exists, and may hold verdicts. Name another.")


def _draw(database: Database, name: str, n_cases: int, seed: int) -> None:
    n_dropped = database.value("review.drop_unjudged_draws", judge=name)
    n_left = database.value("review.n_undrawn", judge=name)
    if n_cases > n_left:
        raise DxduckError(
            f"--sample is {n_cases:,}, but the study has {counted(n_left, 'scored case')} with "
            f"lists to draw for {quoted(name)}. Ask for fewer."
        )
    database.run("review.frame", judge=name)
    database.run("review.draw", judge=name, n_cases=n_cases, seed=str(seed))
    log.info("Drew %s of %s at random.", f"{n_cases:,}", counted(n_left, "case"))
    if n_dropped:
        earlier = counted(n_dropped, "case")
        log.warning("This takes the place of %s drawn earlier and never judged.", earlier)


def _disputants(database: Database, options: ReviewOptions) -> list[str]:
    names = set(judges.names_in(options["between"] or ()))
    if len(names) == 1 or options["judge"] in names:
        raise DxduckError("--between names two judges, as A,B, and --judge a third.")
    return [judges.find(database, name).judge for name in sorted(names)]


def _rows(database: Database, options: ReviewOptions) -> pd.DataFrame:
    judges.check_name(database, judges.Judge(options["judge"], "person", None, None))
    if options["answers"]:
        return _answer_rows(database, options)
    shared = {
        name: statement(f"judging.{name}").rstrip(";") for name in ("comparisons", "term_names")
    }
    rows = database.fetch(
        statement("review.rows", **shared),
        {
            "judge": options["judge"],
            "seed": str(options["seed"]),
            "sample": options["sample"],
            "near_steps": _NEAR_STEPS,
            "between": _disputants(database, options),
        },
    )
    if options["doubtful"] and len(rows):
        rows = _doubtful(rows)[: options["limit"]]
    shown = [name for name in _SHOWN if not name.endswith("_label") or rows[name].notna().any()]
    # The path would tell an auditor what another judge holds.
    is_blinded = not options["doubtful"] or database.value(
        "review.is_auditor", judge=options["judge"]
    )
    if not is_blinded and rows["path"].notna().any():
        shown.append("path")
    return rows[shown].assign(verdict=None, grade=None, note=None).reset_index(drop=True)


def _answer_rows(database: Database, options: ReviewOptions) -> pd.DataFrame:
    answer_rulings.require_answers(database)
    rows = database.fetch(
        statement("review.answers", unruled=statement("answer_rulings.unruled").rstrip(";")),
        {
            "judge": options["judge"],
            "seed": str(options["seed"]),
            "sample": options["sample"],
            "is_doubtful": options["doubtful"],
            "between": _disputants(database, options),
        },
    )
    return rows[: options["limit"]].assign(rank=None, grade=None, note=None)


def _doubtful(rows: pd.DataFrame) -> pd.DataFrame:
    listed, reference = (
        [label if isinstance(label, str) else text for text, label in rows[columns].to_numpy()]
        for columns in (["listed", "listed_label"], ["reference", "reference_label"])
    )
    nearness = process.cpdist(
        listed, reference, scorer=fuzz.token_set_ratio, processor=utils.default_process
    )
    rows = rows.assign(kinship=rows["relation"].map(_NEARNESS).fillna(0))
    is_near = (nearness >= _NEAR) | (rows["kinship"] > 0)
    doubtful = rows[rows["is_disputed"] | (~rows["is_same_name"] & is_near)]
    return doubtful.sort_values(["kinship", "n_hits"], ascending=False, kind="stable")
