/* Weighted sums of table rows: bags of context, document means and subword vectors. */
#include "rows.h"

static void pool(const float *table, int32_t stride, const int32_t *ids, const float *weights,
                 const int64_t *starts, int64_t count, float *sums) {
    enum { ROWS_AHEAD = 8 };
    for (int64_t bag = 0; bag < count; bag++) {
        float *sum = sums + bag * stride;
        memset(sum, 0, stride * sizeof(float));
        for (int64_t i = starts[bag]; i < starts[bag + 1]; i++) {
            if (i + ROWS_AHEAD < starts[count] && ids[i + ROWS_AHEAD] >= 0)
                for (int d = 0; d < stride; d += LINE) prefetch(table + (int64_t)ids[i + ROWS_AHEAD] * stride + d);
            if (ids[i] >= 0) add_row(sum, table + (int64_t)ids[i] * stride, weights[i], stride);
        }
    }
}
