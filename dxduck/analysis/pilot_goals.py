"""Take a plan's assumptions from a pilot study."""

from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from dxduck.analysis import plan
from dxduck.analysis.claim_syntax import Claim
from dxduck.analysis.compare import require_one_scope
from dxduck.analysis.frames import design_of
from dxduck.analysis.panels import PanelSample
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, as_list, find_diagnosis
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.unused_options import refuse_unused
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level, Metric
from dxduck.options.planning import PlanOptions
from dxduck.stats.arrays import Floats
from dxduck.stats.classical import roc, two_by_two
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.means import CaseMean
from dxduck.stats.estimators.tables import Rate
from dxduck.stats.planning import sizing
from dxduck.stats.planning.claims import OfArea, RateGoal, RateMargin
from dxduck.stats.planning.populations import Clusters, Scores
from dxduck.stats.planning.projection import MOST_READERS, PilotVariance, Projected
from dxduck.stats.variance.support import FEW, THIN

_OF_CLASSIFIER = ("sensitivity", "specificity", "auc")


def _is_rate_or_area(metric: Metric) -> bool:
    form = metric.form
    is_rate = isinstance(form, forms.Rate) and form.weight == 1
    return is_rate or isinstance(form, forms.RocArea | forms.HitWithin)


def _has_model(sample: Sample, metric: Metric) -> bool:
    """Whether studies like it can be summed or simulated case by case, which beats scaling."""
    if isinstance(sample, PanelSample) or sample.is_unpaired or design_of(sample.engine).has_cases:
        return False
    if len(sample.pairs) == 2 and isinstance(metric.form, forms.Rate):
        return _is_rate_or_area(metric) and "mcnemar" in metric.methods
    return _is_rate_or_area(metric)


def _require_plan(metric: Metric) -> None:
    if not _is_rate_or_area(metric):
        raise DxduckError(
            f"There is no plan for {metric.name} here. There is for topK, and for the "
            "sensitivity, specificity, ppv, npv, accuracy and auc of one --diagnosis. A --claim "
            "can name any metric."
        )


def _require_paired(metric: Metric) -> None:
    if "mcnemar" not in metric.methods:
        raise DxduckError(
            f"Each source has its own cases in {metric.name}, so no paired plan. Give a --claim."
        )


