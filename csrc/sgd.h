/* From ranges of tokens to training steps: subsampling, negatives, windows and mean inputs. */
#include "random.h"
#include "step.h"

enum {
    WINDOWS_AHEAD = 3, /* windows between prefetching a row and using it */
    DRAWS_AHEAD = 48,  /* draws between prefetching an entry of the alias table and using it */
    /* The next three are in ntsg/backends/jobs.py too, which explains them. */
    NEGATIVE_REUSE = 4,
    LOSS_EVERY = 251,
    DECAY_EVERY = 17
};

typedef struct {
    window window;
    int group_size; /* the most inputs that are scored together */
    /* The sentence after subsampling. Its draws are made together, so that their cache misses
     * overlap, and so that rows can be fetched before they are needed. */
    int length;
    uint32_t keep_thresholds[NTSG_MAX_SEGMENT]; /* `keep` for each token before subsampling */
    int32_t words[NTSG_MAX_SEGMENT];
    uint16_t tags[NTSG_MAX_SEGMENT];
    int32_t negatives[NTSG_MAX_SEGMENT * NTSG_MAX_OUTPUTS];
    row rows[NTSG_MAX_SEGMENT]; /* each token's input */
    /* Inputs that are means of rows, as pairs: the row being trained, and what it started as.
     * One for CBOW's window, then a ring for the subword means of the tokens in reach.
     * Models that have them train floats. */
    _Alignas(64) char means[];
} trainer;

static size_t sgd_scratch_size(const void *arguments) {
    const ntsg_sgd_call *call = arguments;
    size_t means = 1 + (2 * (size_t)call->job.window + 1); /* CBOW's, and the ring */
    return sizeof(trainer) + means * 2 * stride_of(call);
}

/* A table's first rows are read and written in the thread's own copy. */
INLINE row table_row(const ntsg_sgd_call *call, const ntsg_array *shared, const ntsg_array *own,
                     int64_t id) {
    return (row)(id < own->rows ? own->data : shared->data)
           + id * shared->columns * call->entry_size;
}

INLINE row input_row(const ntsg_sgd_call *call, int64_t id) {
    return table_row(call, &call->shared.inputs, &call->own.inputs, id);
}

INLINE row output_row(const ntsg_sgd_call *call, int64_t id) {
    return table_row(call, &call->shared.outputs, &call->own.outputs, id);
}

/* Draw from the noise distribution by the alias method. The generator's state is a counter, so a
 * later draw can be computed now and its entry prefetched. */
INLINE int32_t draw_negative(const ntsg_sgd_call *call, uint64_t *seed) {
    const int32_t words = (int32_t)call->job.keep.rows;
    uint64_t bits = random_bits(seed);
    uint64_t later = *seed + DRAWS_AHEAD * RANDOM_STEP;
    prefetch(call->job.noise.data + 2 * (int64_t)below(random_bits(&later), words));
    uint32_t word = (uint32_t)below(bits, words);
    const uint32_t *entry = call->job.noise.data + 2 * (int64_t)word;
    uint32_t take_alias = 0 - (uint32_t)((uint32_t)bits > entry[0]); /* a mask, to save a branch */
    return (int32_t)(word ^ ((word ^ entry[1]) & take_alias));
}

/* Subsample a sentence's tokens, and draw the negatives for all that are kept. */
static void draw_sentence(const ntsg_sgd_call *call, trainer *t, int64_t begin, int64_t end,
                          uint64_t *stream) {
    uint64_t seed = *stream;
    int length = 0;
    for (int i = 0; i < end - begin; i++)
        t->keep_thresholds[i] = call->job.keep.data[call->job.tokens.data[begin + i]];
    for (int i = 0; i < end - begin; i++) {
        t->words[length] = call->job.tokens.data[begin + i];
        if (call->job.topic_role) t->tags[length] = call->job.tags.data[begin + i];
        length += (uint32_t)random_bits(&seed) <= t->keep_thresholds[i];
    }
    t->length = length;
    for (int i = 0; i < length; i++) t->rows[i] = input_row(call, t->words[i]);
    /* The words' paths through the Huffman tree lie far apart, so they are fetched ahead. */
    for (int i = 0; call->job.loss == NTSG_HIERARCHICAL && i < length; i++) {
        const int64_t *path = call->job.path_starts.data + t->words[i];
        prefetch_bytes(call->job.paths.data + path[0], (path[1] - path[0]) * sizeof(int32_t));
    }

    /* Fetching a negative's row costs more than training it. So each draw is used several times
     * while its row is in cache, `lag` draws apart so that it meets other tokens each time. */
    int lag = NEGATIVE_REUSE * (2 + call->job.window / 2) * call->job.negative + 1;
    int draws = length * call->job.negative, i = 0;
    for (; i < lag - 1 && i < draws; i++) t->negatives[i] = draw_negative(call, &seed);
    for (; i < draws; i += NEGATIVE_REUSE) {
        t->negatives[i] = draw_negative(call, &seed);
        UNROLL for (int k = 1; k < NEGATIVE_REUSE; k++)
            t->negatives[i + k] = t->negatives[i + k - lag];
    }
    *stream = seed;
}

