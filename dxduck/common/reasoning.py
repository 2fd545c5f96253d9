"""What a model says to its reader: its output, less private reasoning and control tokens."""

import re

_TAGS = "think|thinking|thought|reasoning|scratchpad|reflection|analysis|seed:think"
# How each family of models opens its reasoning, and how it closes it.
_MARKERS = [
    (rf"<(?:{_TAGS})>", rf"</(?:{_TAGS})>"),
    (r"\[think\]", r"\[/think\]"),  # Magistral
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"<unused94>", r"<unused95>"),  # MedGemma
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>"),  # gpt-oss
    (r"\A(?-i:analysis(?=[A-Z]))", r"assistantfinal"),  # the same, with its tokens taken out
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Command
    (r"\AThinking\.\.\.", r"\.\.\.done thinking\."),  # Ollama's terminal
]
_MARKER = re.compile(
    "(?P<opening>{})|{}".format(*("|".join(side) for side in zip(*_MARKERS, strict=True))),
    re.IGNORECASE,
)
_SIGNS = ("<", "◁", "[/", "[T", "[t", "analysis", "hinking")  # quicker to seek than the markers
_CONTROL = re.compile(
    r"""<\|(?:im_start|start)\|>assistant | <start_of_turn>model
      | <\|start_header_id\|>assistant<\|end_header_id\|>
      | <\|(?:im_end|eot_id|eom_id|end|endoftext|end_of_text|return|assistant|begin_of_text
            |(?:begin|end)_of_(?:solution|box)|(?:start|end)_response|end_of_turn_token)\|>
      | <(?:end_of_turn|eos|bos|pad|turn\|)> | \A\s*<s> | </s>(?=\s*\Z) | <｜end▁of▁sentence｜>""",
    re.VERBOSE | re.IGNORECASE,
)
_UNKNOWN = re.compile(
    r"<[|｜][^<>\n]{1,40}>|<[^<>\n]{1,40}[|｜]>|<unused\d+>|\[/?[A-Z_]*INST\]|</?s>"
)


def spoken(output: str) -> tuple[str, bool]:
    """Return what is said aloud, and whether every control token in it was known."""
    if not any(sign in output for sign in _SIGNS):
        return output, "INST]" not in output
    pieces: list[str] = []
    start: int | None = 0  # None while it reasons, which may last to the end if it was cut off
    for marker in _MARKER.finditer(output):
        if marker["opening"]:
            pieces += [] if start is None else [output[start : marker.start()]]
            start = None
        else:
            # With no opening, which the prompt held, all before was reasoning.
            pieces = pieces if start is None else []
            start = marker.end()
    pieces += [] if start is None else [output[start:]]
    text, n_unknown = _UNKNOWN.subn("\n", _CONTROL.sub("", "\n\n".join(pieces)))
    return text, not n_unknown
