"""Which documents are compared: their groups, their strata, and which of them are copies."""

from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from ntsg.analysis.change.constants import MIN_DOCUMENTS
from ntsg.analysis.dates import span_of, time_of
from ntsg.analysis.groups import By, Grouping, covering, group_order, is_lacking, keys_of
from ntsg.analysis.selection import Selection, group_documents
from ntsg.arrays import Ids, Mask
from ntsg.corpus.indexing import Advance, CorpusOrIndex, build_index, documents_of, index_of
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.lookup import Lookup
from ntsg.settings import Reading
from ntsg.sources import Document

MAX_GROUPS = 5000  # and as many strata


@dataclass(frozen=True)
class Design:
    """Documents in groups. Only those of one stratum are compared with each other.

    A *split* divides the groups into a first and a second side, and is named by a group, its pivot.
    If the groups are `ordered`, the second side begins with the pivot. Otherwise it is the pivot.
    """

    selection: Selection
    strata: Ids  # each document's; all zero without `within`
    ordered: bool
    # A pseudo-random number for each document, from its words and its group. Of several documents
    # that have the same text, the one with the lowest keeps it.
    priorities: np.ndarray
    left_out: int = 0  # documents that were not asked for, or that lack a value
    lacking: int = 0  # those of them that lack a value
    copies: int = 0

    @property
    def labels(self) -> list[str]:
        return self.selection.labels

    @property
    def is_sequence(self) -> bool:
        """Two groups have only one split, as if they were in order."""
        return self.ordered or len(self.labels) == 2

    @cached_property
    def times(self) -> np.ndarray:
        """Each group's date, or its place if the labels are not dates."""
        times = [time_of(label) for label in self.labels]
        return np.arange(len(times), dtype=float) if None in times else np.array(times, float)

    def is_second(self, groups: np.ndarray, pivot: int | np.ndarray) -> Mask:
        return groups >= pivot if self.ordered else groups == pivot

    def second_sides(self, by_group: np.ndarray) -> np.ndarray:
        """From a column for each group to the second side's sum, with each group as pivot."""
        return by_group[..., ::-1].cumsum(axis=-1)[..., ::-1] if self.is_sequence else by_group


def read_groups(
    model: Model,
    corpus: CorpusOrIndex | Mapping[Any, CorpusOrIndex],
    by: By,
    reading: Reading,
    advance: Advance,
) -> Selection:
    """All the documents. In a dict of corpora, a label begins with its corpus's name."""
    encoder = Lookup(model.parts).encoder
    if not isinstance(corpus, Mapping):
        index = index_of(corpus, encoder, reading, model.threads, advance=advance)
        with index.unchanged():
            return Selection.of(index, by)
    numbers: dict[str, int] = {}
    groups = array("i")

    def documents() -> Iterator[Document]:
        for name, source in corpus.items():
            found, folder = documents_of(source, encoder, reading)
            grouping = Grouping(by, folder)
            for document in grouping.checked(found):
                label = " / ".join(filter(None, [str(name), grouping.label(document)]))
                groups.append(numbers.setdefault(label, len(numbers)))
                yield document

    index = build_index(documents(), encoder, model.threads, advance=advance)
    kept = np.flatnonzero(~index.is_blank)
    return Selection(index, kept, np.array(groups, np.int32)[kept], list(numbers), keys_of(by))


def choose_documents(
    everything: Selection,
    where: Mapping[str, Any] | None,
    within: By,
    between: list[str] | None,
    order: list[str] | None,
    ordered: bool | None,
) -> Design:
    """The design for `compare`'s arguments. `order` has the groups' labels, if a user gave them."""
    asked = everything.where(where)
    strata, strata_labels = group_documents(asked.index, within, asked.documents)
    is_known = ~(_are_lacking(asked.labels)[asked.groups] | _are_lacking(strata_labels)[strata])
    chosen = _only(asked, is_known).regrouped(partial(_group_of, between))
    if max(len(chosen.labels), len(strata_labels)) > MAX_GROUPS:
        labels = max(chosen.labels, strata_labels, key=len)
        keys = keys_of(within) if labels is strata_labels else chosen.keys
        raise InputError(
            f"there are over {MAX_GROUPS:,} groups, such as {labels[0]!r:.60}; "
            f"{_larger_groups(labels[0], keys)}"
        )
    left_out = len(everything.documents) - len(chosen.documents)
    chosen = chosen.sorted_as(_in_order(chosen.labels, order, everything.labels, left_out))
    if ordered is None:
        times = [time_of(label) for label in chosen.labels]
        ordered = None not in times and times == sorted(times)  # type: ignore[type-var]

    strata = strata[asked.documents.searchsorted(chosen.documents)]
    _check_overlap(chosen, strata)
    originals, priorities = _find_originals(chosen)
    selection = replace(_only(chosen, originals), keys=[*chosen.keys, *keys_of(within)])
    counts = left_out, int(np.count_nonzero(~is_known)), int(np.count_nonzero(~originals))
    return Design(selection, strata[originals], ordered, priorities[originals], *counts)


