"""The numbers that affect the word and topic vectors.

Each model's own rates are in settings/presets.py, the lengths of n-grams are stored with a model
(settings/constants.py), and three numbers that are compiled into the kernels are in
backends/jobs.py. "Departures" is the table of that name in docs/model.md, which undoes a choice
and measures MEN and SCWS. "Not tuned" means that no comparison with other values is on record.
"""

# Starting values

# A word's input entries start uniform in a range this wide, divided by the dimension, around zero.
# It is the value of gensim 4 and fastText.
INITIAL_INPUT_RANGE = 2
# The standard deviation of the entries of the tensor's factors, times the square root of the
# dimension. Not tuned.
INITIAL_FACTOR_SCALE = 0.5
# What u, the weights of the slices, add up to at first. Scores lie between 0 and that sum, and the
# margin loss asks for a gap of 1, so it must be well above 1. Compared with 1 in "Departures".
INITIAL_WEIGHT_SUM = 4.0
# When training goes on from given vectors, they are scaled to this mean length, and inputs and
# outputs get this offset with opposite signs. Both are about what SGD itself arrives at.
WARM_START_LENGTH = 2.0
WARM_START_OFFSET = 1.5

# Learning rates

# The rate falls linearly, but not below this share of its first value. Not tuned.
MIN_RATE_SHARE = 1e-3
# The rate is constant within a task, so a task is at most this share of the whole run. The rate
# then falls smoothly. Not tuned.
MAX_TASK_SHARE = 1 / 200
# The inputs of a window are scored in groups, whose learning rates add up to at most about this:
# 16 inputs at a rate of 0.025. Tuned on Cora and MovieLens, where half of it is no better. At a
# rate of 0.2 on MovieLens, twice this harms a hierarchical softmax, and four times this diverges.
GROUP_RATE = 0.4
# The rate of u, as a multiple of the words'. It is tiny because every triplet updates u. Not tuned.
SLICE_WEIGHT_RATE = 1e-5
# Training counts as diverged once any parameter is this large. Not tuned.
DIVERGENCE_THRESHOLD = 1e3

# Fixed point (precision.py)

# It needs at least so many entries in the table of inputs, which is 4 MB of floats. A smaller one
# stays in cache, and gains little.
FIXED_MIN_ENTRIES = 1 << 20
# From this dimension on, a skip-gram's entries stay under 8.
FIXED_MIN_DIM = 64
# At a lower learning rate, the rounding noise would be large beside the steps. Not tuned.
FIXED_MIN_RATE = 0.01
# In place of GROUP_RATE. A text's words are less alike than a walk's nodes, so more of them can be
# scored at once: at the default rates, a whole window of the default size. MEN is the same.
FIXED_GROUP_RATE = 0.85
# In fixed point nothing grows without bound. Training counts as diverged once the entries of some
# row have this root mean square, which is half of their limit.
FIXED_DIVERGENCE_THRESHOLD = 4.0

# The tensor

# The largest gradient step of one of the tensor's factors. A factor serves every topic, so it
# should move more slowly than one topic's M t. Not tuned.
MAX_FACTOR_STEP = 0.02
# The longest that M t may be. A word's step grows with that length, and overshoots once it is
# large. In "Departures", NTSG-2 loses about 5 points of MEN without this bound.
MAX_PROJECTION_LENGTH = 2.5
# The topic vectors' final mean length, as a share of the words'. At their trained length they
# would outweigh the word in w (+) t. Compared with 1 in "Departures".
TOPIC_LENGTH = 0.4

# Subwords

# There are about as many hash buckets as a vocabulary has distinct n-grams. The maximum is
# fastText's number of buckets, and the other two are not tuned.
BUCKETS_PER_WORD = 6
MIN_BUCKETS = 1024
MAX_BUCKETS = 2_000_000

# Several threads (hot_rows.py). Not tuned.

# Each task trains a private copy of the rows of this many of the commonest words.
HOT_WORDS = 128
# The share of a row's error that one update is assumed to remove, for each unit of learning rate.
CONVERGENCE_PER_UPDATE = 2.0

# Several machines (replicas.py and changes.py). Tuned on MEN and analogies, with 8 ranks.

# A run has this many rounds, a power of two. Each merges this share of the rows, times the share of
# the text that is with the other ranks. With 0.09, 8 ranks lose nearly a point of MEN more.
ROUNDS = 64
MERGED_SHARE = 0.1575
# An input takes a step from several windows for each one that `expected_updates` counts.
INPUT_PRIORITY = 6
# The topics and the tensor are averaged once in so many rounds. Not tuned.
ROUNDS_BETWEEN_AVERAGES = 4
# The share of the way to its optimum that a row has gone, for each unit of its squared change over
# the rate. At 0.75 analogies suffer from overshooting, and at 10 MEN suffers from averaging.
CONVERGENCE_PER_SQUARE = 2.0
# A subword's row takes the whole step, but is only one of about this many in its word's mean. So it
# wanders as far as a word's row would at this multiple of the rate. At 1, MEN loses 4 points more.
SUBWORD_RATE_FACTOR = 16
# The principal axes of the changes that are each judged by themselves.
STIFF_DIRECTIONS = 16
# Merging averages some of the noise away, and some of the progress. So the rate is multiplied by
# the number of ranks to this power, up to a limit.
RATE_POWER_OF_RANKS = 1 / 8
MAX_RATE_FACTOR = 1.5

# PPMI-SVD. Not tuned.

# Only this many of the commonest words count as contexts.
MAX_CONTEXTS = 1 << 17
# A word that has more pairs with a context than this is counted at a sample of its positions.
MAX_PAIRS_PER_WORD = 1 << 22
# The SVD finds this many more directions than are wanted, since the last ones converge slowly.
OVERSAMPLED_DIMS = 20
# The first rounds of subspace iteration see only this many of the commonest words and contexts,
# which is enough to come close. The later rounds see all the contexts.
CORE_WORDS = 1 << 14
CORE_ROUNDS = 4
FULL_ROUNDS = 2
# Each direction is weighted by its singular value to this power. At 1, a few broad directions
# would decide every cosine.
SINGULAR_POWER = 0.125
# A direction is dropped if its singular value is below this share of the largest.
MIN_SINGULAR_SHARE = 1e-3
