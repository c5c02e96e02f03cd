/* A libFuzzer target that checks the interner against a slow reading of the same bytes.
 *
 *     clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Icsrc \
 *         tests/corpus/fuzz_interner.c csrc/interner.c -o fuzz_interner
 *     ./fuzz_interner -max_total_time=120 -max_len=5000 -len_control=0
 */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "interner.h"

static const uint8_t *make_roles(void) {
    static const uint8_t CHOICES[] = {0, CONTINUES_RUN, BEGINS_RUN | CONTINUES_RUN};
    static uint8_t roles[CODE_POINTS];
    if (roles['a']) return roles;
    for (size_t c = '0'; c < CODE_POINTS; c++) roles[c] = CHOICES[c < 0x80 ? 2 : c % 3];
    return roles;
}

static void check_ascii(const Interner *table, const uint8_t *text, size_t size, Runs runs,
                        size_t count) {
    size_t run = 0, line = 0, line_start = 0;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '\n') {
            assert(runs.line_ends[line++] == (int64_t)run);
            line_start = at + 1;
        }
        if (text[at] < '0') continue;
        size_t begin = at;
        while (at + 1 < size && text[at + 1] >= '0') at++;
        assert(run < count);
        int32_t id = runs.ids[run];
        assert(table->keys[id].size == at + 1 - begin);
        assert(!memcmp(table->bytes + table->offsets[id], text + begin, at + 1 - begin));
        assert(runs.spans[2 * run] == (int64_t)(begin - line_start));
        assert(runs.spans[2 * run + 1] == (int64_t)(at + 1 - line_start));
        run++;
    }
    assert(run == count);
}

static void check_split(const uint8_t *text, size_t size, bool ascii) {
    /* Exactly the promised sizes, so that the sanitizer sees any write past them. */
    size_t most = (size + 1) / 2;
    Runs runs = {malloc(most * sizeof(int32_t)),
                 malloc(count_line_feeds(text, size) * sizeof(int64_t)),
                 malloc(most * 2 * sizeof(int64_t))};
    Interner table = {0}, merged = {0};
    int64_t count = interner_split(&table, text, size, make_roles(), !ascii, runs);
    assert(count >= 0);
    if (ascii) check_ascii(&table, text, size, runs, (size_t)count);

    assert(interner_merge(&merged, &table, runs.ids) == 0 && merged.length == table.length);
    for (size_t id = 0; id < table.length; id++) {
        const uint8_t *key = table.bytes + table.offsets[id];
        assert(interner_add(&merged, key, table.keys[id].size) == runs.ids[id]);
        assert(interner_is_ascii(&table, id) || !ascii);
        count -= table.keys[id].count;
    }
    assert(count == 0);

    interner_free(&table);
    interner_free(&merged);
    free(runs.ids);
    free(runs.line_ends);
    free(runs.spans);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_split(data, size, false);
    uint8_t *ascii = malloc(size);
    for (size_t i = 0; i < size; i++) ascii[i] = data[i] & 0x7F;
    check_split(ascii, size, true);
    free(ascii);
    return 0;
}
