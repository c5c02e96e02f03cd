"""The index: a corpus as a model reads it, with its text, its fields and each word's positions.

Every query that looks for the uses of a word goes through one. Given a corpus in place of an index,
it first makes a temporary one, so the answers are the same.

A token's *position* is its number in the corpus. With phrases, a token can hold several words, so a
use is named by its *place*: the position, shifted left by MEMBER_BITS, plus 0 for the whole token
or the number of one of the phrase's members, from 1. Places rise in the order of the corpus.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets, blocks, offsets_of
from ntsg.backends.interner import locate
from ntsg.backends.runs import Capital, Mark
from ntsg.corpus.checksums import CheckedArray, block_checksums, block_count
from ntsg.corpus.constants import CASE_REACH
from ntsg.corpus.encoder import Encoder
from ntsg.corpus.excerpts import MAX_CHARACTERS_PER_WORD, SHOWN_WORDS, Excerpt, StoredText
from ntsg.corpus.field_columns import first_alike, rows_for
from ntsg.corpus.members import PhraseMembers
from ntsg.corpus.targets import Targets
from ntsg.io import stored
from ntsg.io.replacement import PathLike
from ntsg.lazy import cached_property
from ntsg.sources import Document
from ntsg.sources.index_file import BLANK, INDEX, TOKEN_END, decode_records
from ntsg.sources.records import origin_of
from ntsg.text.punctuation import code_before, mark_after

MEMBER_BITS = 6  # a phrase of eight words has at most 35 members
CHECKED_BY_BLOCK = (
    *("text.utf8", "span.page_offsets", "token.word_ids", "token.punctuation"),
    *("word.positions", "record.json", "record.value_ids"),
)
_PLACES_AT_ONCE, _RECORDS_AT_ONCE = 1 << 14, 1 << 8


def positions_of(places: Offsets) -> Offsets:
    return places >> MEMBER_BITS


def are_in_phrases(places: Offsets) -> Mask:
    return _member_numbers(places) > 0


def _member_numbers(places: Offsets) -> Offsets:
    return places & (1 << MEMBER_BITS) - 1


def vocabulary_fingerprint(encoder: Encoder) -> str:
    """A digest of all that decides a text's token ids: the word rule with its lemmas, the words
    and the phrases."""
    tokenizer, vocabulary = encoder.tokenizer, encoder.vocabulary
    arrays: list[np.ndarray | None] = [vocabulary.spellings, vocabulary.phrases]
    arrays.append(tokenizer.lemma_bytes)
    shapes = [None if array is None else array.shape for array in arrays]
    digest = hashlib.sha256(json.dumps([tokenizer.description, shapes], sort_keys=True).encode())
    for array in arrays:
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()


def _code_of_later_words(first_codes: Marks, begins_document: Mask) -> Marks:
    """The code before the later words of phrases, whose own case an index does not record.

    They take that of the first word, unless its place hides its case or explains its capital.
    """
    is_lower = np.isin(first_codes, (Mark.NONE, Mark.COMMA, Mark.SENTENCE_END))
    is_name = np.isin(first_codes, (Capital.AFTER_NO_MARK, Capital.AFTER_COMMA)) & ~begins_document
    unknown = Capital.AFTER_PUNCTUATION_TOKEN  # the one code with neither a mark nor a case
    codes = np.select([is_lower, is_name], [Mark.NONE, Capital.AFTER_NO_MARK], unknown)
    return codes.astype(np.uint8)


class Index:
    """A corpus made ready for queries, by `ntsg.index`. It holds all of the text and the fields.

    Pass it, or the path that it was saved to, wherever a query takes a corpus.

    Example:
        >>> ntsg.index(model, "corpus.txt").save("corpus.index")
        >>> ntsg.concordance(model, "corpus.index", "bank")
    """

    def __init__(self, contents: stored.Stored, encoder: Encoder, path: str | None = None) -> None:
        self.contents, self.encoder, self.path = contents, encoder, path
        # Callers read the index in `with index.unchanged()`, in case its file is overwritten.
        self.unchanged = contents.unchanged
        self._small = cache(contents.checked)  # the small arrays are checked whole, at first use
        self._large = self._checked_by_block()
        self._tokens, self._marks = self._large["token.word_ids"], self._large["token.punctuation"]

    def __repr__(self) -> str:
        return f"<ntsg.Index: {self.sizes.sum():,} tokens in {len(self.sizes):,} documents>"

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file. Whoever gets that file gets the corpus's text and all of its fields.

        Args:
            path: Where to write.
            force: Replace a file there even if it is not an index.

        Example:
            >>> ntsg.index(model, "corpus.txt").save("corpus.index")
        """
        with self.unchanged():
            arrays = {name: self.contents.checked(name) for name in self.contents.arrays}
            sums = [block_checksums(arrays[name]) for name in CHECKED_BY_BLOCK]
        arrays["block.checksums"] = np.concatenate(sums)
        stored.write(path, INDEX, self.contents.description, arrays, self.unchanged, force)

    # Documents

    @property
    def corpus_name(self) -> str:
        """The name of the folder that origins count from."""
        return self.contents.description["corpus_name"]

    @property
    def sizes(self) -> Offsets:
        """How many tokens each document has."""
        return self._small("document.token_counts")

    @property
    def starts(self) -> Offsets:
        """The position of each document's first token, and then the number of tokens."""
        return self._small("document.token_offsets")

    @property
    def is_blank(self) -> Mask:
        """Blank documents are kept so that `tag` lines up with its input. Nothing counts them."""
        return self._small("document.kinds") & BLANK > 0

    @property
    def record_ids(self) -> Offsets:
        """The number of each document's record. The lines of a plain file share one."""
        return self._small("document.record_ids")

    def records(self, numbers: Offsets | None = None) -> Iterator[Document]:
        """These records, or all of them, each as a document with only its file and its fields."""
        starts = self._small("record.offsets")
        numbers = np.arange(len(starts) - 1) if numbers is None else numbers
        for block in blocks(len(numbers), _RECORDS_AT_ONCE):
            begins, ends = starts[numbers[block]], starts[numbers[block] + 1]
            data = self._large["record.json"].within(begins, ends).data
            ranges = zip(begins.tolist(), ends.tolist(), strict=True)
            yield from decode_records([data[begin:end] for begin, end in ranges])

    def alike_records(self, fields: Iterable[str]) -> Offsets:
        """For each record, one that has the same values in these fields and so can stand for it.

        If "file" or "folder" is among the fields, the two also come from the same file.
        """
        names, count = self.contents.description["columns"], len(self._small("record.offsets")) - 1
        if (rows := rows_for(fields, names)) is None:
            return np.arange(count)
        table = self._large["record.value_ids"]
        return first_alike([table.between(row * count, (row + 1) * count) for row in rows], count)

    def documents_at(self, places: Offsets) -> Offsets:
        return locate(self.starts, positions_of(places))

    def tokens_at(self, positions: Offsets) -> tuple[Ids, Marks]:
        """The ids and the punctuation of the tokens at these positions."""
        return self._tokens.take(positions), self._marks.take(positions)

    def tokens_of(self, document: int) -> Ids:
        return self._tokens.between(*self.starts[document : document + 2].tolist())

    # Finding uses

    @cached_property
    def counts(self) -> Offsets:
        """How often the corpus has each word, within phrases too."""
        whole_tokens, members = self._small("word.counts"), self._members
        counts = whole_tokens.copy()
        np.add.at(counts, members.ids, whole_tokens[members.phrases])
        return counts

    def places_of(self, word: int) -> Offsets:
        """Every use of a word or phrase of the vocabulary, within longer phrases too."""
        members = self._members
        rows = members.rows_of(word)
        phrases = members.phrases[rows]
        tokens = zip([word, *phrases], [0, *(rows - members.starts[phrases] + 1)], strict=True)
        found = [self._positions(token) << MEMBER_BITS | number for token, number in tokens]
        return np.sort(np.concatenate(found), kind="stable") if len(rows) else found[0]

    def places_of_unknown(self, form: str) -> Offsets:
        """Every use of a word that the vocabulary lacks. This reads each unknown token's text."""
        tokenizer, positions = self.encoder.tokenizer, self._positions(-1)
        is_use = np.zeros(len(positions), bool)
        for block in blocks(len(positions), _PLACES_AT_ONCE):
            at = positions[block]
            written = self.text.stretches(self.text.token_starts(at), self.text.token_ends(at))
            forms = tokenizer.normalize([token.replace("\n", "\r") for token in written])
            is_use[block] = [form in pair for pair in zip(written, forms, strict=True)]
        return positions[is_use] << MEMBER_BITS

    def places_of_sequence(self, words: Sequence[int]) -> tuple[Offsets, Offsets]:
        """The places of the first and the last word, wherever these single words stand in a row
        with only spaces or hyphens between them."""
        firsts = lasts = self.places_of(words[0])
        for word in words[1:]:
            if not len(candidates := self.places_of(word)):
                return firsts[:0], lasts[:0]
            following = candidates.take(candidates.searchsorted(lasts, "right"), mode="clip")
            is_near = np.isin(positions_of(following) - positions_of(lasts), (0, 1))
            firsts, lasts, following = firsts[is_near], lasts[is_near], following[is_near]
            goes_on = self._are_adjacent(lasts, following)
            firsts, lasts = firsts[goes_on], following[goes_on]
        return firsts, lasts

    def shuffled(self, places: Offsets, seed: int = 0) -> Offsets:
        """A random order of these uses. It is the same whichever index of a corpus found them."""
        return np.random.default_rng(seed).permutation(len(places))

    def sample(
        self, places: Offsets, count: int, seed: int = 0, without_copies: bool = False
    ) -> Offsets:
        """A simple random sample of at most `count` of these uses, as rising numbers into `places`.

        A larger sample with the same seed contains the smaller one. With `without_copies`, uses
        that have the same words around them count once.
        """
        order = self.shuffled(places, seed)
        if not without_copies:
            return np.sort(order[:count])
        distinct: dict[bytes, int] = {}
        for block in blocks(len(order), max(count, 1024)):
            targets = self.targets(places[order[block]], SHOWN_WORDS)
            wordings = targets.around(targets.ids, np.arange(-SHOWN_WORDS, SHOWN_WORDS + 1), -2)
            for wording, use in zip(wordings, order[block].tolist(), strict=True):
                distinct.setdefault(wording.tobytes(), use)
            if len(distinct) >= count:
                break
        return np.sort(np.array(list(distinct.values())[:count], np.int64))

    # Reading uses

    def tokens_holding(self, places: Offsets) -> Ids:
        """The id of each use's whole token, which for a use within a phrase is the phrase's."""
        return self._tokens.take(positions_of(places))

    def targets(self, places: Offsets, reach: int) -> Targets:
        """The uses among their tokens, of which `reach` on each side may be read.

        A phrase that holds the use itself is written out as its words, with spaces between them.
        """
        at, reach = positions_of(places), max(reach, CASE_REACH)
        tokens, marks = (a.within(at - reach, at + reach + 1) for a in (self._tokens, self._marks))
        whole = Targets.in_texts(tokens, marks, self.starts, at)
        # `Targets.cases` also reads the marks of each document's first token, however far it is.
        first_marks = self._marks.take(whole.begin)
        if not are_in_phrases(places).any():
            return whole
        # In a copy, one more token on the left stands for the first of the document.
        copied = self._written_out(whole, places, reach + 1)
        copied.marks[copied.at - (reach + 1)] = first_marks
        return copied

    @cached_property
    def text(self) -> StoredText:
        return StoredText(
            self._large["text.utf8"],
            self._small("text.page_bytes"),
            self._large["span.page_offsets"],
            self._small("span.page_firsts"),
        )

    def excerpts(
        self, places: Offsets, words: int | None = SHOWN_WORDS, lasts: Offsets | None = None
    ) -> list[Excerpt]:
        """Each use with so many `words` on each side, or with its whole document if that is None.

        `lasts` has the place of each use's last word, if the uses are sequences of words.
        """
        documents = self.documents_at(places)
        begins, starts, ends, stops = self._context_bounds(places, documents, words, lasts)
        bounds = self._small("document.character_offsets")
        rows = zip(
            self._shown(begins, stops),
            (starts - begins).tolist(),
            (ends - begins).tolist(),
            self._origins(documents, starts),
            documents.tolist(),
            (begins > bounds[documents]).tolist(),
            (stops < bounds[documents + 1]).tolist(),
            strict=True,
        )
        return [
            Excerpt(shown[:start].lstrip(), shown[start:end], shown[end:].rstrip(), *rest)
            for shown, start, end, *rest in rows
        ]

    def text_beside(self, places: Offsets, words: int, direction: int) -> list[str]:
        """So many words before each use if `direction` is -1, or after it if that is 1."""
        begins, starts, ends, stops = self._context_bounds(places, self.documents_at(places), words)
        return self._shown(begins, starts) if direction < 0 else self._shown(ends, stops)

    def _shown(self, begins: Offsets, ends: Offsets) -> list[str]:
        return [stretch.replace(TOKEN_END, " ") for stretch in self.text.stretches(begins, ends)]

    def _context_bounds(
        self, places: Offsets, documents: Offsets, words: int | None, lasts: Offsets | None = None
    ) -> tuple[Offsets, Offsets, Offsets, Offsets]:
        """Where in the text each context begins, its use starts and ends, and the context stops."""
        starts, ends = self._spans(places)
        ends = ends if lasts is None else self._spans(lasts)[1]
        bounds = self._small("document.character_offsets")
        begins, stops = bounds[documents], bounds[documents + 1]
        if words is None:
            return begins, starts, ends, stops
        first = positions_of(places) - words
        last = positions_of(places if lasts is None else lasts) + words
        is_cut = first > self.starts[documents]
        begins[is_cut] = self.text.token_starts(first[is_cut])
        is_cut = last < self.starts[documents + 1] - 1
        stops[is_cut] = self.text.token_ends(last[is_cut])
        room = words * MAX_CHARACTERS_PER_WORD
        return np.maximum(begins, starts - room), starts, ends, np.minimum(stops, ends + room)

    def _checked_by_block(self) -> dict[str, CheckedArray]:
        arrays = {name: self.contents.arrays[name].reshape(-1) for name in CHECKED_BY_BLOCK}
        if self.contents.arrays["word.positions"].shape[1] == 2:
            arrays["word.positions"] = arrays["word.positions"].view(np.int64)
        ranges = pairwise(offsets_of([block_count(array) for array in arrays.values()]))
        sums = self._small("block.checksums") if self.path else None
        return {
            name: CheckedArray(array, None if sums is None else sums[a:b], self.path or "", name)
            for (name, array), (a, b) in zip(arrays.items(), ranges, strict=True)
        }

    def _positions(self, token: int) -> Offsets:
        begin, end = self._small("word.offsets")[token + 1 : token + 3].tolist()
        return self._large["word.positions"].between(begin, end).astype(np.int64)

    @cached_property
    def _members(self) -> PhraseMembers:
        return PhraseMembers.of(self.encoder.vocabulary)

    def _member_rows(self, places: Offsets) -> tuple[Offsets, Offsets]:
        """Which of the uses are within phrases, and their rows in the table of members."""
        within = np.flatnonzero(are_in_phrases(places))
        phrases = self._tokens.take(positions_of(places[within]))
        return within, self._members.starts[phrases] + _member_numbers(places[within]) - 1

    def _neighbors_in_phrase(self, places: Offsets) -> tuple[Offsets, Offsets]:
        """How many words of its own token stand before each use, and how many after it."""
        members, (within, rows) = self._members, self._member_rows(places)
        before, after = np.zeros((2, len(places)), np.int64)
        before[within] = members.firsts[rows]
        phrase_lengths = (members.phrase_words[rows] >= 0).sum(axis=1)
        after[within] = phrase_lengths - members.firsts[rows] - members.lengths[rows]
        return before, after

    def _are_adjacent(self, lefts: Offsets, rights: Offsets) -> Mask:
        left_before, left_after = self._neighbors_in_phrase(lefts)
        right_before, _ = self._neighbors_in_phrase(rights)
        steps = positions_of(rights) - positions_of(lefts)
        in_one_token = (steps == 0) & (right_before == left_before + 1)
        in_two_tokens = (steps == 1) & (left_after == 0) & (right_before == 0)
        in_two_tokens &= self.documents_at(lefts) == self.documents_at(rights)
        between = mark_after(self._marks.take(positions_of(lefts)))
        return in_one_token | in_two_tokens & np.isin(between, (Mark.NONE, Mark.DASH))

    def _written_out(self, whole: Targets, places: Offsets, reach: int) -> Targets:
        """A copy of the tokens around each use, in which the use is a token of its own."""
        before, after = self._neighbors_in_phrase(places)
        offsets = np.arange(-reach, reach + 1)
        members, (within, rows) = self._members, self._member_rows(places)
        first, last = -before[within, None], after[within, None]  # the phrase's own offsets
        positions = whole.at[:, None] + offsets
        positions[within] -= offsets.clip(first, last)
        ids = whole.ids.take(positions, mode="clip")
        marks = whole.marks.take(positions, mode="clip")

        # Each word of a phrase now has a copy of the phrase's token, and must get its own id.
        uses, columns = np.nonzero((first <= offsets) & (offsets <= last))
        cells, steps, own_rows = (within[uses], columns), offsets[columns], rows[uses]
        numbers = members.firsts[own_rows] + steps + (steps > 0) * (members.lengths[own_rows] - 1)
        ids[cells] = members.phrase_words[own_rows, numbers]
        ids[within, reach] = members.ids[rows]
        # Punctuation before the phrase stays with its first word, and that after it with its last.
        kept_marks = 0x0F * (steps == first[uses, 0]) | 0xF0 * (steps == last[uses, 0])
        marks[cells] &= kept_marks.astype(np.uint8)
        at = whole.at[within]
        later_codes = _code_of_later_words(code_before(whole.marks[at]), at == whole.begin[within])
        marks[cells] |= later_codes[uses] * (steps > first[uses, 0])

        centres = np.arange(len(places)) * len(offsets) + reach
        begins = centres - np.minimum(whole.at - whole.begin + before, reach)
        ends = centres + np.minimum(whole.end - whole.at + after, reach + 1)
        return Targets(ids[:, reach].copy(), ids.ravel(), marks.ravel(), centres, begins, ends)

    def _spans(self, places: Offsets) -> tuple[Offsets, Offsets]:
        """Where each use starts and ends in the text."""
        at, members = positions_of(places), self._members
        starts, ends = self.text.token_starts(at), self.text.token_ends(at)

        @cache
        def span_in_phrase(phrase: str, row: int) -> tuple[int, int]:
            spans = self.encoder.tokenizer.spans(phrase.replace("_", " ").replace(TOKEN_END, " "))
            if len(spans) != np.count_nonzero(members.phrase_words[row] >= 0):
                return 0, len(phrase)  # its words cannot be told apart, so all of it is marked
            first = members.firsts[row]
            return spans[first][1], spans[first + members.lengths[row] - 1][2]

        within, rows = self._member_rows(places)
        if len(within):
            phrases = self.text.stretches(starts[within], ends[within])
            spans = np.array(list(map(span_in_phrase, phrases, rows.tolist())))
            starts[within], ends[within] = starts[within] + spans.T
        return starts, ends

    def _origins(self, documents: Offsets, offsets: Offsets) -> list[str]:
        """The file and line of each of these offsets in the text."""
        numbers, own = np.unique(self.record_ids[documents], return_inverse=True)
        files = [record.file for record in self.records(numbers)]
        line_feeds = self._small("text.line_feeds")  # only those that are also a file's
        begins = self._small("document.character_offsets")[documents]
        lines = self._small("document.lines")[documents]
        lines += line_feeds.searchsorted(offsets) - line_feeds.searchsorted(begins)
        return [
            origin_of(files[record], line)
            for record, line in zip(own.tolist(), lines.tolist(), strict=True)
        ]
