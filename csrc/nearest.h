/* The exact search for the words with the greatest cosines.
 *
 * The high bytes of a word's entries bound its cosine. Only a word whose bound beats the worst of
 * the best so far is measured in full. */
#include "scan.h"

enum { WORDS_AT_ONCE = 1024 }; /* few enough to stay in cache for all the queries */

/* The best words so far are kept in a heap, with the worst at its root.
 * Of two equal cosines, the commoner word's is the better. */
INLINE int is_worse(ntsg_neighbor a, ntsg_neighbor b) {
    return a.cosine < b.cosine || (a.cosine == b.cosine && a.word > b.word);
}

static void replace_worst(ntsg_neighbor *heap, int64_t size, ntsg_neighbor entering) {
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], entering)) break;
        heap[at] = heap[child];
    }
    heap[at] = entering;
}

static void sort_best_first(ntsg_neighbor *heap, int64_t size) {
    while (--size > 0) {
        ntsg_neighbor worst = heap[0];
        replace_worst(heap, size, heap[size]);
        heap[size] = worst;
    }
}

/* The exact dot product of the query with the word's vector at length one. */
INLINE float unit_dot(const ntsg_nearest_call *call, int64_t word, const float *query) {
    const int stride = (int)call->words.high.columns;
    if (call->words.unrounded.data) {
        const float *row = call->words.unrounded.data + word * stride;
        return dot(row, query, stride) / length_of(row, stride);
    }
    const int8_t *high = call->words.high.data + word * stride;
    const int8_t *low = call->words.low.data + word * stride;
    vec sum = splat(0);
    float total[LINE];
    for (int d = 0; d < stride; d += WIDTH) {
        vec entries = muladd(load_bytes(low + d), splat(1.0f / 256), load_bytes(high + d));
        sum = muladd(entries, load(query + d), sum);
    }
    lane_sums(total, &sum, 1);
    return total[0] * call->words.scales.data[word];
}

INLINE int is_left_out(const ntsg_nearest_call *call, int64_t query, int32_t word) {
    const ntsg_searches *searches = &call->searches;
    const int64_t count = searches->excluded.columns;
    int left_out = searches->barring.data[query] && searches->barred.data[word];
    for (int64_t i = 0; i < count; i++)
        left_out |= searches->excluded.data[query * count + i] == word;
    return left_out;
}

static void search_block(const ntsg_nearest_call *call, int64_t query, int64_t first, int count) {
    const int stride = (int)call->words.high.columns;
    const float *vector = call->searches.queries.data + query * stride;
    const float *scales = call->words.scales.data + first;
    ntsg_neighbor *heap = call->found.data + query * call->found.columns;
    /* The most that the high bytes can miss. Each low byte is worth up to half a step, and each
     * entry of the rounded query is off by up to one step, times a byte of up to 128. */
    const float slack = sqrtf((float)stride) * 0.51f + 128.0f * (float)stride / QUERY_STEPS;
    const float length = length_of(vector, stride);
    float bounds[WORDS_AT_ONCE];
    scan_range(call->words.high.data + first * stride, count, stride, vector, bounds, BYTES_AHEAD);
    for (int i = 0; i < count; i++) bounds[i] = (bounds[i] * (1 / length) + slack) * scales[i];
    for (int i = count; i % WIDTH; i++) bounds[i] = -INFINITY;
    for (int begin = 0; begin < count; begin += WIDTH) {
        if (count_below(load(bounds + begin), heap[0].cosine) == WIDTH) continue;
        for (int i = begin; i < begin + WIDTH && i < count; i++) {
            int32_t word = (int32_t)(first + i);
            if (bounds[i] < heap[0].cosine || is_left_out(call, query, word)) continue;
            ntsg_neighbor candidate = {word, unit_dot(call, word, vector) / length};
            if (is_worse(heap[0], candidate)) replace_worst(heap, call->found.columns, candidate);
        }
    }
}

static void nearest(const void *arguments, void *scratch) {
    const ntsg_nearest_call copy = *(const ntsg_nearest_call *)arguments, *call = &copy;
    int64_t furthest = 0;
    for (int64_t i = 0; i < call->found.rows * call->found.columns; i++)
        call->found.data[i] = (ntsg_neighbor){-1, -INFINITY};
    for (int64_t query = 0; query < call->found.rows && call->found.columns; query++)
        furthest = larger(furthest, call->searches.limits.data[query]);
    for (int64_t first = 0; first < furthest; first += WORDS_AT_ONCE)
        for (int64_t query = 0; query < call->found.rows; query++) {
            int64_t left = call->searches.limits.data[query] - first;
            if (left > 0) search_block(call, query, first, (int)smaller(left, WORDS_AT_ONCE));
        }
    for (int64_t query = 0; query < call->found.rows; query++)
        sort_best_first(call->found.data + query * call->found.columns, call->found.columns);
}
