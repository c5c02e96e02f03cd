/* The kernels' arguments. The kernels allocate nothing and trust what they are given, because
 * ntsg/backends/checked.py checks every shape and index first.
 *
 * Each struct mirrors the named tuple of the same name in ntsg/backends/calls.py or jobs.py, which
 * describes its fields. _kernels.pyx fills a struct from its tuple by position, so the two must
 * have the same fields in the same order. tests/backends/test_kernel_calls.py compares them. */
#ifndef NTSG_KERNELS_H
#define NTSG_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* ntsg/backends/jobs.py has the same constants, and explains them. */
enum {
    NTSG_FIXED_ONE = 4096,
    NTSG_MAX_SEGMENT = 1024,
    NTSG_MAX_WINDOW = 128,
    NTSG_MAX_OUTPUTS = 66,
    NTSG_MAX_SLICES = 8,
    NTSG_MAX_SUBWORDS = 1024,
    NTSG_MAX_TOPICS = 4096,
    NTSG_MAX_WIDTH = 16384,
    NTSG_SLOTS = 4,
    NTSG_MARKS = 16,
    NTSG_CONTEXT_STEPS = 127,
    NTSG_CENTRE_STEPS = 63,
    NTSG_MAX_CONTEXT = 256,
    NTSG_MAX_CLUSTERS = 32
};
enum ntsg_loss { NTSG_LOGISTIC, NTSG_MARGIN, NTSG_HIERARCHICAL };
enum ntsg_topic_role { NTSG_NO_TOPICS, NTSG_SEPARATE, NTSG_JOINT };

typedef struct {
    double sum;
    int64_t terms;
} ntsg_loss_sample;

typedef struct {
    int32_t word; /* -1 where there were too few words to fill the list */
    float cosine;
} ntsg_neighbor;

/* A contiguous NumPy array. `rows` is the length of its first axis, and `columns` that of its last,
 * or 1 if it has only one axis. `data` is NULL if the array is empty. */
#define NTSG_ARRAY_OF(type) struct { type *data; int64_t rows, columns; }
typedef NTSG_ARRAY_OF(void) ntsg_array;
typedef NTSG_ARRAY_OF(float) ntsg_floats;
typedef NTSG_ARRAY_OF(double) ntsg_doubles;
typedef NTSG_ARRAY_OF(int8_t) ntsg_int8s;
typedef NTSG_ARRAY_OF(int32_t) ntsg_int32s;
typedef NTSG_ARRAY_OF(int64_t) ntsg_int64s;
typedef NTSG_ARRAY_OF(uint8_t) ntsg_uint8s;
typedef NTSG_ARRAY_OF(uint16_t) ntsg_uint16s;
typedef NTSG_ARRAY_OF(uint32_t) ntsg_uint32s;
typedef NTSG_ARRAY_OF(uint64_t) ntsg_uint64s;
typedef NTSG_ARRAY_OF(ntsg_neighbor) ntsg_neighbors;

typedef struct {
    ntsg_array inputs, outputs, topics, projections;
    ntsg_floats weights;
} ntsg_tables;

typedef struct {
    ntsg_int32s tokens;
    ntsg_uint16s tags;
    ntsg_uint32s keep, noise;
    ntsg_int64s path_starts;
    ntsg_int32s paths;
    ntsg_int64s subword_starts;
    ntsg_int32s subwords;
    int32_t slices, window, negative, loss, topic_role, cbow, tied, biased;
    float topic_share, topic_rate, tensor_rate, weight_rate, l2, group_rate;
    int32_t shrink_windows, exact_loss;
} ntsg_sgd_job;

typedef struct {
    ntsg_sgd_job job;
    ntsg_tables shared, own;
    int32_t entry_size;
    ntsg_int64s ranges;
    float rate;
    ntsg_uint64s stream;
    ntsg_doubles loss;
} ntsg_sgd_call;

typedef struct {
    ntsg_int32s tokens;
    ntsg_uint16s tags;
    ntsg_int64s starts;
    ntsg_uint32s keep;
    ntsg_uint16s word_topic, own_rows;
    ntsg_int64s totals;
    float alpha, beta;
    ntsg_uint64s stream;
    ntsg_doubles loss;
} ntsg_gibbs_call;

typedef struct {
    ntsg_int32s tokens;
    ntsg_uint16s tags;
    ntsg_int64s span;
    ntsg_uint32s keep;
    int32_t topics;
    ntsg_uint16s word_topic;
    ntsg_int64s carries, carry_count;
} ntsg_count_call;

typedef struct {
    ntsg_int32s tokens;
    ntsg_int64s starts;
    ntsg_floats word_given_topic;
    ntsg_uint8s topical;
    int32_t topics;
    float alpha;
    int32_t iterations;
    ntsg_floats mixtures;
    ntsg_uint16s tags;
} ntsg_infer_call;

typedef struct {
    ntsg_array table;
    int32_t quantized;
    ntsg_int8s finer;
    ntsg_floats scales;
    ntsg_int32s ids;
    ntsg_floats weights;
    ntsg_int64s bags;
    ntsg_floats sums;
} ntsg_pool_call;

