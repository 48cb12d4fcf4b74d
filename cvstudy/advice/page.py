"""The advice as a page."""

from cvstudy.advice import wording
from cvstudy.advice.result import Advice
from cvstudy.report import Bold, Bullets, Heading, Listing, Page, Paragraph, Picture, Table


def page_of(advice: Advice) -> Page:
    figure = advice.plot()
    page = Page(f"Which cross-validation for {advice.subject}?")
    page.add(
        Paragraph(Bold(wording.verdict(advice)), " ", wording.finding(advice)),
        *(Paragraph(Bold("Caution."), " ", text) for text in advice.cautions),
        Listing(advice.code),
        Paragraph(wording.setting(advice)),
        Paragraph(wording.features(advice, wording.MOST_ON_PAGE)),
        Heading("Measured on these data"),
        Picture(figure, "evidence", getattr(figure, "note", "")),
        Table(wording.evidence_table(advice), wording.table_key(advice)),
        Heading("Assumed or simulated"),
        Bullets(wording.assumptions(advice)),
    )
    if advice.notes:
        page.add(Heading("Notes"), Bullets(advice.notes))
    return page
