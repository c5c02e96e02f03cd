/* Topics of new text, with Pr(word | topic) fixed. It uses EM rather than sampling, so that a
 * query always has the same answer. */
#include "rows.h"

/* The word's Pr(word | topic), or NULL if it is unknown or a stop word. */
INLINE float *topic_row(const ntsg_infer_call *call, int32_t word) {
    if (word < 0 || !call->topical.data[word]) return NULL;
    return call->word_given_topic.data + (int64_t)word * call->mixtures.columns;
}

/* mixture[t] becomes alpha + the tokens expected in t, normalised. It is faster when it is not
 * inlined into the loop over the documents. */
static NOINLINE void em_step(const ntsg_infer_call *call, float *const *rows, int count,
                             float *mixture) {
    int stride = (int)call->mixtures.columns;
    float expected[NTSG_MAX_TOPICS];
    memset(expected, 0, stride * sizeof(float));
    for (int i = 0; i < count; i += TILE) {
        float likelihood[LINE];
        tile_dots(likelihood, &mixture, 1, rows + i, TILE, stride);
        for (int j = 0; j < TILE; j++) likelihood[j] = i + j < count ? 1 / likelihood[j] : 0;
        for (int d = 0; d < stride; d += WIDTH) {
            vec sum = load(expected + d);
            UNROLL for (int j = 0; j < TILE; j++)
                sum = muladd(load(rows[i + j] + d), splat(likelihood[j]), sum);
            store(expected + d, sum);
        }
    }
    float scale = 1 / (count + call->topics * call->alpha);
    for (int t = 0; t < call->topics; t++)
        mixture[t] = (call->alpha + mixture[t] * expected[t]) * scale;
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
    for (int64_t document = 0; document < call->mixtures.rows; document++) {
        int64_t begin = call->starts.data[document], end = call->starts.data[document + 1];
        float *rows[NTSG_MAX_SEGMENT + TILE], *mixture = call->mixtures.data + document * stride;
        int count = 0;
        for (int64_t i = begin; i < end; i++) {
            rows[count] = topic_row(call, call->tokens.data[i]);
            count += rows[count] != NULL;
        }
        for (int j = 0; j < TILE; j++) rows[count + j] = mixture; /* any row fills the last tile */
        for (int t = 0; t < stride; t++) mixture[t] = t < call->topics ? 1.0f / call->topics : 0;
        for (int iteration = 0; iteration < call->iterations; iteration++)
            em_step(call, rows, count, mixture);
        for (int64_t i = begin; call->tags.data && i < end; i++) {
            const float *row = topic_row(call, call->tokens.data[i]);
            call->tags.data[i] = row ? likeliest_topic(row, mixture, stride, call->topics)
                                     : (uint16_t)call->topics;
        }
    }
}
