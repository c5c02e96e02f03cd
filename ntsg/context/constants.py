"""The numbers that affect how the tables for contexts are fitted.

They were tuned by the agreement of the senses with the labels of TWSI, the heteronyms, the homonyms
and SemCor, and by WiC train. Those that queries need too are in settings/constants.py.
"""

# Sizes of a word's two vectors of features, which are the regression's inputs and responses.
SEMANTIC_DIM = 192
SYNTACTIC_DIM = 64

# Sizes of a context's two parts.
BAG_DIM = 64
PREDICTION_DIM = 96
BAG_LENGTH = 0.8  # the typical length of the bag's part, where the prediction's is one
SLOT_GAIN = 1.15  # a factor on the adjacent tokens' contribution to the prediction

# Smooth inverse frequency (Arora, Liang and Ma, 2017): in a bag, a word of relative frequency f has
# the weight SIF / (SIF + f).
SIF = 5e-4
# Words with less than this share of a rare word's weight are left out, which saves a third of the
# work. A rare word is one at this quantile of the tokens' weights.
MIN_BAG_WEIGHT = 0.15
RARE_WORD_QUANTILE = 0.9

# The commonest words get syntactic features, and so count in a slot. They are those that the corpus
# has at least MIN_SLOT_WORD_COUNT times, but no fewer and no more than these bounds.
MIN_SLOT_WORD_COUNT = 15
MIN_SLOT_WORDS, MAX_SLOT_WORDS = 1 << 12, 1 << 14

# The sample of the corpus that everything is fitted to. Its size grows with the square root of the
# corpus's, and frequent words are subsampled as in word2vec, with this threshold.
SAMPLES_PER_SQRT_TOKENS = 200
SUBSAMPLING = 1e-4

# The regression from a context to its hidden word uses one sampled position in EXAMPLE_STEP, or
# more if that would give fewer than MIN_EXAMPLES.
EXAMPLE_STEP = 10
MIN_EXAMPLES = 20_000

RIDGE = 0.1  # the penalty of both regressions, relative to their inputs' mean variance
WHITENING_FLOOR = 0.1  # of the mean variance, added to each so that weak directions stay weak

# The readout, from a mean context to a word vector, is fitted to the commonest READOUT_WORDS words,
# with up to READOUT_USES uses of each. The whitening takes WHITENING_USES of those.
READOUT_WORDS, READOUT_USES, WHITENING_USES = 5000, 48, 4
