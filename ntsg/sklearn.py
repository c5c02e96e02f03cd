"""Document vectors as a scikit-learn transformer."""

import os
from collections.abc import Iterable, Mapping, Sized
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ntsg.errors import InputError
from ntsg.io.replacement import PathLike
from ntsg.model import Model, load
from ntsg.queries.documents import check_method
from ntsg.sources import read_texts
from ntsg.text import Text
from ntsg.training.pipeline import train

_SETTINGS = ("model", "dim", "topics", "window", "min_count", "epochs", "threads", "seed")


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """Turns texts, each a string or a list of tokens, into `Model.document_vectors`.

    `fit` trains a model on the texts, unless `pretrained` gives one, as a `Model` or a path. The
    parameters from `model` on are the settings of `ntsg.train`, where None leaves the default, and
    `settings` holds any others. `threads` applies to `transform` too. `method` is "mean" for a
    dense array or "blocks" for a sparse one. The fitted model is `model_`.
    """

    def __init__(
        self,
        pretrained: Model | PathLike | None = None,
        *,
        method: str = "mean",
        model: str | None = None,
        dim: int | None = None,
        topics: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        epochs: int | None = None,
        threads: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.pretrained = pretrained
        self.method = method
        self.model = model
        self.dim = dim
        self.topics = topics
        self.window = window
        self.min_count = min_count
        self.epochs = epochs
        self.threads = threads
        self.seed = seed
        self.settings = settings

    def fit(self, X: Iterable[Text], y: Any = None) -> Self:
        check_method(self.method)
        settings = self._given_settings()
        if self.pretrained is None:
            self.model_ = train(_texts(X), **{"progress": False, **settings})
        elif unused := settings.keys() - {"threads"}:
            raise InputError(f"a pretrained model has no use for {min(unused)}; leave it out")
        elif isinstance(self.pretrained, Model):
            threads = settings.get("threads", self.pretrained.threads)
            self.model_ = Model(self.pretrained.parts, threads, self.pretrained.backend.name)
        elif isinstance(self.pretrained, str | os.PathLike):
            self.model_ = load(self.pretrained, threads=settings.get("threads"))
        else:
            raise InputError(f"pretrained must be a Model or a path, not {self.pretrained!r:.60}")
        return self

    def _given_settings(self) -> dict[str, Any]:
        """The parameters that are not None, together with those in `settings`."""
        others = {} if self.settings is None else self.settings
        if not isinstance(others, Mapping) or not all(isinstance(name, str) for name in others):
            raise InputError(f"settings must be a dict of names and values, not {others!r:.60}")
        named = {name: getattr(self, name) for name in _SETTINGS if getattr(self, name) is not None}
        if twice := named.keys() & others.keys():
            raise InputError(f"{min(twice)} is given twice; take it out of settings")
        return {**others, **named}

    def transform(self, X: Iterable[Text]) -> Any:
        """A float32 array for the method "mean", and a sparse one for "blocks"."""
        check_is_fitted(self)
        return self.model_.document_vectors(_texts(X), self.method)

    def fit_transform(self, X: Iterable[Text], y: Any = None) -> Any:
        # The texts are read twice, so an iterator becomes a list. A data frame stays as it is,
        # because pandas output takes its index from it.
        texts = X if isinstance(X, Sized) else list(_texts(X))
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """word0... and topic0... for "mean"; block0_0... for "blocks", by topic and dimension."""
        check_is_fitted(self)
        dim = self.model_.settings.dim
        groups = self.model_.document_vectors([], self.method).shape[1] // dim
        blocks = [f"block{topic}_" for topic in range(groups)]
        prefixes = blocks if self.method == "blocks" else ["word", "topic"][:groups]
        return np.array([f"{prefix}{i}" for prefix in prefixes for i in range(dim)], object)

    def __sklearn_clone__(self) -> Self:
        bare = copy(self)
        bare.pretrained = None  # a model never changes, so it is shared rather than copied
        return BaseEstimator.__sklearn_clone__(bare).set_params(pretrained=self.pretrained)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.non_deterministic = self.pretrained is None and self.threads != 1
        return tags


def _texts(X: Any) -> Iterable[Text]:
    if isinstance(X, str | bytes | Path):
        raise InputError("X must hold one text a row; put a single text in a list")
    if isinstance(X, np.ndarray) and X.ndim == 2:
        X = X.astype(object)  # to scikit-learn these are columns, never tokens
    return read_texts(X)
