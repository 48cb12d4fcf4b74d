"""What a template may call: headings, verdicts, figures, tables, and checks on its conclusions."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd

from cvstudy.report import Bold, Chart, Element, Heading, Link, Markdown, Picture, Table
from studies.report import evidence
from studies.report.evidence import Evidence
from studies.report.saved import FACTORS

TEMPLATES = Path(__file__).with_name("templates")
CHECK_COLUMNS = ["section", "conclusion", "case", "value", "se", "above", "below", "passes"]
# Rendered text holds each element's number between two of these.
_MARK = "\0"


class UnsupportedConclusions(Exception):
    """The numbers no longer support the prose."""


class Manuscript:
    """Renders templates, and collects the elements, verdicts and checks that they declare."""

    def __init__(self, names: Mapping[str, object], templates: Path = TEMPLATES) -> None:
        self._elements: list[Element] = []
        self._verdicts: dict[int, dict[str, object]] = {}
        self._checks: list[dict[str, object]] = []
        self._section = ""
        self._jinja = jinja2.Environment(
            loader=jinja2.FileSystemLoader(templates),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        calls = [self.section, self.rule, self.verdicts, self.figure, self.table]
        calls += [self.check, self.checks, evidence.above, evidence.below, evidence.between]
        calls += [evidence.side_by_side]
        self._jinja.globals |= {call.__name__: call for call in calls} | dict(names)
        self._jinja.filters |= {
            "pm": evidence.with_error,
            "percent": evidence.percent,
            "lowest": evidence.lowest,
            "highest": evidence.highest,
            "scaled": evidence.scaled,
            "thousands": "{:,.0f}".format,
        }

    def text(self, template: str) -> str:
        self._section = ""
        return re.sub(r"\n{3,}", "\n\n", self._jinja.get_template(template).render())

    def elements(self, template: str) -> list[Element]:
        return [
            self._elements[int(part)] if position % 2 else Markdown(part)
            for position, part in enumerate(self.text(template).split(_MARK))
        ]

    def section(self, title: str, anchor: str, level: int = 2) -> str:
        """Start a section. The checks that follow are listed under it."""
        self._section = anchor
        return self._placed(Heading(title, level, anchor))

    def rule(self, number: int, title: str, verdict: str, advice: str = "") -> str:
        """Start a rule's section with its verdict, and enter both in the table of verdicts."""
        anchor = f"rule-{number}"
        self._verdicts[number] = {
            "Rule of thumb": [f"{number}. ", Link(title, f"#{anchor}")],
            "Verdict": [Bold(verdict), f" {advice}".rstrip()],
        }
        heading = self.section(f"Rule {number}: {title}", anchor, 3)
        return f"{heading}{Bold(verdict).markdown()} {advice}".rstrip()

    def verdicts(self) -> str:
        """Place the table of the verdicts that have been declared so far."""
        return self.table(pd.DataFrame([row for _, row in sorted(self._verdicts.items())]))

    def figure(self, chart: Chart, name: str, caption: str) -> str:
        """Place a figure. The chart's own note follows the caption."""
        return self._placed(Picture(chart, name, f"{caption} {chart.note}", alt=caption))

    def table(
        self, rows: pd.DataFrame | list, caption: str = "", columns: list[str] | None = None
    ) -> str:
        """Place a DataFrame, or a list of rows under `columns`."""
        return self._placed(Table(pd.DataFrame(rows, columns=columns), caption))

    def check(self, condition: Evidence | bool | list, conclusion: str, **numbers: float) -> str:
        """Record whether a conclusion holds. It may have a list of conditions, and needs them all.

        `above`, `below` and `between` bring their numbers; name those of a plain condition.
        """
        for part in condition if isinstance(condition, list) else [condition]:
            if isinstance(part, Evidence) and len(part.cases):
                cases = [row | {"case": _case(row)} for row in part.cases.to_dict("records")]
            else:
                named = [{"case": name, "value": value} for name, value in numbers.items()]
                cases = [case | {"passes": bool(part)} for case in named or [{}]]
            self._checks += [
                case | {"section": self._section, "conclusion": conclusion} for case in cases
            ]
        return ""

    def checks(self) -> pd.DataFrame:
        """Return one row for each number that a conclusion so far rests on."""
        table = pd.DataFrame(self._checks, columns=CHECK_COLUMNS).astype({"passes": bool})
        return table.replace([float("inf"), float("-inf")], float("nan"))

    def require_support(self) -> None:
        checks = self.checks()
        if len(failed := checks[~checks.passes]):
            lines = [
                f"- {conclusion} ({section})\n"
                + rows[CHECK_COLUMNS[2:-1]].dropna(axis=1, how="all").to_string(index=False)
                for (section, conclusion), rows in failed.groupby(CHECK_COLUMNS[:2], sort=False)
            ]
            raise UnsupportedConclusions(
                "The report was not written, because the numbers do not support these "
                "conclusions. Reword them in studies/report/templates, or mend the study.\n"
                + "\n".join(lines)
            )

    def _placed(self, element: Element) -> str:
        self._elements.append(element)
        return f"{_MARK}{len(self._elements) - 1}{_MARK}"


def _case(row: Mapping[str, object]) -> str:
    """Name a measurement by its `case`, or else by its factors."""
    keys = [key for key in (*FACTORS, "interval") if key in row]
    named = [f"n={row[key]}" if key == "n" else str(row[key]) for key in keys]
    return str(row.get("case", "; ".join(named)))
