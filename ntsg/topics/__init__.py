"""LDA: a topic for every token of the corpus, and topics for new text."""

from typing import TYPE_CHECKING

from ntsg.lazy import exports

if TYPE_CHECKING:
    from ntsg.topics.gibbslda import read_gibbslda
    from ntsg.topics.model import TopicModel
    from ntsg.topics.tagging import Tagging, tag_corpus
else:
    __getattr__ = exports(
        __name__, gibbslda="read_gibbslda", model="TopicModel", tagging="Tagging tag_corpus"
    )

__all__ = ["Tagging", "TopicModel", "read_gibbslda", "tag_corpus"]
