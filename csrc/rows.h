/* Small matrix products on rows that lie anywhere in memory. Rows have `stride` floats. */
#ifndef NTSG_ROWS_H
#define NTSG_ROWS_H

#include "simd.h"

/* Outputs are handled in tiles of six rows. That many fit the sixteen registers of AVX2, and are
 * a centre word with its usual five negatives. */
#define TILE 6
#define SPAN 8 /* floats from one input's scores in a tile to the next input's */

/* The compiler makes one vector operation of a loop over lanes, unless it has unrolled it first. */
#define EACH_LANE(j) NO_UNROLL for (int j = 0; j < SPAN; j++)

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* One comparison is enough, since a negative id is huge when it is read as unsigned. */
INLINE int is_row(int32_t id, int64_t rows) { return (uint32_t)id < (uint32_t)rows; }

#define CACHE_LINE 64 /* bytes */

/* The bytes may begin in the middle of a cache line, and so reach into one more. */
INLINE void prefetch_bytes(const void *first, int64_t count) {
    for (int64_t d = 0; d < count; d += CACHE_LINE) prefetch((const char *)first + d);
    if (count) prefetch((const char *)first + count - 1);
}

INLINE float dot(const float *x, const float *y, int stride) {
    vec sum[2] = {splat(0), splat(0)};
    float total[LINE];
    for (int line = 0; line < stride; line += LINE) {
        UNROLL for (int d = line, k = 0; d < line + LINE; d += WIDTH, k ^= 1)
            sum[k] = muladd(load(x + d), load(y + d), sum[k]);
    }
    sum[0] = add(sum[0], sum[1]);
    lane_sums(total, sum, 1);
    return total[0];
}

/* The result is always above zero, so that it is safe to divide by. */
INLINE float length_of(const float *row, int stride) {
    return sqrtf(dot(row, row, stride) + 1e-24f);
}

INLINE void scale_row(float *row, float factor, int stride) {
    for (int d = 0; d < stride; d += WIDTH) store(row + d, mul(load(row + d), splat(factor)));
}

/* dots[i * SPAN + j] = x[i] . y[j], for one or two x's. `dots` has room for a LINE. */
INLINE void tile_dots(float *dots, float *const *x, const int n, float *const *y, const int m,
                      int stride) {
    vec sum[2 * SPAN];
    UNROLL for (int k = 0; k < 2 * SPAN; k++)
        sum[k] = splat(0);
    for (int d = 0; d < stride; d += WIDTH) {
        vec xs[2];
        UNROLL for (int i = 0; i < n; i++)
            xs[i] = load(x[i] + d);
        UNROLL for (int j = 0; j < m; j++) {
            vec yj = load(y[j] + d);
            in_register(yj);
            UNROLL for (int i = 0; i < n; i++)
                sum[i * SPAN + j] = muladd(xs[i], yj, sum[i * SPAN + j]);
        }
    }
    lane_sums(dots, sum, (n - 1) * SPAN + m);
}

#endif
