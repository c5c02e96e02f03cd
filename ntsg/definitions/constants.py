"""The constants that affect senses defined by examples.

bench/definitions.py measures the method as a whole. A "cluster" is a prototype that training or a
corpus found.
"""

# From examples to prototypes. The first two and LOGIT_SCALE were tuned with one example a sense, on
# the homonyms, the heteronyms, SemCor and TWSI. More smoothing helps with meanings that training
# had, and harms with those that it lacked. The others were not tuned.
SMOOTHING_WEIGHT = 3.0  # of the clusters that a lone example resembles, beside the example itself
CHANCE_COSINE = 0.2  # an example that is no nearer than this to any cluster is hardly smoothed
UNMATCHED_COSINE = 0.36  # a cluster no nearer than this to any sense is mostly "none of these"
EXEMPLAR_PRIOR = 0.02  # of the prototype that each single example becomes
LOGIT_SCALE = 10.0  # log odds for each unit of cosine, between an example or sense and a cluster
MIN_RESPONSIBILITY = 0.03  # a sense that has less of a cluster gets no prototype for it
MIN_CLUSTER_USES = 5  # for a cluster that is found in the user's corpus
MIN_SHARE = 1e-4  # of a sense that no known text has

# The classifier. Tuned on the same four sets, for accuracy and calibration.
INVERSE_PENALTY = 5.0  # the C of its L2 penalty
HALF_TRUST_EXAMPLES = 10  # with this many examples, it counts as much as the prototypes do
KEPT_SENSE_EXAMPLES = 120  # a word's found senses, if all are kept, weigh as this many examples
KEPT_LABEL_NOISE = 0.25  # the part of a kept cluster's label that is spread by the senses' priors

# Fitting the shares to a corpus. Not tuned.
MAX_FITTED_USES = 4000  # which give a share to within 1.6 points, at 95% confidence
SHARE_EM_ROUNDS = 6

# Finding the word in an example that has only an inflected form of it. Not tuned.
MAX_SUFFIX_LENGTH = 3  # as in "cranes" and "banking"
MIN_FORM_COSINE = 0.3  # with the word, which tells such a form from "cargo" beside "car"

# A draft names a sense after a collocation that at least this share of its uses have. Not tuned.
MIN_NAMING_SHARE = 0.2
