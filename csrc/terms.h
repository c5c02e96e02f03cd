/* The terms of the score in step.h, each with its forward and its backward pass.
 *
 * An output's row holds V's word half for each slice, then its topic half unless the two are
 * tied, then the biases. */
#include "loss.h"

/* The floats in one vector, with its padding. */
INLINE int stride_of(const ntsg_sgd_call *call) { return (int)call->shared.inputs.columns; }

/* The rows and the scores of the window that is being trained. */
typedef struct {
    _Alignas(64) tile_scores word_scores[NTSG_MAX_SLICES][MAX_TILES];
    tile_scores topic_scores[NTSG_MAX_SLICES][MAX_TILES];
    /* [input][slice]: for the input's own topic, then for the corrupted one. */
    float tensor_scores[MAX_INPUTS][NTSG_MAX_SLICES + TILE / 2][2];
    tile_labels labels[MAX_TILES];
    float *inputs[MAX_INPUTS];
    float *outputs[NTSG_MAX_OUTPUTS]; /* the last tile is filled up with arbitrary rows */
    float *topics[MAX_INPUTS];        /* distinct, since neighbours often share a topic */
    float *upcoming[TILE + 1];        /* rows to prefetch */
    int prefetches;                   /* whether this step is the one that does so */
    int input_count, output_count, topic_count;
    uint16_t tags[MAX_INPUTS];  /* each input's topic */
    uint16_t slots[MAX_INPUTS]; /* and that topic's index in `topics` */
    objective objective;
} window;

/* Find the distinct topics of the window's inputs, so that each is scored only once. */
INLINE void list_topics(const ntsg_sgd_call *call, window *w) {
    uint16_t slot_of[NTSG_MAX_TOPICS + 1];
    int count = 0;
    for (int i = 0; i < w->input_count; i++) slot_of[w->tags[i]] = MAX_INPUTS;
    for (int i = 0; i < w->input_count; i++) {
        int tag = w->tags[i], slot = slot_of[tag] < count ? slot_of[tag] : count;
        w->slots[i] = slot_of[tag] = (uint16_t)slot;
        w->topics[slot] = call->own.topics.data + tag * stride_of(call);
        count += slot == count;
    }
    w->topic_count = count;
}

/* ---- V[c][s] . x, where the x's are words or topics ---- */

typedef struct {
    block scores;
    float *const *x;
    int half;   /* where this half of V begins in an output's row, in vectors */
    float rate; /* of the x's, as a multiple of the learning rate */
} linear_term;

INLINE int topic_half(const ntsg_sgd_call *call) { return call->job.tied ? 0 : call->job.slices; }

/* One tile of outputs. Each pointer skips the first `vectors` vectors of its row. */
INLINE float *const *output_tile(const ntsg_sgd_call *call, const window *w, int tile, int vectors,
                                 float **rows) {
    if (vectors == 0) return w->outputs + tile * TILE;
    for (int j = 0; j < TILE; j++)
        rows[j] = w->outputs[tile * TILE + j] + vectors * stride_of(call);
    return rows;
}

INLINE linear_term linear_forward(const ntsg_sgd_call *call, const window *w, linear_term term) {
    const block *b = &term.scores;
    float *rows[TILE];
    for (int s = 0; s < b->slices; s++)
        for (int tile = 0; tile < tile_count(b); tile++)
            column_dots((float *)b->z[s][tile], term.x, b->inputs,
                        output_tile(call, w, tile, term.half + s, rows), stride_of(call));
    return term;
}

INLINE linear_term word_forward(const ntsg_sgd_call *call, window *w, int slices) {
    block b = {w->word_scores, w->labels, slices, w->input_count, w->output_count, w->output_count};
    return linear_forward(call, w, (linear_term){b, w->inputs, 0, 1});
}

INLINE linear_term topic_forward(const ntsg_sgd_call *call, window *w, int slices, int half) {
    int outputs = w->output_count;
    block b = {w->topic_scores, w->labels, slices, w->topic_count, outputs, outputs};
    return linear_forward(call, w, (linear_term){b, w->topics, half, call->job.topic_rate});
}

INLINE void linear_backward(const ntsg_sgd_call *call, const window *w, const linear_term *term) {
    const block *g = &term->scores;
    float *rows[TILE];
    for (int s = 0; s < g->slices; s++)
        for (int tile = 0; tile < tile_count(g); tile++)
            column_update((float *)g->z[s][tile], term->x, g->inputs, term->rate,
                          output_tile(call, w, tile, term->half + s, rows),
                          g->outputs - tile * TILE, stride_of(call),
                          w->prefetches && !tile ? w->upcoming : NULL,
                          (term->half + s) * stride_of(call));
}

/* A topic's gradient counts once for each input that has the topic. */
INLINE void weight_by_inputs(const window *w, const block *topic) {
    float counts[MAX_INPUTS];
    memset(counts, 0, topic->inputs * sizeof(float));
    for (int i = 0; i < w->input_count; i++) counts[w->slots[i]] += 1;
    for (int tile = 0; tile < tile_count(topic); tile++)
        for (int k = 0; k < topic->inputs; k++)
            for (int j = 0; j < SPAN; j++) topic->z[0][tile][k][j] *= counts[k];
}

/* ---- b[c][s], which joins the topics' scores because they are fewer than the words' ---- */

INLINE float *biases(const ntsg_sgd_call *call, float *output) {
    return output + call->shared.outputs.columns - LINE;
}

