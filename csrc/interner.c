#include "interner.h"

#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)(address))
#endif

enum {
    FIRST_CAPACITY = 256,
    SLOTS_PER_KEY = 4, /* sparse, since a collision costs a mispredicted branch */
    WINDOW = 1024,     /* bytes scanned before their runs are looked up */
    LOOKAHEAD = 8,     /* keys between a prefetch and its use */
};

/* ---- The table ---- */

static inline uint64_t load(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15u;
    return state ^ (state >> 32);
}

/* `head` is the key again, in memory where HEAD_BYTES can be read however short the key is. */
static inline Key describe(const uint8_t *head, const uint8_t *bytes, size_t size) {
    static const uint8_t ONES_THEN_ZEROS[2 * HEAD_BYTES] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    const uint8_t *mask = ONES_THEN_ZEROS + HEAD_BYTES - (size < HEAD_BYTES ? size : HEAD_BYTES);
    uint64_t first = load(head) & load(mask), second = load(head + 8) & load(mask + 8);
    uint64_t hash = mix(mix(size, first), second);
    for (size_t i = HEAD_BYTES; i < size; i += 8)
        hash = mix(hash, load(bytes + (i + 8 < size ? i : size - 8)));
    return (Key){{first, second}, (uint32_t)size, (uint32_t)hash, 1};
}

static inline const uint8_t *bytes_of(const Interner *table, size_t id) {
    return table->bytes + table->offsets[id];
}

static void place(Interner *table, size_t id) {
    size_t slot = table->keys[id].hash & table->slot_mask;
    while (table->slots[slot]) slot = (slot + 1) & table->slot_mask;
    table->slots[slot] = (uint32_t)id + 1;
}

static bool grow_keys(Interner *table) {
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    if (capacity > INT32_MAX || capacity > SIZE_MAX / sizeof(Key)) return false;

    Key *keys = realloc(table->keys, capacity * sizeof *keys);
    if (!keys) return false;
    table->keys = keys;
    size_t *offsets = realloc(table->offsets, capacity * sizeof *offsets);
    if (!offsets) return false;
    table->offsets = offsets;
    uint32_t *slots = calloc(capacity * SLOTS_PER_KEY, sizeof *slots);
    if (!slots) return false;

    free(table->slots);
    table->slots = slots;
    table->slot_mask = capacity * SLOTS_PER_KEY - 1;
    table->capacity = capacity;
    /* In order of id: frequent keys tend to come early, and so keep their first choice of slot. */
    for (size_t id = 0; id < table->length; id++) place(table, id);
    return true;
}

static bool grow_bytes(Interner *table, size_t extra) {
    size_t capacity = 2 * (table->bytes_used + extra) + FIRST_CAPACITY;
    uint8_t *bytes = realloc(table->bytes, capacity);
    if (!bytes) return false;
    table->bytes = bytes;
    table->bytes_capacity = capacity;
    return true;
}

static bool has_slots(Interner *table) { return table->slots || grow_keys(table); }

static int32_t insert(Interner *table, const Key *key, const uint8_t *bytes) {
    if (table->length == table->capacity && !grow_keys(table)) return -1;
    if (key->size >= table->bytes_capacity - table->bytes_used && !grow_bytes(table, key->size))
        return -1;
    size_t id = table->length++;
    table->keys[id] = *key;
    table->offsets[id] = table->bytes_used;
    memcpy(table->bytes + table->bytes_used, bytes, key->size);
    table->bytes_used += key->size;
    place(table, id);
    return (int32_t)id;
}

static inline int32_t intern(Interner *table, const Key *key, const uint8_t *bytes) {
    size_t slot = key->hash & table->slot_mask;
    for (; table->slots[slot]; slot = (slot + 1) & table->slot_mask) {
        uint32_t id = table->slots[slot] - 1;
        Key *known = &table->keys[id];
        uint64_t difference = (known->head[0] ^ key->head[0]) | (known->head[1] ^ key->head[1]) |
                              (known->size ^ key->size);
        if (difference) continue;
        if (key->size > HEAD_BYTES && memcmp(bytes_of(table, id), bytes, key->size)) continue;
        known->count += key->count;
        return (int32_t)id;
    }
    return insert(table, key, bytes);
}