@dataclass(frozen=True)
class Pilot:
    sample: Sample
    diagnosis: int | None
    options: PlanOptions

    @classmethod
    def of(cls, sample: Sample, options: PlanOptions) -> "Pilot":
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

    def of_claim(
        self, claim: Claim, metric: Metric, lead: float | None, n_enrolled: int | None
    ) -> plan.Goal:
        """`lead` is a stated one, which takes the place of the pilot's own.

        `n_enrolled` is the pilot's size, where a claim rests on one arm or on the verified cases.
        """
        if n_enrolled or not _has_model(self.sample, metric):
            return self._scaled(claim, metric, lead, n_enrolled or self.sample.n_cases)
        is_area = isinstance(metric.form, forms.RocArea)
        goal = (self._claim_of_area if is_area else self._claim_of_rate)(claim, metric, lead)
        return goal._replace(about={"claim": claim.text, **goal.about})

    def _claim_of_area(self, claim: Claim, metric: Metric, lead: float | None) -> plan.Goal:
        scores, influence = self._scores(metric)
        expected, *others = scores.areas
        aim = self._aim(claim, metric, expected, others, lead, influence)
        design = OfArea(scores=scores, prevalence=self._prevalence, **aim)
        assumed = {"difference": aim["truth"], "correlation": scores.correlation} if others else {}
        return plan.Goal(metric.name, expected, design, self._about(**assumed))

    def _claim_of_rate(self, claim: Claim, metric: Metric, lead: float | None) -> plan.Goal:
        columns, n_counted, share = self._outcomes(metric)
        expected, *others = (float(np.nanmean(each)) for each in columns)
        values = columns[0] - sum(columns[1:])
        influence = np.nan_to_num(values - np.nanmean(values))
        # Claims share a number of positive cases only if they have one prevalence.
        classes = None if self.diagnosis is None else (self.diagnosis, self._prevalence)
        side = plan.side_of(metric.name, classes)
        if not others:
            expected = self._off_the_ends(metric, expected, n_counted)
        aim = self._aim(claim, metric, expected, others, lead, influence)
        if not others:
            of_goal = RateGoal(share=share, side=side, **aim)
            return plan.Goal(metric.name, expected, of_goal, self._about())
        discordant = float(np.nanmean(np.abs(values)))
        if not discordant:  # no larger study would be so
            discordant = 4 / (n_counted + 4)
            self._say(f"no case differs in {metric.name}, so two are added for each source")
        discordant = self._enough(metric, discordant, abs(aim["truth"]))
        design = RateMargin(rate=expected, discordant=discordant, share=share, side=side, **aim)
        about = self._about(difference=aim["truth"], discordant=discordant)
        return plan.Goal(metric.name, expected, design, about)

    def _scaled(
        self, claim: Claim, metric: Metric, lead: float | None, n_in_pilot: int
    ) -> plan.Goal:
        """Plan by the pilot's own variance, which serves any metric and design."""
        reason = f"the plan for {quoted(claim.text)} is for a study that is drawn as the pilot was"
        refuse_unused(PlanOptions, self.options, ["prevalence", "cluster_size", "icc"], reason)
        sample, settings = self.sample, plan.settings(self.options)
        sides = sample.estimators(metric, self.diagnosis)
        if any(isnan(side.value) for side in sides):
            raise DxduckError(
                f"The pilot has no value of {metric.name}, so it cannot size a study."
            )
        self._require_cases(metric, min(side.support.n_cases for side in sides))
        is_crossed = isinstance(sample, PanelSample) and sample.is_crossed
        variance = PilotVariance.of(sides, is_crossed, n_in_pilot, settings["inference"])
        if not variance.is_usable:
            raise DxduckError(
                f"The pilot shows no variance in {metric.name}: a source is perfect, two are the "
                "same, or there is only one reader. Plan from stated values, or a larger pilot."
            )
        expected, *others = variance.values
        truth = self._truth(claim, metric, expected, others, lead)
        design = Projected(
            pilot=variance,
            truth=truth,
            limit=claim.limit,
            n_readers=variance.n_readers,
            **settings,
        )
        about: dict[str, object] = {"claim": claim.text, **self._names, "n_in_pilot": n_in_pilot}
        if others:
            about["difference"] = truth
        if variance.n_readers > 1:
            design = self._with_readers(design, claim)
            about["n_readers"] = design.n_readers
        return plan.Goal(metric.name, expected, design, about)

    def _with_readers(self, design: Projected, claim: Claim) -> Projected:
        if (asked := self.options["readers"]) is not None:
            if not 2 <= asked <= MOST_READERS:
                raise DxduckError(f"--readers must be from 2 to {MOST_READERS:,}.")
            design = replace(design, n_readers=asked)
        if (least := design.least_readers()) != design.n_readers:
            remedy = f"Give --readers {least} or more" if least else "Claim less"
            raise DxduckError(
                f"The readers or runs vary so much that {design.n_readers} of them cannot reach "
                f"the power for the claim {quoted(claim.text)}, on any number of cases. {remedy}."
            )
        if not design.pilot.claimed.of_readers:
            self._say(
                f"its members vary no more than chance in {claim.metric}, so the plan takes them "
                "as alike, which may be optimistic"
            )
        return design

    def _aim(
        self,
        claim: Claim,
        metric: Metric,
        value: float,
        others: list[float],
        lead: float | None,
        influence: Floats,
    ) -> plan.Aim:
        truth = self._truth(claim, metric, value, others, lead)
        return {**self._settings(influence), "truth": truth, "limit": claim.limit}

    def _truth(
        self, claim: Claim, metric: Metric, value: float, others: list[float], lead: float | None
    ) -> float:
        """Return the value, or the lead, that the new study is expected to have."""
        truth = value - sum(others)
        remedy = "Claim less, or plan from stated values, with no study."
        if others:
            example = 0.1 if claim.limit.is_floor else -0.1
            remedy = f"Claim less, or state the lead that you expect, as in --difference {example}."
            least, most = metric.range
            if lead is None:
                self._say(f"its lead in {claim.metric} is a noisy guide; --difference states one")
            elif not least <= value - lead <= most:
                raise DxduckError(
                    f"--difference is more than {claim.metric} has room for. Give less."
                )
            else:
                truth = lead
        plan.require_met(claim, truth, remedy, metric.range)
        return truth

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

    @property
    def _names(self) -> dict[str, object]:
        sources = (pair.source for pair in self.sample.pairs)
        names: dict[str, object] = dict(zip(("source", "against"), sources, strict=False))
        if self.diagnosis is not None:
            names["diagnosis"] = self.sample.diagnoses[self.diagnosis]
        return names

    def _about(self, **assumed: float) -> dict[str, object]:
        prevalence = {} if self.diagnosis is None else {"prevalence": self._prevalence}
        return {**self._names, **prevalence, **assumed}
