"""Which word of a vocabulary a run of text stands for."""

from itertools import compress

import numpy as np

from ntsg.arrays import Ids
from ntsg.backends.interner import Interner
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.text.hyphenation import HyphenatedRuns
from ntsg.text.punctuation import CLOSERS, OPENERS
from ntsg.text.spellings import after_capitals, has_ambiguous_capitals, plain_spelling
from ntsg.text.tokenizer import BYTES_TO_NORMALIZE, Tokenizer

TokenInRun = tuple[int, int, int]  # a word's id or -1, and its start and end within a run

_MANY_RUNS = 128  # from so many unknown ones, it pays to rule out the plain ones together
_NOT_PLAIN = bytes(range(256)).translate(None, b"abcdefghijklmnopqrstuvwxyz0123456789")


def match_runs(runs: Interner, tokenizer: Tokenizer, vocabulary: Vocabulary) -> tuple[Ids, bool]:
    """The id of each run or -1, and whether every one has an id."""
    ids, unsettled = runs.look_up(vocabulary.table, BYTES_TO_NORMALIZE)
    if not unsettled:
        return ids, True
    are_many = len(unsettled) >= _MANY_RUNS
    if are_many and tokenizer.follows_word_boundaries and not tokenizer.lemmas:
        unsettled = _worth_normalizing(runs, unsettled, vocabulary)
    written = runs.keys(unsettled)
    forms = tokenizer.normalize(written)
    found = list(map(vocabulary.table.find, forms))
    if tokenizer.follows_word_boundaries and -1 in found:
        for place in [place for place, id_ in enumerate(found) if id_ < 0]:
            found[place] = other_spelling(written[place], forms[place], tokenizer, vocabulary)
    ids.put(unsettled, found)
    return ids, bool(ids.min() >= 0) if are_many else -1 not in found


def _worth_normalizing(runs: Interner, unsettled: list[int], vocabulary: Vocabulary) -> list[int]:
    """Most unknown runs are rare words of small ASCII letters. Those are their own normal forms,
    and stay unknown unless they are the plain spelling of a word."""
    is_worth = np.zeros(len(runs) + 1, bool)  # the last entry is for spellings that no run has
    is_worth[runs.holding(_NOT_PLAIN)] = True
    is_worth[list(map(runs.find, vocabulary.index_by(plain_spelling)))] = True
    return list(compress(unsettled, is_worth[unsettled].tolist()))


def match_tokens(tokens: Interner, tokenizer: Tokenizer, vocabulary: Vocabulary) -> Ids:
    """The id or -1 of each item of token lists, which is taken exactly, or else as a form."""
    ids, unknown = tokens.look_up(vocabulary.table, b"")
    if unknown and tokenizer.lemmas:
        ids[unknown] = list(map(vocabulary.table.find, tokenizer.words(tokens.keys(unknown))))
    return ids


def match_compounds(
    hyphenated: HyphenatedRuns, ids: Ids, tokenizer: Tokenizer, vocabulary: Vocabulary
) -> Ids | None:
    """Split the unknown runs whose halves are both known, as `split_compounds` describes."""
    if not len(hyphenated.runs):
        return None
    table = Interner()
    places = table.add(hyphenated.halves)
    halves = match_runs(table, tokenizer, vocabulary)[0][places]
    halves_are_known = (halves.reshape(-1, 2) >= 0).all(axis=1)
    return hyphenated.split_compounds(ids, halves, (ids[hyphenated.runs] < 0) & halves_are_known)


def other_spelling(run: str, form: str, tokenizer: Tokenizer, vocabulary: Vocabulary) -> int:
    """The id for a run whose normal `form` is not in the vocabulary, or -1.

    It may be a phrase with underscores, or a spelling that training merged into another.
    """
    if "_" in form and (found := vocabulary.find_phrase(tokenizer.words(form.split("_")))) >= 0:
        return found
    plain = form if form.isascii() else plain_spelling(form)
    if plain == form or (found := vocabulary.table.find(plain)) < 0:
        found = vocabulary.index_by(plain_spelling).get(plain, -1)
    if found < 0 and tokenizer.lowercase and has_ambiguous_capitals(run):
        form = after_capitals(form)
        if lemma := tokenizer.lemma_by_capitals.get(form):
            return vocabulary.table.find(lemma)
        return vocabulary.index_by(after_capitals).get(form, -1)
    return found


def normalized_unless_known(
    tokens: list[str], tokenizer: Tokenizer, known: Vocabulary
) -> list[str]:
    forms = tokenizer.normalize([" ".join(token.split()) for token in tokens])
    return [t if t in known.index else form for t, form in zip(tokens, forms, strict=True)]


def spelt_as_known(words: list[str], tokenizer: Tokenizer, known: Vocabulary) -> list[str]:
    """The words of a new corpus, each spelt as the `known` word that a query would take it for."""
    spelt = list(words)
    for place, (word, id_) in enumerate(zip(words, known.ids(words), strict=True)):
        is_new = id_ < 0 and "_" not in word  # phrases are joined later
        if is_new and (id_ := other_spelling(word, word, tokenizer, known)) >= 0:
            spelt[place] = known.words[id_]
    return spelt


def tokens_within(run: str, tokenizer: Tokenizer, vocabulary: Vocabulary) -> list[TokenInRun]:
    """The vocabulary's tokens within a run such as "Apple," which is no token as it stands."""
    start = len(run) - len(run.lstrip(OPENERS))
    bare = run[start:].rstrip(CLOSERS)
    stop = start + len(bare)
    # Try the whole run, then the bare word with one closing mark, for "U.S.,", and then without.
    for begin, end in dict.fromkeys([(0, len(run)), (start, stop + 1), (start, stop)]):
        if (id_ := in_any_case(run[begin:end], tokenizer, vocabulary)) >= 0:
            return [(id_, begin, min(end, len(run)))]
    if not bare.isalnum():
        spans = Tokenizer(lowercase=False, version=tokenizer.version, segmented=False).spans(run)
        found = [
            (in_any_case(word, tokenizer, vocabulary), begin, end) for word, begin, end in spans
        ]
        # A number alone does not count, or an unknown SKU-10 would be taken for 10.
        if any(id_ >= 0 and not run[begin].isdigit() for id_, begin, _ in found):
            return found
    return [(-1, 0, len(run))]


def in_any_case(word: str, tokenizer: Tokenizer, vocabulary: Vocabulary) -> int:
    """The word's own id, or else that of the commonest that differs only in case, or -1."""
    for spelling in (word, word.lower()):
        if (id_ := vocabulary.table.find(tokenizer.lemma(spelling))) >= 0:
            return id_
    return vocabulary.index_by(str.lower, only_beyond_ascii=False).get(word.lower(), -1)