def too_little_evidence(design: Design) -> InputError:
    """Why not one word could be compared."""
    selection, labels = design.selection, design.labels
    largest = np.bincount(selection.groups).max()
    copies = f", not counting {design.copies:,} copies" * bool(design.copies)
    if len(labels) > 2 * MIN_DOCUMENTS and len(selection.groups) < MIN_DOCUMENTS * len(labels):
        return InputError(
            f"the {len(labels):,} groups are too small: the largest has {largest:,} documents"
            f"{copies}, and a word needs {MIN_DOCUMENTS} in one; "
            f"{_larger_groups(labels[0], selection.keys)}"
        )
    return InputError(
        f"no word is in {MIN_DOCUMENTS} documents on each side, and there are "
        f"{len(selection.groups):,} in all{copies}; give shorter ones. If a folder's files have "
        "one a line, add shards=True (--shards)"
    )


def _larger_groups(label: str, keys: list[str]) -> str:
    if keys and span_of(label):
        field = keys[0].removesuffix(":month")
        return f"group the dates by {field}:year or {field}:decade"
    return "choose a field with fewer values, or for dates add :year or :decade to its name"


def _are_lacking(labels: list[str]) -> Mask:
    return np.array([is_lacking(label) for label in labels], bool)


def _only(selection: Selection, kept: Mask) -> Selection:
    return replace(selection, documents=selection.documents[kept], groups=selection.groups[kept])


def _group_of(between: list[str] | None, label: str) -> str | None:
    return covering(between, label) if between else label or None


def _in_order(
    labels: list[str], order: list[str] | None, all_labels: list[str], left_out: int
) -> list[str]:
    if absent := [label for label in order or () if label not in labels]:
        others = ", ".join(map(repr, sorted(all_labels, key=group_order)[:12]))
        raise InputError(
            f"no document is in the group {absent[0]!r}; there are: {others or 'none'}"
        )
    if len(labels) < 2:
        raise InputError(
            f"it takes two groups to compare, and there is {repr(labels[0]) if labels else 'none'} "
            f"({left_out:,} documents were left out); check by= (--by) and where= (--where)"
        )
    return order or sorted(labels, key=group_order)


def _check_overlap(selection: Selection, strata: Ids) -> None:
    cells = np.unique(strata.astype(np.int64) * len(selection.labels) + selection.groups)
    if len(cells) == len(np.unique(strata)):
        raise InputError(
            "no value of within= (--within) has documents of two groups, so there is nothing to "
            "compare; give it a broader field, or leave it out"
        )


def _find_originals(selection: Selection) -> tuple[Mask, np.ndarray]:
    """One of each set of documents with the same tokens, and every document's priority.

    A text that stands in several groups goes to one of them as if by lot. Giving it to the first
    would put all of a corpus's boilerplate into its first group, and that would look like a change.
    """
    texts, priorities = bytearray(), bytearray()
    labels = [label.encode("utf-8", "surrogatepass") for label in selection.labels]
    for document, group in zip(selection.documents, selection.groups, strict=True):
        digest = blake2b(selection.index.tokens_of(document).data, digest_size=16).digest()
        texts += digest
        priorities += blake2b(digest + labels[group], digest_size=8).digest()
    numbers = np.frombuffer(priorities, "<u8")
    order = np.argsort(numbers, kind="stable")
    _, firsts = np.unique(np.frombuffer(texts, "V16")[order], return_index=True)
    is_original = np.zeros(len(order), bool)
    is_original[order[firsts]] = True
    return is_original, numbers
