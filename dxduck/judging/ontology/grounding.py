"""Find each text's concept: by code, cross-reference, name or exact synonym.

An ontology has far more names than a study has texts, so the texts are indexed and the names are
passed by them once.

An obsolete term stands for its replacement, if it has exactly one. A cross-reference that is not
called exact counts only if it is its term's only one of that system. A name that fits unrelated
concepts has none, and two texts that are each known only in part are not joined.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from dxduck.judging.ontology.concepts import Concepts, code_key
from dxduck.judging.rules import Reading, readings
from dxduck.judging.words import fingerprint, words_of
from dxduck.read.ontologies.terms import Term

_ICD10 = re.compile(r"[A-Z]\d[\dA-Z](?:\.?[\dA-Z]{1,4})?", re.IGNORECASE)
_UNSPECIFIED = re.compile(r"(?i)^unspecified\s+|,?\s+(?:unspecified|NOS|not otherwise specified)$")
_LONGEST_SHORT_NAME = 4  # in any case, it may be an abbreviation
_TELLING_STEM = re.compile(r"\b(?!disease|disorder|syndrome)[^\W\d_]{5}")
# In ICD a subdivision 8 holds "other specified" diseases, and so is none of them.
_RESIDUAL = re.compile(r"(?i)ICD[^:]*:.*\.(?:\d*8|89)")


class _Claim(IntEnum):
    """How a concept comes by a name or a code. A lower one is the better."""

    NAME = 0  # or id
    SYNONYM = 1  # or stated equivalence
    XREF = 2
    OBSOLETE = 3
    INEXACT = 4  # finds nothing, but shows that an abbreviation has another meaning


Claims = dict[str, _Claim]  # by concept


@dataclass(frozen=True)
class Grounding:
    concept: str | None = None
    is_whole: bool = False  # no part of the text was left out, but for an abbreviation of it
    rivals: tuple[str, ...] = ()  # the unrelated concepts that it fits
    label: str | None = None  # the label by which a code was found


def ground(concepts: Concepts, labels: Mapping[str, str | None]) -> dict[str, Grounding]:
    """`labels` has every text, with its label if it is a code that has one.

    A label is one more name of its code's concept. A labelled code that the ontology lacks becomes
    a concept of its own.
    """
    names = {*labels, *filter(None, labels.values())}
    finder = _Finder(concepts, {form for name in names for form in _forms(name)}, labels)
    found = {code: finder.of_code(code, label) for code, label in labels.items() if label}
    for code, grounding in found.items():
        if label := labels[code]:
            if not grounding.concept:
                found[code] = Grounding(code, is_whole=True)
                concepts.names[code] = label
            finder.add_label(label, grounding.concept or code)
    return found | {text: finder.of_text(text) for text in labels if text not in found}


def _forms(name: str) -> Iterator[str]:
    yield name
    yield from (each.text for each in readings(_UNSPECIFIED.sub("", name)))


def _is_abbreviation(name: str) -> bool:
    return " " not in name.strip() and sum(map(str.isupper, name)) * 2 > max(len(name), 2)


class _Finder:
    def __init__(self, concepts: Concepts, names: Collection[str], codes: Collection[str]) -> None:
        self._concepts = concepts
        self._alike: dict[int, list[str]] = defaultdict(list)
        for name in names:
            self._alike[fingerprint(name)].append(name)
        self._wanted = {key for code in codes for key in _code_keys(code)}
        self._by_code: dict[str, Claims] = defaultdict(dict)
        self._by_spelling: dict[str, Claims] = defaultdict(dict)
        self._by_rules: dict[str, Claims] = defaultdict(dict)
        self._by_label: dict[str, Claims] = defaultdict(dict)
        self._pass_names()
        if self._wanted:
            self._pass_codes()

    def add_label(self, label: str, concept: str) -> None:
        label = _UNSPECIFIED.sub("", label)
        for form in (r.text for r in readings(label) if not r.is_inner and not r.drops_words):
            for name in self._alike[fingerprint(form)]:
                if words_of(name).is_same(words_of(form)):
                    self._by_label[name][concept] = _Claim.NAME

    def of_code(self, code: str, label: str) -> Grounding:
        """The label comes before a cross-reference, and before a code of no stated system."""
        by_code = self._of_code(code)
        by_label = self._of_name(label)
        claim = self._by_code.get(code_key(code) or "", {}).get(by_code.concept or "")
        if claim is not None and claim != _Claim.XREF:
            return by_code
        if by_label.concept and by_label.is_whole:
            return Grounding(by_label.concept, is_whole=True, label=label)
        name = self._concepts.names.get(by_code.concept or "", "").casefold()
        is_borne_out = any(stem in name for stem in _TELLING_STEM.findall(label.casefold()))
        return by_code if is_borne_out else Grounding()

    def of_text(self, text: str) -> Grounding:
        by_code = self._of_code(text)
        by_name = self._of_name(text)
        first, second = (by_code, by_name) if ":" in text else (by_name, by_code)
        return first if first.concept or first.rivals else second

    def _of_code(self, code: str) -> Grounding:
        claims = next(filter(None, map(self._by_code.get, _code_keys(code))), {})
        best = min(claims.values(), default=None)
        return self._one_of({concept: claim for concept, claim in claims.items() if claim == best})

    def _of_name(self, name: str) -> Grounding:
        """The whole name decides if it is known. Otherwise its parts must not contradict."""
        if (found := self._of_form(name)).concept:
            return found  # some concepts have "not otherwise specified" in their names
        parts: list[tuple[Reading, str]] = []
        for reading in readings(_UNSPECIFIED.sub("", name)):
            found = self._of_form(reading.text)
            if not (reading.is_inner or reading.drops_words):
                if found.concept or found.rivals:
                    return found
            # "Mitral stenosis (MS)" is not what an ontology that lacks it knows as MS.
            elif found.concept and not (reading.is_inner and _is_abbreviation(reading.text)):
                parts.append((reading, found.concept))
        fitting = {concept for _, concept in parts}
        for concept in sorted(fitting):
            if all(self._concepts.is_within(concept, other) for other in fitting):
                return Grounding(concept, len({reading.is_inner for reading, _ in parts}) == 2)
        return Grounding(rivals=tuple(sorted(fitting)))

    def _of_form(self, form: str) -> Grounding:
        if len(labelled := self._by_label.get(form, {})) == 1:
            return self._one_of(labelled)
        claims = self._by_spelling.get(form, {})
        is_short = _is_abbreviation(form) or len(form.strip()) <= _LONGEST_SHORT_NAME
        # A concept's very name stands against what only the rules make like it.
        if is_short or _Claim.NAME not in claims.values():
            claims = self._by_rules.get(form, {})
        current = {concept: claim for concept, claim in claims.items() if claim < _Claim.OBSOLETE}
        exact = current or {c: claim for c, claim in claims.items() if claim < _Claim.INEXACT}
        if exact and is_short and not self._concepts.broadest(claims):
            return self._one_of(claims)
        return self._one_of(exact)

    def _one_of(self, claims: Claims) -> Grounding:
        """Of a concept and its kinds, take the one that is so named, or else the broadest."""
        if not claims:
            return Grounding()
        broadest = self._concepts.broadest(claims)
        if broadest is None:
            return Grounding(rivals=tuple(sorted(claims)))
        named = [concept for concept, claim in claims.items() if claim == _Claim.NAME]
        return Grounding(named[0] if len(named) == 1 else broadest, is_whole=True)

    def _pass_names(self) -> None:
        for term in self._concepts.terms:
            if not (concept := self._concepts.current(term.id)):
                continue
            name = (term.name or "").removeprefix("obsolete ")
            for claim, names in (
                (_Claim.OBSOLETE if term.is_obsolete else _Claim.NAME, [name]),
                (_Claim.OBSOLETE if term.is_obsolete else _Claim.SYNONYM, term.synonyms),
                (_Claim.INEXACT, [each for each in term.other_synonyms if " " not in each]),
            ):
                for each in names:
                    for form in self._alike.get(fingerprint(each), ()):
                        self._note_name(form, each, concept, claim)

    def _note_name(self, form: str, name: str, concept: str, claim: _Claim) -> None:
        if form.istitle() and _is_abbreviation(name) and not _is_abbreviation(form):
            return  # a cold is not COLD, the lung disease
        words = form.casefold().split()
        if words and words == name.casefold().split():
            _keep_best(self._by_spelling[form], concept, claim)
            _keep_best(self._by_rules[form], concept, claim)
        elif words_of(form).is_same(words_of(name)):
            _keep_best(self._by_rules[form], concept, claim)

    def _pass_codes(self) -> None:
        for term in self._concepts.terms:
            if not (concept := self._concepts.current(term.id)):
                continue
            for claim, codes in (
                (_Claim.NAME, [term.id, *term.alt_ids]),
                (_Claim.OBSOLETE if term.is_obsolete else _Claim.SYNONYM, term.exact_matches),
                (_Claim.OBSOLETE if term.is_obsolete else _Claim.XREF, _lone_xrefs(term)),
            ):
                for key in self._wanted.intersection(map(code_key, codes)):
                    _keep_best(self._by_code[key], concept, claim)


def _lone_xrefs(term: Term) -> list[str]:
    """A plain cross-reference states no equivalence: several of one system are a term's kinds."""
    inexact = set(map(code_key, term.inexact_matches))
    xrefs = {key: xref for xref in term.xrefs if (key := code_key(xref)) and key not in inexact}
    systems = Counter(key.partition(":")[0] for key in xrefs)
    return [
        xref
        for key, xref in xrefs.items()
        if systems[key.partition(":")[0]] == 1 and not _RESIDUAL.fullmatch(xref)
    ]


def _keep_best(claims: Claims, concept: str, claim: _Claim) -> None:
    claims[concept] = min(claim, claims.get(concept, claim))


def _code_keys(text: str) -> list[str]:
    """Only a code of ICD-10 is known by its form alone."""
    codes = [f"ICD10CM:{text}", f"ICD10:{text}"] if _ICD10.fullmatch(text) else [text]
    return list(filter(None, map(code_key, codes)))
