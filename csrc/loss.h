/* The losses. Each replaces a block's scores z by their gradients g = -rate * dloss/dz.
 * To add one, write such a function and list it in LOSSES. */
#include "block.h"

typedef struct objective objective;
typedef void loss_function(const objective *, const block *);

struct objective {
    loss_function *loss;
    float rate, u_rate;
    float *u;                 /* (slices,) */
    ntsg_loss_sample *sample; /* NULL in most windows, because logarithms are slow */
};

static void apply_sigmoid(const block *b) {
    for (int s = 0; s < b->slices; s++)
        for (int tile = 0; tile < tile_count(b); tile++) {
            float *z = (float *)b->z[s][tile];
            for (int k = 0; k < b->inputs * SPAN; k += WIDTH) store(z + k, sigmoid(load(z + k)));
        }
}

/* -log p for a true triplet and -log(1 - p) for a false one, where p = mean_s sigmoid(z[s]). */
static NOINLINE void mean_logistic_loss(const objective *o, const block *b) {
    float rate = o->rate;
    apply_sigmoid(b);
    for (int i = 0; i < b->inputs; i++)
        for (int j = 0; j < b->columns; j++) {
            int is_true = label(b, j);
            float likelihood = 0; /* times the number of slices */
            for (int s = 0; s < b->slices; s++)
                likelihood += is_true ? *cell(b, s, i, j) : 1 - *cell(b, s, i, j);
            if (o->sample) o->sample->sum -= logf(likelihood / b->slices);
            float g = (is_true ? rate : -rate) / likelihood;
            for (int s = 0; s < b->slices; s++) *cell(b, s, i, j) *= g * (1 - *cell(b, s, i, j));
        }
}

/* With one slice that comes to word2vec's g = rate * (label - sigmoid(z)). */
static void logistic_loss(const objective *o, const block *b) {
    if (b->slices > 1 || o->sample) {
        mean_logistic_loss(o, b);
        return;
    }
    vec rate = splat(o->rate);
    for (int tile = 0, tiles = tile_count(b), size = b->inputs * SPAN; tile < tiles; tile++) {
        float *z = (float *)b->z[0][tile];
        const float *labels = b->labels[tile];
        for (int k = 0; k < size; k += WIDTH)
            store(z + k, mul(sub(load(labels + k % SPAN), sigmoid(load(z + k))), rate));
    }
}

/* max(0, 1 - f(true) + f(false)), where f = sum_s u[s] * sigmoid(z[s]). It also trains u.
 * Only the false triplets that violate the margin have a gradient. */
static void margin_loss(const objective *o, const block *b) {
    const int tiles = tile_count(b), slices = b->slices;
    int32_t is_false[MAX_TILES][SPAN];
    float u[NTSG_MAX_SLICES], u_gradient[NTSG_MAX_SLICES][SPAN] = {0};
    memcpy(u, o->u, sizeof u);
    for (int tile = 0; tile < tiles; tile++)
        EACH_LANE(j) is_false[tile][j] = (j < TILE) & (tile * TILE + j < b->outputs);
    is_false[0][0] = 0;
    is_false[0][CORRUPTED] = b->columns > b->outputs;
    apply_sigmoid(b);
    for (int i = 0; i < b->inputs; i++) {
        int32_t violates[MAX_TILES][SPAN], violations = 0;
        float true_f = 0;
        for (int s = 0; s < slices; s++) true_f += u[s] * b->z[s][0][i][0];
        for (int tile = 0; tile < tiles; tile++) {
            float hinge[SPAN];
            EACH_LANE(j) hinge[j] = 1 - true_f;
            for (int s = 0; s < slices; s++) EACH_LANE(j) hinge[j] += u[s] * b->z[s][tile][i][j];
            /* A float's bits have its sign, and compilers vectorise only a test of integers. */
            int32_t bits[SPAN];
            memcpy(bits, hinge, sizeof bits);
            EACH_LANE(j) violations += violates[tile][j] = (bits[j] > 0) & is_false[tile][j];
            for (int j = 0; o->sample && j < SPAN; j++)
                o->sample->sum += hinge[j] * violates[tile][j];
        }
        for (int tile = 0; tile < tiles; tile++) {
            float g[SPAN]; /* the true triplet's is minus the sum of the others' */
            EACH_LANE(j) g[j] = o->rate * (violations * b->labels[tile][j] - violates[tile][j]);
            for (int s = 0; s < slices; s++) {
                float *restrict p = b->z[s][tile][i];
                EACH_LANE(j) {
                    u_gradient[s][j] += g[j] * p[j];
                    p[j] *= g[j] * u[s] * (1 - p[j]);
                }
            }
        }
    }
    for (int s = 0; s < slices; s++) {
        float total = 0;
        for (int j = 0; j < SPAN; j++) total += u_gradient[s][j];
        o->u[s] += o->u_rate * total;
    }
}

static loss_function *const LOSSES[] = {
    [NTSG_LOGISTIC] = logistic_loss,
    [NTSG_MARGIN] = margin_loss,
    [NTSG_HIERARCHICAL] = logistic_loss, /* on the branches of a Huffman path */
};

/* The block is a copy, so that the compiler still knows the caller's sizes after the call. */
INLINE void apply_loss(const objective *o, block b) {
    o->loss(o, &b);
    if (o->sample) o->sample->terms += b.inputs;
}