typedef struct {
    ntsg_int8s codes;
    ntsg_int64s ranges;
    ntsg_floats queries, dots;
} ntsg_scan_call;

typedef struct {
    ntsg_floats rows, means;
    ntsg_int64s groups;
} ntsg_residuals;

typedef struct {
    ntsg_residuals residuals;
    ntsg_int64s keys;
    ntsg_floats weights, sums;
} ntsg_residual_sums_call;

typedef struct {
    ntsg_residuals residuals;
    ntsg_floats directions;
    ntsg_int64s keys;
    ntsg_floats dots;
} ntsg_residual_dots_call;

typedef struct {
    ntsg_int8s high, low;
    ntsg_floats scales, unrounded;
} ntsg_word_tables;

typedef struct {
    ntsg_floats queries;
    ntsg_int64s limits;
    ntsg_int32s excluded;
    ntsg_uint8s barring, barred;
} ntsg_searches;

typedef struct {
    ntsg_word_tables words;
    ntsg_searches searches;
    ntsg_neighbors found;
} ntsg_nearest_call;

typedef struct {
    ntsg_int8s bag_codes;
    ntsg_floats bag_scales;
    ntsg_int8s slot_codes;
    ntsg_floats slot_scales, profile;
    float cue_weight, bag_softening, context_softening;
    int32_t punctuation, size;
} ntsg_context_tables;

typedef struct {
    ntsg_context_tables tables;
    ntsg_int32s words, ids;
    ntsg_uint8s marks;
    ntsg_int64s positions, begins, ends;
    ntsg_floats contexts;
    ntsg_int8s codes;
    ntsg_int32s slot_tokens;
} ntsg_encode_call;

typedef struct {
    ntsg_int64s ranges, found;
    ntsg_int8s codes;
    ntsg_floats scales, lengths, shares;
    ntsg_int8s senses;
    ntsg_floats priors, residual_weights, capital_shares;
    float logit_scale, strictness, unmatched_prior, case_error_rate;
} ntsg_sense_tables;

typedef struct {
    ntsg_sense_tables tables;
    ntsg_int32s words;
    ntsg_floats contexts;
    ntsg_int8s cases;
    int32_t sharpened, only_likeliest;
    ntsg_floats prototype_probabilities, sense_probabilities;
    ntsg_int32s likeliest;
} ntsg_posteriors_call;

typedef struct {
    ntsg_encode_call encoding;
    ntsg_posteriors_call judging;
} ntsg_likeliest_call;

typedef struct {
    ntsg_sense_tables tables;
    ntsg_floats readout;
    ntsg_int32s words;
    ntsg_floats vectors, weights, contexts, meanings, predictions;
} ntsg_meanings_call;

typedef struct {
    ntsg_int32s tokens;
    ntsg_int64s range;
    int32_t first_word;
    ntsg_floats rates;
    ntsg_uint64s stream;
    ntsg_int64s cursors, positions;
} ntsg_draw_call;

typedef struct {
    ntsg_int32s tokens;
    ntsg_int64s texts, starts, positions, documents;
    int32_t reach, per_document;
    ntsg_floats weights;
    ntsg_int64s original_counts, kept_counts;
} ntsg_thin_call;

typedef struct {
    ntsg_int64s starts;
    ntsg_int32s labels;
    ntsg_floats sums, sizes;
} ntsg_clusters;

typedef struct {
    ntsg_int8s contexts;
    ntsg_int64s starts, documents;
    int32_t candidates_per_cluster, min_documents;
    ntsg_clusters clusters;
} ntsg_cluster_call;

typedef struct {
    ntsg_floats thresholds;
    float name_share;
    int32_t bag_size;
    float function_word_bag_length;
} ntsg_join_rules;

typedef struct {
    ntsg_int64s counts;
    ntsg_floats means, shares, capital_shares;
    ntsg_uint16s topics;
    ntsg_floats topic_shares;
    ntsg_int8s cuts;
} ntsg_joined;

typedef struct {
    ntsg_clusters clusters;
    ntsg_int64s starts;
    ntsg_floats weights;
    ntsg_int8s cases;
    ntsg_uint16s tags;
    int32_t topic_count;
    ntsg_join_rules rules;
    ntsg_joined found;
} ntsg_join_call;

enum { NTSG_KERNEL_COUNT = 17 };

/* A kernel starts by copying its call into a local variable. The compiler then knows that no store
 * through an array can change the call, and keeps its fields in registers. */
typedef struct {
    const char *call_name; /* the named tuple's, in calls.py */
    size_t call_size;
    void (*run)(const void *call, void *scratch);
    size_t (*scratch_size)(const void *call); /* in bytes; NULL if the kernel needs no scratch */
} ntsg_kernel;

/* All the kernels, compiled for one instruction set. */
typedef struct {
    const char *name;
    ntsg_kernel kernels[NTSG_KERNEL_COUNT];
} ntsg_build;

/* The builds that this CPU can run, fastest first. Past the last of them it returns NULL. */
const ntsg_build *ntsg_supported(int index);

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define NTSG_X86
extern const ntsg_build ntsg_avx512, ntsg_avx2;
#endif
extern const ntsg_build ntsg_portable;

#endif
