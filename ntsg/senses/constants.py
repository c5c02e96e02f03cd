"""The numbers that affect which senses training finds.

They were tuned together, by the agreement of the senses with the labels of the homonyms and SemCor.
The thresholds at which the trees are cut are in settings/constants.py, since a model stores them.
"""

# Sampling a word's uses. A commoner word has more senses, and rarer ones, so its sample grows with
# the square root of its count.
MIN_USES = 40  # a word with fewer distinct uses is not examined
SAMPLES_PER_SQRT_COUNT = 22
MAX_USES = 2048
OVERSAMPLING = 4 / 3  # more are drawn than are wanted, since the next two rules drop some
MAX_USES_PER_DOCUMENT = 4  # a document mostly keeps to one sense, so more would tell little
DUPLICATE_REACH = 8  # a use is a copy if so many words on one side of it have occurred before

# Long texts are cut into documents, so that even a corpus of a few books has about this many.
WANTED_DOCUMENTS = 2000
MIN_CUT_LENGTH, MAX_CUT_LENGTH = 200, 8192  # bounds on the number of tokens at which texts are cut

# K-means
USES_PER_CLUSTER = 20
MAX_CLUSTERS = 24
CANDIDATES_PER_CLUSTER = 2  # first centres; fewer miss rare senses, and more split common ones
MIN_DOCUMENTS = 8  # that a cluster must occur in

# Joining clusters
SAME_PROTOTYPE = 0.55  # clusters with this similarity are merged into one prototype
# A function word goes with every subject, so its bags of words nearly cancel in their mean. If that
# mean is shorter than this, the distances between the word's clusters are reduced in proportion.
# This changes no labelled set's score, as they have no function words. Without it, "the" has three
# senses, and tagging must encode the contexts of such words too.
FUNCTION_WORD_BAG_LENGTH = 0.09

# The typical length of a sense's mean context, for a prototype with no uses to measure it from.
TYPICAL_LENGTH = 0.48
