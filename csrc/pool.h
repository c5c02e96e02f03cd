/* Weighted sums of table rows: bags of context, document means and subword vectors. */
#include "rows.h"

enum { POOLED = 64, POOL_COLUMNS = 4, BAGS_AHEAD = 4 };

/* Add to `columns` vectors of the sum, which stay in registers meanwhile. */
INLINE void add_columns(float *sum, const float *const *rows, const float *weights, int count,
                        int first, const int columns) {
    vec total[POOL_COLUMNS];
    UNROLL for (int c = 0; c < columns; c++) total[c] = load(sum + first + c * WIDTH);
    for (int i = 0; i < count; i++)
        UNROLL for (int c = 0; c < columns; c++)
            total[c] = muladd(load(rows[i] + first + c * WIDTH), splat(weights[i]), total[c]);
    UNROLL for (int c = 0; c < columns; c++) store(sum + first + c * WIDTH, total[c]);
}

static void pool(const ntsg_pool_job *job) {
    int stride = job->stride;
    for (int64_t b = 0; b < job->count; b++) {
        const ntsg_bag bag = job->bags[b];
        float *sum = job->sums + b * stride;
        memset(sum, 0, stride * sizeof(float));
        if (b + BAGS_AHEAD < job->count) /* bags may lie anywhere in a corpus */
            for (int64_t i = 0; i < POOLED; i += LINE) {
                const ntsg_bag *coming = job->bags + b + BAGS_AHEAD;
                if (coming->begin + i < coming->end) prefetch(job->ids + coming->begin + i);
            }
        for (int64_t i = bag.begin; i < bag.end;) {
            const float *rows[POOLED];
            float weights[POOLED];
            int count = 0, d = 0;
            for (; i < bag.end && count < POOLED; i++) {
                uint32_t id = (uint32_t)job->ids[i];
                if (id >= job->rows) continue;
                rows[count] = job->table + (int64_t)id * stride;
                weights[count] = (job->weights ? job->weights[bag.weights + i - bag.begin] : 1)
                                 * (job->scales ? job->scales[id] : 1);
                count += weights[count] != 0;
            }
            for (; d + POOL_COLUMNS * WIDTH <= stride; d += POOL_COLUMNS * WIDTH)
                add_columns(sum, rows, weights, count, d, POOL_COLUMNS);
            switch ((stride - d) / WIDTH) {
            case 1: add_columns(sum, rows, weights, count, d, 1); break;
            case 2: add_columns(sum, rows, weights, count, d, 2); break;
            case 3: add_columns(sum, rows, weights, count, d, 3); break;
            }
        }
    }
}
