"""Every setting of a training run, and the checks of their combinations."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any

from ntsg.backends import jobs
from ntsg.backends.jobs import TopicRole
from ntsg.errors import InputError
from ntsg.settings.declaration import Trait, declaration, setting
from ntsg.settings.presets import PRESETS, Preset
from ntsg.settings.reading import Reading

MAX_DIM = 4096
NOISE_EXPONENT = 0.75  # word2vec's
LOSSES = ("logistic", "margin", "hierarchical")
# What `lemmas` is for an annotated corpus, and what a model records in place of a user's table.
CORPUS_LEMMAS, TABLE_OF_LEMMAS = "corpus", "table"
GENSIM_NAMES = {
    "vector_size": "dim",
    "workers": "threads",
    "sg": "model",
    "hs": "loss",
    "callbacks": "callback",
    "ns_exponent": "noise_exponent",
}
ALPHA_ADVICE = "alpha is LDA's prior on a document's topics, and the learning rate is lr= (--lr)"

_TOKEN_RULE = Trait.WORDS | Trait.FIXED_BY_INIT
_VOCABULARY = Trait.WORDS | Trait.FIXED_BY_TAGGING | Trait.INHERITED
_TOPICS = Trait.LDA | Trait.FIXED_BY_TAGGING | Trait.FIXED_BY_INIT
_STEP = Trait.SGD | Trait.INHERITED_BY_SAME_MODEL
_TENSOR = Trait.TENSOR | Trait.INHERITED_BY_SAME_MODEL


def _strings(value: Any) -> tuple[str, ...] | None:
    """The distinct strings of an iterable, sorted; or None if it is anything else."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if all(isinstance(item, str) for item in items):
            return tuple(sorted(set(items)))
    return None


def _stopwords(name: str, value: Any) -> str | tuple[str, ...] | None:
    if isinstance(value, str) and value == Settings.stopwords:
        return Settings.stopwords
    if value is None:
        return None
    if (words := _strings(value)) is None:
        raise InputError(f"{name} must be 'auto', None or a list of words, not {value!r}")
    return words


def _phrases(name: str, value: Any) -> bool | tuple[str, ...]:
    if isinstance(value, bool):
        return value
    if (phrases := _strings(value)) is None:
        raise InputError(f"{name} must be True, False or a list of strings, not {value!r:.80}")
    return phrases or True


def _lemmas(name: str, value: Any) -> str | Path | dict[str, str]:
    """A string is a path, unless it is a language's code or one of the two names."""
    if isinstance(value, str) and re.fullmatch(
        f"[a-z]{{2,3}}|{CORPUS_LEMMAS}|{TABLE_OF_LEMMAS}", value
    ):
        return value
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if not isinstance(value, Mapping) or _strings([*value, *value.values()]) is None:
        raise InputError(
            f"{name} must be a language's code such as 'en', 'corpus', the path of a table, or a "
            f"mapping from forms to lemmas, not {value!r:.80}"
        )
    return dict(value)


