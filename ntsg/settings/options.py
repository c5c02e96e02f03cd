"""Every setting of a training run, checked once. The command line's flags are made from these."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ntsg.backends import jobs
from ntsg.backends.jobs import TopicRole
from ntsg.errors import InputError
from ntsg.settings.presets import PRESETS, Preset

MAX_DIM = 4096
LOSSES = ("logistic", "margin", "hierarchical")
TOPIC_SETTINGS = ("topics", "lda_iterations", "alpha", "beta", "topic_corpus")
FILE_SETTINGS = (
    *("encoding", "text_field", "shards"),
    *("format", "include", "exclude", "metadata", "fields"),
)
FORMATS = ("lines", "text", "jsonl", "json", "csv", "tsv", "parquet", "excel", "html", "xml")
# These change how a run proceeds, or name objects outside it; a model file does not keep them.
NOT_STORED = (
    "init",
    "mpi",
    "topic_corpus",
    "checkpoint",
    "progress",
    "callback",
    *FILE_SETTINGS[3:],
)


def _setting(default: Any, kind: type, help: str, *bounds: float, choices: Iterable = ()) -> Any:
    metadata = {"kind": kind, "help": help, "bounds": bounds, "choices": tuple(choices)}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of `train`, whose help describes each.

    One left at None follows the model and the size of the corpus. `Model.settings` has the values
    that were used.

    Example:
        >>> model.settings.dim, model.settings.topics
    """

    # fmt: off
    model: str = _setting("ntsg", str, "Which model to train.", choices=PRESETS)
    init: Any = _setting(None, object, "A model, or word vectors, to go on from.")
    dim: int = _setting(128, int, "Length of a word vector.", 1, MAX_DIM)
    window: int = _setting(5, int, "Greatest distance of a context word.", 1, jobs.MAX_WINDOW)
    negative: int | None = _setting(
        None, int, "Corrupted contexts for each true one.", 0, jobs.MAX_OUTPUTS - 2)
    min_count: int = _setting(5, int, "Drop words seen fewer times.", 1, 2**62)
    sample: float | None = _setting(
        None, float, "Thin out words more frequent than this; 0 keeps all.", 0, math.inf)
    epochs: int | None = _setting(None, int, "Passes over the corpus.", 1, 10**6)
    lr: float | None = _setting(None, float, "Learning rate at the start.", 1e-9, 1e9)
    topics: int | None = _setting(None, int, "Number of LDA topics.", 1, jobs.MAX_TOPICS)
    lda_iterations: int | None = _setting(None, int, "Gibbs sweeps.", 1, 10**6)
    alpha: float | None = _setting(None, float, "LDA's prior on a document's topics.", 1e-6, 1e6)
    beta: float | None = _setting(None, float, "LDA's prior on a topic's words.", 1e-6, 1e6)
    topic_corpus: Any = _setting(None, object, "Other text to fit LDA on.")
    slices: int | None = _setting(None, int, "Slices of the tensor.", 1, jobs.MAX_SLICES)
    rank: int | None = _setting(None, int, "Rank of a slice; 0 is a full matrix.", 0, MAX_DIM)
    loss: str | None = _setting(None, str, "The loss.", choices=LOSSES)
    l2: float | None = _setting(None, float, "Weight of the squared norm in the loss.", 0, 1)
    subwords: bool = _setting(False, bool, "Add character n-grams, for unseen words.")
    phrases: bool | tuple[str, ...] = _setting(
        False, object, "Find phrases, and make each a word. A list adds your own.")
    stopwords: str | tuple[str, ...] | None = _setting(
        "auto", object, "Words to keep out of LDA: auto, none, or a list.")
    threads: int | None = _setting(None, int, "Threads; all usable cores by default.", 1, 4096)
    mpi: bool = _setting(False, bool, "Share the work among the ranks of an MPI job.")
    seed: int = _setting(0, int, "Seed of all random draws.", 0, 2**63 - 1)
    backend: str = _setting("auto", str, "Kernels: auto, c or numba.")
    checkpoint: str | os.PathLike | None = _setting(
        None, os.PathLike, "A folder for checkpoints; the same call resumes from it.")
    lowercase: bool = _setting(True, bool, "Fold case.")
    tokenized: bool = _setting(False, bool, "Split at white space only, and keep tokens as is.")
    encoding: str = _setting("utf-8", str, "Encoding of the files that are not in UTF-8.")
    text_field: str | None = _setting(None, str, "A record's field with the text, if not `text`.")
    shards: bool = _setting(False, bool, "A folder's text files hold one document a line.")
    format: str | None = _setting(
        None, str, "Read files as this, whatever their names.", choices=FORMATS)
    include: str | Iterable[str] | None = _setting(
        None, object, "In folders and archives, read only the files that match, as in '*.txt'.")
    exclude: str | Iterable[str] | None = _setting(None, object, "Pass over the files that match.")
    metadata: str | os.PathLike | None = _setting(
        None, os.PathLike, "A table with a row of fields for each file, joined by file name.")
    fields: str | None = _setting(
        None, str, "Take fields from each file's path, as in '{country}_{year}.txt'.")
    progress: bool = _setting(True, bool, "Show progress on standard error.")
    callback: Callable | None = _setting(None, object, "Called with an Epoch after each one.")
    # fmt: on

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is not None or spec.default is not None:
                object.__setattr__(self, spec.name, _checked(spec.name, value, **spec.metadata))
        object.__setattr__(self, "stopwords", _checked_stopwords(self.stopwords))
        object.__setattr__(self, "phrases", _checked_phrases(self.phrases))
        for name in ("include", "exclude"):
            object.__setattr__(self, name, _checked_patterns(name, getattr(self, name)))
        _check_encoding(self.encoding)
        if self.callback is not None and not callable(self.callback):
            raise InputError(f"callback must be a function, not {self.callback!r}")
        self._check_combination()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Settings":
        names = [spec.name for spec in fields(cls)]
        for name in keywords.keys() - names:
            from difflib import get_close_matches

            near = [GENSIM_NAMES[name]] if name in GENSIM_NAMES else get_close_matches(name, names)
            raise InputError(f"unknown setting {name!r}; use one of: {', '.join(near or names)}")
        return cls(**keywords)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.model]

    def stored(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name not in NOT_STORED}

    def _check_combination(self) -> None:
        preset = self.preset
        unused: list[str] = []
        if not preset.topic_role:
            unused += TOPIC_SETTINGS
            unused += [] if self.stopwords == "auto" else ["stopwords"]
        if preset.rank is None:
            unused += ["slices", "rank"]
        if not preset.trained:
            unused += ["epochs", "lr", "loss", "l2", "subwords", "callback", "init", "mpi"]
        for name in unused:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise InputError(f"model {self.model!r} has no use for {name}; leave it out")
        if self.loss == "margin" and preset.topic_role == TopicRole.SEPARATE:
            raise InputError(f"model {self.model!r} has a logistic loss; for 'margin' use ntsg-1")
        if self.loss == "hierarchical":
            if preset.topic_role != TopicRole.NONE and self.init is None:  # else not settled yet
                raise InputError(
                    f"loss 'hierarchical' is for the models skipgram and cbow, not {self.model!r}"
                )
            if self.negative:
                raise InputError("loss 'hierarchical' has no use for negative; leave it out")
        elif self.negative == 0:
            raise InputError("negative must be at least 1, unless loss is 'hierarchical'")
        if self.rank is not None and self.rank > self.dim:
            raise InputError(f"rank ({self.rank}) must be at most dim ({self.dim})")


