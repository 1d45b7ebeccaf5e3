"""Tables for a journal. They need no LaTeX package, and every user's word stays text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from multiband_gp.printing import Table

_SPECIAL = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*`"},  # After \\ or ! these would be syntax.
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≈": r"$\approx$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "²": "$^2$",
    "′": "$'$",
}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"
_SIZE = r"\d+(?:\.\d+)?"
_QUANTITY = re.compile(
    rf"(?<![\w.+-])(?:(?P<open>\()?(?P<median>-?{_SIZE}) \+(?P<up>{_SIZE}) -(?P<down>{_SIZE})"
    rf"(?(open)\)e(?P<size>-?\d+))|(?P<digits>-?{_SIZE})e(?P<power>[+-]\d+)|(?P<negative>-{_SIZE}))"
    r"(?![\w+-]|\.\d)"
)
_WIDEST_CELL = 48


def _character(sign: str) -> str:
    if sign in _GREEK_CAPITALS or ("α" <= sign <= "ω" and sign not in "οςλ"):
        name = unicodedata.name(sign).split()[-1]
        return f"$\\{name.title() if sign.isupper() else name.lower()}$"
    return r"$\lambda$" if sign == "λ" else _SPECIAL.get(sign, sign if sign.isprintable() else " ")


def _words(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_character, text)))


def _mathematics(found: re.Match[str]) -> str:
    if found["negative"]:
        return f"${found['negative']}$"
    body = found["digits"] or f"{found['median']}^{{+{found['up']}}}_{{-{found['down']}}}"
    power = found["power"] or found["size"]
    return f"${body}\\times10^{{{int(power)}}}$" if power else f"${body}$"


def escape(text: str) -> str:
    """``text`` for LaTeX, with its intervals and powers of ten set as mathematics."""
    pieces, done = [], 0
    for found in _QUANTITY.finditer(text):
        pieces += [_words(text[done : found.start()]), _mathematics(found)]
        done = found.end()
    return "".join([*pieces, _words(text[done:])])


def _line(cells: Sequence[str]) -> str:
    return " & ".join(escape(cell.strip()) for cell in cells) + r" \\"


def table(source: Table) -> str:
    """A floating table, with the title and the notes as its caption."""
    columns = zip(*([source.header] if source.header else []), *source.rows, strict=True)
    layout = "".join(
        r"p{0.55\linewidth}" if max(map(len, column)) > _WIDEST_CELL else "l" for column in columns
    )
    caption = " ".join([source.title.rstrip(".") + ".", *source.notes])
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small\renewcommand{\arraystretch}{1.3}",
            rf"\caption{{{escape(caption)}}}",
            rf"\begin{{tabular}}{{{layout or 'l'}}}",
            r"\hline",
            *([_line(source.header), r"\hline"] if source.header else []),
            *map(_line, source.rows),
            r"\hline",
            r"\end{tabular}",
            r"\end{table*}",
        ]
    )
