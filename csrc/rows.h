/* Small matrix products on rows that lie anywhere in memory. Rows have `stride` floats. */
#ifndef NTSG_ROWS_H
#define NTSG_ROWS_H

#include "simd.h"

/* Outputs are handled in tiles of six rows. That many fit the sixteen registers of AVX2, and are
 * a centre word with its usual five negatives. */
#define TILE 6
#define SPAN 8 /* floats from one input's scores in a tile to the next input's */

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* One comparison is enough, since a negative id is huge when it is read as unsigned. */
INLINE int is_row(int32_t id, int64_t rows) { return (uint32_t)id < (uint32_t)rows; }

INLINE void prefetch_row(const float *row, int stride) {
    for (int d = 0; d < stride; d += LINE) prefetch_to_write(row + d);
}

#define CACHE_LINE 64 /* bytes */

/* The bytes may begin in the middle of a cache line, and so reach into one more. */
INLINE void prefetch_bytes(const void *first, int64_t count) {
    for (int64_t d = 0; d < count; d += CACHE_LINE) prefetch((const char *)first + d);
    prefetch((const char *)first + count - 1);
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

/* For each i in turn, x[i] += x_rate * sum_j g[i * SPAN + j] * y[j] and at the same time
 * y[j] += g[i * SPAN + j] * x[i].
 *
 * So an x is stepped along y's that already hold the earlier x's, as it is when pairs are trained
 * one at a time. That draws the inputs of a window toward each other, and with the y's as they were
 * at the start, vectors from wide windows come out clearly worse.
 *
 * Each row is loaded once. The y's are read again at the end, since two of them may be one row and
 * other threads write them too. `upcoming`, if given, is what to prefetch: TILE outputs, `offset`
 * floats into their rows, and one input. */
INLINE void tile_update(const float *g, float *const *x, int n, float x_rate, float *const *y,
                        const int m, int stride, float *const *upcoming, int offset) {
    float *ys[TILE];
    UNROLL for (int j = 0; j < m; j++)
        ys[j] = y[j];
    for (int d = 0; d < stride; d += WIDTH) {
        vec before[TILE], now[TILE];
        UNROLL for (int j = 0; j < m; j++)
            before[j] = now[j] = load(ys[j] + d);
        /* Fetch one cache line at a time, so that the wait overlaps the arithmetic. */
        if (upcoming && d % LINE == 0) {
            UNROLL for (int j = 0; j < TILE; j++)
                prefetch_to_write(upcoming[j] + offset + d);
            prefetch_to_write(upcoming[TILE] + d);
        }
        for (int i = 0; i < n; i++) {
            float *target = x[i] + d;
            vec xi = load(target), x_change = x_rate == 1 ? xi : splat(0);
            UNROLL for (int j = 0; j < m; j++) {
                vec gij = splat(g[i * SPAN + j]);
                x_change = muladd(gij, now[j], x_change);
                now[j] = muladd(gij, xi, now[j]);
            }
            store(target, x_rate == 1 ? x_change : muladd(x_change, splat(x_rate), xi));
        }
        UNROLL for (int j = 0; j < m; j++)
            store(ys[j] + d, add(load(ys[j] + d), sub(now[j], before[j])));
    }
}

/* tile_dots for any number of x's, against a whole tile of y's. */
static void column_dots(float *dots, float *const *x, int n, float *const *y, int stride) {
    int i = 0;
    for (; i + 2 <= n; i += 2) tile_dots(dots + i * SPAN, x + i, 2, y, TILE, stride);
    if (i < n) tile_dots(dots + i * SPAN, x + i, 1, y, TILE, stride);
}

/* tile_update, compiled for each number of y's so that its loops are unrolled. */
static void column_update(const float *g, float *const *x, int n, float x_rate, float *const *y,
                          int m, int stride, float *const *upcoming, int offset) {
    switch (m) {
    case 1: tile_update(g, x, n, x_rate, y, 1, stride, upcoming, offset); break;
    case 2: tile_update(g, x, n, x_rate, y, 2, stride, upcoming, offset); break;
    case 3: tile_update(g, x, n, x_rate, y, 3, stride, upcoming, offset); break;
    case 4: tile_update(g, x, n, x_rate, y, 4, stride, upcoming, offset); break;
    case 5: tile_update(g, x, n, x_rate, y, 5, stride, upcoming, offset); break;
    default:
        if (x_rate == 1) tile_update(g, x, n, 1, y, TILE, stride, upcoming, offset);
        else tile_update(g, x, n, x_rate, y, TILE, stride, upcoming, offset);
    }
}

#endif
