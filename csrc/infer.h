/* Topics of new text, with Pr(word | topic) fixed. It uses EM rather than sampling, so that a
 * query always has the same answer. */
#include "rows.h"

/* The rows of a block are read twice, and stay in the first cache meanwhile. Each step is taken for
 * all of its tiles before the next, so that the CPU overlaps them. */
enum { EM_TILE = 8, EM_BLOCK = 32 };

/* Pr(word | text) for a tile of rows. */
INLINE void find_likelihoods(float *likelihoods, float *const *rows, const float *mixture,
                             int64_t stride) {
    vec sums[EM_TILE];
    UNROLL for (int j = 0; j < EM_TILE; j++) sums[j] = splat(0);
    for (int64_t d = 0; d < stride; d += WIDTH) {
        const vec shares = load(mixture + d);
        UNROLL for (int j = 0; j < EM_TILE; j++)
            sums[j] = muladd(load(rows[j] + d), shares, sums[j]);
    }
    lane_sums(likelihoods, sums, EM_TILE);
}

/* Add a tile of rows to `expected`, each with its weight. */
INLINE void add_tile(float *expected, float *const *rows, const float *weights, int64_t stride) {
    const float *row[EM_TILE];
    vec weight[EM_TILE];
    UNROLL for (int j = 0; j < EM_TILE; j++) row[j] = rows[j], weight[j] = splat(weights[j]);
    for (int64_t d = 0; d < stride; d += WIDTH) {
        vec sums[2] = {load(expected + d), splat(0)};
        UNROLL for (int j = 0; j < EM_TILE; j++)
            sums[j % 2] = muladd(load(row[j] + d), weight[j], sums[j % 2]);
        store(expected + d, add(sums[0], sums[1]));
    }
}

/* mixture[t] becomes priors[t] + the tokens expected in t, normalised. `expected` is all zeros
 * before and after. It is faster when it is not inlined into the loop over the documents. */
static NOINLINE void em_step(const ntsg_infer_call *call, float *const *rows, int count,
                             const float *priors, float *expected, float *mixture, int is_first) {
    const int64_t stride = call->mixtures.columns;
    for (int first = 0; first < count; first += EM_BLOCK) {
        const int size = (int)smaller(count - first, EM_BLOCK);
        float weights[EM_BLOCK + LINE];
        for (int i = 0; i < size; i += EM_TILE) {
            /* Only the first step finds the rows outside the cache. */
            const int later = first + i + EM_BLOCK;
            for (int j = later; is_first && j < smaller(later + EM_TILE, count); j++)
                for (int64_t d = 0; d < stride; d += LINE) prefetch(rows[j] + d);
            float likelihoods[LINE];
            find_likelihoods(likelihoods, rows + first + i, mixture, stride);
            for (int j = 0; j < EM_TILE; j += WIDTH)
                store(weights + i + j, divide(splat(1), load(likelihoods + j)));
        }
        memset(weights + size, 0, EM_TILE * sizeof(float));
        for (int i = 0; i < size; i += EM_TILE)
            add_tile(expected, rows + first + i, weights + i, stride);
    }
    const vec scale = splat(1 / (count + call->topics * call->alpha));
    for (int64_t d = 0; d < stride; d += WIDTH) {
        const vec tokens = muladd(load(mixture + d), load(expected + d), load(priors + d));
        store(mixture + d, mul(tokens, scale));
        store(expected + d, splat(0));
    }
}

/* An argmax that vectorises. Floats that are not negative have the same order as their bits, so
 * the topic's number replaces the lowest bits of its weight, and the largest integer has both. */
static uint16_t likeliest_topic(const float *row, const float *mixture, int stride, int topics) {
    int32_t best = 0;
    for (int t = 0; t < stride; t++) {
        float weight = row[t] * mixture[t];
        int32_t bits;
        memcpy(&bits, &weight, sizeof bits);
        bits = (bits & -NTSG_MAX_TOPICS) | (NTSG_MAX_TOPICS - 1 - t);
        best = bits > best ? bits : best;
    }
    int topic = NTSG_MAX_TOPICS - 1 - best % NTSG_MAX_TOPICS;
    return (uint16_t)(topic < topics ? topic : topics); /* in range even if the table is damaged */
}

static void infer(const void *arguments, void *scratch) {
    const ntsg_infer_call copy = *(const ntsg_infer_call *)arguments, *call = &copy;
    const int stride = (int)call->mixtures.columns;
    _Alignas(64) float priors[NTSG_MAX_TOPICS], expected[NTSG_MAX_TOPICS], mixture[NTSG_MAX_TOPICS];
    for (int t = 0; t < stride; t++) priors[t] = t < call->topics ? call->alpha : 0;
    memset(expected, 0, stride * sizeof(float));
    for (int64_t document = 0; document < call->mixtures.rows; document++) {
        int64_t begin = call->starts.data[document], end = call->starts.data[document + 1];
        float *rows[NTSG_MAX_SEGMENT + EM_TILE];
        uint16_t positions[NTSG_MAX_SEGMENT];
        int count = 0;
        for (int64_t i = begin; i < end; i++) {
            const int32_t word = call->tokens.data[i], known_word = word < 0 ? 0 : word;
            rows[count] = call->word_given_topic.data + (int64_t)known_word * stride;
            positions[count] = (uint16_t)(i - begin);
            count += (word >= 0) & (call->topical.data[known_word] != 0);
        }
        for (int j = 0; j < count && j < EM_BLOCK; j++)
            for (int d = 0; d < stride; d += LINE) prefetch(rows[j] + d);
        for (int j = 0; j < EM_TILE; j++) rows[count + j] = priors; /* to fill the last tile */
        for (int t = 0; t < stride; t++) mixture[t] = t < call->topics ? 1.0f / call->topics : 0;
        for (int iteration = 0; iteration < call->iterations; iteration++)
            em_step(call, rows, count, priors, expected, mixture, iteration == 0);
        memcpy(call->mixtures.data + document * stride, mixture, stride * sizeof(float));
        if (!call->tags.data) continue;
        uint16_t *tags = call->tags.data + begin;
        for (int64_t i = 0; i < end - begin; i++) tags[i] = (uint16_t)call->topics;
        for (int j = 0; j < count; j++)
            tags[positions[j]] = likeliest_topic(rows[j], mixture, stride, call->topics);
    }
}
