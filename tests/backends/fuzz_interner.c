/* A libFuzzer target that checks the interner against a slow reading of the same bytes.
 *
 *     clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Icsrc \
 *         tests/backends/fuzz_interner.c csrc/interner.c -o fuzz_interner
 *     ./fuzz_interner -max_total_time=120 -max_len=5000 -len_control=0
 */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "interner.h"

/* With `plain`, ASCII has only letters and gaps. Otherwise every kind occurs. */
static const uint8_t *make_classes(bool plain) {
    static const char WITHIN_ASCII[] = "aAhd'.:,=\"+#-/ ", BEYOND[] = "aAhd12345'.:,=+#-";
    static uint8_t tables[2][2 * CODE_POINTS];
    uint8_t *classes = tables[plain];
    if (classes['a']) return classes;
    for (size_t c = '0'; c < CODE_POINTS; c++) {
        classes[c] = c >= 0x80 ? BEYOND[c % sizeof BEYOND]
                     : plain   ? LETTER
                               : WITHIN_ASCII[c % (sizeof WITHIN_ASCII - 1)];
        classes[CODE_POINTS + c] = c % 12;
    }
    return classes;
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
    Runs runs = {malloc(most * sizeof(int32_t)), malloc(most),
                 malloc(count_line_feeds(text, size) * sizeof(int64_t)),
                 malloc(most * 2 * sizeof(int64_t))};
    Interner table = {0}, merged = {0};
    int64_t count = interner_split(&table, text, size, make_classes(ascii), !ascii, runs);
    assert(count >= 0);
    if (ascii) check_ascii(&table, text, size, runs, (size_t)count);

    for (int64_t at = -1, begin = 0; at < count; at++) {
        int8_t found;
        find_token_cases(runs.marks, &at, &begin, &count, 1, 8, &found);
        assert(abs(found) < 2);
    }
    assert(!interner_token_marks(&table, make_classes(ascii), runs.ids, (size_t)count, runs.marks));

    interner_find_all(&merged, &table, runs.ids);
    assert(!table.length || runs.ids[0] == -1);
    assert(interner_merge(&merged, &table, runs.ids) == 0 && merged.length == table.length);
    for (size_t id = 0; id < table.length; id++) {
        const uint8_t *key = table.bytes + table.offsets[id];
        assert(interner_find(&merged, key, table.keys[id].size) == runs.ids[id]);
        assert(interner_add(&merged, key, table.keys[id].size) == runs.ids[id]);
        assert(!interner_holds(&table, id, (uint8_t[256]){[0x80] = 1}) || !ascii);
        count -= table.keys[id].count;
    }
    assert(count == 0);

    interner_free(&table);
    interner_free(&merged);
    free(runs.ids);
    free(runs.marks);
    free(runs.line_ends);
    free(runs.spans);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_split(data, size, false);
    uint8_t *ascii = malloc(size);
    for (size_t i = 0; i < size; i++) ascii[i] = data[i] & 0x7F;
    check_split(ascii, size, true);
    size_t valid = valid_utf8(data, size);
    assert(valid <= size && valid_utf8(data, valid) == valid && valid_utf8(ascii, size) == size);
    free(ascii);
    return 0;
}
