"""Running a query over its words or texts, in batches and on threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.backends import Backend, get_backend
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries import arguments, baskets
from ntsg.queries.arguments import Context, Contexts, Spans
from ntsg.queries.contextual import InContext
from ntsg.queries.lookup import Lookup, Term, Word
from ntsg.queries.neighbors import Neighbors
from ntsg.runtime import batches
from ntsg.settings import Reading
from ntsg.sources import read_documents, read_texts
from ntsg.sources.paths import Source
from ntsg.text import Span, Text

Result = TypeVar("Result")


class Runner:
    """Each `over_` method calls a function on one batch after another, and keeps their order."""

    def __init__(self, parts: Parts, threads: int | None, backend_name: str) -> None:
        self.parts, self.threads, self.backend_name = parts, threads, backend_name
        self.lookup = Lookup(parts)

    @cached_property
    def backend(self) -> Backend:
        return get_backend(self.backend_name)

    def static(self, words: list[Word]) -> tuple[Ids, Floats]:
        """The words' ids, and their static vectors in padded rows."""
        ids = self.lookup.ids(words)
        return ids, self.lookup.vectors(words, ids, self.backend)

    def once(
        self,
        answer: Callable[[InContext], Result],
        word: Term,
        context: Context | None,
        span: Span | None,
    ) -> Result:
        """The answer for a batch of one word, without the cost of `over_words`."""
        return self._answer_batch(answer, False, [arguments.query(word, context, span)])

    def over_words(
        self,
        answer: Callable[[InContext], Result],
        words: Iterable[Any],
        contexts: Contexts,
        spans: Spans,
        skip_unknown: bool,
    ) -> Iterator[Result]:
        work = partial(self._answer_batch, answer, skip_unknown)
        queries = arguments.queries(words, contexts, spans)
        return batches.in_batches(work, queries, arguments.query_size, self.threads)

    def over_baskets(
        self,
        answer: Callable[[list[list[Term]]], list[Neighbors]],
        queries: Iterable[Any],
        skip_unknown: bool,
    ) -> list[Neighbors]:
        def work(batch: list[Any]) -> list[Neighbors]:
            return answer(baskets.listed_baskets(self.lookup, batch, skip_unknown))

        listed = arguments.several("words", queries)
        return concatenated(batches.in_batches(work, listed, lambda _: 0, self.threads))

    def over_texts(
        self, work: Callable[[list[Text]], Result], texts: Source, max_texts: int
    ) -> Iterator[Result]:
        return self._over_read_texts(work, self._read(texts), max_texts)

    def over_ids(self, work: Callable[[Ids, Offsets], Result], texts: Source) -> Iterator[Result]:
        """`work` gets a batch's token ids, and where each of its texts begins among them."""
        return self._over_read_texts(partial(self._on_ids, work), self._read(texts))

    def totals(
        self, count: Callable[[Ids, Offsets], ArrayLike], corpus: Source, reading: Reading
    ) -> np.ndarray:
        """The sum of `count` over a corpus. The last entry must say how much has been counted."""
        documents = read_documents(self.lookup.texts_in_decimal(corpus), reading)
        texts = (document.text for document in documents)
        counts = self._over_read_texts(partial(self._on_ids, count), texts)
        totals = sum(map(np.asarray, counts), np.zeros(1))
        if not totals[-1]:
            raise InputError("the corpus has too few words that the topics know")
        return totals

    def _answer_batch(
        self,
        answer: Callable[[InContext], Result],
        skip_unknown: bool,
        queries: list[arguments.Query],
    ) -> Result:
        words, contexts, spans = map(list, zip(*queries, strict=True))
        skipped = self.lookup.replace_unknown(words) if skip_unknown else []
        targets = self.lookup.targets(words, contexts, spans)
        static = self.lookup.vectors(words, targets.words, self.backend)
        has_context = [context is not None for context in contexts]
        batch = InContext(self.parts, self.backend, targets, static, has_context)
        return arguments.emptied(answer(batch), skipped)

    def _read(self, texts: Source) -> Iterator[Text]:
        if type(texts) is list and set(map(type, texts)) == {str}:  # only for speed
            return iter(texts)
        return read_texts(self.lookup.texts_in_decimal(texts))

    def _on_ids(self, work: Callable[[Ids, Offsets], Result], texts: list[Text]) -> Result:
        ids, _, starts = self.lookup.encoder.encode(texts)
        return work(ids, starts)

    def _over_read_texts(
        self,
        work: Callable[[list[Text]], Result],
        texts: Iterable[Text],
        max_texts: int = batches.MAX_TEXTS,
    ) -> Iterator[Result]:
        # A stream is read after its query has returned, so each batch checks the file itself.
        def checked(batch: list[Text]) -> Result:
            with self.parts.unchanged():
                return work(batch)

        return batches.in_batches(checked, texts, len, self.threads, max_texts)


def concatenated(answers: Iterable[list[Result]]) -> list[Result]:
    """The batches' lists as one."""
    return list(chain.from_iterable(answers))


def stacked(answers: Iterable[Floats], width: int) -> Floats:
    """The batches' rows as one matrix, which has this width even if there are none."""
    return np.concatenate([np.empty((0, width), np.float32), *answers])
