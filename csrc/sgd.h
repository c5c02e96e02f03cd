/* From ranges of tokens to training steps: subsampling, negatives, windows and mean inputs. */
#include "random.h"
#include "step.h"

enum {
    AHEAD = 3,        /* windows between fetching a row and using it */
    DRAWS_AHEAD = 48, /* the same for the alias table */
    REUSE = 4,        /* windows that one negative serves */
    LOSS_EVERY = 251, /* windows; a prime, so that it meets every radius */
    DECAY_EVERY = 17  /* likewise; one window takes the L2 of them all */
};

typedef struct {
    window window;
    /* The sentence after subsampling. Its draws are made together, so that their cache misses
     * overlap, and so that rows can be fetched before they are needed. */
    int length;
    uint32_t limits[NTSG_MAX_SEGMENT]; /* `keep` for each token before subsampling */
    int32_t words[NTSG_MAX_SEGMENT];
    uint16_t tags[NTSG_MAX_SEGMENT];
    int32_t negatives[NTSG_MAX_SEGMENT * NTSG_MAX_OUTPUTS];
    float *rows[NTSG_MAX_SEGMENT]; /* each token's input */
    /* Inputs that are means of rows, as pairs: the row being trained, and what it started as.
     * One for CBOW's window, then a ring for the subword means of the tokens in reach. */
    _Alignas(64) float means[];
} trainer;

static size_t sgd_scratch(const ntsg_sgd_job *job) {
    return sizeof(trainer) + (size_t)(2 * job->window + 2) * 2 * job->stride * sizeof(float);
}

INLINE float *row(const ntsg_table *table, int64_t id) {
    return (id < table->hot ? table->local : table->shared) + id * table->pitch;
}

INLINE int32_t draw_negative(const ntsg_sgd_job *job, uint64_t *seed) {
    uint64_t bits = random_bits(seed), later = *seed + DRAWS_AHEAD * RANDOM_STEP;
    prefetch(job->noise + 2 * (int64_t)below(random_bits(&later), job->words));
    uint32_t word = (uint32_t)below(bits, job->words);
    const uint32_t *entry = job->noise + 2 * (int64_t)word;
    uint32_t take_alias = 0 - (uint32_t)((uint32_t)bits > entry[0]); /* a mask, to save a branch */
    return (int32_t)(word ^ ((word ^ entry[1]) & take_alias));
}

static void draw_sentence(const ntsg_sgd_job *job, trainer *t, int64_t begin, int64_t end,
                          uint64_t *stream) {
    uint64_t seed = *stream;
    int length = 0;
    for (int i = 0; i < end - begin; i++) t->limits[i] = job->keep[job->tokens[begin + i]];
    for (int i = 0; i < end - begin; i++) {
        t->words[length] = job->tokens[begin + i];
        if (job->topic_role) t->tags[length] = job->tags[begin + i];
        length += (uint32_t)random_bits(&seed) <= t->limits[i];
    }
    t->length = length;
    for (int i = 0; i < length; i++) t->rows[i] = row(&job->inputs, t->words[i]);

    /* Fetching a negative's row costs more than training it. So each draw is used REUSE times
     * while its row is in cache, far enough apart that it meets other tokens each time. */
    int lag = REUSE * (2 + job->window / 2) * job->negative + 1;
    int draws = length * job->negative, i = 0;
    for (; i < lag - 1 && i < draws; i++) t->negatives[i] = draw_negative(job, &seed);
    for (; i < draws; i += REUSE) {
        t->negatives[i] = draw_negative(job, &seed);
        UNROLL for (int k = 1; k < REUSE; k++)
            t->negatives[i + k] = t->negatives[i + k - lag];
    }
    *stream = seed;
}

/* The centre and its negatives, but for any that is the centre again. Returns how many. */
INLINE int sampled_outputs(const ntsg_sgd_job *job, const trainer *t, int centre, float **rows,
                           int most) {
    int32_t word = t->words[centre];
    int count = 0;
    rows[count++] = row(&job->outputs, word);
    for (int j = 0; j < job->negative && j + 1 < most; j++) {
        int32_t negative = t->negatives[centre * job->negative + j];
        if (negative != word) rows[count++] = row(&job->outputs, negative);
    }
    return count;
}

/* The nodes above the centre in the Huffman tree, from the leaf, where rows are cold. */
INLINE int path_outputs(const ntsg_sgd_job *job, const trainer *t, int centre, float **rows,
                        int most, tile_labels *labels) {
    const int64_t *bounds = job->path_starts + t->words[centre];
    int count = bounds[1] - bounds[0] < most ? (int)(bounds[1] - bounds[0]) : most;
    for (int j = 0; j < count; j++) {
        int32_t edge = job->paths[bounds[0] + j];
        rows[j] = row(&job->outputs, edge >> 1);
        if (labels)
            labels[j / TILE][j % TILE] = labels[j / TILE][j % TILE + SPAN] = (float)(edge & 1);
    }
    return count;
}

INLINE void begin_mean(float *mean, float *const *rows, int count, int stride) {
    for (int d = 0; d < stride; d += WIDTH) {
        vec sum = splat(0);
        for (int i = 0; i < count; i++) sum = add(sum, load(rows[i] + d));
        sum = mul(sum, splat(1.0f / count));
        store(mean + d, sum);
        store(mean + stride + d, sum);
    }
}

