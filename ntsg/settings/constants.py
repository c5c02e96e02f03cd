"""The numbers that a trained model's answers depend on.

A model's file holds its own copy, so a change here reaches only the models trained afterwards. The
numbers that only training uses are in each stage's own `constants.py`.

Each group's heading says which sets it was tuned on. docs/results.md describes those sets.
"""

from dataclasses import dataclass, field, fields
from typing import Any


def _of(table: str, default: float) -> Any:
    """A constant that is built into a table of the model, which is valid only with that value."""
    return field(default=default, metadata={"table": table})


@dataclass(frozen=True)
class Constants:
    # Inferring the topics of new text. Not tuned.
    topic_segment: int = 512  # tokens; a longer text is cut, since its subject changes
    topic_iterations: int = 8  # of EM

    # Subwords. The lengths of the n-grams are fastText's.
    shortest_ngram: int = _of("subwords", 3)
    longest_ngram: int = _of("subwords", 6)
    ngram_characters: int = _of("subwords", 30)  # only a word's first so many give n-grams

    # Context vectors. Tuned on the homonyms, SemCor and WiC train.
    bag_reach: int = _of("contexts", 20)  # the bag of words has this many on each side
    bag_falloff: float = _of("contexts", 0.5)  # a word's weight is distance ** -bag_falloff
    cue_weight: float = 0.5  # replaces that weight in a text that lacks the target word
    punctuation: bool = _of("contexts", True)  # whether a punctuation mark can fill a slot
    # A vector v is normalized softly, to v / sqrt(|v|^2 + softening^2). A long one then has nearly
    # length one, while an uninformative one, such as a bag of stop words, stays short.
    bag_softening: float = _of("contexts", 0.3)
    context_softening: float = _of("contexts", 0.6)

    # Senses. Tuned on TWSI, the heteronyms, the homonyms and SemCor, over three seeds.
    # At each granularity, branches of a word's tree that are at least this similar are one sense.
    coarse: float = 0.17
    normal: float = 0.31
    fine: float = 0.42
    name_share: float = 0.75  # a sense with a greater share of capitals is a name
    # The next four are the terms of the formula in `Inventory.posteriors`.
    logit_scale: float = 15.0  # the inverse temperature of the softmax over prototypes
    strictness: float = 0.8  # how much of its own uses' mean score a prototype asks of a context
    unmatched_prior: float = 0.12  # the prior odds of "none of these"
    case_error_rate: float = 0.1  # the least probability that any sense gives either case

    # Describing a sense. Chosen by reading the output.
    describing_prototypes: int = 4  # only a sense's commonest so many supply its neighbours
    min_sense_topic_share: float = 0.1  # a sense lists the topics that have this share of its uses
    min_neighbor_count: int = 60  # a rarer word's vector is too noisy to describe a sense by
    numeral_neighbors: bool = False  # whether numerals may describe a word that is not one

    # A word's vector in context. Tuned on WiC train and the SCWS rows with an odd id.
    # Each of its parts is added at this length to the word's unit vector.
    sense_length: float = 0.3
    collocates_length: float = 0.4
    substitutes_length: float = 0.4
    context_length: float = 0.4
    substitutes: int = 10  # how many of the nearest words are averaged for that part
    # A rare word means much the same wherever it stands. So its context's parts are shortened, by
    # up to `rare_discount`, and by half of that for a word seen `rare_count` times.
    rare_count: int = 150
    rare_discount: float = 1 / 3

    # Searching for neighbours. Chosen by reading the output.
    search_length: float = 0.3  # of the context's prediction, beside the sense's unit vector
    searched_words: int = 20_000  # the commonest; among all, a sense's nearest are obscure names
    # Under a topic, the words searched are those with at least these two probabilities.
    min_word_probability: float = 2e-4  # Pr(word | topic)
    min_topic_share: float = 0.05  # Pr(topic | word)

    # Block vectors of documents. Tuned on the training half of 20 Newsgroups.
    min_block_share: float = 0.05  # a word counts in each topic that has this share of its uses
    block_power: float = 0.6  # on a block's length, so that the main topic does not drown the rest

    def built_into(self, table: str) -> dict[str, Any]:
        """The constants that the tables of "subwords" or of "contexts" depend on."""
        names = (spec.name for spec in fields(self) if spec.metadata.get("table") == table)
        return {name: getattr(self, name) for name in names}


CURRENT = Constants()
