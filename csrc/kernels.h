/* What the kernels take and give. They allocate nothing, and trust their arguments:
 * ntsg/backends/checked.py checks every shape and index first. */
#ifndef NTSG_KERNELS_H
#define NTSG_KERNELS_H

#include <stddef.h>
#include <stdint.h>

enum {
    NTSG_MAX_SEGMENT = 1024, /* tokens that a kernel sees as one sentence or document */
    NTSG_MAX_WINDOW = 128,
    NTSG_MAX_OUTPUTS = 66, /* the centre and its negatives, or a Huffman path */
    NTSG_MAX_SLICES = 8,
    NTSG_MAX_SUBWORDS = 128,
    NTSG_MAX_TOPICS = 4096,
    NTSG_MAX_WIDTH = 16384, /* of a row of bytes */
    NTSG_SLOTS = 4,
    NTSG_MARKS = 16
};
enum ntsg_loss { NTSG_LOGISTIC, NTSG_MARGIN, NTSG_HIERARCHICAL };
enum ntsg_topic_role { NTSG_NO_TOPICS, NTSG_SEPARATE, NTSG_JOINT };

typedef struct {
    double sum;
    int64_t terms;
} ntsg_loss_sample;

/* The first `hot` rows are read and written in a thread's own copy. */
typedef struct {
    float *shared, *local;
    int64_t hot, pitch;
} ntsg_table;

typedef struct {
    const int32_t *tokens;
    const uint16_t *tags;
    const uint32_t *keep;          /* (words,) */
    const uint32_t *noise;         /* (words, 2) alias table: threshold, other word */
    const int64_t *path_starts;    /* (words + 1,) */
    const int32_t *paths;          /* 2 * node + branch */
    const int64_t *subword_starts; /* (words + 1,), or NULL */
    const int32_t *subwords;
    ntsg_table inputs, outputs;
    float *topics; /* (topic_count, stride) */
    float *mt;     /* (topic_count, slices, stride): the products M[s] t, trained as they are */
    float *u;      /* (slices,) */
    int32_t words, topic_count, stride, slices, window, negative;
    int32_t loss, topic_role, cbow, tied, biased;
    float topic_share, topic_rate, tensor_rate, u_rate, l2;
} ntsg_sgd_job;

typedef struct {
    const int32_t *tokens;
    uint16_t *tags;
    int32_t *word_topic; /* (words, stride) */
    int64_t *totals;     /* (topics,): the thread's own */
    int32_t words, topics, stride;
    float alpha, beta;
} ntsg_gibbs_job;

typedef struct {
    const int32_t *tokens;
    const int64_t *starts;
    int64_t documents;
    const float *word_given_topic; /* (words, stride) */
    const uint8_t *topical;        /* (words,) */
    float *mixtures;               /* (documents, stride) */
    uint16_t *tags;                /* one for each token, or NULL */
    int32_t topics, stride, iterations;
    float alpha;
} ntsg_infer_job;

/* A range of ids, and where its weights begin. */
typedef struct {
    int64_t begin, end, weights;
} ntsg_bag;

typedef struct {
    const void *table;    /* (rows, stride): floats, or signed bytes if `quantized` */
    const int8_t *finer;  /* 256ths to add to each of those bytes, or NULL */
    const float *scales;  /* (rows,), or NULL */
    const int32_t *ids;   /* one that names no row adds nothing */
    const float *weights; /* or NULL */
    const ntsg_bag *bags;
    float *sums; /* (count, stride) */
    int64_t count;
    uint32_t rows;
    int32_t stride, quantized;
} ntsg_pool_job;

typedef struct {
    int32_t word; /* -1 where too few were left */
    float cosine;
} ntsg_neighbor;

typedef struct {
    const int8_t *high, *low; /* (words, stride): an entry is high + low / 256 */
    const float *unrounded;   /* the same rows at any length, in place of `low`; or NULL */
    const float *scales;      /* which bring the rows to length one */
    int32_t stride;
    const float *queries;    /* (count, stride) */
    const int64_t *limits;   /* (count,): how many of the first words each searches */
    const int32_t *excluded; /* (count, exclusions) */
    const uint8_t *barring;  /* (count,): whether it also leaves out the barred */
    const uint8_t *barred;   /* (words,), if any is barring */
    int64_t count, exclusions, wanted;
    ntsg_neighbor *found; /* (count, wanted) */
} ntsg_nearest_job;

