"""The kinds of query that `most_similar` takes: several terms, or a word in a context or topic."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, unit
from ntsg.errors import InputError
from ntsg.queries import arguments, baskets
from ntsg.queries.arguments import Context, Contexts, Spans
from ntsg.queries.baskets import Terms
from ntsg.queries.contextual import InContext
from ntsg.queries.lookup import Term, Word
from ntsg.queries.neighbors import Neighbors, named, search, search_among, search_limits
from ntsg.queries.runner import Runner, concatenated
from ntsg.queries.topical import TopicalWords
from ntsg.runtime.batches import blas_within
from ntsg.text import Span


class SimilarWords:
    """A search for the `topn` nearest words, among all or only those of `among`."""

    def __init__(self, runner: Runner, topn: int, among: Iterable[Word] | None) -> None:
        self.runner, self.topn = runner, arguments.checked_topn(topn)
        self.among = runner.lookup.ids_among(among)

    def of_one_query(
        self,
        word: Terms | None,
        context: Context | None,
        span: Span | None,
        topic: int | None,
        positive: Terms,
        negative: Terms,
    ) -> Neighbors:
        """The arguments are those of `Model.most_similar`."""
        runner, lookup = self.runner, self.runner.lookup
        terms_of = partial(baskets.terms_of, has_ids=runner.parts.settings.ids)
        added, subtracted = terms_of(word) + terms_of(positive), terms_of(negative)
        if context is not None and not (word is None or lookup.is_one_word(word) or subtracted):
            raise InputError(
                "the second argument is the context of one word, which is a string; "
                "to subtract words as in gensim, write most_similar([...], negative=[...])"
            )
        if not added and not subtracted:
            raise InputError("give a word, or positive and negative words")
        has_context = context is not None or span is not None
        has_several_terms = len(added) != 1 or bool(subtracted)
        if has_context + (topic is not None) + has_several_terms > 1:
            raise InputError("give one of: a context, a topic, or several words")

        if has_context:
            return runner.once(self._in_context, added[0], context, span)[0]
        ids, static = lookup.terms(added + subtracted, runner.backend)
        if topic is None:
            signs = np.array([1] * len(added) + [-1] * len(subtracted), np.float32)
            return self._nearest((signs @ unit(static))[None], ids[None])[0]
        if not len(ids):
            raise InputError("a topic goes with a word, not with a vector")
        with blas_within(runner.threads):
            topical = TopicalWords(runner.parts)
            return topical.nearest(static[0], topic, self.topn, ids[0], self.among)

    def of_many_queries(
        self, words: Iterable[Terms], contexts: Contexts, spans: Spans, skip_unknown: bool
    ) -> list[Neighbors]:
        """The arguments are those of `Model.most_similar_batch`."""
        runner = self.runner
        if contexts is None and spans is None:
            return runner.over_baskets(self._of_baskets, words, skip_unknown)
        return concatenated(
            runner.over_words(self._in_context, words, contexts, spans, skip_unknown)
        )

    def _of_baskets(self, listed: list[list[Term]]) -> list[Neighbors]:
        sums = baskets.summed_directions(self.runner.lookup, self.runner.backend, listed)
        return arguments.emptied(self._nearest(sums.vectors, sums.members), sums.empty)

    def _in_context(self, batch: InContext) -> list[Neighbors]:
        parts, targets, queries = batch.parts, batch.targets, batch.search_vectors()
        limits = search_limits(targets.words, parts.constants.searched_words)
        # A word whose context is None gets the same neighbours as it does on its own.
        if alone := [place for place, has in enumerate(batch.has_context) if not has]:
            queries[alone], limits[alone] = batch.static[alone], len(parts.vocabulary)
        # The context's own words are left out of the results.
        return self._nearest(queries, targets.context_ids(parts.constants.bag_reach), limits)

    def _nearest(
        self, queries: Floats, excluded: Ids, limits: Offsets | None = None
    ) -> list[Neighbors]:
        parts, among = self.runner.parts, self.among
        asked = parts.words.units, self.runner.backend, queries, self.topn, excluded
        found = search(*asked, limits) if among is None else search_among(*asked, among)
        return named(parts, found)
