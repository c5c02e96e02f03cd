/* Queries against rows of bytes, which take a quarter of the memory traffic of floats.
 *
 * A query is rounded to 16 bits, since compilers turn these plain loops of integers into one
 * instruction for twice as many products. */
#ifndef NTSG_SCAN_H
#define NTSG_SCAN_H

#include "rows.h"

enum { SCANNED = 4 /* rows at a time */, BYTES_AHEAD = 2048, RANGES_AHEAD = 4 };

/* Returns the size of one step. No dot with a row of bytes can then overflow. */
INLINE float round_query(const float *query, int stride, int16_t *rounded) {
    float length = sqrtf(dot(query, query, stride));
    if (!(length > 1e-30f && length < 1e30f)) {
        memset(rounded, 0, stride * sizeof *rounded);
        return 0;
    }
    for (int d = 0; d < stride; d++) rounded[d] = (int16_t)(query[d] * (32000 / length));
    return length / 32000;
}

INLINE void scan_rows(const int8_t *codes, const int count, int stride, const int16_t *query,
                      float step, float *dots) {
    int32_t sums[SCANNED] = {0};
    for (int d = 0; d < (stride & -LINE); d++) {
        UNROLL for (int i = 0; i < count; i++)
            sums[i] += (int16_t)codes[i * stride + d] * query[d];
    }
    UNROLL for (int i = 0; i < count; i++)
        dots[i] = (float)sums[i] * step;
}

INLINE void scan_range(const int8_t *codes, int64_t rows, int32_t stride, const float *query,
                       float *dots) {
    int16_t rounded[NTSG_MAX_WIDTH];
    float step = round_query(query, stride, rounded);
    int64_t row = 0;
    for (int64_t fetched = BYTES_AHEAD; row + SCANNED <= rows; row += SCANNED) {
        int64_t wanted = (row + SCANNED) * stride + BYTES_AHEAD;
        for (; fetched < wanted && fetched < rows * stride; fetched += CACHE_LINE)
            prefetch(codes + fetched);
        scan_rows(codes + row * stride, SCANNED, stride, rounded, step, dots + row);
    }
    for (; row < rows; row++) scan_rows(codes + row * stride, 1, stride, rounded, step, dots + row);
}

INLINE void prefetch_range(const int8_t *codes, int32_t stride, const int64_t *range) {
    int64_t bytes = (range[1] - range[0]) * stride;
    if (bytes) prefetch_bytes(codes + range[0] * stride, bytes < BYTES_AHEAD ? bytes : BYTES_AHEAD);
}

static void scan(const int8_t *codes, int32_t stride, const int64_t *ranges, int64_t count,
                 const float *queries, float *dots) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t *range = ranges + 2 * i;
        if (i + RANGES_AHEAD < count) prefetch_range(codes, stride, range + 2 * RANGES_AHEAD);
        scan_range(codes + range[0] * stride, range[1] - range[0], stride, queries + i * stride, dots);
        dots += range[1] - range[0];
    }
}

#endif
