/* The unit of SGD's arithmetic: any number of rows x, each paired with up to TILE rows y. */
#ifndef NTSG_TILE_H
#define NTSG_TILE_H

#include "rows.h"

typedef char *row; /* it is a whole number of cache lines long */

typedef struct {
    const row *x, *y;
    int x_count, y_count; /* any y's past the first TILE are ignored */
    int stride;           /* in bytes */
    float x_rate;         /* the x's learning rate, as a multiple of the y's */
    /* If given, what to prefetch during an update: TILE outputs, `offset` bytes into their rows,
     * and one input. */
    const row *upcoming;
    int offset;
} tile;

/* An update fetches one cache line at a time, so that the wait overlaps the arithmetic. */
INLINE void prefetch_upcoming(const tile *t, int d) {
    if (!t->upcoming || d % CACHE_LINE) return;
    UNROLL for (int j = 0; j < TILE; j++)
        prefetch_to_write(t->upcoming[j] + t->offset + d);
    prefetch_to_write(t->upcoming[TILE] + d);
}

/* Compiles function(arguments, m) for each number of y's, so that its loops are unrolled. */
#define WITH_CONSTANT_COUNT(m, function, ...)                                                      \
    switch (m) {                                                                                   \
    case 1: function(__VA_ARGS__, 1); break;                                                       \
    case 2: function(__VA_ARGS__, 2); break;                                                       \
    case 3: function(__VA_ARGS__, 3); break;                                                       \
    case 4: function(__VA_ARGS__, 4); break;                                                       \
    case 5: function(__VA_ARGS__, 5); break;                                                       \
    default: function(__VA_ARGS__, TILE);                                                          \
    }

#endif
