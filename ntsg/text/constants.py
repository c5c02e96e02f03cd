"""The numbers that affect which words are found, and which texts are refused.

There is no record that any of them was tuned on an evaluation set.
"""

# A spelling in capitals joins a lower-case word only if that word is over this many times as common
# as the plain lower case of the capitals, and at most this many times rarer than the capitals. So
# one stray "ıtaly" does not rename "Italy", and one "işık" does not keep "Işık" from "ışık".
SPELLING_COUNT_RATIO = 20

# When a long text is cut into blocks, punctuation further than this many characters from a word is
# no longer kept in the word's block.
MAX_GAP_CHARACTERS = 200
# In scripts without spaces, a block ends between two clauses, unless one is longer than this.
MAX_CLAUSE_CHARACTERS = 10_000

# The most words in a phrase. Saved models have a table of this width.
MAX_PHRASE_WORDS = 8
# The rounds in which overlapping phrases are resolved. Only a long chain of phrases that each
# overlap the next needs more, and its remaining words then stay single.
OVERLAP_ROUNDS = 3

# Counting takes about 70 bytes for each distinct word, so this limit is about 7 GB.
MAX_DISTINCT_WORDS = 100_000_000

# In scripts that are written without spaces, a stretch of this many characters is taken to be a
# clause and not a word: for Chinese and Japanese, and for Thai, Lao, Khmer and Burmese.
MIN_CJK_CLAUSE_CHARACTERS = 5
MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS = 20
# A corpus needs segmenting if such clauses hold more than this share of its words' bytes.
MAX_CLAUSE_SHARE = 1 / 3
# Where ICU is missing, a run warns if they hold more than this share, as mere quotations seldom do.
MAX_QUOTED_CLAUSE_SHARE = 0.01
# A model is in those scripts if any of this many of its commonest words is.
WORDS_THAT_SHOW_THE_SCRIPT = 1000

# Token lists are refused if more than this share of their tokens are whole sentences.
MAX_SENTENCE_SHARE = 0.3
# A token of up to the first number of words is never taken for a sentence, and one of more than
# the second always is.
MAX_SHORT_NAME_WORDS = 2
MAX_LONG_NAME_WORDS = 7
