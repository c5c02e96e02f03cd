"""Text that is refused, because a model of it would be useless or would not fit."""

from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.corpus.characters import pattern

LONGEST_WORD = 100_000  # bytes
MOST_DISTINCT_WORDS = 100_000_000
_BYTES_PER_DISTINCT_WORD = 70

# Stretches longer than words are, in scripts written without spaces.
_CLAUSE = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{5}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
)
_SHORTEST_CLAUSE = 15  # bytes
_TOLERATED_CLAUSES = 1 / 3  # of all the bytes in words


def check_word_size(size: int, excerpt: str, place: str) -> None:
    if size > LONGEST_WORD:
        raise ValueError(
            f"{place} has a word of more than {LONGEST_WORD:,} bytes, the limit "
            f"(it holds {excerpt[:20]!r}); remove it, or put spaces between the words"
        )


def check_word_sizes(table: Interner) -> None:
    sizes = table.sizes()
    if len(sizes):
        check_word_size(int(sizes.max()), table.keys([int(sizes.argmax())])[0], "the corpus")


def check_distinct_words(count: int) -> None:
    if count > MOST_DISTINCT_WORDS:
        raise ValueError(
            f"the corpus has more than {MOST_DISTINCT_WORDS:,} distinct words, the limit (about "
            f"{count * _BYTES_PER_DISTINCT_WORD / 1e9:.0f} GB to count); "
            "remove identifiers and markup, or train on a part"
        )


def check_segmented(runs: Interner) -> None:
    """Refuse text in which much of what passes for words is really whole clauses."""
    sizes = runs.sizes()
    weights = sizes * runs.counts()
    allowed = _TOLERATED_CLAUSES * weights.sum()
    suspects = runs.holding(BEYOND_ASCII)
    suspects = suspects[sizes[suspects] >= _SHORTEST_CLAUSE]
    if weights[suspects].sum() <= allowed:
        return
    search, spellings = pattern(_CLAUSE).search, runs.keys(suspects)
    clauses = suspects[[search(spelling) is not None for spelling in spellings]]
    if weights[clauses].sum() > allowed:
        example = runs.keys(clauses[:1])[0]
        raise ValueError(
            f"the text has no spaces between its words (as in {example[:20]!r}) "
            "and needs segmenting, for example with jieba, MeCab or PyThaiNLP; then pass "
            "token lists, or words between spaces with tokenized=True (--tokenized)"
        )
