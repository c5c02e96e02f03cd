/* The terms of the score in step.h, each with its forward and its backward pass.
 *
 * An output's row holds V's word half for each slice, then its topic half unless the two are
 * tied, then the biases. */
#include "loss.h"
#include "sgd_rows.h"

/* The rows M[s] t of one topic, and up to TILE of the inputs that meet it. */
typedef struct {
    _Alignas(64) float z[NTSG_MAX_SLICES][SPAN];
    row inputs[TILE];
    int topic, input_count;
} tensor_tile;

/* The rows and the scores of the window that is being trained. */
typedef struct {
    _Alignas(64) tile_scores word_scores[NTSG_MAX_SLICES][MAX_TILES];
    tile_scores topic_scores[NTSG_MAX_SLICES][MAX_TILES];
    tensor_tile tensor_tiles[MAX_INPUTS + MAX_INPUTS / TILE];
    /* Each input's first score in those tiles: with its own topic, then with the corrupted one. */
    float *tensor_scores[MAX_INPUTS][2];
    tile_labels labels[MAX_TILES];
    row inputs[MAX_INPUTS];
    row outputs[NTSG_MAX_OUTPUTS]; /* the last tile is filled up with arbitrary rows */
    row topics[MAX_INPUTS];        /* distinct, since neighbours often share a topic */
    row upcoming[TILE + 1];        /* rows to prefetch */
    int prefetches;                /* whether this step is the one that does so */
    int input_count, output_count, topic_count, tensor_tile_count;
    uint16_t tags[MAX_INPUTS];  /* each input's topic */
    uint16_t slots[MAX_INPUTS]; /* and that topic's index in `topics` */
    objective objective;
    uint64_t rounding; /* a random stream of its own, so that floats train on the same draws */
} window;

/* Find the distinct topics of the window's inputs, so that each is scored only once. */
INLINE void list_topics(const ntsg_sgd_call *call, window *w) {
    uint16_t slot_of[NTSG_MAX_TOPICS + 1];
    int count = 0;
    for (int i = 0; i < w->input_count; i++) slot_of[w->tags[i]] = MAX_INPUTS;
    for (int i = 0; i < w->input_count; i++) {
        int tag = w->tags[i], slot = slot_of[tag] < count ? slot_of[tag] : count;
        w->slots[i] = slot_of[tag] = (uint16_t)slot;
        w->topics[slot] = row_of(call, &call->own.topics, tag);
        count += slot == count;
    }
    w->topic_count = count;
}

/* ---- V[c][s] . x, where the x's are words or topics ---- */

typedef struct {
    block scores;
    const row *x;
    int half;   /* where this half of V begins in an output's row, in vectors */
    float rate; /* of the x's, as a multiple of the learning rate */
} linear_term;

INLINE int topic_half(const ntsg_sgd_call *call) { return call->job.tied ? 0 : call->job.slices; }

/* The term's x's, and one slice of the `index`th TILE outputs. `rows` is room to list those. */
INLINE tile linear_tile(const ntsg_sgd_call *call, const window *w, const linear_term *term,
                        int slice, int index, row *rows) {
    const int offset = (term->half + slice) * stride_of(call);
    const row *outputs = w->outputs + index * TILE;
    for (int j = 0; offset && j < TILE; j++) rows[j] = outputs[j] + offset;
    return (tile){.x = term->x,
                  .y = offset ? rows : outputs,
                  .x_count = term->scores.inputs,
                  .y_count = term->scores.outputs - index * TILE,
                  .stride = stride_of(call),
                  .x_rate = term->rate,
                  .upcoming = w->prefetches && index == 0 ? w->upcoming : NULL,
                  .offset = offset};
}

