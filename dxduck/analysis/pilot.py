"""Take a plan's assumptions from a pilot study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dxduck.analysis import plan
from dxduck.analysis.claim_syntax import Claim
from dxduck.analysis.compare import Question, compared_sample, require_one_scope, subjects
from dxduck.analysis.frames import cluster_of, refuse_design
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, Selection, as_list, find_diagnosis, refuse_panels
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.option_checks import picked, settled
from dxduck.common.unused_options import refuse_unused
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level, Metric
from dxduck.options.planning import PlanOptions
from dxduck.options.shared import Resampling
from dxduck.stats.arrays import Floats
from dxduck.stats.classical import roc, two_by_two
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.means import CaseMean
from dxduck.stats.estimators.tables import Rate
from dxduck.stats.planning import sizing
from dxduck.stats.planning.claims import OfArea, OfClaim, RateGoal, RateMargin
from dxduck.stats.planning.populations import Clusters, Scores
from dxduck.stats.results import Inference
from dxduck.stats.variance.support import FEW, THIN

_STATED = ("sensitivity", "specificity", "proportion", "auc", "discordant", "correlation")
_OF_CLASSIFIER = ("sensitivity", "specificity", "auc")


def _check(engine: Engine, pairs: Sequence[Pair], options: PlanOptions) -> None:
    plan.check(options)
    refuse_unused(PlanOptions, options, _STATED, "the pilot study gives the expected values")
    refuse_panels(pairs, "`dxduck plan`")
    refuse_design(engine, "`dxduck plan`", "it sizes a simple sample. State the values to it")
    if cluster_of(engine, options["cluster"]) is not None:
        refuse_unused(PlanOptions, options, ["cluster_size", "icc"], "--cluster measures them")


def for_claims(
    engine: Engine, pairs: Sequence[Pair], claims: Sequence[Claim], options: PlanOptions
) -> pd.DataFrame:
    """Plan for all of the claims at once. `--difference` is the lead of the first source named."""
    _check(engine, pairs, options)
    refuse_unused(
        PlanOptions, options, ["source", "metric", "diagnosis"], "a --claim names its own"
    )
    source = claims[0].sources[0]
    goals = []
    paired = [claim for claim in claims if len(claim.sources) == 2]
    if not paired or any(source not in claim.sources for claim in paired):
        reason = f"it is the lead of {quoted(source)}, so each margin claimed must name that source"
        refuse_unused(
            PlanOptions, options, ["difference"], reason if paired else "no --claim rests on that"
        )
    plan.note_shared_lead(claims, options)
    by_source = {pair.source: pair for pair in pairs}
    for claim in claims:
        diagnoses = as_list(claim.diagnosis)
        question = Question(
            picked(Inference, options), [claim.metric], diagnoses, cluster=options["cluster"]
        )
        sample = compared_sample(engine, [by_source[name] for name in claim.sources], question)
        if sample.is_unpaired:
            raise DxduckError(
                f"{listed(claim.sources)} share no case, and a plan is for a paired test."
            )
        lead = options["difference"]
        if lead and claim.sources[0] != source:
            lead = -lead
        with claim.named_in_errors():
            [(metric, diagnosis, _)] = subjects(sample, question)
            _require_plan(metric)
        goals.append(_Pilot(sample, diagnosis, options).of_claim(claim, metric, lead))
    return plan.shared_size(goals)


def from_pilot(engine: Engine, pairs: Sequence[Pair], options: PlanOptions) -> pd.DataFrame:
    """With a margin, plan for each source; with none, for the test of the two."""
    _check(engine, pairs, options)
    if options["margin"] is not None:
        refuse_unused(
            PlanOptions, options, ["difference"], "--margin plans an interval, not a test"
        )
    elif len(pairs) != 2:
        raise DxduckError("Give --margin for an interval's width, or --source twice for a test.")
    groups = [pairs] if options["margin"] is None else [[pair] for pair in pairs]
    pilots = [_Pilot.of(Sample(engine, group, options["cluster"]), options) for group in groups]
    return plan.sizes([pilot.goal(metric) for pilot in pilots for metric in pilot.metrics()])


def to_margin(engine: Engine, pair: Pair, margin: float, options: Resampling) -> pd.DataFrame:
    """Plan a source's usual metrics, for a report or a snapshot."""
    _require_margin(margin)
    shared = {"level": options["level"], "seed": options["seed"], "cluster": options["cluster"]}
    return from_pilot(engine, [pair], settled(PlanOptions, {**shared, "margin": margin}))


