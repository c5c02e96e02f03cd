/* The arithmetic of sgd_rows.h on 16-bit integers, each a parameter times NTSG_FIXED_ONE.
 *
 * Such rows take half the memory traffic of floats, and one instruction multiplies twice as many
 * entries. A step is often smaller than an entry's last bit. So it is summed exactly, and is then
 * rounded stochastically: a random fraction is added, and the sum is rounded down. That leaves no
 * bias (De Sa, Zhang, Olukotun and Ré, "Taming the Wild", 2015). */
#include "block.h"
#include "random.h"
#include "simd_int16.h"
#include "tile.h"

enum { WEIGHT_ONE = 1 << WEIGHT_BITS }; /* a gradient is a weight of rows, from -1 to 1 */

/* The random fractions for rounding. One pair serves all the entries of an operation. */
typedef struct {
    float weights;
    int32_t sums; /* times WEIGHT_ONE */
} dither;

INLINE dither draw_dither(uint64_t *stream) {
    uint64_t bits = random_bits(stream);
    return (dither){((float)(int)(bits >> 57) + 0.5f) / 128, (int32_t)(bits % WEIGHT_ONE)};
}

/* Round to an integer of 16 bits. Conversion rounds toward zero, so it is given positive values. */
INLINE ints rounded(vec x, float scale, dither dither) {
    vec positive = muladd(x, splat(scale), splat(WEIGHT_ONE + dither.weights));
    positive = minimum(maximum(positive, splat(1)), splat(2 * WEIGHT_ONE - 1));
    return add_ints(truncated(positive), splat_ints(-WEIGHT_ONE));
}

INLINE void add_step(row target, wide_sum step) {
    store_shorts(target, add_shorts(load_shorts(target), narrow(step)));
}

INLINE void fixed_step_biases(int16_t *biases, const float *steps, uint64_t *stream) {
    const dither dither = draw_dither(stream);
    int32_t whole[LINE];
    UNROLL for (int s = 0; s < NTSG_MAX_SLICES; s += WIDTH)
        store_ints(whole + s, rounded(load(steps + s), NTSG_FIXED_ONE, dither));
    EACH_SLICE(s) {
        int32_t sum = biases[s] + whole[s];
        biases[s] = (int16_t)(sum < INT16_MIN ? INT16_MIN : sum > INT16_MAX ? INT16_MAX : sum);
    }
}

static void fixed_shrink(row r, int bytes, float share, uint64_t *stream) {
    const dither dither = draw_dither(stream);
    int32_t lanes[WIDTH];
    store_ints(lanes, rounded(splat(-share), WEIGHT_ONE, dither));
    const int16_t weights[2] = {(int16_t)lanes[0], 0};
    for (int d = 0; d < bytes; d += sizeof(shorts)) {
        shorts entries = load_shorts(r + d);
        add_step(r + d, add_weighted(splat_wide(dither.sums), pair_of(entries, entries), weights));
    }
}

/* The scores of one or two x's. */
INLINE void fixed_dots(float *z, const row *x, const int n, const row *y, const int m, int stride) {
    ints sum[2][TILE];
    UNROLL for (int k = 0; k < 2 * TILE; k++)
        sum[k / TILE][k % TILE] = splat_ints(0);
    int d = 0;
    do {
        shorts xs[2];
        UNROLL for (int i = 0; i < n; i++)
            xs[i] = load_shorts(x[i] + d);
        UNROLL for (int j = 0; j < m; j++) {
            shorts yj = load_shorts(y[j] + d);
            in_register(yj);
            UNROLL for (int i = 0; i < n; i++)
                sum[i][j] = add_dot(sum[i][j], xs[i], yj);
        }
    } while ((d += sizeof(shorts)) < stride);
    vec lanes[2 * SPAN];
    UNROLL for (int k = 0; k < 2 * SPAN; k++)
        lanes[k] = k / SPAN < n && k % SPAN < m ? to_floats(sum[k / SPAN][k % SPAN]) : splat(0);
    float totals[2 * SPAN];
    lane_sums(totals, lanes, (n - 1) * SPAN + m);
    UNROLL for (int k = 0; k < (n - 1) * SPAN + m; k += WIDTH)
        store(z + k, mul(load(totals + k), splat(1.0f / NTSG_FIXED_ONE / NTSG_FIXED_ONE)));
}

