/* Queries against rows of bytes, which take a quarter of the memory traffic of floats.
 *
 * A query is rounded to 16 bits, since one instruction takes twice as many products of those. */
#ifndef NTSG_SCAN_H
#define NTSG_SCAN_H

#include "rows.h"

enum { QUERY_STEPS = 32000, BYTES_AHEAD = 2048 };

/* A query is scaled to length QUERY_STEPS, at which no dot product with a row of bytes can
 * overflow. This is the factor that undoes the scaling, or zero if the query has no direction. */
INLINE float step_of_query(float squared_length) {
    const int has_direction = squared_length > 0 && squared_length < INFINITY;
    return has_direction ? sqrtf(squared_length) / QUERY_STEPS : 0;
}

INLINE void round_to_steps(const float *query, int stride, float step, int16_t *rounded) {
    if (step == 0) {
        memset(rounded, 0, stride * sizeof *rounded);
        return;
    }
    for (int d = 0; d < stride; d += WIDTH)
        store_truncated(rounded + d, mul(load(query + d), splat(1 / step)));
}

/* The dot product of the query with each row. It prefetches `ahead` bytes in advance. */
INLINE void scan_range(const int8_t *codes, int64_t rows, int32_t stride, const float *query,
                       float *dots, const int ahead) {
    int16_t rounded[NTSG_MAX_WIDTH];
    int32_t sums[BYTE_ROWS];
    const float step = step_of_query(dot(query, query, stride));
    round_to_steps(query, stride, step, rounded);
    int64_t row = 0;
    for (; row + BYTE_ROWS <= rows; row += BYTE_ROWS) {
        byte_dots(sums, codes + row * stride, BYTE_ROWS, stride, rounded, ahead);
        NO_UNROLL for (int i = 0; i < BYTE_ROWS; i++) dots[row + i] = (float)sums[i] * step;
    }
    if (row == rows) return;
    byte_dots(sums, codes + row * stride, (int)(rows - row), stride, rounded, 0);
    for (int i = 0; i < rows - row; i++) dots[row + i] = (float)sums[i] * step;
}

INLINE void prefetch_rows(const int8_t *codes, int32_t stride, int64_t first, int64_t count) {
    int64_t bytes = count * stride;
    if (bytes) prefetch_bytes(codes + first * stride, bytes < BYTES_AHEAD ? bytes : BYTES_AHEAD);
}

static void scan(const void *arguments, void *scratch) {
    const ntsg_scan_call copy = *(const ntsg_scan_call *)arguments, *call = &copy;
    const int stride = (int)call->codes.columns;
    float *dots = call->dots.data;
    for (int64_t i = 0; i < call->ranges.rows; i++) {
        const int64_t begin = call->ranges.data[2 * i], end = call->ranges.data[2 * i + 1];
        const float *query = call->queries.data + i * stride;
        scan_range(call->codes.data + begin * stride, end - begin, stride, query, dots, 0);
        dots += end - begin;
    }
}

#endif
