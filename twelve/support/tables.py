"""`Table`, the one form in which results are shown: as plain text, Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {"iqm": "interquartile mean"}  # For the columns whose names are not words.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#!]")
_LATEX_TEXT = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # The command that ends a row would take these as its own arguments.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
    }
)


@dataclass(frozen=True)
class Table:
    """Rows of results under headings. Printing it aligns the columns.

    Attributes:
        headings: A text for each column.
        rows: The cells. Each is a text, a number, a tuple of a value and the two ends of its
            interval, or None or NaN if there is no figure.
        note: What the Markdown and the LaTeX say under the rows, such as the game and its options.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame", index_heading: str = "agent") -> "Table":
        """Return a data frame as a table, with each interval in the column of its value.

        An interval is a column `low` or `NAME_low`, with the value before it and the high end after
        it. `index_heading` heads the index if that has no name.
        """
        names = [name or index_heading for name in frame.index.names]
        headings = [str(name) for name in names]
        columns: list[Any] = [frame.index.get_level_values(level) for level in range(len(names))]
        by_name = iter(frame.items())
        for name, column in by_name:
            # The nullable integers are agents' own counts, which may have any name.
            if re.fullmatch(r"(.*_)?low", str(name)) and column.dtype != "Int64":
                _, high = next(by_name)
                columns[-1] = zip(columns[-1], column, high, strict=True)
                headings[-1] += " [95%]"
            else:
                columns.append(column.astype(object).where(column.notna(), None))
                headings.append(_HEADINGS.get(str(name), str(name).replace("_", " ")))
        return cls(headings, list(zip(*columns, strict=True)))

    def __str__(self) -> str:
        rows = self._as_texts(str, _figure)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines)

    def to_markdown(self) -> str:
        """Return a Markdown table, in which no text can act as markup."""
        headings, *rows = self._as_texts(_markdown_text, _figure)
        rule = ["---"] * len(headings)
        table = "".join(f"| {' | '.join(row)} |\n" for row in [headings, rule, *rows])
        return f"{table}\n{_markdown_text(self.note)}\n" if self.note else table

    def to_latex(self) -> str:
        """Return a `tabular` for the package booktabs, in which no text can act as a command."""
        texts = self._as_texts(_latex_text, lambda cell: _figure(cell).replace("-", "$-$"))
        headings, *rows = (" & ".join(row) + r" \\" for row in texts)
        alignment = "l" + "r" * (len(self.headings) - 1)
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", headings, r"\midrule", *rows]
        lines.append(r"\bottomrule")
        if self.note:
            note = rf"\footnotesize {_latex_text(self.note)}"
            lines.append(rf"\multicolumn{{{len(self.headings)}}}{{l}}{{{note}}}")
        return "\n".join([*lines, r"\end{tabular}", ""])

    def _as_texts(
        self, text: Callable[[str], str], figure: Callable[[Any], str]
    ) -> list[list[str]]:
        """Return the headings and the rows, with each cell written by one of the two functions."""

        def written(cell: Any) -> str:
            return text(" ".join(cell.splitlines())) if isinstance(cell, str) else figure(cell)

        return [list(map(written, row)) for row in [self.headings, *self.rows]]


def _figure(cell: Any) -> str:
    if isinstance(cell, tuple):
        value, low, high = map(_figure, cell)
        return value and f"{value} [{low}, {high}]"
    if cell is None or cell != cell:  # Only NaN differs from itself.
        return ""
    if isinstance(cell, Real) and not isinstance(cell, Integral):
        return f"{cell:.3f}"
    return str(cell)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_TEXT))  # Two hyphens would make a dash.
