"""Rows of totals and other statistics, told from observations by their labels and by arithmetic."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.tables.cells import quoted
from symmle.tables.grid import Row

_WORDS = {
    "total": r"(sub)?tota+l(e?s?|i)|totaux|sums?|(zwischen)?summe|somme|s[ou]ma|(ins)?gesamt[a-z]*",
    "mean": r"mean|avg|mittelwert|durchschnitt|moyenne|promedio",
    "other": r"median|variance|skewness|kurtosis|(std?|standard)\.? ?(dev|deviation|err|error)",
    "average": "average",
    "all": "all|overall",
    "min": "min|minimum",
    "max": "max|maximum",
    "count": "count|sample size",
    "n": "n",
    "spread": r"s\.?[de]|std|sem|var|range",
}
_ORDINARY = ("all", "min", "max", "count", "n", "spread", "blank")  # these also label observations: Max, SD
_FEWEST = {"average": 1, "n": 4}  # rows that a statistic must be of, if not 2. N often stands for no.
_LABEL = re.compile("|".join(rf"\b(?P<{kind}>{words})\b" for kind, words in _WORDS.items()), re.IGNORECASE)
_ROUNDED_TERMS = 1e-3  # a total of rounded values may be off by this share, and a spread by ten times it
_JUMP = 2  # a total with no label is sought in the last row, and where values jump to a record by this factor
_SURE_TERMS, _FEW_TERMS, _FOOT = 10, 4, 3  # fewer values often add up to the next, but not in the last rows


class Label(NamedTuple):
    kind: str
    text: str = ""
    plain: bool = False
    """Whether the words alone make the row a summary."""


@lru_cache(maxsize=1024)
def _labels_in(cell: str, is_first: bool, ordinary: tuple[str, ...]) -> tuple[Label, ...]:
    """A word counts by itself in a row's first cell. In a later one, as in a remark, it must stand alone."""
    words = [(str(word.lastgroup), cell.replace(word[0], "")) for word in _LABEL.finditer(cell)]
    return tuple(
        Label(kind, cell, kind not in ordinary and (is_first or bool(re.fullmatch(r"\W*(\(.*)?", rest))))
        for kind, rest in words
    )


@dataclass(frozen=True)
class Tally:
    """The statistics of some rows, for each column."""

    n: int = 0
    total: Array | float = 0.0
    squares: Array | float = 0.0
    low: Array | float = np.inf
    high: Array | float = -np.inf

    def plus(self, other: Tally) -> Tally:
        extremes = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Tally(self.n + other.n, self.total + other.total, self.squares + other.squares, *extremes)

    def gives(self, kind: str, row: Array, slack: float = _ROUNDED_TERMS) -> np.ndarray:
        """Tell for each column whether the row holds this kind of statistic, to the digits that it shows."""
        mean = np.divide(self.total, self.n)
        variances = [(self.squares - mean * self.total) / n for n in (self.n, self.n - 1)]
        statistics = {
            **dict.fromkeys(("mean", "average"), (mean,)),
            **dict.fromkeys(("all", "blank"), (self.total, mean)),
            "total": (self.total,),
            "min": (self.low,),
            "max": (self.high,),
            **dict.fromkeys(("count", "n"), (self.n,)),
            "spread": (*variances, *np.sqrt(variances), np.sqrt(variances[1] / self.n), self.high - self.low),
        }.get(kind, (np.nan,))
        digits = [len(np.format_float_positional(value).partition(".")[2]) for value in row]
        rounding = np.where(digits, 0.51 * 0.1 ** np.array(digits), 0) + 1e-9 * abs(row)
        allowed = rounding + abs(row) * (row % 1 > 0) * {"total": slack, "spread": 10 * slack}.get(kind, 0)
        return np.any([abs(row - statistic) <= allowed for statistic in statistics], axis=0)


