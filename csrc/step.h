/* The training step of every model: a few input rows against a few output rows.
 *
 *   z[s] = w . (M[s] t) + V[c][s] . (w (+) t) + b[c][s]
 *
 * The inputs w are the tokens of a window, and the outputs c are its centre and one set of
 * negatives. An output's row holds V's word half for each slice, then its topic half unless the
 * two are tied, then the biases. */
#include "loss.h"

typedef struct {
    _Alignas(64) tile_scores scores[NTSG_MAX_SLICES][MAX_TILES];
    tile_scores topic_scores[NTSG_MAX_SLICES][MAX_TILES];
    float truth[MAX_TILES][2 * SPAN];
    float *inputs[MAX_INPUTS];
    float *outputs[NTSG_MAX_OUTPUTS]; /* any rows fill the last tile */
    float *topics[MAX_INPUTS];        /* distinct, since neighbours often share a topic */
    float *coming[TILE + 1];          /* rows to prefetch */
    int input_count, output_count, topic_count;
    uint16_t tags[MAX_INPUTS];  /* each input's topic */
    uint16_t slots[MAX_INPUTS]; /* and that topic's place in `topics` */
    float rate;
    ntsg_loss_sample *sample; /* NULL in most windows: logarithms are slow */
} window;

/* One tile of outputs, at part `part` of their rows. */
INLINE float *const *output_tile(const ntsg_sgd_job *job, const window *w, int tile, int part,
                                 float **rows) {
    if (part == 0) return w->outputs + tile * TILE;
    for (int j = 0; j < TILE; j++) rows[j] = w->outputs[tile * TILE + j] + part * job->stride;
    return rows;
}

INLINE int topic_part(const ntsg_sgd_job *job) { return job->tied ? 0 : job->slices; }

INLINE float *biases(const ntsg_sgd_job *job, const window *w, int j) {
    return w->outputs[j] + (topic_part(job) + job->slices) * job->stride;
}

INLINE float *fit_row(const ntsg_sgd_job *job, int topic, int slice) {
    return job->fits + ((int64_t)topic * job->slices + slice) * job->stride;
}

INLINE block score(const ntsg_sgd_job *job, const window *w, tile_scores (*z)[MAX_TILES],
                   float *const *rows, int count, int slices, int part) {
    block b = {z, slices, count, w->output_count, 0, w->truth};
    float *parts[TILE];
    for (int s = 0; s < slices; s++)
        for (int tile = 0; tile < tile_count(&b); tile++)
            column_dots((float *)z[s][tile], rows, count,
                        output_tile(job, w, tile, part + s, parts), job->stride);
    return b;
}

INLINE void apply_loss(const ntsg_sgd_job *job, const block *b, float rate,
                       ntsg_loss_sample *sample) {
    if (job->loss == NTSG_MARGIN) margin_loss(b, rate, job->weights, job->weight_rate, sample);
    else if (b->slices > 1 || sample) logistic_loss(b, rate, sample);
    else simple_logistic_loss(b, rate);
    if (sample) sample->terms += b->inputs;
}

INLINE void update(const ntsg_sgd_job *job, const window *w, const block *b, float *const *rows,
                   float rate, int part) {
    float *parts[TILE];
    for (int s = 0; s < b->slices; s++)
        for (int tile = 0; tile < tile_count(b); tile++)
            column_update((float *)b->z[s][tile], rows, b->inputs, rate,
                          output_tile(job, w, tile, part + s, parts), b->outputs - tile * TILE,
                          job->stride, tile ? NULL : w->coming, (part + s) * job->stride);
}

/* Skip-gram and CBOW. */
INLINE void word_step(const ntsg_sgd_job *job, window *w) {
    block b = score(job, w, w->scores, w->inputs, w->input_count, 1, 0);
    apply_loss(job, &b, w->rate, w->sample);
    update(job, w, &b, w->inputs, 1, 0);
}

INLINE void find_topics(const ntsg_sgd_job *job, window *w) {
    uint16_t slot_of[NTSG_MAX_TOPICS + 1];
    int count = 0;
    for (int i = 0; i < w->input_count; i++) slot_of[w->tags[i]] = MAX_INPUTS;
    for (int i = 0; i < w->input_count; i++) {
        int tag = w->tags[i], slot = slot_of[tag] < count ? slot_of[tag] : count;
        w->slots[i] = slot_of[tag] = (uint16_t)slot;
        w->topics[slot] = job->topics + tag * job->stride;
        count += slot == count;
    }
    w->topic_count = count;
}

/* TWE-1: each token's topic predicts the outputs on its own, as its word does. */
static void separate_step(const ntsg_sgd_job *job, window *w) {
    find_topics(job, w);
    block t = score(job, w, w->topic_scores, w->topics, w->topic_count, 1, 0);
    apply_loss(job, &t, w->rate, NULL);
    float repeats[MAX_INPUTS];
    memset(repeats, 0, t.inputs * sizeof(float));
    for (int i = 0; i < w->input_count; i++) repeats[w->slots[i]] += 1;
    for (int tile = 0; tile < tile_count(&t); tile++)
        for (int k = 0; k < t.inputs; k++)
            for (int j = 0; j < SPAN; j++) t.z[0][tile][k][j] *= repeats[k];
    word_step(job, w);
    update(job, w, &t, w->topics, job->topic_rate, 0);
}

