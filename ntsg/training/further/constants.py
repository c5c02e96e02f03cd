"""The numbers that affect the results of training further.

They were set by the measurements of docs/further.md, on Wikipedia with MEN and the homonyms.
"""

# Imported vectors count as cased if more than this share of their words have capitals.
MIN_CASED_SHARE = 0.01

# Imported vectors come without counts, so those are estimated from each word's rank, by Zipf's and
# Heaps' laws as Wikipedia follows them.
ZIPF_BEND = 20_000  # the rank past which counts fall with its square
MIN_ASSUMED_WORDS = 50_000  # a shorter list is taken to be the head of one this long
MIN_ASSUMED_COUNT = 5
# A list is taken to be sorted by frequency if its order has this correlation with the corpus's.
MIN_RANK_CORRELATION = 0.1

# In the Procrustes alignment, the pull toward no rotation. It matters only if few words are shared.
IDENTITY_PULL = 0.01

# The tables for contexts follow the word vectors by a ridge regression over the commonest words.
REGRESSION_WORDS = 1 << 14
RIDGE = 0.02  # relative to the features' mean variance
MIN_MOVEMENT = 0.05  # a word whose unit vector has moved less than this keeps its rows

# A word with this many prototypes gains no more, so that its senses' numbers fit in a byte.
MAX_PROTOTYPES = 100