def of_each(selection: Selection, margin: float, options: Resampling) -> list[pd.DataFrame]:
    """Plan for every source that can serve as a pilot, and say why another cannot."""
    _require_margin(margin)
    plans = []
    for pair in selection.shown:
        try:
            rows = to_margin(selection.engine, pair, margin, options)
            plans.append(rows.assign(reference=pair.reference))
        except DxduckError as reason:
            log.warning("No plan for %s: %s", quoted(pair.source), reason)
    return plans


def _require_margin(margin: float) -> None:
    if not 0 < margin < 1:
        raise DxduckError("--plan is a margin between 0 and 1: write 5% as 0.05.")


def _require_plan(metric: Metric) -> None:
    form = metric.form
    is_rate = isinstance(form, forms.Rate) and form.weight == 1
    if not (is_rate or isinstance(form, forms.RocArea | forms.HitWithin)):
        raise DxduckError(
            f"There is no plan for {metric.name} here. There is for topK, and for the "
            "sensitivity, specificity, ppv, npv, accuracy and auc of one --diagnosis."
        )


def _require_paired(metric: Metric) -> None:
    if "mcnemar" not in metric.methods:
        raise DxduckError(f"Each source has its own cases in {metric.name}, so no paired plan.")


@dataclass(frozen=True)
class _Pilot:
    sample: Sample
    diagnosis: int | None
    options: PlanOptions

    @classmethod
    def of(cls, sample: Sample, options: PlanOptions) -> "_Pilot":
        if not sample.n_cases:
            raise DxduckError(f"{listed(pair.source for pair in sample.pairs)}: no case is scored.")
        if options["diagnosis"] is not None:
            diagnosis = find_diagnosis(sample.engine, options["diagnosis"], sample.diagnoses)
            return cls(sample, diagnosis, options)
        require_one_scope(sample.engine, sample.pairs)
        is_single = len(sample.diagnoses) == 1 and all(pair.has_lists for pair in sample.pairs)
        return cls(sample, min(sample.diagnoses) if is_single else None, options)

    def metrics(self) -> list[Metric]:
        level = Level.SOURCE if self.diagnosis is None else Level.DIAGNOSIS
        if asked := as_list(self.options["metric"]):
            return [registry.require(name, level) for name in asked]
        usual = [
            registry.require(n, level)
            for n in (["top1"] if self.diagnosis is None else _OF_CLASSIFIER)
        ]
        return [m for m in usual if not any(map(m.lack, self.sample.pairs))] or usual

    def goal(self, metric: Metric) -> plan.Goal:
        for pair in self.sample.pairs:
            if lack := metric.lack(pair):
                raise DxduckError(f"{quoted(pair.source)} {lack}, so it has no {metric.name}.")
        _require_plan(metric)
        is_area = isinstance(metric.form, forms.RocArea)
        return self._of_area(metric) if is_area else self._of_rate(metric)

    def of_claim(self, claim: Claim, metric: Metric, lead: float | None) -> plan.Goal:
        """`lead` is a stated one, which takes the place of the pilot's own."""
        design: OfClaim
        assumed: dict[str, float] = {}
        if isinstance(metric.form, forms.RocArea):
            scores, influence = self._scores(metric)
            expected, *others = scores.areas
            aim = self._aim(claim, expected, others, lead, influence)
            design = OfArea(scores=scores, prevalence=self._prevalence, **aim)
            if others:
                assumed = {"difference": aim["truth"], "correlation": scores.correlation}
            return plan.Goal(
                metric.name, expected, design, {"claim": claim.text, **self._about(**assumed)}
            )
        columns, n_counted, share = self._outcomes(metric)
        expected, *others = (float(np.nanmean(each)) for each in columns)
        values = columns[0] - sum(columns[1:])
        influence = np.nan_to_num(values - np.nanmean(values))
        # Claims share a number of positive cases only if they have one prevalence.
        classes = None if self.diagnosis is None else (self.diagnosis, self._prevalence)
        side = plan.side_of(metric.name, classes)
        if not others:
            expected = self._off_the_ends(metric, expected, n_counted)
            aim = self._aim(claim, expected, others, lead, influence)
            design = RateGoal(share=share, side=side, **aim)
        else:
            _require_paired(metric)
            aim = self._aim(claim, expected, others, lead, influence)
            discordant = float(np.nanmean(np.abs(values)))
            if not discordant:  # no larger study would be so
                discordant = 4 / (n_counted + 4)
                self._say(f"no case differs in {metric.name}, so two are added for each source")
            discordant = self._enough(metric, discordant, abs(aim["truth"]))
            design = RateMargin(rate=expected, discordant=discordant, share=share, side=side, **aim)
            assumed = {"difference": aim["truth"], "discordant": discordant}
        return plan.Goal(
            metric.name, expected, design, {"claim": claim.text, **self._about(**assumed)}
        )

    def _aim(
        self, claim: Claim, value: float, others: list[float], lead: float | None, influence: Floats
    ) -> plan.Aim:
        truth = value - sum(others)
        remedy = "Claim less, or plan from stated values, with no study."
        if others:
            remedy = "Claim less, or state the lead that you expect, such as --difference 0.1."
            if lead is None:
                self._say(f"its lead in {claim.metric} is a noisy guide; --difference states one")
            elif abs(lead) > max(value, *others):
                raise DxduckError(f"--difference exceeds the pilot's {claim.metric}. Give less.")
            else:
                truth = lead
        plan.require_met(claim, truth, remedy)
        return {**self._settings(influence), "truth": truth, "limit": claim.limit}

    def _outcomes(self, metric: Metric) -> tuple[list[Floats], int, float]:
        """Return whether each source is right, how many cases count, and their share in a study."""
        columns = [self._values(metric, pair) for pair in self.sample.pairs]
        n_counted = int(np.sum(~np.isnan(columns[0])))
        self._require_cases(metric, n_counted)
        return columns, n_counted, self._share(metric, n_counted)

    def _off_the_ends(self, metric: Metric, rate: float, n_counted: int) -> float:
        if rate not in (0, 1):
            return rate
        # No larger study would be so, and it would seem to need no cases.
        self._say(f"{metric.name} is 0 or 1, so two hits and two misses are added")
        return (rate * n_counted + 2) / (n_counted + 4)

    def _enough(self, metric: Metric, discordant: float, difference: float) -> float:
        if discordant < difference - 1e-12:
            self._say(
                f"the sources differ on fewer cases than a --difference in {metric.name} needs"
            )
        return max(discordant, difference)

    def _of_rate(self, metric: Metric) -> plan.Goal:
        columns, n_counted, share = self._outcomes(metric)
        rate = float(np.nanmean(columns[0]))
        margin = self.options["margin"]
        design: sizing.Sizing
        if margin is not None:
            rate = self._off_the_ends(metric, rate, n_counted)
            settings = self._settings(np.nan_to_num(columns[0] - np.nanmean(columns[0])))
            design = sizing.RateWidth(rate=rate, share=share, margin=margin, **settings)
            return plan.Goal(metric.name, rate, design, self._about(margin=margin))
        _require_paired(metric)
        leads = columns[0] - columns[1]
        difference = self._difference(metric, float(np.nanmean(leads)))
        discordant = float(np.nanmean(np.abs(leads)))
        if difference > (best := max(float(np.nanmean(each)) for each in columns)):
            raise DxduckError(
                f"The pilot's better {metric.name} is {best:.3g}, so the other cannot be "
                f"{difference:g} less. Give a smaller --difference."
            )
        discordant = self._enough(metric, discordant, difference)
        settings = self._settings(np.nan_to_num(leads - np.nanmean(leads)))
        design = sizing.RatePower(
            difference=difference, discordant=discordant, share=share, **settings
        )
        about = self._about(difference=difference, discordant=discordant)
        return plan.Goal(metric.name, rate, design, about)

    def _scores(self, metric: Metric) -> tuple[Scores, Floats]:
        """Return the scores, and each case's influence on the area or on the lead."""
        answers = [self.sample.answers(pair, self.diagnosis) for pair in self.sample.pairs]
        truth = answers[0].calls.truth
        columns = [each.entries.scores() for each in answers]
        self._require_cases(metric, int(min(truth.sum(), (~truth).sum())))
        table = np.column_stack(columns)
        influences = [roc.influence(truth, each, None) for each in columns]
        influence = influences[0] - sum(influences[1:])
        if np.allclose(influence, 0):
            raise DxduckError(
                "The pilot's areas have no variance: the classes are fully separated, or the "
                "sources rank alike. Plan from a stated --auc, with no study."
            )
        return Scores(table[truth], table[~truth]), influence

    def _of_area(self, metric: Metric) -> plan.Goal:
        scores, influence = self._scores(metric)
        prevalence = self._prevalence
        settings = self._settings(influence)
        areas = scores.areas
        design: sizing.Sizing
        if (margin := self.options["margin"]) is not None:
            design = sizing.AreaWidth(
                scores=scores, prevalence=prevalence, margin=margin, **settings
            )
            return plan.Goal(metric.name, areas[0], design, self._about(margin=margin))
        difference = self._difference(metric, areas[0] - areas[1])
        if areas[0] < areas[1]:  # the simulation looks for a lead of the first
            scores = Scores(scores.present[:, ::-1], scores.absent[:, ::-1])
        design = sizing.AreaPower(
            scores=scores, prevalence=prevalence, difference=difference, **settings
        )
        about = self._about(difference=difference, correlation=scores.correlation)
        return plan.Goal(metric.name, areas[0], design, about)

    def _values(self, metric: Metric, pair: Pair) -> Floats:
        mean = estimator(metric, self.sample.answers(pair, self.diagnosis))
        assert isinstance(mean, Rate | CaseMean)
        return mean.values

    @property
    def _prevalence(self) -> float:
        truth = self.sample.answers(self.sample.pairs[0], self.diagnosis).calls.truth
        return self.options["prevalence"] or float(truth.mean())

    def _share(self, metric: Metric, n_counted: int) -> float:
        """Return the share of a new study's cases that are in the rate's denominator."""
        if metric.name in ("sensitivity", "specificity"):
            return self._prevalence if metric.name == "sensitivity" else 1 - self._prevalence
        refuse_unused(PlanOptions, self.options, ["prevalence"], f"it would change {metric.name}")
        return n_counted / self.sample.n_cases

    def _difference(self, metric: Metric, seen: float) -> float:
        if self.options["difference"] is not None:
            return self.options["difference"]
        if np.isclose(seen, 0):
            raise DxduckError(
                f"The pilot shows no difference in {metric.name}. Give the least that matters "
                "with --difference."
            )
        self._say("its difference is a noisy guide; --difference states the least that matters")
        return abs(seen)

    def _settings(self, influence: Floats) -> plan.Settings:
        if (units := self.sample.design.units) is None:
            return plan.settings(self.options)
        effect = two_by_two.design_effect(influence, units)
        return plan.settings(self.options, Clusters.with_effect(units, effect))

    def _require_cases(self, metric: Metric, n_cases: int) -> None:
        cases = f"{metric.name} rests on only {counted(n_cases, 'case')}"
        if n_cases < THIN:
            raise DxduckError(f"The pilot's {cases}. Plan from stated values, with no study.")
        if n_cases < FEW:
            self._say(f"{cases}, so try stated values around it too")

    def _say(self, caution: str) -> None:
        log.warning("Pilot of %s: %s.", listed(pair.source for pair in self.sample.pairs), caution)

    def _about(self, **assumed: float) -> dict[str, object]:
        names = dict(
            zip(("source", "against"), (p.source for p in self.sample.pairs), strict=False)
        )
        if self.diagnosis is None:
            return {**names, **assumed}
        diagnosis = self.sample.diagnoses[self.diagnosis]
        return {**names, "diagnosis": diagnosis, "prevalence": self._prevalence, **assumed}
