"""Words that are hyphenated at the end of a line.

The tokenizer takes "govern-" and "ment" on the next line as one run, whose word is "government".
But the hyphen may also be that of a compound, and only the corpus can tell: "well-" and "known" are
two words if the corpus has "well" and "known", and no "wellknown". The callers decide which runs
are compounds. This module finds the candidates, and splits each compound's token in two.
"""

import re
from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets
from ntsg.backends.interner import Interner
from ntsg.backends.runs import Mark
from ntsg.text.characters import LINE_END_HYPHENS
from ntsg.text.punctuation import code_before, mark_after, pack_marks

# The first half, a hyphen, one or more line breaks with any blanks around them, the second half.
_HALVES = rf"([^\r]+)[{LINE_END_HYPHENS}][ \t\f]*\r[ \t\f\r]*+([^\r]+)"


class HyphenatedRuns(NamedTuple):
    """The distinct runs that are hyphenated across exactly one line end."""

    runs: Offsets  # their ids in the table of runs, in ascending order
    halves: list[str]  # two for each run: first, second, first, second, ...

    @classmethod
    def among(cls, table: Interner) -> Self:
        candidates = table.holding(b"\r")
        if not len(candidates):
            return cls(candidates, [])
        matches = [re.fullmatch(_HALVES, run) for run in table.keys(candidates)]
        is_hyphenated = np.array([match is not None for match in matches], bool)
        halves = [half for match in matches if match for half in match.groups()]
        return cls(candidates[is_hyphenated], halves)

    def split_compounds(self, word_of_run: Ids, word_of_half: Ids, is_compound: Mask) -> Ids | None:
        """Make each compound's run stand for two words.

        `word_of_run` is changed in place, to give a compound's first word. The result gives each
        run's second word, which is -1 unless it is a compound. It is None if there is no compound.
        """
        if not is_compound.any():
            return None
        compounds = self.runs[is_compound]
        first_words, second_words = word_of_half.reshape(-1, 2)[is_compound].T
        word_of_run[compounds] = first_words
        second_word_of_run = np.full(len(word_of_run), -1, np.int32)
        second_word_of_run[compounds] = second_words
        return second_word_of_run

    def split_spans(self, spans: Offsets, run_of_token: Ids, second_word_of_run: Ids) -> Offsets:
        """The tokens' spans in a text, with each compound's replaced by those of its two halves."""
        compounds = np.flatnonzero(second_word_of_run[run_of_token] >= 0)
        half_lengths = np.array([len(half) for half in self.halves]).reshape(-1, 2)
        rows = np.searchsorted(self.runs, run_of_token[compounds])
        first_lengths, second_lengths = half_lengths[rows].T
        begins, ends = spans[compounds].T
        spans[compounds, 1] = begins + first_lengths
        second_spans = np.column_stack([ends - second_lengths, ends])
        return np.insert(spans, compounds + 1, second_spans, axis=0)


def insert_second_words(
    ids: Ids, marks: Marks, bounds: Offsets, second_words: Ids
) -> tuple[Ids, Marks, Offsets]:
    """Put each compound's second word after its first, with a hyphen between them.

    `second_words` has an id or -1 for each token. Returns the longer ids and marks, and the
    documents' bounds among them.
    """
    compounds = np.flatnonzero(second_words >= 0)
    hyphen, outer_marks = Mark.DASH.value, marks[compounds]
    new_ids = np.insert(ids, compounds + 1, second_words[compounds])
    new_marks = np.insert(marks, compounds + 1, pack_marks(hyphen, mark_after(outer_marks)))
    first_words = compounds + np.arange(len(compounds))  # each has moved by the insertions before
    new_marks[first_words] = pack_marks(code_before(outer_marks), hyphen)
    return new_ids, new_marks, bounds + np.searchsorted(compounds, bounds)