/* Row i stands for scales[i] times its bytes. */
typedef struct {
    const int8_t *codes; /* (rows, width) */
    const float *scales;
    uint32_t rows;
    int32_t width;
} ntsg_byte_rows;

typedef struct {
    ntsg_byte_rows bag, slots;
    const float *profile; /* (2 * reach + 1,): a word's weight by its offset from the place */
    float cue_weight, bag_softening, context_softening;
    int32_t reach, punctuation, size;
    const int32_t *ids; /* the texts, end to end */
    const uint8_t *marks;
    const int32_t *words;            /* (count,), as are the next three */
    const int64_t *at, *begin, *end; /* a place or -1, and the bounds of its text */
    int64_t count;
    float *contexts;      /* (count, size) */
    int32_t *slot_tokens; /* (count, NTSG_SLOTS) */
} ntsg_encode_job;

typedef struct {
    const int64_t *ranges; /* (words, 2): each word's prototypes */
    uint32_t words;
} ntsg_word_ranges;

typedef struct {
    ntsg_word_ranges ranges;
    ntsg_byte_rows prototypes;
    const float *lengths, *priors;
    const int8_t *senses;
    float logit_scale, strictness, unmatched_prior;
    const int32_t *words;  /* (count,) */
    const float *contexts; /* (count, width) */
    int64_t count, most_rows;
    int32_t most_senses, sharpened;
    float *weights;       /* (count, most_rows), zeroed */
    float *probabilities; /* (count, most_senses + 1), zeroed; the last is "none of these" */
} ntsg_weigh_job;

typedef struct {
    ntsg_word_ranges ranges, found; /* the second are the words' trees, even if they are defined */
    ntsg_byte_rows prototypes;
    const float *lengths, *shares, *residual_weights;
    const float *readout;  /* (width, stride) */
    const int32_t *words;  /* (count,) */
    const float *vectors;  /* (count, stride) */
    const float *weights;  /* (count, most_rows) */
    const float *contexts; /* (count, width), or NULL */
    int64_t count, most_rows;
    int32_t stride;
    float *meanings, *predictions; /* (count, stride), zeroed */
} ntsg_interpret_job;

typedef struct {
    const float *contexts; /* (words, uses, size), of which each word fills `counts` */
    const int64_t *counts;
    const float *centres; /* (words, clusters, size) */
    const float *biases;  /* (words, clusters) */
    const int8_t *halves; /* (words, uses), or NULL */
    int32_t *labels;      /* (words, uses) */
    float *sums, *sizes;  /* (words, clusters, halves, size), and the same without size */
    int64_t words, uses;
    int32_t clusters, size;
} ntsg_assign_job;

typedef struct {
    const char *name;
    size_t (*sgd_scratch)(const ntsg_sgd_job *);
    ntsg_loss_sample (*sgd)(const ntsg_sgd_job *, const int64_t *ranges, int64_t count, float rate,
                            uint64_t seed, void *scratch);
    size_t gibbs_scratch;
    ntsg_loss_sample (*gibbs)(const ntsg_gibbs_job *, const int64_t *starts, int64_t count,
                              uint64_t seed, void *scratch);
    void (*infer)(const ntsg_infer_job *);
    void (*pool)(const ntsg_pool_job *);
    void (*scan)(const int8_t *codes, int32_t stride, const int64_t *ranges, int64_t count,
                 const float *queries, float *dots);
    void (*nearest)(const ntsg_nearest_job *);
    void (*encode)(const ntsg_encode_job *);
    void (*weigh)(const ntsg_weigh_job *);
    void (*interpret)(const ntsg_interpret_job *);
    void (*assign)(const ntsg_assign_job *);
} ntsg_kernels;

/* The builds that this CPU can run, fastest first, then NULL. */
const ntsg_kernels *ntsg_supported(int index);

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define NTSG_X86
extern const ntsg_kernels ntsg_avx512, ntsg_avx2;
#endif
extern const ntsg_kernels ntsg_portable;

#endif