def _function(name: str, value: Any) -> Callable:
    if not callable(value):
        raise InputError(f"{name} must be a function, not {value!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class Settings(Reading):
    """The settings of `train`, whose help describes each.

    One left at None follows the model and the size of the corpus. `Model.settings` has the values
    that were used.

    Example:
        >>> model.settings.dim, model.settings.topics
    """

    # fmt: off
    model: str = setting("ntsg", str, "Which model to train.", choices=PRESETS)
    init: Any = setting(
        None, object, "A model, or word vectors, to train further.", Trait.SGD | Trait.NOT_STORED)
    senses: bool | None = setting(
        None, bool, "Find each word's senses. On by default for text, if the model has topics.")
    dim: int = setting(
        128, int, "Length of a word vector.", Trait.FIXED_BY_INIT, bounds=(1, MAX_DIM))
    window: int = setting(
        5, int, "Greatest distance of a context word.", Trait.INHERITED,
        bounds=(1, jobs.MAX_WINDOW))
    negative: int | None = setting(
        None, int, "Negative samples for each true context.", Trait.INHERITED_BY_SAME_MODEL,
        bounds=(0, jobs.MAX_OUTPUTS - 2))
    noise_exponent: float | None = setting(
        None, float, "Draw negatives in proportion to their counts to this power, which may be "
        "negative; 0.75 by default.", _STEP, bounds=(-10, 10), when_unused=NOISE_EXPONENT)
    keep_outputs: bool = setting(
        False, bool, "Keep the output vectors, for `predict`.", Trait.SGD | Trait.INHERITED)
    sample: float | None = setting(
        None, float, "Subsample words more frequent than this; 0 keeps all.", bounds=(0, math.inf))
    epochs: int | None = setting(
        None, int, "Passes over the corpus.", Trait.SGD, bounds=(1, 10**6), when_unused=0)
    lr: float | None = setting(
        None, float, "Learning rate at the start.", Trait.SGD, bounds=(1e-9, 1e9), when_unused=0.0)
    loss: str | None = setting(None, str, "The loss function.", _STEP, choices=LOSSES)
    l2: float | None = setting(
        None, float, "Strength of the L2 regularisation.", _STEP, bounds=(0, 1),
        when_unused=0.0)
    subwords: bool = setting(
        False, bool, "Add character n-grams, for unseen words.", Trait.SGD | Trait.FIXED_BY_INIT)
    slices: int | None = setting(
        None, int, "Number of slices in the NTSG tensor.", _TENSOR, bounds=(1, jobs.MAX_SLICES),
        when_unused=1)
    rank: int | None = setting(
        None, int, "Rank of each slice; 0 means a full matrix.", _TENSOR, bounds=(0, MAX_DIM))

    topics: int | None = setting(
        None, int, "Number of LDA topics.", _TOPICS, bounds=(1, jobs.MAX_TOPICS), when_unused=0)
    lda_iterations: int | None = setting(
        None, int, "Sweeps of LDA's Gibbs sampler.", Trait.LDA | Trait.FIXED_BY_TAGGING,
        bounds=(1, 10**6))
    alpha: float | None = setting(
        None, float, "LDA's prior on a document's topics.", _TOPICS, bounds=(1e-6, 1e6))
    beta: float | None = setting(
        None, float, "LDA's prior on a topic's words.", _TOPICS, bounds=(1e-6, 1e6))
    topic_corpus: Any = setting(
        None, object, "Other text to fit LDA on.",
        Trait.LDA | Trait.FIXED_BY_INIT | Trait.NOT_STORED)
    stopwords: str | Iterable[str] | None = setting(
        "auto", object, "Words that belong to no subject, and stay out of LDA: auto, none, or a "
        "list.", _TOPICS, convert=_stopwords)

    min_count: int = setting(
        5, int, "Leave out words that occur fewer times than this.", _VOCABULARY, bounds=(1, 2**62))
    phrases: bool | Iterable[str] = setting(
        False, object, "Find phrases, and make each a word. A list adds your own.", _VOCABULARY,
        convert=_phrases)
    lemmas: str | os.PathLike | Mapping[str, str] | None = setting(
        None, object, "Count each form under its lemma: a language's code such as de, a table from "
        "form to lemma, or `corpus` for the lemmas of an annotated corpus.",
        _TOKEN_RULE | Trait.FIXED_BY_TAGGING, convert=_lemmas)
    lowercase: bool = setting(True, bool, "Put all words in lower case.", _TOKEN_RULE)
    tokenized: bool = setting(
        False, bool, "Split at white space only, and keep tokens as is.", _TOKEN_RULE)
    ids: bool = setting(
        False, bool, "The tokens are integer ids. A matrix or lists of integers imply this.",
        _VOCABULARY)

    threads: int | None = setting(
        None, int, "Number of threads; by default, one for each usable core.",
        Trait.RUNNING | Trait.FREE_ON_RESUME, bounds=(1, 4096))
    mpi: bool = setting(
        False, bool, "Share the work among the ranks of an MPI job.",
        Trait.RUNNING | Trait.NOT_STORED)
    seed: int = setting(0, int, "Seed of all random draws.", Trait.RUNNING, bounds=(0, 2**63 - 1))
    backend: str = setting(
        "auto", str, "Which kernels to run: auto, c, numba, or one build such as c-avx2.",
        Trait.RUNNING | Trait.FREE_ON_RESUME)
    checkpoint: str | os.PathLike | None = setting(
        None, os.PathLike, "A folder for checkpoints; the same call resumes from it.",
        Trait.RUNNING | Trait.NOT_STORED)
    progress: bool = setting(
        True, bool, "Show progress on standard error.", Trait.RUNNING | Trait.NOT_STORED)
    callback: Callable | None = setting(
        None, object, "A function to call with an `Epoch` after each epoch.",
        Trait.SGD | Trait.NOT_STORED, convert=_function)
    # fmt: on

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.init is None:  # otherwise the model is not known until `init` has been read
            self.check_combination()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Settings":
        names = [spec.name for spec in cls.in_order()]
        for name in keywords.keys() - names:
            from difflib import get_close_matches

            close = get_close_matches(name, names, cutoff=0.65)
            near = [GENSIM_NAMES[name]] if name in GENSIM_NAMES else close
            raise InputError(f"unknown setting {name!r}; use one of: {', '.join(near or names)}")
        return cls(**keywords)

    @classmethod
    def in_order(cls) -> list[Field]:
        """The fields as help lists them, with those about files last."""
        return sorted(fields(cls), key=lambda spec: Trait.FILES in declaration(spec).traits)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.model]

    @property
    def finds_senses(self) -> bool:
        by_default = bool(self.preset.topic_role) and not self.ids
        return by_default if self.senses is None else self.senses

    @property
    def fits_contexts(self) -> bool:
        """Whether training makes the tables for contexts, which ids need only for their senses."""
        return self.finds_senses or not self.ids

    def stored(self) -> dict[str, Any]:
        """What a model's file keeps."""
        left_out = self.names(Trait.NOT_STORED)
        return {f.name: getattr(self, f.name) for f in self.in_order() if f.name not in left_out}

    def unused(self) -> list[str]:
        """The settings that this model has no use for."""
        preset = self.preset
        has = {Trait.LDA: preset.topic_role, Trait.SGD: preset.trained}
        has[Trait.TENSOR] = preset.rank is not None
        unused = [name for trait in has if not has[trait] for name in self.names(trait)]
        return [name for name in unused if name != "stopwords" or not self.finds_senses]

    def check_combination(self) -> None:
        role = self.preset.topic_role
        for name in self.unused():
            if getattr(self, name) is not getattr(Settings, name):  # which is its default
                if name == "alpha":
                    raise InputError(f"model {self.model!r} has no use for alpha: {ALPHA_ADVICE}")
                raise InputError(f"model {self.model!r} has no use for {name}; leave it out")
        if self.ids and (self.subwords or self.phrases or self.lemmas is not None):
            raise InputError("integer ids have no subwords, phrases or lemmas; leave those out")
        if self.loss == "margin" and role == TopicRole.SEPARATE:
            raise InputError(f"model {self.model!r} has a logistic loss; for 'margin' use ntsg-1")
        if self.loss == "hierarchical":
            if role != TopicRole.NONE:
                raise InputError(
                    f"loss 'hierarchical' is for the models skipgram and cbow, not {self.model!r}"
                )
            if self.negative:
                raise InputError("loss 'hierarchical' has no use for negative; leave it out")
            if self.noise_exponent is not None:
                raise InputError("loss 'hierarchical' has no use for noise_exponent; leave it out")
            if self.keep_outputs:
                raise InputError(
                    "with loss 'hierarchical' the outputs are a tree's nodes, and not words; "
                    "for keep_outputs, leave the loss out"
                )
        elif self.negative == 0:
            raise InputError("negative must be at least 1, unless loss is 'hierarchical'")
        if self.keep_outputs and not self.preset.tied:
            raise InputError(
                f"model {self.model!r} has no score without a topic, so keep_outputs is of no use; "
                "choose ntsg, twe-1, skipgram or cbow"
            )
        if self.rank is not None and self.rank > self.dim:
            raise InputError(f"rank ({self.rank}) must be at most dim ({self.dim})")