/* Every row takes the mean's whole change, as in word2vec and fastText. */
INLINE void end_mean(const float *mean, float *const *rows, int count, int stride) {
    for (int d = 0; d < stride; d += WIDTH) {
        vec change = sub(load(mean + d), load(mean + stride + d));
        for (int i = 0; i < count; i++) store(rows[i] + d, add(load(rows[i] + d), change));
    }
}

INLINE int subword_rows(const ntsg_sgd_job *job, int32_t word, float **rows) {
    int count = 0;
    for (int64_t i = job->subword_starts[word]; i < job->subword_starts[word + 1]; i++)
        rows[count++] = row(&job->inputs, job->subwords[i]);
    return count;
}

/* A token's subword mean is made as it comes in reach of the window and handed back as it
 * leaves, rather than once for each of the windows that it is in. */
static void slide_subwords(const ntsg_sgd_job *job, trainer *t, int entering) {
    int ring = 2 * job->window + 1, leaving = entering - ring, stride = job->stride;
    float *rows[NTSG_MAX_SUBWORDS], *mean = t->means + (1 + entering % ring) * 2 * stride;
    if (entering + 1 < t->length)
        for (int i = subword_rows(job, t->words[entering + 1], rows); i--;)
            prefetch_row(rows[i], stride);
    if (leaving >= 0) end_mean(mean, rows, subword_rows(job, t->words[leaving], rows), stride);
    if (entering < t->length) {
        begin_mean(mean, rows, subword_rows(job, t->words[entering], rows), stride);
        t->rows[entering] = mean;
    }
}

INLINE void train_window(const ntsg_sgd_job *job, trainer *t, int centre, int radius, int decays,
                         uint64_t *seed) {
    window *w = &t->window;
    int last = t->length - 1, ahead = centre + AHEAD < last ? centre + AHEAD : last;
    int from = centre > radius ? centre - radius : 0;
    int to = centre + radius < last ? centre + radius : last;
    int count = w->input_count = to - from;
    for (int i = 0; i < count; i++) w->inputs[i] = t->rows[from + i + (from + i >= centre)];
    if (job->loss == NTSG_HIERARCHICAL) {
        w->output_count = path_outputs(job, t, centre, w->outputs, NTSG_MAX_OUTPUTS, w->labels);
        path_outputs(job, t, ahead, w->upcoming, TILE, NULL);
    } else {
        w->output_count = sampled_outputs(job, t, centre, w->outputs, NTSG_MAX_OUTPUTS);
        sampled_outputs(job, t, ahead, w->upcoming, TILE);
    }
    w->upcoming[TILE] = t->rows[ahead + job->window < last ? ahead + job->window : last];
    w->topic_count = 0;

    if (job->cbow) {
        float *context[MAX_INPUTS];
        memcpy(context, w->inputs, count * sizeof(float *));
        begin_mean(t->means, context, count, job->stride);
        w->inputs[0] = t->means;
        w->input_count = 1;
        skipgram_step(job, w);
        if (decays) weight_decay(job, w, DECAY_EVERY);
        end_mean(t->means, context, count, job->stride);
        return;
    }
    uint64_t bits = job->topic_role ? random_bits(seed) : 0;
    if (job->topic_role && fraction(bits << 32) < job->topic_share) {
        for (int i = 0; i < count; i++) w->tags[i] = t->tags[from + i + (from + i >= centre)];
        if (job->topic_role == NTSG_SEPARATE) twe_step(job, w);
        else ntsg_step(job, w, below(bits, job->topic_count));
    } else {
        skipgram_step(job, w);
    }
    if (decays) weight_decay(job, w, DECAY_EVERY);
}

static ntsg_loss_sample sgd(const ntsg_sgd_job *shared_job, const int64_t *ranges, int64_t count,
                            float rate, uint64_t seed, void *scratch) {
    const ntsg_sgd_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    trainer *t = scratch;
    ntsg_loss_sample loss = {0, 0};
    t->window.objective = (objective){LOSSES[job->loss], rate, job->u_rate, job->u, NULL};
    memset(t->window.labels, 0, sizeof t->window.labels);
    t->window.labels[0][0] = t->window.labels[0][SPAN] = 1;
    for (int j = 0; j < NTSG_MAX_OUTPUTS; j++)
        t->window.outputs[j] = t->window.upcoming[j % TILE] = row(&job->outputs, 0);
    for (int64_t sentence = 0, windows = 0; sentence < count; sentence++) {
        const int64_t *range = ranges + 2 * sentence;
        const int64_t *next = sentence + 1 < count ? range + 2 : range;
        for (int64_t i = next[0]; i < next[1]; i += LINE) prefetch(job->tokens + i);
        draw_sentence(job, t, range[0], range[1], &seed);
        if (t->length < 2) continue;
        /* Windows take each radius in turn. That is word2vec's uniform draw, but the CPU can
         * predict it. */
        int radius = below(random_bits(&seed), job->window);
        int margin = job->subword_starts ? job->window : 0;
        for (int centre = -margin; centre <= t->length + margin; centre++) {
            if (job->subword_starts) slide_subwords(job, t, centre + job->window);
            if (centre < 0 || centre >= t->length) continue;
            int decays = job->l2 > 0 && windows % DECAY_EVERY == 0;
            t->window.objective.sample = windows++ % LOSS_EVERY ? NULL : &loss;
            radius = radius < job->window ? radius + 1 : 1;
            train_window(job, t, centre, radius, decays, &seed);
        }
    }
    return loss;
}
