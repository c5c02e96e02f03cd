"""The numbers that a trained model's answers depend on.

A model's file holds its own copy, so a change here reaches only the models trained afterwards.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    # Topics of new text
    topic_segment: int = 512  # tokens; a longer text is cut, since its subject changes
    topic_iterations: int = 8  # of EM

    # Subwords
    shortest_ngram: int = 3
    longest_ngram: int = 6
    ngram_characters: int = 30  # of a word; keeps its rows within the kernel's limit

    # Neighbours
    searched_words: int = 20_000  # the commonest; among all, a sense's nearest are obscure names
    # A word is used under a topic if it is this much of the topic, and the topic this much of it.
    least_word_probability: float = 2e-4
    least_topic_share: float = 0.05

    # Block vectors of documents
    least_block_share: float = 0.05  # of a word, for a topic's block to count it
    block_power: float = 0.6  # on a block's length, so that the main topic does not drown the rest


CURRENT = Constants()
