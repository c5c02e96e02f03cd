/* Losses on a block of scores. Each replaces the scores by steps: -rate * dloss/dscore. */
#include "rows.h"

enum {
    MAX_INPUTS = 2 * NTSG_MAX_WINDOW + 2, /* with a corrupted topic, and even */
    MAX_TILES = NTSG_MAX_OUTPUTS / TILE,
    SPARE = TILE /* the place in the first tile that holds the triplet with a corrupted topic */
};

typedef float tile_scores[MAX_INPUTS][SPAN];

typedef struct {
    tile_scores (*z)[MAX_TILES]; /* [slice][tile][input][place] */
    int slices, inputs, outputs, spares;
    const float (
        *truth)[2 * SPAN]; /* [tile][place]: 1 for a true triplet; twice, to fill a vector */
} block;

INLINE int tile_count(const block *b) { return (b->outputs + TILE - 1) / TILE; }

/* Columns are the outputs, then the spare one if it is in use. Column 0 is the centre's. */
INLINE float *cell(const block *b, int slice, int input, int column) {
    return column < b->outputs ? &b->z[slice][column / TILE][input][column % TILE]
                               : &b->z[slice][0][input][SPARE];
}

static void squash(const block *b) {
    for (int s = 0; s < b->slices; s++)
        for (int tile = 0; tile < tile_count(b); tile++) {
            float *z = (float *)b->z[s][tile];
            for (int k = 0; k < b->inputs * SPAN; k += WIDTH) store(z + k, sigmoid(load(z + k)));
        }
}

/* -log p for a true triplet and -log(1 - p) for a false one, where p is the slices' mean sigmoid.
 */
static void logistic_loss(const block *b, float rate, ntsg_loss_sample *sample) {
    squash(b);
    for (int i = 0; i < b->inputs; i++)
        for (int j = 0; j < b->outputs + b->spares; j++) {
            int is_true = j < b->outputs && b->truth[j / TILE][j % TILE];
            float right = 0;
            for (int s = 0; s < b->slices; s++)
                right += is_true ? *cell(b, s, i, j) : 1 - *cell(b, s, i, j);
            if (sample) sample->sum -= logf(right / b->slices);
            float push = (is_true ? rate : -rate) / right;
            for (int s = 0; s < b->slices; s++) *cell(b, s, i, j) *= push * (1 - *cell(b, s, i, j));
        }
}

/* What that comes to for one slice: rate * (truth - p). */
INLINE void simple_logistic_loss(const block *b, float rate) {
    for (int tile = 0; tile < tile_count(b); tile++) {
        float *z = (float *)b->z[0][tile];
        for (int k = 0; k < b->inputs * SPAN; k += WIDTH)
            store(z + k,
                  mul(sub(load(b->truth[tile] + k % SPAN), sigmoid(load(z + k))), splat(rate)));
    }
}

/* max(0, 1 - g(true) + g(corrupted)), where g = sum_s u[s] * sigmoid(z[s]). Also steps u. */
static void margin_loss(const block *b, float rate, float *u, float u_rate,
                        ntsg_loss_sample *sample) {
    float u_step[NTSG_MAX_SLICES] = {0};
    squash(b);
    for (int i = 0; i < b->inputs; i++) {
        float true_g = 0, true_push = 0;
        for (int s = 0; s < b->slices; s++) true_g += u[s] * *cell(b, s, i, 0);
        for (int j = b->outputs + b->spares - 1; j >= 0; j--) {
            float push = true_push;
            if (j > 0) {
                float shortfall = 1 - true_g;
                for (int s = 0; s < b->slices; s++) shortfall += u[s] * *cell(b, s, i, j);
                if (sample && shortfall > 0) sample->sum += shortfall;
                push = rate * (float)-(shortfall > 0);
                true_push -= push;
            }
            for (int s = 0; s < b->slices; s++) {
                float p = *cell(b, s, i, j);
                u_step[s] += push * p;
                *cell(b, s, i, j) = push * u[s] * p * (1 - p);
            }
        }
    }
    for (int s = 0; s < b->slices; s++) u[s] += u_rate * u_step[s];
}