/* Add the topic's and the tensor's terms to the words' scores, and score (w, wrong, centre). */
INLINE void add_terms(const ntsg_sgd_job *job, const window *w, const block *b, const block *t,
                      int s, int wrong) {
    for (int j = 0; job->biased && j < b->outputs; j++)
        for (int k = 0; k < t->inputs; k++) *cell(t, s, k, j) += biases(job, w, j)[s];
    for (int i = 0; i < b->inputs; i++) {
        float fit[LINE], *fits[2] = {fit_row(job, w->tags[i], s), fit_row(job, wrong, s)};
        tile_dots(fit, w->inputs + i, 1, fits, 2, job->stride);
        float corrupted = b->z[s][0][i][0] + t->z[s][0][t->inputs - 1][0] + fit[1];
        for (int tile = 0; tile < tile_count(b); tile++) {
            float *restrict z = b->z[s][tile][i], *restrict topic_z = t->z[s][tile][w->slots[i]];
            for (int j = 0; j < SPAN; j++) z[j] += topic_z[j] + fit[0];
        }
        b->z[s][0][i][SPARE] = corrupted;
    }
}

/* The reverse: hand each step to the terms that its score was the sum of. */
INLINE void share_steps(const ntsg_sgd_job *job, const window *w, const block *b, const block *t,
                        int s, int wrong) {
    for (int tile = 0; tile < tile_count(t); tile++)
        memset(t->z[s][tile], 0, t->inputs * sizeof(float[SPAN]));
    float all_corrupted = 0;
    for (int i = 0; i < b->inputs; i++) {
        float fit_steps[2 * SPAN], *fits[2] = {fit_row(job, w->tags[i], s), fit_row(job, wrong, s)};
        fit_steps[0] = 0;
        for (int tile = 0; tile < tile_count(b); tile++) {
            float *restrict step = b->z[s][tile][i];
            float *restrict topic_step = t->z[s][tile][w->slots[i]];
            for (int j = 0; j < SPAN; j++) topic_step[j] += step[j];
            UNROLL for (int j = 0; j < TILE; j++)
                fit_steps[0] += tile * TILE + j < b->outputs ? step[j] : 0;
        }
        all_corrupted += fit_steps[SPAN] = b->z[s][0][i][SPARE];
        b->z[s][0][i][0] += fit_steps[SPAN];
        tile_update(fit_steps, fits, 2, job->tensor_rate, w->inputs + i, 1, job->stride, NULL, 0);
    }
    t->z[s][0][t->inputs - 1][0] = all_corrupted;
    for (int j = 0; job->biased && j < b->outputs; j++) {
        float step = 0;
        for (int k = 0; k < t->inputs; k++) step += *cell(t, s, k, j);
        biases(job, w, j)[s] += step;
    }
}

/* NTSG. Each triplet is set against the negatives, and against itself under the topic `wrong`. */
static void joint_step(const ntsg_sgd_job *job, window *w, int wrong) {
    find_topics(job, w);
    w->topics[w->topic_count++] = job->topics + wrong * job->stride;
    block b = score(job, w, w->scores, w->inputs, w->input_count, job->slices, 0);
    block t =
        score(job, w, w->topic_scores, w->topics, w->topic_count, job->slices, topic_part(job));
    b.spares = 1;
    for (int j = 0; job->biased && j < TILE; j++)
        prefetch_to_write(w->coming[j] + job->outputs.pitch - LINE);
    for (int s = 0; s < b.slices; s++) add_terms(job, w, &b, &t, s, wrong);
    apply_loss(job, &b, w->rate, w->sample);
    for (int s = 0; s < b.slices; s++) share_steps(job, w, &b, &t, s, wrong);
    update(job, w, &b, w->inputs, 1, 0);
    update(job, w, &t, w->topics, job->topic_rate, topic_part(job));
}

/* L2 on the rows that the step touched, each at its own rate. */
static void decay(const ntsg_sgd_job *job, const window *w) {
    float shrink = 2 * job->l2 * w->rate;
    for (int i = 0; i < w->input_count; i++) scale_row(w->inputs[i], 1 - shrink, job->stride);
    for (int j = 0; j < w->output_count; j++)
        scale_row(w->outputs[j], 1 - shrink, (int)job->outputs.pitch);
    for (int k = 0; k < w->topic_count; k++) {
        scale_row(w->topics[k], 1 - shrink * job->topic_rate, job->stride);
        if (job->topic_role == NTSG_JOINT)
            scale_row(job->fits + (w->topics[k] - job->topics) * job->slices,
                      1 - shrink * job->tensor_rate, job->slices * job->stride);
    }
}
