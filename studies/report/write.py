"""Assemble the report from the saved tables."""

import re
from pathlib import Path

import pandas as pd

from cvstudy.records.outputs import write_files
from cvstudy.report import (
    Bold,
    Bullets,
    Details,
    Element,
    Heading,
    Link,
    Page,
    Paragraph,
    Plots,
    Table,
    Text,
)
from cvstudy.report.tables import csv_text
from cvstudy.report.text import as_markdown
from studies.report import verdicts
from studies.report.answer import answer, headlines
from studies.report.how_it_ran import how_it_ran, scope
from studies.report.known import CLOSE, ERRORS_ALLOWED, ERRORS_OF_BOUND, known_values
from studies.report.prose import shown
from studies.report.questions import QUESTIONS
from studies.report.rules import all_rules
from studies.report.saved import FACTORS, SavedStudies
from studies.report.verdicts import Claim, Rule

README_FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def report(out: Path, readme: Path | None = None) -> None:
    studies = SavedStudies(out)
    rules, known = all_rules(studies), known_values(studies)
    page = Page("How many folds? Cross-validation against the true error")
    page.add(*answer(studies), *_rules(rules), *_questions(studies, rules))
    page.add(*_known(known), *how_it_ran(studies))
    tables = {out / "verdicts.csv": _all_cases(rules), out / "known_values.csv": known}
    write_files({path: csv_text(rows).encode() for path, rows in tables.items()} | page.files(out))
    if readme is not None:
        findings = "".join(f"- {as_markdown(line)}\n" for line in headlines(studies))
        before = readme.read_text(encoding="utf-8")
        if (text := README_FINDINGS.sub(lambda _: findings, before)) != before:
            readme.write_text(text, encoding="utf-8", newline="\n")


def _rules(rules: list[Rule]) -> list[Element]:
    rows = [
        {
            "Rule": [f"{rule.number}. ", Link(rule.text, f"#rule-{rule.number}")],
            "Verdict": [Bold(rule.verdict), f". {rule.qualifier}." if rule.qualifier else ""],
            "Deciding figure": _deciding_value(rule.deciding),
        }
        for rule in rules
    ]
    return [
        Heading("The rules of thumb"),
        Paragraph(
            "Each rule links to its evidence. The deciding figure is the clearest case against it "
            "or, if there is none, the closest case for it. Bias and RMSE are against the "
            "conditional truth."
        ),
        Table(pd.DataFrame(rows)),
        Details(
            "How a verdict is reached",
            [
                Paragraph(
                    verdicts.METHOD, " ", Link("verdicts.csv", "verdicts.csv"), " lists every case."
                )
            ],
        ),
    ]


def _deciding_value(claim: Claim) -> str:
    return f"{claim.quantity}: {claim.described(claim.deciding)}"


def _questions(studies: SavedStudies, rules: list[Rule]) -> list[Element]:
    elements: list[Element] = [Heading("The questions")]
    for question in QUESTIONS:
        saved, stem = studies[question.stem], question.stem
        links = [Link("study", f"../studies/{stem}.py"), ", ", Link("table", f"{stem}/summary.csv")]
        elements += [
            Heading(question.title, 3, stem),
            Paragraph(question.set_up, f" {scope(saved)} (", links, ")."),
            *question.show(saved, Plots(saved.tables)),
        ]
        for rule in rules:
            if rule.stem == stem:
                title = f"Rule {rule.number} ({rule.verdict}): {rule.text}"
                elements += [
                    Heading(title, 4, f"rule-{rule.number}"),
                    Bullets([_finding(c) for c in rule.claims]),
                ]
    return elements


def _finding(claim: Claim) -> Text:
    cases = claim.cases.dropna(subset="value").sort_values("value")
    counts = f"{claim.count(1)} for, {claim.count(-1)} against, {claim.count(0)} unresolved"
    found = "."
    if len(cases):
        low, high = (claim.described(cases.iloc[end]) for end in (0, -1))
        found = f"; it runs from {low} to {high}." if len(cases) > 1 else f"; it is {low}."
    return [
        f"{claim.statement}: ",
        Bold(claim.verdict),
        f" ({counts}). The test is {claim.test}{found}",
    ]


def _all_cases(rules: list[Rule]) -> pd.DataFrame:
    cases = pd.concat(
        claim.cases.assign(rule=rule.number, claim=claim.statement, test=claim.test)
        for rule in rules
        for claim in rule.claims
    )
    cases["side"] = cases.side.map({1: "for", -1: "against", 0: "unresolved"})
    return cases[["rule", "claim", "test", *FACTORS, "replicates", "value", "se", "side"]]


def _known(known: pd.DataFrame) -> list[Element]:
    counts = known.agrees.value_counts()
    elements: list[Element] = [
        Heading("Theory and published values"),
        Paragraph(
            f"Of {len(known)} values, {counts.get('yes', 0)} agree, {counts.get('no', 0)} do not, "
            f"and for {counts.get('unresolved', 0)} the replicates cannot tell. A value "
            f"disagrees if it is off by more than {ERRORS_ALLOWED} of our Monte Carlo errors. "
            f"Otherwise it agrees if it is within {CLOSE:.0%} with {ERRORS_OF_BOUND} errors to "
            "spare. Both tests add the allowance for a "
            "known value that is rounded, approximate or read from a figure. The bootstrap values "
            "are limits as n grows; the allowance for .632+ is its shortfall at n=50 in our own "
            "pilot simulation, so that row is no independent check."
        ),
    ]
    for source, rows in known.groupby("source", sort=False):
        table = pd.DataFrame(
            {
                "Quantity": rows.quantity,
                "Known": [f"{value:z.5g}" for value in rows.known],
                "Allowance": rows.allowance.map(
                    lambda value: f"{value:.5f}".rstrip("0") if value else None
                ),
                "Ours": [shown(row) for _, row in rows.iterrows()],
                "Agrees": rows.agrees,
            }
        )
        title = f"{source}: {(rows.agrees == 'yes').sum()} of {len(rows)} agree"
        elements.append(Details(title, [Table(table.dropna(axis=1, how="all"))]))
    return elements
