"""The numbers that affect how the tables for contexts are fitted.

They were tuned together, by the agreement of the senses with the labels of the homonyms and SemCor,
and by WiC train. Those that queries need too are in settings/constants.py.
"""

# Sizes of a word's two vectors of features, which are the regression's inputs and targets.
SEMANTIC_DIM = 192
SYNTACTIC_DIM = 64

# Sizes of a context's two parts.
BAG_DIM = 64
PREDICTION_DIM = 96
BAG_LENGTH = 0.8  # of the bag's part, where the bag's contribution to the prediction has length one
SLOT_LENGTH = 1.15  # a factor on the adjacent tokens' contribution to the prediction

# Smooth inverse frequency (Arora, Liang and Ma, 2017): in a bag, a word of relative frequency f has
# the weight SIF / (SIF + f).
SIF = 5e-4
# Words with less than this share of a rare word's weight are left out, which saves a third of the
# work. A rare word is one at this quantile of the tokens' weights.
MIN_BAG_WEIGHT = 0.15
RARE_WORD_QUANTILE = 0.9

# A word gets syntactic features, and so counts in a slot, if the corpus has it this often. The
# number of such words is kept within these bounds.
MIN_SLOT_WORD_COUNT = 15
MIN_SLOT_WORDS, MAX_SLOT_WORDS = 1 << 12, 1 << 15

# The sample of the corpus that everything is fitted to. Its size grows with the square root of the
# corpus's, and frequent words are subsampled as in word2vec, with this threshold.
SAMPLES_PER_SQRT_TOKENS = 200
SUBSAMPLING = 1e-4

# The regression from a context to its hidden word. It has one example for so many tokens of the
# corpus, within these bounds.
TOKENS_PER_EXAMPLE = 200
MIN_EXAMPLES, MAX_EXAMPLES = 20_000, 150_000
RIDGE = 0.02  # relative to the features' mean variance

# How far each part is whitened, from 0 for not at all to 1 for equal variance in every direction.
BAG_WHITENING = 0.8
PREDICTION_WHITENING = 0.2
WHITENING_FLOOR = 0.1  # of the mean variance, added to each so that weak directions stay weak

# The readout, from a mean context to a word vector, is fitted to so many uses of so many words.
READOUT_USES, READOUT_WORDS = 48, 5000
READOUT_RIDGE = 0.1