/* A look-up misses the cache twice, at the slot and at its key. Start both for later keys. */
static inline void look_ahead(const Interner *table, const Key *next, size_t remaining) {
    if (remaining <= 2 * LOOKAHEAD) return;
    PREFETCH(&table->slots[next[2 * LOOKAHEAD].hash & table->slot_mask]);
    uint32_t slot = table->slots[next[LOOKAHEAD].hash & table->slot_mask];
    PREFETCH(&table->keys[slot - (slot != 0)]);
}

void interner_free(Interner *table) {
    free(table->slots);
    free(table->keys);
    free(table->offsets);
    free(table->bytes);
    *table = (Interner){0};
}

int32_t interner_add(Interner *table, const uint8_t *bytes, size_t size) {
    if (size > UINT32_MAX || !has_slots(table)) return -1;
    uint8_t head[HEAD_BYTES] = {0};
    memcpy(head, bytes, size < HEAD_BYTES ? size : HEAD_BYTES);
    Key key = describe(head, bytes, size);
    return intern(table, &key, bytes);
}

int interner_merge(Interner *table, const Interner *other, int32_t *ids) {
    if (!has_slots(table)) return -1;
    for (size_t i = 0; i < other->length; i++) {
        look_ahead(table, &other->keys[i], other->length - i);
        if ((ids[i] = intern(table, &other->keys[i], bytes_of(other, i))) < 0) return -1;
    }
    return 0;
}

bool interner_is_ascii(const Interner *table, size_t id) {
    const uint8_t *bytes = bytes_of(table, id);
    uint8_t all = 0;
    for (size_t i = 0; i < table->keys[id].size; i++) all |= bytes[i];
    return all < 0x80;
}

/* ---- Splitting text ---- */

typedef struct {
    const uint8_t *text; /* followed by HEAD_BYTES zeros, so that no read needs a bounds check */
    size_t size, at;
    const uint8_t *roles;
    size_t inside;             /* 1 within a run, else 0 */
    size_t edges[WINDOW + 16]; /* begin, end, begin, ... of the runs not yet looked up */
    size_t edge_count;
} Scanner;

static uint8_t *padded_copy(const uint8_t *text, size_t size, bool lowercase) {
    uint8_t *copy = malloc(size + HEAD_BYTES);
    if (!copy) return NULL;
    uint8_t shift = lowercase ? 'a' - 'A' : 0;
    for (size_t i = 0; i < size; i++)
        copy[i] = (uint8_t)(text[i] + ((uint8_t)(text[i] - 'A') < 26 ? shift : 0));
    memset(copy + size, 0, HEAD_BYTES);
    return copy;
}

static inline bool is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* Reads one character and returns its width in bytes. */
static inline size_t decode(const uint8_t *bytes, uint32_t *code_point) {
    uint32_t lead = bytes[0];
    size_t expected = 1u + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0), width = 1;
    uint32_t value = expected == 1 ? lead : lead & (0x7Fu >> expected);
    for (; width < expected && is_continuation(bytes[width]); width++)
        value = value << 6 | (bytes[width] & 0x3Fu);
    *code_point = value < CODE_POINTS ? value : 0;
    return width;
}

/* Notes where runs begin and end in the next window. Every position is stored and only the
 * cursor moves conditionally: a branch at the end of a word is mispredicted nearly every time. */
