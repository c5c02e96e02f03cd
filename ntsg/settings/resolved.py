"""The settings of one run, with every default worked out for its model and its corpus.

The rules for the defaults were tuned on MEN, over corpora of one to 65 million tokens.
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ntsg.settings.declaration import declaration
from ntsg.settings.options import NOISE_EXPONENT, Settings
from ntsg.settings.presets import Preset

DEFAULT_RATES = {"logistic": 0.05, "margin": 0.0125, "hierarchical": 0.025}
MAX_EPOCH_FACTOR = 6  # a small corpus gets at most so many times the model's usual epochs
MIN_DEFAULT_TOPICS, MAX_DEFAULT_TOPICS = 16, 128
LDA_DEFAULTS = {"lda_iterations": 16, "alpha": 0.1, "beta": 0.01}

_WHEN_UNUSED = {spec.name: declaration(spec).when_unused for spec in fields(Settings)}


@dataclass(frozen=True)
class Resolved:
    """What the stages read. It has each setting as an attribute, with the value to use."""

    record: Settings  # the same values, as the user sees them in `Model.settings`
    output_share: float  # how much of a word's output vector is added to its input vector

    @classmethod
    def of(cls, settings: Settings, tokens: int, earlier_tokens: int = 0) -> Self:
        """`earlier_tokens` went into the vectors that training starts from."""
        defaults = _defaults(settings, tokens, earlier_tokens).items()
        record = replace(settings, **{k: v for k, v in defaults if getattr(settings, k) is None})
        # A word's two vectors have different noise, so their sum has less. With ample text there is
        # little noise, and the output vector would only blur similarity with association.
        scarcity = min(2 * settings.preset.ample_tokens / (tokens + earlier_tokens), 1)
        return cls(record, settings.preset.output_share * scarcity)

    @property
    def preset(self) -> Preset:
        return self.record.preset

    def changed(self, **settings: Any) -> Self:
        return replace(self, record=replace(self.record, **settings))

    def __getattr__(self, name: str) -> Any:
        if name not in _WHEN_UNUSED:
            raise AttributeError(f"there is no setting {name!r}")
        value = getattr(self.record, name)
        return _WHEN_UNUSED[name] if value is None else value


def _defaults(settings: Settings, tokens: int, earlier_tokens: int) -> dict[str, Any]:
    # Subwords learn worse from a short schedule, and they are chosen for quality.
    preset = settings.preset.with_plain_schedule() if settings.subwords else settings.preset
    loss = settings.loss or preset.loss
    scarcity = math.sqrt(preset.ample_tokens / (tokens + earlier_tokens))
    epochs = round(preset.epochs * min(max(scarcity, 1), MAX_EPOCH_FACTOR))
    # In a short run, a middling corpus is subsampled more and trained at a higher rate, which
    # serves its rare words sooner. With more epochs or text, that would only harm the common ones.
    is_short = preset.epochs < Preset.epochs or (settings.epochs or epochs) < epochs
    usual_tokens = preset.usual_sampling_tokens if is_short else 1
    subsampling = min(max(math.sqrt(tokens / usual_tokens), 0.5), 1)
    defaults: dict[str, Any] = {
        "senses": settings.finds_senses,
        "negative": 0 if loss == "hierarchical" else preset.negative,
        # In a tiny corpus every word is frequent, and the usual threshold would leave little.
        "sample": max(1e-4 * subsampling, min(100 / tokens, 0.1)),
    }
    if preset.trained:
        lr = _default_rate(preset, loss, subsampling)
        defaults |= {"epochs": epochs, "lr": lr, "loss": loss, "l2": preset.l2}
        if loss != "hierarchical":
            defaults["noise_exponent"] = NOISE_EXPONENT
    if preset.topic_role:
        # About sqrt(tokens) / 40 topics, rounded to fill whole SIMD vectors of 16.
        topics = 16 * round(math.sqrt(tokens) / 640)
        topics = min(max(topics, MIN_DEFAULT_TOPICS), MAX_DEFAULT_TOPICS)
        defaults |= {"topics": topics, **LDA_DEFAULTS}
    if preset.rank is not None:
        defaults |= {"slices": preset.slices, "rank": min(preset.rank, settings.dim)}
    return defaults


def _default_rate(preset: Preset, loss: str, subsampling: float) -> float:
    if loss == preset.loss:
        return round(preset.lr / subsampling**0.75, 3)
    # CBOW's tree takes one step from a window, not one from each input, so it needs no lower rate.
    return preset.lr if preset.cbow and loss == "hierarchical" else DEFAULT_RATES[loss]
