"""The public name of `Tables`. Nothing in cvstudy imports it from here."""

from cvstudy.report.tables import Tables as Tables