INLINE linear_term linear_forward(const ntsg_sgd_call *call, const window *w, linear_term term) {
    row rows[TILE];
    for (int s = 0; s < term.scores.slices; s++)
        for (int index = 0; index < tile_count(&term.scores); index++) {
            tile t = linear_tile(call, w, &term, s, index, rows);
            score_tile(call, (float *)term.scores.z[s][index], &t);
        }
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

INLINE void linear_backward(const ntsg_sgd_call *call, window *w, const linear_term *term) {
    row rows[TILE];
    for (int s = 0; s < term->scores.slices; s++)
        for (int index = 0; index < tile_count(&term->scores); index++) {
            tile t = linear_tile(call, w, term, s, index, rows);
            train_tile(call, (float *)term->scores.z[s][index], &t, &w->rounding);
        }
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

INLINE row biases(const ntsg_sgd_call *call, row output) {
    return output + call->shared.outputs.columns * call->entry_size - CACHE_LINE;
}

INLINE void bias_forward(const ntsg_sgd_call *call, const window *w, const block *topic) {
    for (int j = 0; j < TILE; j++) prefetch_to_write(biases(call, w->upcoming[j]));
    for (int tile = 0; tile < tile_count(topic); tile++) {
        float bias[NTSG_MAX_SLICES][SPAN] = {0};
        for (int j = 0; j < TILE; j++) {
            float own[NTSG_MAX_SLICES];
            read_biases(call, biases(call, w->outputs[tile * TILE + j]), own);
            UNROLL for (int s = 0; s < NTSG_MAX_SLICES; s++) bias[s][j] = own[s];
        }
        for (int s = 0; s < topic->slices; s++)
            for (int k = 0; k < topic->inputs; k++) add_lanes(topic->z[s][tile][k], bias[s]);
    }
}

INLINE void bias_backward(const ntsg_sgd_call *call, window *w, const block *topic) {
    for (int tile = 0; tile < tile_count(topic); tile++) {
        float steps[TILE][LINE] = {0};
        for (int s = 0; s < topic->slices; s++) {
            float g[SPAN] = {0};
            for (int k = 0; k < topic->inputs; k++) add_lanes(g, topic->z[s][tile][k]);
            UNROLL for (int j = 0; j < TILE; j++) steps[j][s] = g[j];
        }
        for (int j = 0; j < TILE && tile * TILE + j < topic->outputs; j++)
            step_biases(call, biases(call, w->outputs[tile * TILE + j]), steps[j], &w->rounding);
    }
}

/* ---- w . (M[s] t), which is the same for every output ---- */

/* Put input i into `open`, the last tile of this topic, or else into a new one. */
INLINE tensor_tile *meet_topic(window *w, tensor_tile *open, int topic, int i, int is_corrupted) {
    if (!open || open->input_count == TILE) {
        open = w->tensor_tiles + w->tensor_tile_count++;
        open->topic = topic;
        open->input_count = 0;
    }
    w->tensor_scores[i][is_corrupted] = (float *)open->z + open->input_count;
    open->inputs[open->input_count++] = w->inputs[i];
    return open;
}

/* The slices are the x's here, since it is they that have a rate of their own. */
INLINE tile tile_of(const ntsg_sgd_call *call, const tensor_tile *t, row *slices) {
    row first = row_of(call, &call->own.projections, t->topic);
    for (int s = 0; s < call->job.slices; s++) slices[s] = first + s * stride_of(call);
    return (tile){slices, t->inputs, call->job.slices, t->input_count, stride_of(call),
                  call->job.tensor_rate};
}

INLINE void tensor_forward(const ntsg_sgd_call *call, window *w, int corrupted) {
    tensor_tile *open[MAX_INPUTS], *open_corrupted = NULL;
    for (int k = 0; k < w->topic_count; k++) open[k] = NULL;
    w->tensor_tile_count = 0;
    for (int i = 0; i < w->input_count; i++) {
        open[w->slots[i]] = meet_topic(w, open[w->slots[i]], w->tags[i], i, 0);
        open_corrupted = meet_topic(w, open_corrupted, corrupted, i, 1);
    }
    for (int k = 0; k < w->tensor_tile_count; k++) {
        row slices[NTSG_MAX_SLICES];
        tile t = tile_of(call, w->tensor_tiles + k, slices);
        score_tile(call, (float *)w->tensor_tiles[k].z, &t);
    }
}

INLINE void tensor_backward(const ntsg_sgd_call *call, window *w) {
    for (int k = 0; k < w->tensor_tile_count; k++) {
        row slices[NTSG_MAX_SLICES];
        tile t = tile_of(call, w->tensor_tiles + k, slices);
        train_tile(call, (const float *)w->tensor_tiles[k].z, &t, &w->rounding);
    }
}

/* ---- The sum of the terms, made in place of the words' scores ---- */

/* The sum has one more column, for the centre under the corrupted topic. That topic is the last
 * in the window's list. */
INLINE block sum_forward(const window *w, block z, const block *topic) {
    for (int s = 0; s < z.slices; s++)
        for (int i = 0; i < z.inputs; i++) {
            const float own = w->tensor_scores[i][0][s * SPAN];
            float corrupted = z.z[s][0][i][0] + topic->z[s][0][topic->inputs - 1][0];
            for (int tile = 0; tile < tile_count(&z); tile++) {
                float *restrict sum = z.z[s][tile][i];
                const float *restrict topic_z = topic->z[s][tile][w->slots[i]];
                EACH_LANE(j) sum[j] += topic_z[j] + own;
            }
            z.z[s][0][i][CORRUPTED] = corrupted + w->tensor_scores[i][1][s * SPAN];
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
            w->tensor_scores[i][0][s * SPAN] = own;
            w->tensor_scores[i][1][s * SPAN] = corrupted;
            g->z[s][0][i][0] += corrupted;
            all_corrupted += corrupted;
        }
        topic->z[s][0][topic->inputs - 1][0] = all_corrupted;
    }
}
