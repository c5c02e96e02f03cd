"""Text classification from document vectors, as on 20 Newsgroups."""

from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.measures import macro_f1, macro_precision, macro_recall, mean
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score, Statistic, estimate
from ntsg.io.replacement import PathLike
from ntsg.settings import Reading
from ntsg.sources import read_documents

MEASURES: dict[str, Statistic] = {
    "accuracy": lambda predicted, gold: mean(predicted == gold),
    "macro precision": macro_precision,
    "macro recall": macro_recall,
    "macro F1": macro_f1,
}


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: np.ndarray  # indices into the set's classes


@dataclass(frozen=True)
class Classification:
    name: str
    classes: list[str]
    train: LabelledTexts
    test: LabelledTexts


def read_classification(path: PathLike, *, encoding: str = "utf-8") -> Classification:
    """Read a folder or an archive of *train/CLASS/FILE and *test/CLASS/FILE."""
    path = Path(path)
    documents = read_documents(path, Reading(encoding, format="text"), keep_blank=True)
    found = ((PurePath(document.file), str(document.text)) for document in documents)
    files = sorted((name, content) for name, content in found if _is_document(name))
    classes = sorted({name.parent.name for name, _ in files})

    def split(suffix: str) -> LabelledTexts:
        chosen = [(name, content) for name, content in files if name.parts[-3].endswith(suffix)]
        if not chosen:
            raise InputError(f"{path}: expected a folder *{suffix} that holds one folder a class")
        return LabelledTexts(
            [content for _, content in chosen],
            np.array([classes.index(name.parent.name) for name, _ in chosen]),
        )

    return Classification(path.name.partition(".")[0], classes, split("train"), split("test"))


def _is_document(name: PurePath) -> bool:
    return len(name.parts) >= 3 and name.parts[-3].endswith(("train", "test"))


def score_classification(
    model: ContextualVectors, data: Classification, *, method: str = "mean", intervals: bool = True
) -> list[Score]:
    """Classify the model's document vectors, made by `method`: "mean" or "blocks"."""
    train = model.document_vectors(data.train.texts, method=method)
    test = model.document_vectors(data.test.texts, method=method)
    return score_features(data, train, test, intervals=intervals)


def score_features(
    data: Classification, train: Any, test: Any, *, intervals: bool = True
) -> list[Score]:
    """Fit liblinear's SVM to rows, dense or sparse, at unit length. A zero row is not covered."""
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    if len(np.unique(data.train.labels)) < 2:
        raise InputError(f"{data.name}: the training texts must have at least two classes")
    classifier = LinearSVC(random_state=0).fit(normalize(train), data.train.labels)
    columns = classifier.predict(normalize(test)), data.test.labels
    known = np.asarray((test != 0).sum(axis=1)).ravel() > 0
    return [
        estimate(data.name, measure, statistic, *columns, known=known, intervals=intervals)
        for measure, statistic in MEASURES.items()
    ]