INLINE void bias_forward(const ntsg_sgd_call *call, const window *w, const block *topic) {
    for (int j = 0; j < TILE; j++) prefetch_to_write(biases(call, w->upcoming[j]));
    for (int tile = 0; tile < tile_count(topic); tile++) {
        float bias[NTSG_MAX_SLICES][SPAN] = {0};
        for (int j = 0; j < TILE; j++)
            UNROLL for (int s = 0; s < NTSG_MAX_SLICES; s++)
                bias[s][j] = biases(call, w->outputs[tile * TILE + j])[s];
        for (int s = 0; s < topic->slices; s++)
            for (int k = 0; k < topic->inputs; k++) add_lanes(topic->z[s][tile][k], bias[s]);
    }
}

INLINE void bias_backward(const ntsg_sgd_call *call, const window *w, const block *topic) {
    for (int tile = 0; tile < tile_count(topic); tile++)
        for (int s = 0; s < topic->slices; s++) {
            float g[SPAN] = {0};
            for (int k = 0; k < topic->inputs; k++) add_lanes(g, topic->z[s][tile][k]);
            for (int j = 0; j < TILE && tile * TILE + j < topic->outputs; j++)
                biases(call, w->outputs[tile * TILE + j])[s] += g[j];
        }
}

/* ---- w . (M[s] t), which is the same for every output ---- */

/* The rows M[s] t of one topic, which follow one another. */
INLINE float *mt_rows(const ntsg_sgd_call *call, int topic) {
    return call->own.projections.data + (int64_t)topic * call->job.slices * stride_of(call);
}

INLINE void tensor_forward(const ntsg_sgd_call *call, window *w, int corrupted) {
    const int count = 2 * call->job.slices;
    for (int i = 0; i < w->input_count; i++) {
        float *mt[2] = {mt_rows(call, w->tags[i]), mt_rows(call, corrupted)};
        for (int first = 0; first < count; first += TILE) {
            float *tile[TILE], z[LINE];
            UNROLL for (int j = 0; j < TILE; j++)
                tile[j] = mt[j % 2] + (first + j < count ? (first + j) / 2 : 0) * stride_of(call);
            tile_dots(z, w->inputs + i, 1, tile, TILE, stride_of(call));
            memcpy(w->tensor_scores[i] + first / 2, z, TILE * sizeof(float));
        }
    }
}

/* It takes one cache line of the word at a time, which stays in registers for all the slices. */
INLINE void tensor_backward(const ntsg_sgd_call *call, const window *w, int corrupted) {
    enum { VECTORS = LINE / WIDTH };
    for (int i = 0; i < w->input_count; i++) {
        float *word = w->inputs[i], *mt[2] = {mt_rows(call, w->tags[i]), mt_rows(call, corrupted)};
        for (int d = 0; d < stride_of(call); d += LINE) {
            vec step[VECTORS], sums[2][VECTORS];
            UNROLL for (int v = 0; v < VECTORS; v++) {
                sums[0][v] = load(word + d + v * WIDTH);
                sums[1][v] = splat(0);
                step[v] = mul(sums[0][v], splat(call->job.tensor_rate));
            }
            for (int s = 0; s < call->job.slices; s++) UNROLL for (int k = 0; k < 2; k++) {
                float *row = mt[k] + s * stride_of(call) + d;
                vec g = splat(w->tensor_scores[i][s][k]);
                UNROLL for (int v = 0; v < VECTORS; v++) {
                    vec before = load(row + v * WIDTH);
                    sums[k][v] = muladd(g, before, sums[k][v]);
                    store(row + v * WIDTH, muladd(g, step[v], before));
                }
            }
            UNROLL for (int v = 0; v < VECTORS; v++)
                store(word + d + v * WIDTH, add(sums[0][v], sums[1][v]));
        }
    }
}

/* ---- The sum of the terms, made in place of the words' scores ---- */

/* The sum has one more column, for the centre under the corrupted topic. That topic is the last
 * in the window's list. */
INLINE block sum_forward(const window *w, block z, const block *topic) {
    for (int s = 0; s < z.slices; s++)
        for (int i = 0; i < z.inputs; i++) {
            const float *tensor = w->tensor_scores[i][s], own = tensor[0];
            float corrupted = z.z[s][0][i][0] + topic->z[s][0][topic->inputs - 1][0] + tensor[1];
            for (int tile = 0; tile < tile_count(&z); tile++) {
                float *restrict sum = z.z[s][tile][i];
                const float *restrict topic_z = topic->z[s][tile][w->slots[i]];
                EACH_LANE(j) sum[j] += topic_z[j] + own;
            }
            z.z[s][0][i][CORRUPTED] = corrupted;
        }
    z.columns++;
    return z;
}

/* A term's gradient is the sum of those of the scores that it is part of. */
INLINE void sum_backward(window *w, const block *g, const block *topic) {
    for (int s = 0; s < g->slices; s++) {
        for (int tile = 0; tile < tile_count(topic); tile++)
            memset(topic->z[s][tile], 0, topic->inputs * sizeof(float[SPAN]));
        float all_corrupted = 0;
        for (int i = 0; i < g->inputs; i++) {
            float own = 0, corrupted = g->z[s][0][i][CORRUPTED];
            for (int tile = 0; tile < tile_count(g); tile++) {
                const float *restrict sum_g = g->z[s][tile][i];
                add_lanes(topic->z[s][tile][w->slots[i]], sum_g);
                UNROLL for (int j = 0; j < TILE; j++)
                    own += tile * TILE + j < g->outputs ? sum_g[j] : 0;
            }
            w->tensor_scores[i][s][0] = own;
            w->tensor_scores[i][s][1] = corrupted;
            g->z[s][0][i][0] += corrupted;
            all_corrupted += corrupted;
        }
        topic->z[s][0][topic->inputs - 1][0] = all_corrupted;
    }
}