/* List the rows of the centre and its negatives, and return their number. A negative that equals
 * the centre is skipped. */
INLINE int sampled_outputs(const ntsg_sgd_call *call, const trainer *t, int centre, row *rows,
                           int max_count) {
    int32_t word = t->words[centre];
    int count = 0;
    rows[count++] = output_row(call, word);
    for (int j = 0; j < call->job.negative && j + 1 < max_count; j++) {
        int32_t negative = t->negatives[centre * call->job.negative + j];
        if (negative != word) rows[count++] = output_row(call, negative);
    }
    return count;
}

/* List the nodes above the centre in the Huffman tree. They start from the leaf, because those
 * rows are the least likely to be in cache, and only the first few are prefetched. */
INLINE int path_outputs(const ntsg_sgd_call *call, const trainer *t, int centre, row *rows,
                        int max_count, tile_labels *labels) {
    const int64_t *bounds = call->job.path_starts.data + t->words[centre];
    int count = bounds[1] - bounds[0] < max_count ? (int)(bounds[1] - bounds[0]) : max_count;
    for (int j = 0; j < count; j++) {
        int32_t edge = call->job.paths.data[bounds[0] + j];
        rows[j] = output_row(call, edge >> 1);
        if (labels)
            labels[j / TILE][j % TILE] = labels[j / TILE][j % TILE + SPAN] = (float)(edge & 1);
    }
    return count;
}

/* Write the mean of the rows twice: one copy is trained, and the other shows its change. */
INLINE void begin_mean(row mean, const row *rows, int count, int stride) {
    for (int d = 0; d < stride; d += sizeof(vec)) {
        vec sum = splat(0);
        for (int i = 0; i < count; i++) sum = add(sum, load((float *)(rows[i] + d)));
        sum = mul(sum, splat(1.0f / count));
        store((float *)(mean + d), sum);
        store((float *)(mean + stride + d), sum);
    }
}

/* Every row takes the mean's whole change, as in word2vec and fastText. */
INLINE void end_mean(row mean, const row *rows, int count, int stride) {
    for (int d = 0; d < stride; d += sizeof(vec)) {
        vec change = sub(load((float *)(mean + d)), load((float *)(mean + stride + d)));
        for (int i = 0; i < count; i++) {
            float *target = (float *)(rows[i] + d);
            store(target, add(load(target), change));
        }
    }
}

INLINE int subword_rows(const ntsg_sgd_call *call, int32_t word, row *rows) {
    int count = 0;
    for (int64_t i = call->job.subword_starts.data[word];
         i < call->job.subword_starts.data[word + 1]; i++)
        rows[count++] = input_row(call, call->job.subwords.data[i]);
    return count;
}

/* A token's subword mean is computed when the token enters the window, and its change is added to
 * the subwords when it leaves. That saves doing both for each window that the token is in. */
static void slide_subwords(const ntsg_sgd_call *call, trainer *t, int entering) {
    int ring = 2 * call->job.window + 1, leaving = entering - ring, stride = stride_of(call);
    row rows[NTSG_MAX_SUBWORDS], mean = t->means + (1 + entering % ring) * 2 * stride;
    if (entering + 1 < t->length)
        for (int i = subword_rows(call, t->words[entering + 1], rows); i--;)
            for (int d = 0; d < stride; d += CACHE_LINE) prefetch_to_write(rows[i] + d);
    if (leaving >= 0) end_mean(mean, rows, subword_rows(call, t->words[leaving], rows), stride);
    if (entering < t->length) {
        begin_mean(mean, rows, subword_rows(call, t->words[entering], rows), stride);
        t->rows[entering] = mean;
    }
}

INLINE void train_cbow(const ntsg_sgd_call *call, trainer *t, int from, int centre, int count,
                       int decays) {
    window *w = &t->window;
    row context[MAX_INPUTS];
    for (int i = 0; i < count; i++) context[i] = t->rows[from + i + (from + i >= centre)];
    begin_mean(t->means, context, count, stride_of(call));
    w->inputs[0] = t->means;
    w->input_count = 1;
    skipgram_step(call, w);
    if (decays) weight_decay(call, w, DECAY_EVERY, 1);
    end_mean(t->means, context, count, stride_of(call));
}

/* A window's inputs are alike. If all were scored before any was trained, none would see what the
 * others correct, and an output would overshoot. So they are scored and trained in groups. They are
 * dealt out in turn, which separates neighbouring tokens, the most alike of all. */
