/* A random sample of each word's positions in a text, by counting sort. */
#include "random.h"
#include "rows.h"

enum { DRAWN_AT_ONCE = 64 }; /* tokens, which have one bit each of a mask */

/* A float in (0, 1), by the hash lowbias32. It has only 32-bit products, so it runs in vectors. */
INLINE float hashed_fraction(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return ((float)(int32_t)((x ^ x >> 16) >> 9) + 0.5f) / (1 << 23);
}

static void draw(const void *arguments, void *scratch) {
    const ntsg_draw_call copy = *(const ntsg_draw_call *)arguments, *call = &copy;
    const int64_t begin = call->range.data[0], end = call->range.data[1];
    /* The draws depend only on the positions, and not on how the text is cut into ranges. */
    for (int64_t first = begin & -DRAWN_AT_ONCE; first < end; first += DRAWN_AT_ONCE) {
        uint64_t stream = call->stream.data[0] + (uint64_t)first * RANDOM_STEP, drawn = 0;
        const uint32_t key = (uint32_t)random_bits(&stream);
        const int32_t *tokens = call->tokens.data + first;
        int32_t words[DRAWN_AT_ONCE], last_tokens[DRAWN_AT_ONCE];
        float limits[DRAWN_AT_ONCE];
        if (first + DRAWN_AT_ONCE > end) {
            memset(last_tokens, -1, sizeof last_tokens);
            tokens = memcpy(last_tokens, tokens, (end - first) * sizeof *tokens);
        }
        for (int i = 0; i < DRAWN_AT_ONCE; i++) {
            const int32_t word = (int32_t)((uint32_t)tokens[i] - (uint32_t)call->first_word);
            const int32_t is_other = !is_row(word, call->rates.rows);
            words[i] = word & (is_other - 1);
            limits[i] = hashed_fraction(key + (uint32_t)i * 0x9e3779b9u) + (float)is_other;
        }
        UNROLL for (int i = 0; i < DRAWN_AT_ONCE; i += WIDTH) {
            vec rate = minimum(gather(call->rates.data, words + i), splat(1));
            drawn |= nonzero_lanes(maximum(sub(rate, load(limits + i)), splat(0))) << i;
        }
        for (drawn &= ~UINT64_C(0) << larger(begin - first, 0); drawn; drawn &= drawn - 1) {
            const int i = lowest_bit(drawn);
            const int64_t place = call->cursors.data[words[i]]++;
            if ((uint64_t)place < (uint64_t)call->positions.rows)
                call->positions.data[place] = first + i;
        }
    }
}
