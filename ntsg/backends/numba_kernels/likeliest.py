"""The likeliest sense of each target: `encode` and then `posteriors`, a block at a time."""

from ntsg.arrays import blocks
from ntsg.backends.calls import LikeliestCall
from ntsg.backends.numba_kernels.encode import encode
from ntsg.backends.numba_kernels.senses import posteriors


def likeliest(call: LikeliestCall) -> None:
    encoding, judging = call
    for block in blocks(len(encoding.words), len(encoding.contexts)):
        words, contexts = encoding.words[block], judging.contexts[: len(encoding.words[block])]
        places = {name: getattr(encoding, name)[block] for name in ("positions", "begins", "ends")}
        encode(encoding._replace(words=words, contexts=encoding.contexts[: len(words)], **places))
        judging.sense_probabilities[:] = 0
        cases, found = judging.cases[block], judging.likeliest[block]
        posteriors(judging._replace(words=words, contexts=contexts, cases=cases, likeliest=found))