GENSIM_NAMES = {
    "vector_size": "dim",
    "workers": "threads",
    "sg": "model",
    "hs": "loss",
    "callbacks": "callback",
}


def _checked_patterns(name: str, value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    patterns = tuple(value) if is_several else (value,)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise InputError(f"{name} must be a pattern such as '*.txt', or a list, not {value!r}")
    return patterns


def _check_encoding(name: str) -> None:
    try:
        "".encode(name)  # unlike `codecs.lookup`, this refuses the likes of base64
    except LookupError:
        raise InputError(
            f"unknown encoding {name!r}; "
            "give encoding= (--encoding) a name such as utf-8, cp1252 or latin-1"
        ) from None


def _checked(name: str, value: Any, kind: type, help: str, bounds: tuple, choices: tuple) -> Any:
    """The value as a plain `kind`, so that NumPy's numbers can be stored too."""
    if bounds:
        low, high = bounds
        is_number = isinstance(value, Integral if kind is int else Real)
        if not is_number or isinstance(value, bool) or not low <= value <= high:
            noun = "a whole number" if kind is int else "a number"
            span = f"of at least {low:g}" if high >= 1e9 else f"from {low:g} to {high:,.0f}"
            raise InputError(f"{name} must be {noun} {span}, not {value!r}")
        return kind(value)
    if not isinstance(value, (str, kind) if kind is os.PathLike else kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {value!r}")
    if choices and value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def _checked_stopwords(value: Any) -> str | tuple[str, ...] | None:
    if value is None or (isinstance(value, str) and value == "auto"):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        words = set(value)
        if all(isinstance(word, str) for word in words):
            return tuple(sorted(words))
    raise InputError(f"stopwords must be 'auto', None or a list of words, not {value!r}")


def _checked_phrases(value: Any) -> bool | tuple[str, ...]:
    if isinstance(value, bool):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        phrases = list(value)
        if all(isinstance(phrase, str) for phrase in phrases):
            return tuple(sorted(set(phrases))) or True
    raise InputError(f"phrases must be True, False or a list of strings, not {value!r:.80}")
