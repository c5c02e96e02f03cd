"""Statistics of each row of a (samples, items) array, so that a bootstrap takes few calls."""

import numpy as np

from ntsg.arrays import unit


def mean(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=1)


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rank correlation. It is 0 where either side is constant."""
    return cosines(_centered_ranks(first), _centered_ranks(second))


def auc(values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The chance that a positive item has a higher value than a negative one; ties count half."""
    pairs = positive.sum(axis=1) * (~positive).sum(axis=1)
    return 0.5 + _ratio((_centered_ranks(values) * positive).sum(axis=1), pairs)


def macro_precision(predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    true_positives, predictions, members = _class_counts(predicted, gold)
    return _macro(_ratio(true_positives, predictions), predictions + members)


def macro_recall(predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return macro_precision(gold, predicted)


def macro_f1(predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    true_positives, predictions, members = _class_counts(predicted, gold)
    return _macro(_ratio(2 * true_positives, predictions + members), predictions + members)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine of each row with its counterpart."""
    return np.einsum("nd,nd->n", unit(first), unit(second))


def _centered_ranks(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return rankdata(values, axis=1) - (values.shape[1] + 1) / 2


def _class_counts(predicted: np.ndarray, gold: np.ndarray) -> list[np.ndarray]:
    """Each class's true positives, predictions and true members, as (samples, classes) arrays."""
    samples, classes = len(gold), max(predicted.max(), gold.max()) + 1
    first_cell = classes * np.arange(samples)[:, None]
    predictions, members = first_cell + predicted, first_cell + gold
    return [
        np.bincount(cells.ravel(), minlength=samples * classes).reshape(samples, classes)
        for cells in (members[predicted == gold], predictions, members)
    ]


def _macro(by_class: np.ndarray, mentions: np.ndarray) -> np.ndarray:
    """The mean over the classes that occur, which is scikit-learn's rule."""
    return by_class.sum(axis=1) / np.count_nonzero(mentions, axis=1)


def _ratio(amounts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return amounts / np.maximum(counts, 1)
