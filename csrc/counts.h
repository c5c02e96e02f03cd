/* The table of how often each word has each topic, in 16 bits. ntsg/topics/counts.py explains how
 * the commonest words are made to fit. */
#ifndef NTSG_COUNTS_H
#define NTSG_COUNTS_H

#include "rows.h"

/* Whether the table counts the token at `position`. Multiples of the golden ratio spread evenly
 * over 32 bits, even where a text repeats itself. */
INLINE int is_counted(const ntsg_uint32s *keep, int64_t word, int64_t position) {
    return (uint32_t)position * UINT32_C(0x9e3779b9) <= keep->data[smaller(word, keep->rows - 1)];
}

enum { CELLS_AT_ONCE = 512, CELLS_AHEAD = 24 };

/* An atomic increment waits for its cache line, so the cells are listed first and prefetched. */
static void count_topics(const void *arguments, void *scratch) {
    const ntsg_count_call copy = *(const ntsg_count_call *)arguments, *call = &copy;
    const int64_t end = call->span.data[1];
    uint16_t *table = call->word_topic.data;
    int64_t cells[CELLS_AT_ONCE], carries = 0;
    for (int64_t begin = call->span.data[0]; begin < end; begin += CELLS_AT_ONCE) {
        int listed = 0;
        for (int64_t i = begin; i < smaller(begin + CELLS_AT_ONCE, end); i++) {
            const int64_t word = call->tokens.data[i], topic = call->tags.data[i];
            cells[listed] = word * call->word_topic.columns + topic;
            listed += (topic < call->topics) & is_counted(&call->keep, word, i);
        }
        for (int i = -CELLS_AHEAD; i < listed; i++) {
            if (i + CELLS_AHEAD < listed) prefetch_to_write(table + cells[i + CELLS_AHEAD]);
            if (i >= 0 && atomic_increment(table + cells[i]) == 0)
                call->carries.data[carries++] = cells[i];
        }
    }
    call->carry_count.data[0] = carries;
}

#endif
