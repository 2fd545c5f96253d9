"""Write text so that pdfLaTeX sets it with no package."""

import unicodedata

_RESERVED = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
}
_COMMANDS = {
    "αβγδεζηθ": "alpha beta gamma delta varepsilon zeta eta theta",
    "ικλμµνξπρ": "iota kappa lambda mu mu nu xi pi rho",
    "ςστυφχψω": "varsigma sigma tau upsilon varphi chi psi omega",
    "ΓΔΘΛΞΠΣΥΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    "≤≥⩽⩾≠≈±×∞": "leq geq leq geq neq approx pm times infty",
    "←→↑↓↔†": "leftarrow rightarrow uparrow downarrow leftrightarrow dagger",
}
_MATHS = {
    **{
        char: f"\\{name}"
        for chars, names in _COMMANDS.items()
        for char, name in zip(chars, names.split(), strict=True)
    },
    **{char: f"^{{{plain}}}" for char, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{char: f"_{{{digit}}}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "−": "-",
    "′": "'",
}
# TeX has no commands for the Greek letters that look like Latin ones.
_LOOKALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_NUMERALS = {char: unicodedata.normalize("NFKC", char) for char in "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫ"}
_THIN_SPACES = dict.fromkeys("\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}", r"\,")
_ESCAPES = str.maketrans(
    _RESERVED
    | _LOOKALIKES
    | _NUMERALS
    | _THIN_SPACES
    | {char: f"${maths}$" for char, maths in _MATHS.items()}
)


def escaped(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_ESCAPES)
