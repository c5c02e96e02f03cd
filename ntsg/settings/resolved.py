"""The settings of one run, with every default worked out for its model and its corpus."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ntsg.settings.options import Settings
from ntsg.settings.presets import Preset

DEFAULT_RATES = {"logistic": 0.05, "margin": 0.0125, "hierarchical": 0.025}
FULL_RATE_WINDOW = 10


@dataclass(frozen=True, kw_only=True)
class Resolved:
    """What the stages read. A field with a default keeps it in a model that has no use for it."""

    record: Settings  # the same values, as the user sees them in `Model.settings`
    dim: int
    window: int
    negative: int
    sample: float
    min_count: int
    subwords: bool
    phrases: bool | tuple[str, ...]
    stopwords: str | tuple[str, ...] | None

    epochs: int = 0
    lr: float = 0.0
    loss: str = ""
    l2: float = 0.0
    output_share: float = 0.0

    topics: int = 0
    lda_iterations: int = 0
    alpha: float = 0.0
    beta: float = 0.0

    slices: int = 1
    rank: int | None = None  # 0 is a full matrix; None is no tensor to train

    @classmethod
    def of(cls, settings: Settings, tokens: int, earlier_tokens: int = 0) -> Self:
        """`earlier_tokens` went into the vectors that training starts from."""
        defaults = _defaults(settings, tokens, earlier_tokens).items()
        record = replace(settings, **{k: v for k, v in defaults if getattr(settings, k) is None})
        values: dict[str, Any] = {f.name: getattr(record, f.name, None) for f in fields(cls)}
        used = {k: v for k, v in values.items() if v is not None or k == "stopwords"}
        # A word's two rows have different noise. Where there is little, the output row only blurs
        # likeness with association.
        scarcity = min(2 * settings.preset.ample_tokens / (tokens + earlier_tokens), 1)
        return cls(record=record, output_share=settings.preset.output_share * scarcity, **used)

    @property
    def preset(self) -> Preset:
        return self.record.preset


def _defaults(settings: Settings, tokens: int, earlier_tokens: int) -> dict[str, Any]:
    # Subwords learn worse from a short schedule, and they are chosen for quality.
    preset = settings.preset.unhurried() if settings.subwords else settings.preset
    loss = settings.loss or preset.loss
    # Fewer, longer steps serve rare words sooner. With ample text they only cost common ones.
    kept = min(max(math.sqrt(tokens / preset.thinned_tokens), 0.5), 1)
    defaults: dict[str, Any] = {
        "negative": 0 if loss == "hierarchical" else preset.negative,
        # In a small corpus every word is frequent, and the usual threshold would leave little.
        "sample": max(1e-4 * kept, min(100 / tokens, 0.1)),
    }
    if preset.trained:
        scarcity = math.sqrt(preset.ample_tokens / (tokens + earlier_tokens))
        epochs = round(preset.epochs * min(max(scarcity, 1), 6))
        lr = round(preset.lr / kept**0.75, 3) if loss == preset.loss else DEFAULT_RATES[loss]
        if loss == "hierarchical" and preset.cbow:
            lr = preset.lr  # one input steps the path, and not a whole window
        if loss != "margin" and not preset.cbow:
            # A context takes the steps of its whole window at once, and would overshoot.
            lr *= min(FULL_RATE_WINDOW / settings.window, 1)
        defaults |= {"epochs": epochs, "lr": lr, "loss": loss, "l2": preset.l2}
    if preset.topic_role:
        topics = min(max(16 * round(math.sqrt(tokens) / 640), 16), 128)
        defaults |= {"topics": topics, "lda_iterations": 16, "alpha": 0.1, "beta": 0.01}
    if preset.rank is not None:
        defaults |= {"slices": preset.slices, "rank": min(preset.rank, settings.dim)}
    return defaults
