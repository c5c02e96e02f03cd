/* A window's scores, or their gradients: one number for each slice, input and output. */
#ifndef NTSG_BLOCK_H
#define NTSG_BLOCK_H

#include "rows.h"

enum {
    MAX_INPUTS = 2 * NTSG_MAX_WINDOW + 2, /* with a corrupted topic, and even */
    MAX_TILES = NTSG_MAX_OUTPUTS / TILE,
    CORRUPTED = TILE /* the lane of the first tile that holds the triplet with a corrupted topic */
};

typedef float tile_scores[MAX_INPUTS][SPAN];
typedef float tile_labels[2 * SPAN]; /* 1 for a true triplet, else 0; repeated to fill a vector */

typedef struct {
    tile_scores (*z)[MAX_TILES]; /* [slice][tile][input][lane] */
    const tile_labels *labels;   /* [tile][lane] */
    int slices, inputs, outputs;
    int columns; /* the outputs, of which the centre is first, and then any corrupted topic */
} block;

INLINE int tile_count(const block *b) { return (b->outputs + TILE - 1) / TILE; }

#define EACH_SLICE(s) NO_UNROLL for (int s = 0; s < NTSG_MAX_SLICES; s++)

INLINE void add_lanes(float *restrict sum, const float *restrict term) {
    EACH_LANE(j) sum[j] += term[j];
}

INLINE float *cell(const block *b, int slice, int input, int column) {
    return column < b->outputs ? &b->z[slice][column / TILE][input][column % TILE]
                               : &b->z[slice][0][input][CORRUPTED];
}

INLINE int label(const block *b, int column) {
    return column < b->outputs && b->labels[column / TILE][column % TILE];
}

#endif
