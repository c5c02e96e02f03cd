"""One row of a concordance."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ntsg.analysis.selection import named_fields
from ntsg.senses.inventory import UNMATCHED_NAME
from ntsg.sources import Document


class _UseTuple(NamedTuple):
    before: str
    word: str
    after: str
    sense: int | None
    probability: float | None
    origin: str
    fields: Mapping[str, Any]


class Use(_UseTuple):
    """One row of a concordance.

    Attributes:
        before, word, after: The text as it stands in the document.
        sense: An index in `model.senses(word)`, as `tag` gives it. None is "none of these".
        probability: That of the sense, or of `subsense` if there is one. It is None if the
            vocabulary lacks the word or phrase.
        origin: The word's file and line.
        fields: The document's fields. Any can be looked up by name, but only those that the query
            named are listed, so that the others reach no table by accident.
        name: What a user has called the sense, or None.
        phrase: The model's phrase within which the word stands, or None.
        subsense: The label of the sub-sense that the query asked for, such as "0.1", or None.

    Example:
        >>> before, word, after, *_ = ntsg.concordance(model, "corpus.txt", "bank")[0]
    """

    name: str | None = None
    phrase: str | None = None
    subsense: str | None = None

    @property
    def label(self) -> str:
        """Its sense's name or number, as tables show it."""
        if self.sense is None:
            return "" if self.probability is None else UNMATCHED_NAME
        return self.subsense or self.name or str(self.sense)


class NamedFields(dict[str, Any]):
    """Lists only the fields that a query has named, but lets any other be looked up."""

    def __init__(self, record: Document, keys: Iterable[str]) -> None:
        super().__init__(named_fields(record, keys))
        self._all = record.fields

    def __missing__(self, name: str) -> Any:
        return self._all[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._all.get(name, default)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)