static void scan_window(Scanner *scanner) {
    const uint8_t *text = scanner->text, *roles = scanner->roles;
    size_t at = scanner->at, inside = scanner->inside, *edge = scanner->edges + scanner->edge_count;
    size_t stop = scanner->size - at < WINDOW ? scanner->size : at + WINDOW;
    while (at < stop) {
        if (stop - at >= 8 && !(load(text + at) & 0x8080808080808080u)) {
            for (int i = 0; i < 8; i++, at++) {
                size_t now = roles[text[at]] & BEGINS_RUN;
                *edge = at;
                edge += now ^ inside;
                inside = now;
            }
        } else {
            uint32_t code_point;
            size_t width = decode(text + at, &code_point);
            size_t now = (roles[code_point] & (inside ? CONTINUES_RUN : BEGINS_RUN)) != 0;
            *edge = at;
            edge += now ^ inside;
            inside = now;
            at += width;
        }
    }
    if (at == scanner->size && inside) *edge++ = at;
    scanner->at = at;
    scanner->inside = inside;
    scanner->edge_count = (size_t)(edge - scanner->edges);
}

static bool intern_runs(Interner *table, const uint8_t *text, const size_t *edges, size_t count,
                        int32_t *ids) {
    Key keys[WINDOW / 2 + 8];
    for (size_t i = 0; i < count; i++) {
        size_t begin = edges[2 * i], size = edges[2 * i + 1] - begin;
        if (size > UINT32_MAX) return false;
        keys[i] = describe(text + begin, text + begin, size);
        PREFETCH(&table->slots[keys[i].hash & table->slot_mask]);
    }
    for (size_t i = 0; i < count; i++)
        if ((ids[i] = intern(table, &keys[i], text + edges[2 * i])) < 0) return false;
    return true;
}

/* Follows the scanner, to say which line a run is on and at which character. */
typedef struct {
    const uint8_t *text;
    size_t size, line_feed; /* the next one, or `size` */
    size_t at;
    int64_t column; /* of `at` */
    int64_t *line_ends;
} Cursor;

static size_t next_line_feed(const uint8_t *text, size_t size, size_t from) {
    const uint8_t *found = memchr(text + from, '\n', size - from);
    return found ? (size_t)(found - text) : size;
}

static inline void end_lines_before(Cursor *cursor, size_t position, size_t runs) {
    while (cursor->line_feed < position) {
        *cursor->line_ends++ = (int64_t)runs;
        cursor->at = cursor->line_feed + 1;
        cursor->column = 0;
        cursor->line_feed = next_line_feed(cursor->text, cursor->size, cursor->at);
    }
}

static inline int64_t column_of(Cursor *cursor, size_t position) {
    for (; cursor->at < position; cursor->at++)
        cursor->column += !is_continuation(cursor->text[cursor->at]);
    return cursor->column;
}

int64_t interner_split(Interner *table, const uint8_t *original, size_t size, const uint8_t *roles,
                       bool lowercase, Runs runs) {
    uint8_t *text = has_slots(table) ? padded_copy(original, size, lowercase) : NULL;
    if (!text) return -1;
    Scanner scanner = {.text = text, .size = size, .roles = roles};
    Cursor cursor = {text, size, next_line_feed(text, size, 0), .line_ends = runs.line_ends};
    size_t *edges = scanner.edges, total = 0;

    while (scanner.at < size) {
        scan_window(&scanner);
        size_t count = scanner.edge_count / 2;
        if (!intern_runs(table, text, edges, count, runs.ids + total)) {
            free(text);
            return -1;
        }
        for (size_t i = 0; i < count; i++, total++) {
            end_lines_before(&cursor, edges[2 * i], total);
            if (!runs.spans) continue;
            runs.spans[2 * total] = column_of(&cursor, edges[2 * i]);
            runs.spans[2 * total + 1] = column_of(&cursor, edges[2 * i + 1]);
        }
        edges[0] = edges[2 * count]; /* the beginning of an unfinished run, if there is one */
        scanner.edge_count %= 2;
    }
    end_lines_before(&cursor, size, total);
    free(text);
    return (int64_t)total;
}

size_t count_line_feeds(const uint8_t *text, size_t size) {
    size_t count = 0;
    for (size_t at = 0; (at = next_line_feed(text, size, at)) < size; at++) count++;
    return count;
}