class Summaries:
    """Stops at a summary or, with `drop`, leaves it out and checks that only observations remain."""

    def __init__(self, head: Sequence[Row], unit: str, drop: bool) -> None:
        self.unit, self.drop = unit, drop
        self.lines: list[int] = []
        is_grade = sum("average" in str(row.cells).lower() for row in head) > 1
        self._ordinary = (*_ORDINARY, "average") if is_grade else _ORDINARY
        self._observed: set[str] = set()  # the ordinary kinds of label that an observation has had
        self._all, self._nonzero = Tally(), 0
        self._groups = [Tally()]  # the runs of observations
        self._runs: list[list[tuple[Label, Array]]] = [[]]  # the summaries above each group

    @property
    def pattern(self) -> str:
        """A regular expression that finds every line or cell in which `label` may find something."""
        words = "|".join(words for kind, words in _WORDS.items() if kind not in self._observed)
        return rf"\b({words})\b" + r'|^[ "]*[,;|\t]' * ("blank" not in self._observed)

    def label(self, row: Row) -> Label | None:
        found = [Label("blank")] if row.cell(0) == "" else []
        for place, cell in enumerate(filter(None, row.cells)):
            if isinstance(cell, str) and cell.strip("0123456789.,-+e"):
                found += _labels_in(cell, place == 0, self._ordinary)
        found = found and [label for label in found if label.kind not in self._observed]
        return max(found, key=lambda label: (label.plain, label.text)) if found else None

    @np.errstate(all="ignore")
    def sift(self, values: Array, lines: np.ndarray, labels: Mapping[int, Label]) -> Array:
        """Return the observations among some rows, which are the columns of `values`."""
        start, dropped = 0, []
        unlabelled = {*self._jumps(values), values.shape[1] - 1}
        for i in sorted({*labels, *unlabelled}):
            if i not in unlabelled and labels[i].kind in self._observed:
                continue
            self._count(values[:, start:i])
            start, label = i, labels.get(i, Label("total"))
            evidence = self._named(values[:, i], label) if i in labels else None
            if not evidence and i in unlabelled:
                evidence = self._summed(values[:, i], values.shape[1] - i <= _FOOT)
            if evidence:
                self._leave_out(lines[i], evidence, label, values[:, i].copy())
                dropped.append(i)
                start += 1
            elif label.kind in self._ordinary:
                self._observed.add(label.kind)
        self._count(values[:, start:])
        return np.delete(values, dropped, axis=1) if dropped else values

    @np.errstate(all="ignore")
    def check(self) -> None:
        """A row that no total or mean takes in may be a summary of an unknown name."""
        groups = [(i, group) for i, group in enumerate(self._groups) if group.n]
        if not self.lines or not groups:
            return

        def confirm(rows: Tally, *places: int) -> bool:
            slack = _ROUNDED_TERMS * (len(groups) == 1)
            beside = [row for place in places for run in self._runs[place : place + 1] for _, row in run]
            return any(rows.gives(kind, row, slack).any() for row in beside for kind in ("total", "mean"))

        if confirm(self._all, groups[0][0], groups[-1][0] + 1) or all(
            confirm(g, i, i + 1) for i, g in groups
        ):
            return
        # Under all the data, a median or a weighted mean cannot be checked, but it is no sum of sums either.
        in_doubt = (
            label.kind != "total"
            or not label.text.removeprefix("Grand ").rstrip(":").isalpha()
            or row[0] > max(np.ravel(self._all.high)[0], 0)
            for label, row in self._runs[-1]
            if label.kind in ("total", "mean", "average") and not np.isnan(row[0])
        )
        if groups[-1][0] > 0 or any(in_doubt):
            raise SymmleError(
                f"the rows that look like summaries (from {self.unit} {self.lines[0]}) are not the totals or "
                "means of the others, so it is unclear which rows are observations. "
                "Delete the summaries from the file, or pass --totals keep if there are none."
            )

    def _jumps(self, values: Array) -> list[int]:
        before = np.reshape(np.maximum(self._all.high, np.negative(self._all.low)), (-1, 1))
        if (np.maximum(values.max(axis=1), -values.min(axis=1)) <= _JUMP * before[:, 0]).all():
            return []
        records = np.fmax(np.fmax.accumulate(abs(values), axis=1), before)
        earlier = np.hstack([np.broadcast_to(before, (len(values), 1)), records[:, :-1]])
        return np.flatnonzero((records > _JUMP * earlier).any(axis=0)).tolist()

    def _count(self, values: Array) -> None:
        if n := values.shape[1]:
            squares = np.einsum("ij,ij->i", values, values)
            tally = Tally(n, values.sum(axis=1), squares, values.min(axis=1), values.max(axis=1))
            self._all, self._groups[-1] = self._all.plus(tally), self._groups[-1].plus(tally)
            self._nonzero = self._nonzero + np.count_nonzero(values[:, :1000], axis=1)

    def _named(self, row: Array, label: Label) -> str | None:
        follows = bool(self._runs[-1] and label.text) and not self._groups[-1].n
        tallies = (t for t in (self._groups[-1], self._all) if t.n >= _FEWEST.get(label.kind, 2))
        is_summary = label.plain or follows or any(tally.gives(label.kind, row)[0] for tally in tallies)
        if label.kind in self._observed or not is_summary:
            return None
        return f"is labelled {quoted(label.text)}" if label.text else "sums up the rows above it"

    def _summed(self, row: Array, is_last: bool) -> str | None:
        unlikely = (self._nonzero >= (_FEW_TERMS if is_last else _SURE_TERMS)) & (
            (abs(row) > 10) | (row % 1 > 0)
        )
        is_sum = unlikely & self._all.gives("total", row, _ROUNDED_TERMS * is_last)
        return f"holds {row[is_sum][0]:.15g}, the sum of the values above it" if is_sum.any() else None

    def _leave_out(self, line: int, evidence: str, label: Label, row: Array) -> None:
        if not self.drop:
            raise SymmleError(
                f"{self.unit} {line} {evidence}, so it may be a summary and not an observation. "
                "Pass --totals drop to leave such rows out, or --totals keep."
            )
        if self._groups[-1].n:
            self._groups.append(Tally())
            self._runs.append([])
        self._runs[-1].append((label, row))
        self.lines.append(line)
