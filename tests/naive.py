"""The rules of counting, written with sets and loops and no thought for speed."""

import random
from collections import namedtuple
from itertools import pairwise
from math import log2, sqrt
from statistics import mean as average
from statistics import variance

import pandas as pd
from sklearn import metrics

Entry = namedtuple("Entry", "rank score")


def random_rows(seed):
    """Return reference rows and scored rows with ties, duplicates, empty lists and absent cases."""
    rng = random.Random(seed)
    names, truth, listed = list("ABCDEFG"), [], []
    universal = ["U"] * (seed % 2)
    for number in range(rng.randint(8, 25)):
        case = f"c{number}"
        if number < 3 or rng.random() < 0.9:
            own = rng.sample(names[:6], rng.randint(0, 3)) + universal
            truth += [(case, name, rank) for rank, name in enumerate(own, 1)] or [
                (case, None, None)
            ]
        if number < 3 or rng.random() < 0.85:
            drawn = rng.choices(names[1:] + universal, k=rng.randint(number < 3, 6))
            rows = [(case, name, rng.randint(0, 10) / 10) for name in drawn]
            listed += rows or [(case, None, None)]
    return (
        pd.DataFrame(truth, columns=["case_id", "diagnosis", "rank"]),
        pd.DataFrame(listed, columns=["case_id", "diagnosis", "score"]),
    )


def div(a, b):
    return a / b if b else None


def mean(values):
    known = [value for value in values if value is not None]
    return average(known) if known else None


def weighted(rows, rate, weight):
    known = [row for row in rows if row[rate] is not None]
    return div(sum(row[rate] * row[weight] for row in known), sum(row[weight] for row in known))


