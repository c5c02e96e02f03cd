/* Weighted sums of table rows: bags of context, document means and subword vectors. */
#ifndef NTSG_POOL_H
#define NTSG_POOL_H

#include "rows.h"

enum {
    IDS_AT_ONCE = 64, /* ids whose rows are listed and then added together */
    POOL_COLUMNS = 8, /* vector registers that hold a part of the sum */
    BAGS_AHEAD = 8    /* bags between prefetching a bag's ids and using them */
};

/* A range of the ids, and where its weights begin. */
typedef struct {
    int64_t begin, end, weights;
} id_bag;

/* Add to `columns` vectors of the sum, which stay in registers meanwhile. */
INLINE void add_columns(float *sum, const void *const *rows, const float *weights, int count,
                        int first, const int columns, const int quantized) {
    vec total[POOL_COLUMNS];
    UNROLL for (int c = 0; c < columns; c++)
        total[c] = load(sum + first + c * WIDTH);
    for (int i = 0; i < count; i++) {
        UNROLL for (int c = 0; c < columns; c++) {
            int d = first + c * WIDTH;
            vec row = quantized ? load_bytes((const int8_t *)rows[i] + d)
                                : load((const float *)rows[i] + d);
            total[c] = muladd(row, splat(weights[i]), total[c]);
        }
    }
    UNROLL for (int c = 0; c < columns; c++)
        store(sum + first + c * WIDTH, total[c]);
}

INLINE void add_rows_to(float *sum, const void *const *rows, const float *weights, int count,
                        int stride, const int quantized) {
    int d = 0;
    for (; d + POOL_COLUMNS * WIDTH <= stride; d += POOL_COLUMNS * WIDTH)
        add_columns(sum, rows, weights, count, d, POOL_COLUMNS, quantized);
    UNROLL for (int columns = POOL_COLUMNS / 2; columns > 0; columns /= 2) {
        if (d + columns * WIDTH > stride) continue;
        add_columns(sum, rows, weights, count, d, columns, quantized);
        d += columns * WIDTH;
    }
}

INLINE id_bag bag_at(const ntsg_pool_call *call, int64_t index) {
    const int64_t *row = call->bags.data + 3 * smaller(index, call->bags.rows - 1);
    return (id_bag){row[0], row[1], row[2]};
}

INLINE int64_t row_bytes(const ntsg_pool_call *call) {
    return call->table.columns * (int64_t)(call->quantized ? sizeof(int8_t) : sizeof(float));
}

INLINE void prefetch_row_of(const ntsg_pool_call *call, int32_t id) {
    prefetch_bytes((const char *)call->table.data + id * row_bytes(call), row_bytes(call));
    if (call->finer.data) prefetch_bytes(call->finer.data + id * row_bytes(call), row_bytes(call));
}

/* List the rows and weights of those ids whose weight is not zero, and return their number. */
INLINE int find_rows(const ntsg_pool_call *call, const int32_t *ids, const float *given, int length,
                     const void **rows, float *weights) {
    const int64_t bytes = row_bytes(call);
    const uint32_t table_rows = (uint32_t)call->table.rows;
    const char *table = call->table.data;
    const float *scales = call->scales.data;
    float found[IDS_AT_ONCE];
    int count = 0;
    for (int i = 0; i < length; i++) { /* a pass of its own, so that the cache misses overlap */
        uint32_t id = (uint32_t)ids[i]; /* a negative id becomes too large */
        found[i] = id < table_rows ? (given ? given[i] : 1) * (scales ? scales[id] : 1) : 0;
    }
    for (int i = 0; i < length; i++) {
        uint32_t bits;
        memcpy(&bits, found + i, sizeof bits);
        uint32_t id = (uint32_t)ids[i];
        rows[count] = table + (id < table_rows ? id : 0) * bytes;
        weights[count] = found[i];
        count += bits << 1 != 0; /* weight != 0, tested on its bits without the sign */
    }
    for (int i = 0; call->finer.data && i < count; i++) {
        rows[count + i] = call->finer.data + ((const char *)rows[i] - table);
        weights[count + i] = weights[i] / 256;
    }
    count *= call->finer.data ? 2 : 1;
    for (int i = 0; i < count; i++) prefetch_bytes(rows[i], bytes);
    return count;
}

/* Not inlined, so that its loops have the registers to themselves. */
static NOINLINE void add_listed_rows(float *sum, const void *const *rows, const float *weights,
                                     int count, int stride, int quantized) {
    if (quantized) add_rows_to(sum, rows, weights, count, stride, 1);
    else add_rows_to(sum, rows, weights, count, stride, 0);
}

static void pool(const void *arguments, void *scratch) {
    const ntsg_pool_call copy = *(const ntsg_pool_call *)arguments, *call = &copy;
    const int stride = (int)call->table.columns;
    for (int64_t b = 0; b < call->bags.rows; b++) {
        const id_bag bag = bag_at(call, b), next = bag_at(call, b + BAGS_AHEAD);
        float *sum = call->sums.data + b * stride;
        for (int d = 0; d < stride; d += WIDTH) store(sum + d, splat(0));
        /* Bags may lie anywhere in a corpus, so a later bag's ids are prefetched. */
        for (int64_t i = next.begin; i < next.end && i < next.begin + IDS_AT_ONCE; i += LINE / 2)
            prefetch(call->ids.data + i);
        /* A short bag has too little work to hide the wait for its rows, so they come early too. */
        const id_bag soon = bag_at(call, b + 2);
        for (int64_t i = soon.begin; i < soon.end && i < soon.begin + 2; i++)
            if (is_row(call->ids.data[i], call->table.rows))
                prefetch_row_of(call, call->ids.data[i]);
        for (int64_t i = bag.begin; i < bag.end; i += IDS_AT_ONCE) {
            const float *given =
                call->weights.data ? call->weights.data + bag.weights + (i - bag.begin) : NULL;
            const void *rows[2 * IDS_AT_ONCE];
            float weights[2 * IDS_AT_ONCE];
            int length = (int)smaller(bag.end - i, IDS_AT_ONCE);
            int count = find_rows(call, call->ids.data + i, given, length, rows, weights);
            add_listed_rows(sum, rows, weights, count, stride, call->quantized);
        }
    }
}

#endif
