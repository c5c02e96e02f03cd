"""Choosing an index's documents by their fields, and putting them in groups."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ntsg.analysis.groups import By, Condition, Grouping, group_order, is_lacking, keys_of, split_by
from ntsg.arrays import Ids, Mask, Offsets, ragged_indices
from ntsg.corpus.index import Index
from ntsg.lazy import cached_property
from ntsg.sources import Document

_RECORDS_LISTED = 1000  # the error for an unknown key lists the fields of this many records


class _RecordLabels:
    """The labels of an index's records under some keys. Each is read when it is first needed."""

    def __init__(self, index: Index, keys: tuple[str, ...]) -> None:
        for key in keys:
            _check_key(index, key)
        self._grouping = Grouping(keys, index.corpus_name)
        self._alike = index.alike_records(split_by(key)[0] for key in keys)
        self._labels = np.full(len(self._alike), None)

    def groups_of(self, index: Index, records: Offsets) -> tuple[Ids, list[str]]:
        alike = self._alike[records]
        distinct = _distinct(alike, len(self._alike))
        unread = distinct[~self._labels[distinct].astype(bool)]
        self._labels[unread] = [self._grouping.label(record) for record in index.records(unread)]
        found = self._labels[distinct].tolist()
        labels = sorted(dict.fromkeys(found), key=group_order)
        numbers = {label: number for number, label in enumerate(labels)}
        group_of_record = np.zeros(len(self._alike), np.int32)
        group_of_record[distinct] = [numbers[label] for label in found]
        return group_of_record[alike], labels


_label_cache: WeakKeyDictionary[Index, dict[tuple, _RecordLabels]] = WeakKeyDictionary()


def group_documents(index: Index, by: By, documents: Offsets) -> tuple[Ids, list[str]]:
    """Each of these documents' group, and the groups' labels in their natural order."""
    if not (keys := tuple(keys_of(by))):
        return np.zeros(len(documents), np.int32), [""] * bool(len(documents))
    known = _label_cache.setdefault(index, {})
    if keys not in known:
        known[keys] = _RecordLabels(index, keys)
    return known[keys].groups_of(index, index.record_ids[documents])


def _check_key(index: Index, key: str) -> None:
    """Raise if a key gives no document of the whole index a group."""
    grouping, alike = Grouping(key, index.corpus_name), index.alike_records([split_by(key)[0]])
    # Records with the same value have the same label, so only the first of each is read.
    is_read = alike == np.arange(len(alike))
    is_read[:_RECORDS_LISTED] = True
    for record in grouping.checked(index.records(np.flatnonzero(is_read))):
        if not is_lacking(grouping.label(record)):
            break


def _distinct(numbers: Offsets, limit: int) -> Offsets:
    """What `np.unique` gives for numbers below `limit`, without the time that sorting takes."""
    occurs = np.zeros(limit, bool)
    occurs[numbers] = True
    return np.flatnonzero(occurs)


def satisfying(index: Index, where: Mapping[str, Any] | None, documents: Offsets) -> Mask:
    """Whether each of these documents has the values that `where` asks for."""
    condition = Condition({} if where is None else where, index.corpus_name)
    groups, labels = group_documents(index, list(where or ()), documents)
    # Documents with the same labels give the same result, so only one of them is tested.
    examples = np.empty(len(labels), np.int64)
    examples[groups] = documents
    records = index.records(index.record_ids[examples])
    return np.array([condition.holds(record) for record in records], bool)[groups]


def named_fields(record: Document, keys: Iterable[str]) -> dict[str, Any]:
    """Those of a record's fields that keys such as "date:year" name. The rest may be private."""
    names = (split_by(key)[0] for key in keys)
    return {name: record.fields[name] for name in names if name in record.fields}


@dataclass(frozen=True)
class Selection:
    """Some of an index's documents, each in a group. Here they are numbered among themselves."""

    index: Index
    documents: Offsets  # their numbers in the index, rising
    groups: Ids  # each one's place in `labels`
    labels: list[str]
    keys: list[str]  # the fields that the user has named, which alone may be shown

    @classmethod
    def of(cls, index: Index, by: By = None) -> "Selection":
        """All the documents that are not blank."""
        documents = np.flatnonzero(~index.is_blank)
        return cls(index, documents, *group_documents(index, by, documents), keys_of(by))

    def where(self, where: Mapping[str, Any] | None) -> "Selection":
        """Only the documents with these values. A group that is left empty keeps its label."""
        kept = satisfying(self.index, where, self.documents)
        keys = [*self.keys, *(where or ())]
        return replace(self, documents=self.documents[kept], groups=self.groups[kept], keys=keys)

    def regrouped(self, new_label: Callable[[str], str | None]) -> "Selection":
        """With each group under its new label, or left out if that is None. Groups may merge."""
        renamed = {old: new_label(old) for old, size in self.group_sizes.items() if size}
        labels = list(dict.fromkeys(label for label in renamed.values() if label is not None))
        return self._with_labels(labels, map(renamed.get, self.labels))

    def sorted_as(self, labels: list[str]) -> "Selection":
        """With the same labels in this order."""
        return self._with_labels(labels, self.labels)

    @property
    def group_sizes(self) -> Counter[str]:
        """How many documents have each label."""
        sizes = np.bincount(self.groups, minlength=len(self.labels))
        return Counter(dict(zip(self.labels, sizes.tolist(), strict=True)))

    @cached_property
    def sizes(self) -> Offsets:
        """How many tokens each document has."""
        return self.index.sizes[self.documents]

    def documents_at(self, places: Offsets) -> Offsets:
        """The document of each use, or -1 if it is not among these."""
        return self._numbers[self.index.documents_at(places)]

    def places_of(self, word: int) -> Offsets:
        """Every use of a word in these documents, within phrases too."""
        return self.among(self.index.places_of(word))

    def among(self, places: Offsets) -> Offsets:
        return places[self.documents_at(places) >= 0]

    def fields_of(self, document: int) -> dict[str, Any]:
        (record,) = self.index.records(self.index.record_ids[self.documents[[document]]])
        return named_fields(record, self.keys)

    def positions_in(self, documents: Offsets) -> Offsets:
        """The positions of all these documents' tokens."""
        owners, steps = ragged_indices(self.sizes[documents])
        return self.index.starts[self.documents[documents]][owners] + steps

    @cached_property
    def _numbers(self) -> Offsets:
        numbers = np.full(len(self.index.sizes), -1)
        numbers[self.documents] = np.arange(len(self.documents))
        return numbers

    def _with_labels(self, labels: list[str], of_groups: Iterable[str | None]) -> "Selection":
        numbers: dict[str | None, int] = {label: number for number, label in enumerate(labels)}
        groups = np.array([numbers.get(label, -1) for label in of_groups], np.int32)[self.groups]
        kept = groups >= 0
        return replace(self, documents=self.documents[kept], groups=groups[kept], labels=labels)
