"""From the contexts of a batch of words to their prototypes and senses.

For each word:

1. K-means cuts its uses into small clusters. A cluster that occurs in only a few documents may be
   an accident of those, and is dissolved into the others.
2. Average linkage joins the clusters into a tree, with each weighted by its number of uses.
3. The tree is cut into senses, once for each granularity.
4. Clusters that are nearly the same are merged. What remains are the prototypes.

Names are kept apart from common uses. K-means sees whether a use has a capital, so most clusters
have one case. A capital alone does not make another meaning, as "Bank of England" shows. So at the
normal granularity, a branch is split by case only if it is mostly a name. At the fine granularity
every branch is, and at the coarse one none.

The similarity of two clusters is the cosine of their mean contexts. The word's own mean is not
subtracted. That way a distinct meaning stands apart however rare it is, while the clusters of a
word with one meaning are all similar. A function word's cosines are moved toward one, as
constants.py explains.

The kernel `cluster` takes the first step, and `join` the others. tests/senses/plain_senses.py has
the same method for one word, in plain Python.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, Tags
from ntsg.backends import Backend
from ntsg.backends.jobs import JoinRules
from ntsg.context.constants import BAG_DIM
from ntsg.senses import constants
from ntsg.senses.clustering import cluster_uses
from ntsg.senses.prototypes import TOPICS_PER_SENSE, Prototypes
from ntsg.settings.constants import CURRENT

# While senses are found, this entry of a context holds the word's own case, times CAPITAL_WEIGHT.
# It is the prediction's weakest component, and overwriting it is quicker than adding an entry.
CASE_ENTRY = -1


class WordBatch(NamedTuple):
    """Some words, and what is known of each of their uses, one word after another."""

    words: Ids  # (words,)
    non_duplicate_share: Floats  # (words,)
    starts: Offsets  # (words + 1,): where each word's uses begin
    contexts: Codes  # (uses, context size)
    documents: Offsets  # (uses,)
    weights: Floats  # (uses,): how many uses each stands for
    tags: Tags  # (uses,): the topics, where `topic_count` is the background topic
    topic_count: int


def find_prototypes(batch: WordBatch, backend: Backend) -> Prototypes:
    clusters = cluster_uses(batch.contexts, batch.starts, backend, batch.documents)
    clusters.sums[:, CASE_ENTRY] = 0
    thresholds = CURRENT.coarse, CURRENT.normal, CURRENT.fine, constants.SAME_PROTOTYPE
    rules = JoinRules(
        np.array(thresholds, np.float32),
        CURRENT.name_share,
        min(BAG_DIM, batch.contexts.shape[1]),
        constants.FUNCTION_WORD_BAG_LENGTH,
    )
    uses = batch.starts, batch.weights, batch.contexts[:, CASE_ENTRY].copy(), batch.tags
    found = backend.join(clusters, *uses, batch.topic_count, TOPICS_PER_SENSE, rules)
    return replace(
        Prototypes.from_means(batch.words.repeat(found.counts), found.means, found.shares),
        non_duplicate_share=batch.non_duplicate_share.repeat(found.counts),
        capital_shares=found.capital_shares,
        topics=found.topics,
        topic_shares=found.topic_shares,
        cuts=found.cuts,
    )