INLINE void fixed_scores_of(float *z, const tile *t, const int m) {
    int i = 0;
    for (; i + 2 <= t->x_count; i += 2) fixed_dots(z + i * SPAN, t->x + i, 2, t->y, m, t->stride);
    if (i < t->x_count) fixed_dots(z + i * SPAN, t->x + i, 1, t->y, m, t->stride);
}

static void fixed_scores(float *z, const tile *t) {
    WITH_CONSTANT_COUNT(t->y_count, fixed_scores_of, z, t)
}

/* The gradients of two x's, as the weights that add_weighted reads in pairs. An odd x out is
 * paired with itself, at a weight of zero. */
typedef struct {
    _Alignas(64) int16_t of_y[2 * SPAN]; /* [i * SPAN + j]: y[j]'s weight in the step of x[i] */
    int16_t of_x[SPAN][2];               /* [j][i]: x[i]'s weight in the step of y[j] */
    row x[2];
} two_inputs;

INLINE void round_gradients(two_inputs *two, const float *g, float x_rate, int has_second,
                            dither dither) {
    int32_t weights[2 * SPAN];
    UNROLL for (int k = 0; k < 2 * SPAN; k += WIDTH)
        store_ints(weights + k, rounded(load(g + k), WEIGHT_ONE, dither));
    uint32_t pairs[SPAN], mask = has_second ? 0xffffffff : 0xffff;
    EACH_LANE(j) pairs[j] = ((uint16_t)weights[j] | (uint32_t)weights[SPAN + j] << 16) & mask;
    memcpy(two->of_x, pairs, sizeof pairs);
    if (x_rate != 1) UNROLL for (int k = 0; k < 2 * SPAN; k += WIDTH)
        store_ints(weights + k, rounded(load(g + k), x_rate * WEIGHT_ONE, dither));
    NO_UNROLL for (int k = 0; k < 2 * SPAN; k++) two->of_y[k] = (int16_t)weights[k];
    if (!has_second) memset(two->of_y + SPAN, 0, SPAN * sizeof(int16_t));
}

/* The x's are stepped along the y's as they were. To follow the y's as floats do, it would have to
 * round them after every x, which would undo its gain in speed. Text does not need that. */
INLINE void fixed_update_of(const two_inputs *inputs, const tile t, int32_t fraction, const int m) {
    const two_inputs *end = inputs + (t.x_count + 1) / 2;
    const wide_sum start = splat_wide(fraction);
    row y[TILE];
    UNROLL for (int j = 0; j < TILE; j++)
        y[j] = t.y[j < m ? j : 0];
    int d = 0;
    do {
        prefetch_upcoming(&t, d);
        wide_sum steps[TILE];
        UNROLL for (int j = 0; j < m; j++)
            steps[j] = start;
        const two_inputs *two = inputs;
        do {
            short_pair xs = pair_of(load_shorts(two->x[0] + d), load_shorts(two->x[1] + d));
            UNROLL for (int j = 0; j < m; j++)
                steps[j] = add_weighted(steps[j], xs, two->of_x[j]);
        } while (++two < end);

        short_pair ys[TILE / 2];
        UNROLL for (int j = 0; j < m; j += 2)
            ys[j / 2] = pair_of(load_shorts(y[j] + d),
                                j + 1 < m ? load_shorts(y[j + 1] + d) : no_shorts());
        UNROLL for (int j = 0; j < m; j++)
            add_step(y[j] + d, steps[j]);
        two = inputs;
        do {
            UNROLL for (int i = 0; i < 2; i++) {
                wide_sum step = start;
                UNROLL for (int j = 0; j < m; j += 2)
                    step = add_weighted(step, ys[j / 2], two->of_y + i * SPAN + j);
                add_step(two->x[i] + d, step);
            }
        } while (++two < end);
    } while ((d += sizeof(shorts)) < t.stride);
}

static void fixed_update(const float *g, const tile *t, uint64_t *stream) {
    const dither dither = draw_dither(stream);
    two_inputs inputs[MAX_INPUTS / 2];
    for (int i = 0; i < t->x_count; i += 2) {
        two_inputs *two = inputs + i / 2;
        int has_second = i + 1 < t->x_count;
        round_gradients(two, g + i * SPAN, t->x_rate, has_second, dither);
        two->x[0] = t->x[i];
        two->x[1] = t->x[i + has_second];
    }
    WITH_CONSTANT_COUNT(t->y_count, fixed_update_of, inputs, *t, dither.sums)
}
