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

    # Contexts
    bag_reach: int = 20  # words on each side
    bag_falloff: float = 0.5  # a word weighs its distance to the minus this
    cue_weight: float = 0.5  # of every word, in a text that lacks the word itself
    punctuation: bool = True  # whether a mark can be a word's neighbour
    # A vector of this length counts for half, and a much longer one in full. So a bag of stop words
    # stays short, and so does a context that says little.
    faint_bag: float = 0.3
    faint_context: float = 0.6

    # Senses. Branches of a word's tree are one sense from these cosines on.
    coarse: float = 0.18
    normal: float = 0.29
    fine: float = 0.4
    logit_scale: float = 15.0  # log odds for each unit of a context's dot with a prototype
    strictness: float = 0.8  # how much of its own uses' mean dot a prototype expects
    unmatched_prior: float = 0.12  # the odds of "none of these" before the context is weighed
    describing_prototypes: int = 4  # of a sense, the commonest, name its neighbours
    least_sense_topic_share: float = 0.1  # for a sense to list a topic
    least_neighbor_count: int = 60  # a rarer word's vector is too noisy to describe a sense by
    numeral_neighbors: bool = False  # whether they may describe a word's sense

    # Lengths of the parts of a vector in context, beside the word's unit vector
    sense_length: float = 0.3
    collocates_length: float = 0.4
    substitutes_length: float = 0.4
    context_length: float = 0.4
    # A rare word means much the same wherever it stands, so its context counts for less.
    rare_count: int = 150
    rare_discount: float = 1 / 3
    substitutes: int = 10
    search_length: float = 0.3  # of the prediction, in a search for neighbours

    # Neighbours
    searched_words: int = 20_000  # the commonest; among all, a sense's nearest are obscure names
    # A word is used under a topic if it is this much of the topic, and the topic this much of it.
    least_word_probability: float = 2e-4
    least_topic_share: float = 0.05

    # Block vectors of documents
    least_block_share: float = 0.05  # of a word, for a topic's block to count it
    block_power: float = 0.6  # on a block's length, so that the main topic does not drown the rest


CURRENT = Constants()
