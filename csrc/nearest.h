/* The exact search for the words with the greatest cosines.
 *
 * The high bytes of a word's entries bound its cosine. Only a word whose bound beats the worst of
 * the best so far is measured in full. */
#include "scan.h"

enum { WORDS_AT_ONCE = 1024 }; /* which stay in cache for all the queries */

/* A heap with the worst at its root. Of two equal cosines, the commoner word's is the better. */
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

INLINE float unit_dot(const ntsg_nearest_job *job, int64_t word, const float *query) {
    if (job->unrounded) {
        const float *row = job->unrounded + word * job->stride;
        return dot(row, query, job->stride) / length_of(row, job->stride);
    }
    const int8_t *high = job->high + word * job->stride, *low = job->low + word * job->stride;
    vec sum = splat(0);
    float total[LINE];
    for (int d = 0; d < job->stride; d += WIDTH) {
        vec entries = muladd(load_bytes(low + d), splat(1.0f / 256), load_bytes(high + d));
        sum = muladd(entries, load(query + d), sum);
    }
    lane_sums(total, &sum, 1);
    return total[0] * job->scales[word];
}

INLINE int is_left_out(const ntsg_nearest_job *job, int64_t query, int32_t word) {
    int found = job->barring[query] && job->barred[word];
    for (int64_t i = 0; i < job->exclusions; i++) found |= job->excluded[query * job->exclusions + i] == word;
    return found;
}

static void search_block(const ntsg_nearest_job *job, int64_t query, int64_t first, int count) {
    const float *vector = job->queries + query * job->stride, *scales = job->scales + first;
    ntsg_neighbor *heap = job->found + query * job->wanted;
    /* The most that the low bytes can add, and that rounding the query can take away. */
    const float slack = sqrtf((float)job->stride) * 0.51f + 128.0f * (float)job->stride / QUERY_STEPS;
    const float length = length_of(vector, job->stride);
    float bounds[WORDS_AT_ONCE];
    scan_range(job->high + first * job->stride, count, job->stride, vector, bounds, BYTES_AHEAD);
    for (int i = 0; i < count; i++) bounds[i] = (bounds[i] * (1 / length) + slack) * scales[i];
    for (int i = count; i % WIDTH; i++) bounds[i] = -INFINITY;
    for (int begin = 0; begin < count; begin += WIDTH) {
        if (count_below(load(bounds + begin), heap[0].cosine) == WIDTH) continue;
        for (int i = begin; i < begin + WIDTH && i < count; i++) {
            int32_t word = (int32_t)(first + i);
            if (bounds[i] < heap[0].cosine || is_left_out(job, query, word)) continue;
            ntsg_neighbor candidate = {word, unit_dot(job, word, vector) / length};
            if (is_worse(heap[0], candidate)) replace_worst(heap, job->wanted, candidate);
        }
    }
}

static void nearest(const ntsg_nearest_job *job) {
    int64_t furthest = 0;
    for (int64_t i = 0; i < job->count * job->wanted; i++) job->found[i] = (ntsg_neighbor){-1, -INFINITY};
    for (int64_t query = 0; query < job->count && job->wanted; query++)
        furthest = job->limits[query] > furthest ? job->limits[query] : furthest;
    for (int64_t first = 0; first < furthest; first += WORDS_AT_ONCE)
        for (int64_t query = 0; query < job->count; query++) {
            int64_t left = job->limits[query] - first;
            if (left > 0) search_block(job, query, first, left < WORDS_AT_ONCE ? (int)left : WORDS_AT_ONCE);
        }
    for (int64_t query = 0; query < job->count; query++)
        sort_best_first(job->found + query * job->wanted, job->wanted);
}
