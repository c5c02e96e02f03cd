"""LDA: a topic for every token of the corpus, and topics for new text."""

from ntsg.topics.gibbslda import read_gibbslda
from ntsg.topics.model import TopicModel
from ntsg.topics.tagging import Tagging, tag_corpus

__all__ = ["Tagging", "TopicModel", "read_gibbslda", "tag_corpus"]
