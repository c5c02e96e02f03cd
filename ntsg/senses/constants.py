"""The numbers that affect which senses training finds.

They were tuned by the agreement of the senses with the labels of TWSI, the heteronyms, the homonyms
and SemCor, over three seeds. The thresholds at which the trees are cut are in
settings/constants.py, since a model stores them.
"""

# Sampling a word's uses. A commoner word has more senses, and rarer ones, so its sample grows with
# the square root of its count.
SAMPLES_PER_SQRT_COUNT = 22
MAX_USES = 2048
OVERSAMPLING = 4 / 3  # more are drawn than are wanted, since the next two rules drop some
MAX_USES_PER_DOCUMENT = 4  # a document mostly keeps to one sense, so more would tell little
DUPLICATE_REACH = 8  # a use is a copy if an earlier sampled one shares this many words on a side
MIN_USES = 40  # a word that has fewer left after those two rules is not examined

# Long texts are cut into documents, so that even a corpus of a few books has about this many.
WANTED_DOCUMENTS = 2000
MIN_CUT_LENGTH = 200  # tokens; a shorter text is never cut

# K-means
USES_PER_CLUSTER = 20
MAX_CLUSTERS = 24
CANDIDATES_PER_CLUSTER = 2  # first centres; fewer miss rare senses, and more split common ones
CAPITAL_WEIGHT = 0.2  # of the word's own case, beside a context of length one
MIN_DOCUMENTS = 8  # that a cluster must occur in

# Joining clusters
SAME_PROTOTYPE = 0.5  # clusters with this similarity are merged, which keeps the model small
# A function word goes with every subject, so its bags of words nearly cancel in their mean. If that
# mean is shorter than this, the distances between the word's clusters are reduced in proportion.
# This changes no labelled set's score, as they have no function words. Without it, "the" has three
# senses, and tagging must encode the contexts of such words too.
FUNCTION_WORD_BAG_LENGTH = 0.09

# If more of the words within sentences have a capital, capitals mark more than names, as in German.
# It is 0.11 in English Wikipedia, 0.09 in the UN speeches and 0.29 in German Wikipedia.
MAX_CAPITAL_SHARE = 0.2

# The typical length of a sense's mean context, for a prototype with no uses to measure it from.
TYPICAL_LENGTH = 0.48
