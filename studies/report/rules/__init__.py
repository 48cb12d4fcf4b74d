"""The rules of thumb, each as claims that the saved tables can decide."""

from studies.report.rules.choosing_k import choosing_k
from studies.report.rules.leakage import leakage_and_tuning
from studies.report.rules.reading import reading_a_result
from studies.report.rules.splits import other_splits, structured_data
from studies.report.saved import SavedStudies
from studies.report.verdicts import Rule


def all_rules(studies: SavedStudies) -> list[Rule]:
    parts = (choosing_k, reading_a_result, other_splits, structured_data, leakage_and_tuning)
    return [rule for part in parts for rule in part(studies)]
