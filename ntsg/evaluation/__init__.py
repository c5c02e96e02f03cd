"""Scoring a model on the field's standard sets.

`evaluate` reads a set and scores it. To score many models, call a set's `read_*` function once
and its `score_*` function for each.
"""

from ntsg.evaluation.analogies import read_analogies, score_analogies
from ntsg.evaluation.classification import read_classification, score_classification, score_features
from ntsg.evaluation.labelled import read_labelled, score_labelled
from ntsg.evaluation.pairs import read_pairs, score_pairs
from ntsg.evaluation.protocol import ContextualVectors, TopicalVectors, WordVectors
from ntsg.evaluation.pseudowords import read_pseudowords, score_pseudowords
from ntsg.evaluation.scores import Score
from ntsg.evaluation.scws import read_scws, score_scws, score_scws_similarities
from ntsg.evaluation.semeval import read_semeval, score_semeval
from ntsg.evaluation.sets import SETS, evaluate
from ntsg.evaluation.wic import read_wic, score_wic

__all__ = [
    "SETS",
    "ContextualVectors",
    "Score",
    "TopicalVectors",
    "WordVectors",
    "evaluate",
    "read_analogies",
    "read_classification",
    "read_labelled",
    "read_pairs",
    "read_pseudowords",
    "read_scws",
    "read_semeval",
    "read_wic",
    "score_analogies",
    "score_classification",
    "score_features",
    "score_labelled",
    "score_pairs",
    "score_pseudowords",
    "score_scws",
    "score_scws_similarities",
    "score_semeval",
    "score_wic",
]
