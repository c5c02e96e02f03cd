/* One step of k-means for each of several words: every use goes to its best centre. */
#include "rows.h"

/* For two uses, which share each load of a centre. */
INLINE void best_centres(float *const *uses, float *centres, const float *biases, int count,
                         int size, int32_t *best) {
    float most[2] = {-INFINITY, -INFINITY};
    best[0] = best[1] = 0;
    for (int first = 0; first < count; first += TILE) {
        float *tile[TILE], dots[2 * LINE];
        int length = count - first < TILE ? count - first : TILE;
        for (int j = 0; j < TILE; j++) tile[j] = centres + (first + (j < length ? j : 0)) * size;
        tile_dots(dots, uses, 2, tile, TILE, size);
        for (int j = 0; j < length; j++) {
            UNROLL for (int i = 0; i < 2; i++) {
                float score = dots[i * SPAN + j] + biases[first + j];
                best[i] += (first + j - best[i]) & -(score > most[i]); /* a branch would miss */
                most[i] = score > most[i] ? score : most[i];
            }
        }
    }
}

static void assign(const ntsg_assign_job *shared_job) {
    const ntsg_assign_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    const int size = job->size, count = job->clusters;
    for (int64_t word = 0; word < job->words; word++) {
        const int64_t begin = word * job->uses, end = begin + job->counts[word];
        for (int64_t use = begin; use < end; use++) {
            float *context = (float *)job->contexts + use * size;
            int32_t *label = job->labels + use, best[2];
            if (*label < 0) {
                int is_pair = use + 1 < end && label[1] < 0;
                float *pair[2] = {context, context + is_pair * size};
                best_centres(pair, (float *)job->centres + word * count * size,
                             job->biases + word * count, count, size, best);
                label[0] = best[0];
                label[is_pair] = best[1];
            }
            int64_t cell = word * count + *label;
            if (job->halves) cell = 2 * cell + (job->halves[use] != 0);
            float *sum = job->sums + cell * size;
            for (int d = 0; d < size; d += WIDTH) store(sum + d, add(load(sum + d), load(context + d)));
            job->sizes[cell] += 1;
        }
    }
}
