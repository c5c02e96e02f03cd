"""Texts to token ids, for queries."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, offsets_of, ragged_indices
from ntsg.backends.interner import Interner, gather
from ntsg.corpus.matching import match_compounds, match_runs, match_tokens, tokens_within
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.text.hyphenation import HyphenatedRuns, insert_second_words
from ntsg.text.punctuation import marks_of_tokens
from ntsg.text.refusals import check_query_is_segmented
from ntsg.text.tokenizer import Text, Tokenizer, as_line


class Encoded(NamedTuple):
    ids: Ids  # -1 for an unknown word
    marks: Marks  # the punctuation around each
    starts: Offsets  # (texts + 1,)


class Encoder:
    """Keeps no state between calls, so threads can share it."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = vocabulary

    def encode(self, texts: Sequence[Text]) -> Encoded:
        encoded, matcher = self.encode_words(texts), self.vocabulary.matcher
        return Encoded(*matcher.join(*encoded)) if matcher else encoded

    def encode_words(self, texts: Sequence[Text]) -> Encoded:
        """The same, with no phrase joined."""
        return self._encode(texts, locate=False)[0]

    def locate(self, texts: Sequence[Text]) -> tuple[Encoded, Offsets]:
        """`encode`, and each token's start and end within its text: (tokens, 2)."""
        return self._with_phrases(*self._encode(texts, locate=True))

    def locate_in_lines(self, lines: bytes) -> tuple[Encoded, Offsets]:
        """`locate` for UTF-8 in which a line feed ends each text."""
        return self._with_phrases(*self._encode_lines(lines, locate=True))

    def _with_phrases(self, encoded: Encoded, spans: Offsets) -> tuple[Encoded, Offsets]:
        if not (matcher := self.vocabulary.matcher):
            return encoded, spans
        matches = matcher.find(*encoded)
        return Encoded(*matches.joined(*encoded)), matches.spans(spans)

    def _encode(self, texts: Sequence[Any], locate: bool) -> tuple[Encoded, Offsets]:
        if len(texts) == 1 and isinstance(texts[0], str):  # grouping would take a fifth of its time
            return self._encode_strings(texts, locate)
        found = [
            (self._encode_strings if are_strings else self._encode_token_lists)(list(group), locate)
            for are_strings, group in groupby(texts, lambda text: isinstance(text, str))
        ] or [self._encode_token_lists([], locate)]
        if len(found) == 1:
            return found[0]
        encoded, spans = zip(*found, strict=True)
        ids, marks, bounds = zip(*encoded, strict=True)
        starts = offsets_of(np.concatenate(list(map(np.diff, bounds))))
        return Encoded(np.concatenate(ids), np.concatenate(marks), starts), np.concatenate(spans)

    def _encode_token_lists(self, documents: list[Any], locate: bool) -> tuple[Encoded, Offsets]:
        tokens = Interner()
        keys = tokens.add(list(chain.from_iterable(documents)))
        ids = match_tokens(tokens, self.tokenizer, self.vocabulary)
        starts = offsets_of([len(tokens) for tokens in documents])
        places = ragged_indices(np.diff(starts))[1] if locate else starts[:0]
        encoded = Encoded(ids.take(keys), marks_of_tokens(tokens, keys), starts)
        return encoded, places[:, None] + (0, 1)

    def _encode_strings(self, texts: Sequence[Any], locate: bool) -> tuple[Encoded, Offsets]:
        return self._encode_lines(b"".join(map(as_line, texts)), locate)

    def _encode_lines(self, lines: bytes, locate: bool) -> tuple[Encoded, Offsets]:
        tokenizer, runs = self.tokenizer, Interner()
        ids, marks, starts, spans = tokenizer.split(runs, lines, locate)
        word_of_run, all_are_known = match_runs(runs, tokenizer, self.vocabulary)
        if all_are_known:
            return Encoded(word_of_run.take(ids), marks, starts), spans
        if not (tokenizer.uses_icu or lines.isascii()) and self.vocabulary.has_unspaced_script:
            check_query_is_segmented(lines, runs, np.flatnonzero(word_of_run < 0))
        hyphenated = HyphenatedRuns.among(runs)
        second_words = match_compounds(hyphenated, word_of_run, tokenizer, self.vocabulary)
        encoded = Encoded(gather(word_of_run, ids), marks, starts)
        if second_words is not None:
            spans = hyphenated.split_spans(spans, ids, second_words) if locate else spans
            return Encoded(*insert_second_words(*encoded, second_words[ids])), spans
        if not tokenizer.searches_within_tokens:
            return encoded, spans
        unknown = np.flatnonzero(word_of_run < 0)
        return self._search_unknown_runs(encoded, spans if locate else None, runs, ids, unknown)

    def _search_unknown_runs(
        self,
        encoded: Encoded,
        spans: Offsets | None,
        runs: Interner,
        run_of_token: Ids,
        unknown_runs: Offsets,
    ) -> tuple[Encoded, Offsets]:
        """Replace each unknown run by the tokens within it, of which there may be several."""
        within = [
            tokens_within(run, self.tokenizer, self.vocabulary) for run in runs.keys(unknown_runs)
        ]
        found = np.array([*chain.from_iterable(within)])  # rows of id, start and end
        tokens_in_run = np.ones(len(runs), int)
        tokens_in_run[unknown_runs] = list(map(len, within))
        first_row_of_run = np.zeros(len(runs), int)
        first_row_of_run[unknown_runs] = offsets_of(tokens_in_run[unknown_runs])[:-1]

        # For each new token, the old token that it comes from and its place within that one.
        sizes = tokens_in_run[run_of_token]
        old_token, place = ragged_indices(sizes)
        ids = encoded.ids[old_token]
        replaced = np.flatnonzero(ids < 0)
        rows = found[first_row_of_run[run_of_token[old_token[replaced]]] + place[replaced]]
        ids[replaced] = rows[:, 0]
        result = Encoded(ids, encoded.marks[old_token], offsets_of(sizes)[encoded.starts])
        if spans is None:
            return result, np.empty((0, 2), np.int64)
        spans = spans[old_token]
        spans[replaced] = spans[replaced, :1] + rows[:, 1:]
        return result, spans
