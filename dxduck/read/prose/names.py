"""A line of a list, less its explanation."""

import re

from dxduck.read.prose.cues import is_label

_MOST_WORDS = 25
# What ends a name, outside brackets. A colon needs a space, so that OMIM:261600 stays whole.
_END = re.compile(
    r"""[(\[] | [)\]] | :(?=\s|$|[A-Z][a-z]) | \s[-–—]+\s | [–—](?=\s) | — | \s(?:->|→|=|\|)\s
      | (?<!\b[A-Z])(?<!\b(?:St|vs|sp))(?<!\bspp)(?<!\be\.g)(?<!\bi\.e)\.(?=\s|$)
      | ,?\s(?:is|are|which|because|given\ the|since|may|might|could|can|would)\s
      | ,\s(?:an?|this|as|also|given|especially|based\ on|characteri[sz]ed)\s""",
    re.VERBOSE,
)
_LIKELIHOOD = re.compile(
    r"""\s*(?: [(\[] [^()\[\]]* (?:\d\s?%|likel(?:y|ihood)|probab(?:le|ility)|confidence)
               [^()\[\]]* [)\]]
             | [(\[] (?:high|moderate|medium|low|possible|[01]?\.\d+) [)\]]
             | ,?\s~?\d{1,3}(?:\.\d+)?\s?% )$""",
    re.VERBOSE | re.IGNORECASE,
)
_DECORATION = " \t*_`\"'“”‘’,;:+"


def name_in(text: str, bold: str = "") -> str:
    """Return the name that a line opens with; nothing if it opens with a sentence."""
    end = _end_of_name(text)
    if text[end : end + 1] == ":" and is_label(text[:end]) and text[end + 1 :].strip():
        text, bold = text[end + 1 :].strip(), bold.partition(":")[2].strip()
        end = _end_of_name(text)
    if bold and len(bold) < end and (place := text.find(bold)) >= 0:
        # After the emphasis, a bracket or a type is still the name's.
        tail = re.match(r"\s*(?:\([^()]*\)|,?\s*type \w+)", text[place + len(bold) : end])
        is_open_ended = len(text[place + len(bold) : end].split()) > 3
        if is_open_ended:
            end = place + len(bold) + (tail.end() if tail else 0)
    name = re.sub(r"^[^\w(]+", "", text[:end]).strip(_DECORATION)
    name = _LIKELIHOOD.sub("", name).strip(_DECORATION)
    return name if len(name.split()) <= _MOST_WORDS else ""


def _end_of_name(text: str) -> int:
    depth, first_inside = 0, None
    for mark in _END.finditer(text):
        if mark[0] in ("(", "["):
            depth += 1
        elif mark[0] in (")", "]"):
            depth = max(depth - 1, 0)
        elif not depth:
            return mark.start()
        elif first_inside is None:
            first_inside = mark.start()
    return first_inside if depth and first_inside else len(text)
