/* One step of k-means for each of several words: every use goes to its best centre. */
#include "rows.h"

/* The best centre for each of two uses. Taking two at once halves the loads of the centres. */
INLINE void best_centres(float *const *uses, float *centres, const float *biases, int count,
                         int size, int32_t *best) {
    float best_score[2] = {-INFINITY, -INFINITY};
    best[0] = best[1] = 0;
    for (int first = 0; first < count; first += TILE) {
        float *tile[TILE], dots[2 * LINE];
        int length = count - first < TILE ? count - first : TILE;
        for (int j = 0; j < TILE; j++) tile[j] = centres + (first + (j < length ? j : 0)) * size;
        tile_dots(dots, uses, 2, tile, TILE, size);
        for (int j = 0; j < length; j++) {
            UNROLL for (int i = 0; i < 2; i++) {
                float score = dots[i * SPAN + j] + biases[first + j];
                /* A mask selects the new best, since a branch would often be mispredicted. */
                best[i] += (first + j - best[i]) & -(score > best_score[i]);
                best_score[i] = score > best_score[i] ? score : best_score[i];
            }
        }
    }
}

static void assign(const void *arguments, void *scratch) {
    const ntsg_assign_call copy = *(const ntsg_assign_call *)arguments, *call = &copy;
    const int size = (int)call->contexts.columns, count = (int)call->biases.columns;
    for (int64_t word = 0; word < call->contexts.rows; word++) {
        const int64_t begin = word * call->labels.columns, end = begin + call->counts.data[word];
        for (int64_t use = begin; use < end; use++) {
            float *context = call->contexts.data + use * size;
            int32_t *label = call->labels.data + use, best[2];
            if (*label < 0) {
                /* If the next use needs no label, this one is paired with itself. */
                int is_pair = use + 1 < end && label[1] < 0;
                float *pair[2] = {context, context + is_pair * size};
                best_centres(pair, call->centres.data + word * count * size,
                             call->biases.data + word * count, count, size, best);
                label[0] = best[0];
                label[is_pair] = best[1];
            }
            const int64_t cell = word * count + *label;
            float *sum = call->sums.data + cell * size;
            for (int d = 0; d < size; d += WIDTH)
                store(sum + d, add(load(sum + d), load(context + d)));
            call->sizes.data[cell] += 1;
        }
    }
}
