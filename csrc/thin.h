/* Thinning each word's sampled uses: copies are dropped, and a document keeps only a few. */
#ifndef NTSG_THIN_H
#define NTSG_THIN_H

#include "random.h"
#include "rows.h"

enum { TEXTS_FETCHED = 32 }; /* uses whose text is prefetched together, as in encode.h */

/* The slots of a set of so many hashes. Most stay empty, so that few hashes meet. */
INLINE int64_t set_size(int64_t hashes) {
    int64_t size = LINE;
    while (size < 4 * hashes) size *= 2;
    return size;
}

/* Add a hash to a set with linear probing, and return whether it is new. The high half of the hash
 * chooses a slot, which holds the low half. */
INLINE int add_to_set(uint32_t *set, int64_t size, uint64_t hash) {
    const uint32_t tag = (uint32_t)hash | 1;
    int64_t slot = (int64_t)(hash >> 32) & (size - 1);
    while (set[slot] && set[slot] != tag) slot = (slot + 1) & (size - 1);
    const int is_new = !set[slot];
    set[slot] = tag;
    return is_new;
}

/* A hash of the words before a use, and one of those after it. */
INLINE void hash_sides(const ntsg_thin_call *call, int64_t use, uint64_t *hashes) {
    const int64_t at = call->positions.data[use];
    const int64_t *text = call->texts.data + 2 * call->documents.data[use];
    const int64_t before = at - larger(text[0], 0);
    const int64_t after = smaller(text[1], call->tokens.rows) - at - 1;
    const int32_t *tokens = call->tokens.data + at;
    uint64_t left = 0, right = 0;
    for (int i = 1; i <= call->reach; i++) {
        left = (left + (i <= before ? (uint32_t)tokens[-i] : UINT32_MAX)) * RANDOM_STEP;
        right = (right + (i <= after ? (uint32_t)tokens[i] : UINT32_MAX)) * RANDOM_STEP;
    }
    /* A side that the text's edge cuts short recurs too often to prove a copy, as "The bank" does
     * at the start of a text. Its hash therefore takes in the other side too. */
    const uint64_t left_bits = random_bits(&left), right_bits = random_bits(&right);
    const uint64_t both = left_bits + 3 * right_bits;
    hashes[0] = before >= call->reach ? left_bits : both;
    hashes[1] = after >= call->reach ? right_bits : both;
}

INLINE void fetch_sides(const ntsg_thin_call *call, int64_t first) {
    for (int64_t use = first; use < smaller(first + TEXTS_FETCHED, call->positions.rows); use++) {
        const int64_t at = call->positions.data[use];
        prefetch(call->tokens.data + larger(at - call->reach, 0));
        prefetch(call->tokens.data + smaller(at + call->reach, call->tokens.rows));
    }
}

INLINE int64_t most_uses(const ntsg_int64s *starts) {
    int64_t most = 0;
    for (int64_t i = 1; i < starts->rows; i++)
        most = larger(most, starts->data[i] - starts->data[i - 1]);
    return most;
}

static size_t thin_scratch_size(const void *arguments) {
    const int64_t most = most_uses(&((const ntsg_thin_call *)arguments)->starts);
    return 2 * (most * sizeof(uint64_t) + set_size(most) * sizeof(uint32_t));
}

static void thin(const void *arguments, void *scratch) {
    const ntsg_thin_call copy = *(const ntsg_thin_call *)arguments, *call = &copy;
    const int64_t *documents = call->documents.data;
    for (int64_t word = 0; word + 1 < call->starts.rows; word++) {
        const int64_t begin = call->starts.data[word], count = call->starts.data[word + 1] - begin;
        const int64_t size = set_size(count);
        uint64_t *hashes = scratch;
        uint32_t *sets = (uint32_t *)(hashes + 2 * count);
        for (int64_t i = 0; i < count; i++) {
            if ((begin + i) % TEXTS_FETCHED == 0) fetch_sides(call, begin + i + TEXTS_FETCHED);
            hash_sides(call, begin + i, hashes + 2 * i);
        }

        /* The list of the uses that are not copies takes the place of their hashes. */
        int64_t *originals = scratch, original_count = 0, kept = 0;
        memset(sets, 0, 2 * size * sizeof *sets);
        for (int64_t i = 0; i < count; i++) {
            const int is_new = add_to_set(sets, size, hashes[2 * i]);
            if (add_to_set(sets + size, size, hashes[2 * i + 1]) & is_new)
                originals[original_count++] = begin + i;
        }

        /* Most documents keep all their uses. One that has too many keeps evenly spaced ones. */
        for (int64_t i = 0; i < original_count; i++) call->weights.data[originals[i]] = 1;
        for (int64_t i = 0; i + call->per_document < original_count; i++) {
            const int64_t *run = originals + i, document = documents[run[0]];
            int64_t length = call->per_document;
            if (documents[run[length]] != document) continue;
            while (i + length < original_count && documents[run[length]] == document) length++;
            for (int64_t k = 0; k < length; k++) call->weights.data[run[k]] = 0;
            for (int64_t k = 0; k < call->per_document; k++)
                call->weights.data[run[(2 * k + 1) * length / (2 * call->per_document)]] =
                    (float)length / (float)call->per_document;
            kept -= length - call->per_document;
            i += length - 1;
        }
        call->original_counts.data[word] = original_count;
        call->kept_counts.data[word] = kept + original_count;
    }
}

#endif
