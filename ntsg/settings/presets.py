"""The models, as settings of one training step. docs/model.md gives the reasons for the rates."""

from dataclasses import dataclass, replace

from ntsg.backends.jobs import TopicRole


@dataclass(frozen=True)
class Preset:
    trained: bool = True  # by SGD, rather than by counting
    cbow: bool = False
    loss: str = "logistic"
    negative: int = 5
    l2: float = 0.0

    # The schedule. resolved.py adapts it to the size of the corpus.
    epochs: int = 5
    lr: float = 0.05
    ample_tokens: float = 1e7  # a smaller corpus gets more epochs
    # In a short run, a corpus of fewer tokens than this is subsampled more, and gets a higher rate.
    usual_sampling_tokens: float = 1

    # The topics and the tensor
    topic_role: TopicRole = TopicRole.NONE
    slices: int = 1
    rank: int | None = None  # 0 is a full matrix; None is no tensor to train
    tied: bool = True  # whether one output vector serves for both the word and its topic
    biased: bool = False  # whether each output has a bias
    topic_share: float = 1.0  # the share of the windows that are trained with their topic
    topic_rate: float = 0.1  # this and the next are multiples of the learning rate
    tensor_rate: float = 0.1

    # How much of a word's output vector is added to its input vector, on a corpus of up to twice
    # `ample_tokens`. On a larger one it shrinks in proportion.
    output_share: float = 0.0

    def with_plain_schedule(self) -> "Preset":
        """With the longer schedule of a plain skip-gram."""
        schedule = "epochs", "ample_tokens", "usual_sampling_tokens"
        return replace(self, **{name: getattr(Preset, name) for name in schedule})


_PAPER = Preset(
    loss="margin",
    epochs=4,
    ample_tokens=6e6,
    usual_sampling_tokens=64e6,
    lr=0.0125,
    l2=1e-2,
    topic_rate=0.02,
    topic_role=TopicRole.JOINT,
    tied=False,
    biased=True,
)

PRESETS = {
    "ntsg": Preset(
        topic_role=TopicRole.JOINT,
        rank=32,
        topic_share=0.05,
        ample_tokens=6e6,
        usual_sampling_tokens=64e6,
        output_share=0.5,
    ),
    "ntsg-1": _PAPER,
    "ntsg-2": replace(_PAPER, rank=0),
    "ntsg-3": replace(_PAPER, slices=2, rank=50),
    "ntsg-4": replace(_PAPER, slices=5, rank=50),
    "twe-1": Preset(topic_role=TopicRole.SEPARATE),
    "skipgram": Preset(),
    "cbow": Preset(cbow=True),
    "ppmi-svd": Preset(trained=False, negative=1),
}
