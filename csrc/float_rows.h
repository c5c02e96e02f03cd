/* The arithmetic of sgd_rows.h on floats. */
#include "tile.h"

INLINE void float_scores_of(float *z, const tile *t, const int m) {
    const int stride = t->stride / (int)sizeof(float);
    float *y[TILE];
    UNROLL for (int j = 0; j < m; j++)
        y[j] = (float *)t->y[j];
    int i = 0;
    for (; i + 2 <= t->x_count; i += 2)
        tile_dots(z + i * SPAN, (float *[]){(float *)t->x[i], (float *)t->x[i + 1]}, 2, y, m,
                  stride);
    if (i < t->x_count) tile_dots(z + i * SPAN, (float *[]){(float *)t->x[i]}, 1, y, m, stride);
}

static void float_scores(float *z, const tile *t) {
    WITH_CONSTANT_COUNT(t->y_count, float_scores_of, z, t)
}

/* `in_turn`, a later x is stepped along y's that already hold the earlier x's, as it is when pairs
 * are trained one at a time. Otherwise every x is stepped along the y's as they were at the start.
 *
 * Each row is loaded once. The y's are read again at the end, since two of them may be one row and
 * other threads write them too. */
INLINE void float_update_of(const float *g, const tile t, float x_rate, const int in_turn,
                            const int m) {
    row y[TILE];
    UNROLL for (int j = 0; j < m; j++)
        y[j] = t.y[j];
    for (int d = 0; d < t.stride; d += sizeof(vec)) {
        vec before[TILE], now[TILE];
        UNROLL for (int j = 0; j < m; j++)
            before[j] = now[j] = load((float *)(y[j] + d));
        prefetch_upcoming(&t, d);
        for (int i = 0; i < t.x_count; i++) {
            float *target = (float *)(t.x[i] + d);
            vec xi = load(target), x_change = x_rate == 1 ? xi : splat(0);
            UNROLL for (int j = 0; j < m; j++) {
                vec gij = splat(g[i * SPAN + j]);
                x_change = muladd(gij, in_turn ? now[j] : before[j], x_change);
                now[j] = muladd(gij, xi, now[j]);
            }
            store(target, x_rate == 1 ? x_change : muladd(x_change, splat(x_rate), xi));
        }
        UNROLL for (int j = 0; j < m; j++) {
            float *target = (float *)(y[j] + d);
            store(target, add(load(target), sub(now[j], before[j])));
        }
    }
}

INLINE void float_update(const float *g, const tile *t, const int in_turn) {
    if (t->x_rate == 1 && t->y_count >= TILE) float_update_of(g, *t, 1, in_turn, TILE);
    else WITH_CONSTANT_COUNT(t->y_count, float_update_of, g, *t, t->x_rate, in_turn)
}

static void float_update_in_turn(const float *g, const tile *t) { float_update(g, t, 1); }
static void float_update_at_once(const float *g, const tile *t) { float_update(g, t, 0); }