class Naive:
    def __init__(self, truth, listed, threshold=None, top=None):
        self.truth = {case: [] for case in truth.case_id}
        for row in truth.dropna().sort_values("rank").itertuples():
            self.truth[row.case_id].append(row.diagnosis)
        self.lists = {}
        for case in self.truth:
            best = listed[listed.case_id == case].dropna().groupby("diagnosis").score.max()
            self.lists[case] = {n: Entry(int((best >= s).sum()), s) for n, s in best.items()}
        self.n_unscored = len(set(listed.case_id) - set(self.truth))
        self.names = sorted({n for c in self.truth for n in [*self.truth[c], *self.lists[c]]})
        self.usual = self.cut(threshold, top)

    def cut(self, threshold=None, top=None):
        return {
            case: {
                name
                for name, entry in entries.items()
                if (threshold is None or entry.score >= threshold) and entry.rank <= (top or 99)
            }
            for case, entries in self.lists.items()
        }

    def matches(self):
        for case, truth in self.truth.items():
            for name in self.usual[case] | set(truth):
                outcome = "FN" if name not in self.usual[case] else "TP" if name in truth else "FP"
                entry = self.lists[case].get(name, Entry(None, None))
                yield {"case_id": case, "diagnosis": name, "outcome": outcome, **entry._asdict()}

    def case_metrics(self, output=None):
        for case, truth in self.truth.items():
            said = (output or self.usual)[case]
            n = len(said & set(truth))
            first = min((e.rank for x, e in self.lists[case].items() if x in truth), default=None)
            yield {
                "case_id": case,
                "n_test": len(said),
                "n_reference": len(truth),
                "n_matches": n,
                "comprehensiveness": div(n, len(truth)),
                "relevance": div(n, len(said)),
                "relevance_with_empty": div(n, len(said)) if said or not truth else 0,
                "first_match_rank": first,
                "reciprocal_rank": (1 / first if first else 0) if truth else None,
            }

    def table(self, name, output):
        has = {case for case, truth in self.truth.items() if name in truth}
        said = {case for case in self.truth if name in output[case]}
        tp, fp, fn = len(has & said), len(said - has), len(has - said)
        tn = len(self.truth) - tp - fp - fn
        return {
            **{"diagnosis": name, "tp": tp, "fp": fp, "fn": fn, "tn": tn},
            "sensitivity": div(tp, tp + fn),
            "specificity": div(tn, tn + fp),
            "ppv": div(tp, tp + fp),
            "npv": div(tn, tn + fn),
            "accuracy": div(tp + tn, len(self.truth)),
            "f1": div(2 * tp, 2 * tp + fp + fn),
        }

    def diagnosis_metrics(self, output=None):
        for name in self.names:
            row = self.table(name, output or self.usual)
            yield row | {"n_test": row["tp"] + row["fp"], "n_reference": row["tp"] + row["fn"]}

    def pooled(self, output):
        rows = list(self.diagnosis_metrics(output))
        n_listed = sum(map(len, output.values()))
        is_clear = not n_listed and (not rows or any(row["tn"] for row in rows))
        return {
            "sensitivity": weighted(rows, "sensitivity", "n_reference"),
            "specificity": 1 if is_clear else weighted(rows, "specificity", "n_test"),
            "ppv": weighted(rows, "ppv", "n_test"),
            "mean_list_length": n_listed / len(self.truth),
            **{cell: sum(row[cell] for row in rows) for cell in ("tp", "fp", "fn")},
        }

    def summary(self):
        cases, rows = list(self.case_metrics()), list(self.diagnosis_metrics())
        means = ("comprehensiveness", "relevance", "relevance_with_empty")
        rates = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1")
        yield {
            "n_cases": len(cases),
            "n_empty": sum(not said for said in self.usual.values()),
            "n_unscored": self.n_unscored,
            "mrr": mean(case["reciprocal_rank"] for case in cases),
            **self.pooled(self.usual),
            **{name: mean(case[name] for case in cases) for name in means},
            **{f"macro_{name}": mean(row[name] for row in rows) for name in rates},
        }

    def scores(self, name=None):
        entries = [e for own in self.lists.values() for n, e in own.items() if name in (None, n)]
        return sorted({entry.score for entry in entries}, reverse=True)

    def threshold_sweep(self):
        for score in self.scores():
            yield {"threshold": score, **self.pooled(self.cut(score))}

    def diagnosis_sweep(self):
        for name in self.names:
            for score in self.scores(name):
                yield {"threshold": score, **self.table(name, self.cut(score))}

    def rank_sweep(self):
        ill = {case: truth for case, truth in self.truth.items() if truth}
        for k in range(1, 21):
            output = self.cut(top=k)
            cases = list(self.case_metrics(output))
            yield {
                "k": k,
                **self.pooled(output),
                "comprehensiveness": mean(case["comprehensiveness"] for case in cases),
                "relevance": mean(case["relevance"] for case in cases),
                "hit_rate": mean(bool(output[c] & set(truth)) for c, truth in ill.items()),
                "primary_hit_rate": mean(truth[0] in output[c] for c, truth in ill.items()),
                "ndcg": mean(
                    sum(1 / log2(self.lists[c][n].rank + 1) for n in output[c] & set(truth))
                    / sum(1 / log2(place + 2) for place in range(min(k, len(truth))))
                    for c, truth in ill.items()
                ),
            }

    def diagnosis_auc(self):
        for name in self.names:
            labels = [name in truth for truth in self.truth.values()]
            scores = [own.get(name, Entry(0, -1)).score for own in self.lists.values()]
            ill = [score for score, label in zip(scores, labels, strict=True) if label]
            well = [score for score, label in zip(scores, labels, strict=True) if not label]
            wins = [[(p > n) + (p == n) / 2 for n in well] for p in ill]
            se = None
            if min(len(ill), len(well)) > 1:
                sides = [list(map(average, wins)), list(map(average, zip(*wins, strict=True)))]
                se = sqrt(sum(variance(side) / len(side) for side in sides))
            yield {
                "diagnosis": name,
                "n_positive": len(ill),
                "n_negative": len(well),
                "auc": metrics.roc_auc_score(labels, scores) if ill and well else None,
                "average_precision": metrics.average_precision_score(labels, scores)
                if ill
                else None,
                "se_delong": se,
            }

    def auc(self):
        sweep = list(self.threshold_sweep())
        points = [
            (1 - r["specificity"], r["sensitivity"]) for r in sweep if r["specificity"] is not None
        ]
        path = pairwise([(0, 0), *points, (1, 1)])
        recalls = [0, *(row["sensitivity"] for row in sweep)]
        yield {
            "basis": "score",
            "auc": sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in path),
            "observed_share": max(x for x, _ in points),
            "macro_auc": mean(row["auc"] for row in self.diagnosis_auc()),
            "listed_average_precision": sum(
                (r1 - r0) * row["ppv"]
                for (r0, r1), row in zip(pairwise(recalls), sweep, strict=True)
            ),
        }
