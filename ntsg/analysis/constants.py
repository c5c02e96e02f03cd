"""The constants that affect shares, passages, collocates and reviews.

None of them was tuned on an evaluation set.
"""

# Shares and rates
CONFIDENCE = 0.95  # of every interval, by convention
SHARE_EM_ROUNDS = 30  # of the EM that estimates a group's shares
PRIOR_USES = 0.5  # in that EM, the training text's shares count as this many uses in each group
# A small group's variation between documents is unreliable, so that of the whole corpus is added
# to it with the weight of this many documents.
PRIOR_DOCUMENTS = 3

# The clearest passages
MAX_COMPARED_USES = 2000  # whose contexts are compared for one list of passages
CANDIDATES_PER_PASSAGE = 5  # whose texts are read in one round, for each passage that is wanted
MAX_READING_ROUNDS = 8  # after which a list stays short, because its candidates are all alike
MAX_USEFUL_PROBABILITY = 0.9  # a higher one says little more about how clear a passage is
FULL_PASSAGE_WORDS = 20  # a passage with fewer distinct words is a fragment or a list
MAX_BIGRAM_OVERLAP = 0.3  # a passage that shares more with one already chosen is a near copy

# Collocates
COLLOCATE_WINDOW = 3  # words on each side, enough for "bridge the gap"
MIN_COLLOCATE_COUNT = 3  # with two, the lists of small senses fill with chance pairs
MIN_COLLOCATE_DOCUMENTS = 2  # so that a phrase which one document repeats is not listed
LISTED_COLLOCATES = 6  # on each side

# The review of defined senses
MIN_CHECKED_USES = 20  # with fewer, the interval of an accuracy can be over 40 points wide
FOLDS = 10  # of the cross-validation
FITTED_USES_PER_FOLD = 500  # of the corpus, to which each fold's priors are fitted
MIN_USES_OF_MISSING_SENSE = 5  # for a cluster of unmatched uses to be suggested as a sense
MISSING_SENSE_NEIGHBORS, MISSING_SENSE_PASSAGES = 6, 2  # that are shown for each such cluster
