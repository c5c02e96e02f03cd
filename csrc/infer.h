/* Topics of new text, with Pr(word | topic) fixed. EM rather than sampling, so that a query has
 * one answer. */
#include "rows.h"

/* The word's Pr(word | topic), or NULL if it is unknown or a stop word. */
INLINE float *topic_row(const ntsg_infer_job *job, int32_t word) {
    if (word < 0 || !job->topical[word]) return NULL;
    return (float *)job->word_given_topic + (int64_t)word * job->stride;
}

/* mixture[t] becomes alpha + the tokens expected in t, normalised. */
static void em_step(const ntsg_infer_job *job, float *const *rows, int count,
                           float *mixture) {
    int stride = job->stride;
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
    float scale = 1 / (count + job->topics * job->alpha);
    for (int t = 0; t < job->topics; t++)
        mixture[t] = (job->alpha + mixture[t] * expected[t]) * scale;
}

/* Floats that are not negative order as their bits do, and a maximum of integers vectorises. */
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
    return (uint16_t)(topic < topics ? topic : topics); /* whatever a damaged table holds */
}

static void infer(const ntsg_infer_job *job) {
    for (int64_t document = 0; document < job->documents; document++) {
        int64_t begin = job->starts[document], end = job->starts[document + 1];
        float *rows[NTSG_MAX_SEGMENT + TILE], *mixture = job->mixtures + document * job->stride;
        int count = 0;
        for (int64_t i = begin; i < end; i++) {
            rows[count] = topic_row(job, job->tokens[i]);
            count += rows[count] != NULL;
        }
        for (int j = 0; j < TILE; j++) rows[count + j] = mixture; /* any row fills the last tile */
        for (int t = 0; t < job->stride; t++) mixture[t] = t < job->topics ? 1.0f / job->topics : 0;
        for (int iteration = 0; iteration < job->iterations; iteration++)
            em_step(job, rows, count, mixture);
        for (int64_t i = begin; job->tags && i < end; i++) {
            const float *row = topic_row(job, job->tokens[i]);
            job->tags[i] = row ? likeliest_topic(row, mixture, job->stride, job->topics)
                               : (uint16_t)job->topics;
        }
    }
}
