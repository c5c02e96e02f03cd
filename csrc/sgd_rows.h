/* What SGD does to rows that lie anywhere in memory. Their entries are floats (float_rows.h) or
 * 16-bit fixed-point numbers (fixed_rows.h), and nothing above this file knows which. A `stream` is
 * the state of the random generator with which fixed point rounds. */
#ifndef NTSG_SGD_ROWS_H
#define NTSG_SGD_ROWS_H

#include "fixed_rows.h"
#include "float_rows.h"

INLINE int is_fixed(const ntsg_sgd_call *call) { return call->entry_size == sizeof(int16_t); }

/* The bytes of one vector, with its padding. */
INLINE int stride_of(const ntsg_sgd_call *call) {
    return (int)call->shared.inputs.columns * call->entry_size;
}

INLINE row row_of(const ntsg_sgd_call *call, const ntsg_array *table, int64_t id) {
    return (row)table->data + id * table->columns * call->entry_size;
}

/* z[i * SPAN + j] = x[i] . y[j]. It may write a whole LINE for each two x's. */
INLINE void score_tile(const ntsg_sgd_call *call, float *z, const tile *t) {
    if (is_fixed(call)) fixed_scores(z, t);
    else float_scores(z, t);
}

/* x[i] += x_rate * sum_j g[i * SPAN + j] * y[j], and y[j] += sum_i g[i * SPAN + j] * x[i].
 *
 * Stepping the x's in turn draws the inputs of a window toward each other, and without that, graphs
 * and baskets come out clearly worse. Text gains nothing by it, and with subwords it costs four
 * points on analogies. */
INLINE void train_tile(const ntsg_sgd_call *call, const float *g, const tile *t, uint64_t *stream) {
    if (is_fixed(call)) fixed_update(g, t, stream);
    else if (call->job.subword_starts.data) float_update_at_once(g, t);
    else float_update_in_turn(g, t);
}

/* Take away a share of every entry. */
INLINE void shrink_row(const ntsg_sgd_call *call, row r, int bytes, float share, uint64_t *stream) {
    if (is_fixed(call)) fixed_shrink(r, bytes, share, stream);
    else scale_row((float *)r, 1 - share, bytes / (int)sizeof(float));
}

/* An output has one bias for each slice. */
INLINE void read_biases(const ntsg_sgd_call *call, row r, float *biases) {
    if (is_fixed(call)) EACH_SLICE(s) biases[s] = ((int16_t *)r)[s] * (1.0f / NTSG_FIXED_ONE);
    else memcpy(biases, r, NTSG_MAX_SLICES * sizeof(float));
}

/* `steps` is padded to a LINE. */
INLINE void step_biases(const ntsg_sgd_call *call, row r, const float *steps, uint64_t *stream) {
    if (is_fixed(call)) fixed_step_biases((int16_t *)r, steps, stream);
    else EACH_SLICE(s) ((float *)r)[s] += steps[s];
}

#endif