INLINE void train_groups(const ntsg_sgd_call *call, trainer *t, int from, int centre, int count,
                         int decays, uint64_t *seed) {
    window *w = &t->window;
    uint64_t bits = call->job.topic_role ? random_bits(seed) : 0;
    int has_topics = call->job.topic_role && fraction(bits << 32) < call->job.topic_share;
    int groups = count <= t->group_size ? 1 : (count + t->group_size - 1) / t->group_size;
    for (int group = 0; group < groups; group++) {
        w->input_count = 0;
        for (int i = from + group; i < from + count; i += groups) {
            if (has_topics) w->tags[w->input_count] = t->tags[i + (i >= centre)];
            w->inputs[w->input_count++] = t->rows[i + (i >= centre)];
        }
        if (!has_topics) skipgram_step(call, w);
        else if (call->job.topic_role == NTSG_SEPARATE) twe_step(call, w);
        else ntsg_step(call, w, below(bits, (int32_t)call->own.topics.rows));
        if (decays) weight_decay(call, w, DECAY_EVERY, group == groups - 1);
        w->prefetches = 0;
    }
}

INLINE void train_window(const ntsg_sgd_call *call, trainer *t, int centre, int radius, int decays,
                         uint64_t *seed) {
    window *w = &t->window;
    int last = t->length - 1, ahead = centre + WINDOWS_AHEAD < last ? centre + WINDOWS_AHEAD : last;
    int from = centre > radius ? centre - radius : 0;
    int to = centre + radius < last ? centre + radius : last;
    if (call->job.loss == NTSG_HIERARCHICAL) {
        w->output_count = path_outputs(call, t, centre, w->outputs, NTSG_MAX_OUTPUTS, w->labels);
        path_outputs(call, t, ahead, w->upcoming, TILE, NULL);
    } else {
        w->output_count = sampled_outputs(call, t, centre, w->outputs, NTSG_MAX_OUTPUTS);
        sampled_outputs(call, t, ahead, w->upcoming, TILE);
    }
    w->upcoming[TILE] = t->rows[ahead + call->job.window < last ? ahead + call->job.window : last];
    w->prefetches = 1;
    w->topic_count = 0;
    if (call->job.cbow) train_cbow(call, t, from, centre, to - from, decays);
    else train_groups(call, t, from, centre, to - from, decays, seed);
}

static void sgd(const void *arguments, void *scratch) {
    const ntsg_sgd_call copy = *(const ntsg_sgd_call *)arguments, *call = &copy;
    const int64_t *ranges = call->ranges.data, count = call->ranges.rows;
    uint64_t seed = call->stream.data[0];
    trainer *t = scratch;
    t->window.rounding = ~seed;
    ntsg_loss_sample loss = {0, 0};
    t->window.objective =
        (objective){LOSSES[call->job.loss], call->rate, call->job.weight_rate,
            call->own.weights.data, NULL};
    float group_size = call->job.group_rate / call->rate + 0.5f;
    t->group_size = group_size < MAX_INPUTS ? (group_size > 1 ? (int)group_size : 1) : MAX_INPUTS;
    memset(t->window.labels, 0, sizeof t->window.labels);
    t->window.labels[0][0] = t->window.labels[0][SPAN] = 1;
    for (int j = 0; j < NTSG_MAX_OUTPUTS; j++)
        t->window.outputs[j] = t->window.upcoming[j % TILE] = output_row(call, 0);
    for (int64_t sentence = 0, windows = 0; sentence < count; sentence++) {
        const int64_t *range = ranges + 2 * sentence;
        const int64_t *next = sentence + 1 < count ? range + 2 : range;
        for (int64_t i = next[0]; i < next[1]; i += LINE) prefetch(call->job.tokens.data + i);
        draw_sentence(call, t, range[0], range[1], &seed);
        if (t->length < 2) continue;
        /* Windows take each radius in turn. That is word2vec's uniform draw, but the CPU can
         * predict it. */
        int radius = below(random_bits(&seed), call->job.window);
        /* Subword means are made a window early, and written back a window late. */
        int lead = call->job.subword_starts.data ? call->job.window : 0;
        for (int centre = -lead; centre <= t->length + lead; centre++) {
            if (call->job.subword_starts.data) slide_subwords(call, t, centre + call->job.window);
            if (centre < 0 || centre >= t->length) continue;
            int decays = call->job.l2 > 0 && windows % DECAY_EVERY == 0;
            int measures = windows++ % LOSS_EVERY == 0 || call->job.exact_loss;
            t->window.objective.sample = measures ? &loss : NULL;
            radius = radius < call->job.window ? radius + 1 : 1;
            int reach = call->job.shrink_windows ? radius : call->job.window;
            train_window(call, t, centre, reach, decays, &seed);
        }
    }
    call->loss.data[0] = loss.sum;
    call->loss.data[1] = (double)loss.terms;
}
