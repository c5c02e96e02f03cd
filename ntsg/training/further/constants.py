"""The numbers that affect the results of training further.

They were set by the measurements of docs/further.md, on Wikipedia with MEN and the homonyms.
"""

# Imported words count as sorted by frequency if their order has this correlation with the corpus's.
MIN_RANK_CORRELATION = 0.1

# In the Procrustes alignment, the pull toward no rotation. It matters only if few words are shared.
IDENTITY_PULL = 0.01

# The tables for contexts follow the word vectors by a ridge regression over the commonest words.
REGRESSION_WORDS = 1 << 14
RIDGE = 0.02  # relative to the features' mean variance
MIN_MOVEMENT = 0.05  # a word whose unit vector has moved less than this keeps its rows

# A word with this many prototypes gains no more, so that its senses' numbers fit in a byte.
MAX_PROTOTYPES = 100
