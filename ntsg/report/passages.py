"""The figures that a report shows. They are computed in `ntsg.analysis`."""

from ntsg.analysis.surveys import Group, Passage, SenseSurvey, WordSurvey, survey

__all__ = ["Group", "Passage", "SenseSurvey", "WordSurvey", "survey"]
