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

/* x[i] += x_rate * sum_j g[i * SPAN + j] * y[j], and y[j] += sum_i g[i * SPAN + j] * x[i]. */
INLINE void train_tile(const ntsg_sgd_call *call, const float *g, const tile *t, uint64_t *stream) {
    if (is_fixed(call)) fixed_update(g, t, stream);
    else float_update(g, t);
}

/* Take away a share of every entry. */
INLINE void shrink_row(const ntsg_sgd_call *call, row r, int bytes, float share, uint64_t *stream) {
    if (is_fixed(call)) fixed_shrink(r, bytes, share, stream);
    else scale_row((float *)r, 1 - share, bytes / (int)sizeof(float));
}

INLINE float entry_of(const ntsg_sgd_call *call, row r, int index) {
    return is_fixed(call) ? ((int16_t *)r)[index] * (1.0f / NTSG_FIXED_ONE) : ((float *)r)[index];
}

INLINE void add_to_entry(const ntsg_sgd_call *call, row r, int index, float step, uint64_t *stream) {
    if (is_fixed(call)) fixed_add((int16_t *)r + index, step, stream);
    else ((float *)r)[index] += step;
}

#endif
