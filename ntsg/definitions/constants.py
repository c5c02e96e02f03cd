"""The constants that affect senses defined by examples.

bench/definitions.py measures the method as a whole. No record was kept of how the single values
were chosen, so treat each as not tuned. A "cluster" is a prototype that training or a corpus found.
"""

# Smoothing an example toward the clusters that it resembles
SMOOTHING_WEIGHT = 1.5  # beside a lone example; divided by the square root of their number
SMOOTHING_LOGIT_SCALE = 14.0  # log odds of a cluster for each unit of its cosine with the example
CHANCE_COSINE = 0.25  # an example that is no nearer than this to any cluster is hardly smoothed

# Dividing each cluster among the senses
ASSIGNMENT_LOGIT_SCALE = 8.0  # log odds of a sense for each unit of its cosine with the cluster
UNMATCHED_COSINE = 0.36  # a cluster no nearer than this to any sense is mostly "none of these"
MAX_KEPT_COSINE = 0.66  # a cluster that a sense has kept counts as no nearer than this to it
MIN_RESPONSIBILITY = 0.03  # a sense that has less of a cluster gets no prototype for it
MIN_CLUSTER_USES = 5  # for a cluster that is found in the user's corpus

# The prototypes that examples become
SMOOTHING_EXAMPLES = 4  # a smoothed centroid is taken to be as reliable as this many more examples
EXEMPLAR_PRIOR = 0.02  # of the prototype that each single example becomes
PRIOR_SOFTENING = 0.05  # keeps a sense with very little of any cluster from inflating its priors
MIN_SHARE = 1e-4  # of a sense that no known text has

# Fitting the shares to a corpus
MAX_FITTED_USES = 4000  # which give a share to within 1.6 points, at 95% confidence
SHARE_EM_ROUNDS = 6

# Finding the word in an example that has only an inflected form of it
MAX_SUFFIX_LENGTH = 3  # as in "cranes" and "banking"
MIN_FORM_COSINE = 0.3  # with the word, which tells such a form from "cargo" beside "car"

# A draft names a sense after a collocation that at least this share of its uses have.
MIN_NAMING_SHARE = 0.2
