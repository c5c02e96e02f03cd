/* Queries against rows of bytes, which take a quarter of the memory traffic of floats.
 *
 * A query is rounded to 16 bits, since one instruction takes twice as many products of those. */
#ifndef NTSG_SCAN_H
#define NTSG_SCAN_H

#include "rows.h"

enum { QUERY_STEPS = 32000, BYTES_AHEAD = 2048 };

/* Scale the query to length QUERY_STEPS, at which no dot product with a row of bytes can overflow,
 * and round it. Returns the factor that undoes the scaling. */
INLINE float round_query(const float *query, int stride, int16_t *rounded) {
    float length = sqrtf(dot(query, query, stride)), steps = QUERY_STEPS / length;
    if (!(length > 1e-30f && length < 1e30f)) {
        memset(rounded, 0, stride * sizeof *rounded);
        return 0;
    }
    for (int d = 0; d < stride; d += LINE) {
        NO_UNROLL for (int j = d; j < d + LINE; j++) rounded[j] = (int16_t)(query[j] * steps);
    }
    return length / QUERY_STEPS;
}

/* The dot product of the query with each row. It prefetches `ahead` bytes in advance. */
INLINE void scan_range(const int8_t *codes, int64_t rows, int32_t stride, const float *query,
                       float *dots, const int ahead) {
    int16_t rounded[NTSG_MAX_WIDTH];
    int32_t sums[BYTE_ROWS];
    float step = round_query(query, stride, rounded);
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
