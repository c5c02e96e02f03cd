"""LDA: a topic for every token of the corpus, and topics for new text."""

from ntsg.topics.model import TopicModel
from ntsg.topics.tagging import Tagging, tag_corpus

__all__ = ["Tagging", "TopicModel", "tag_corpus"]
