/* A hash table of strings, and the tokenizer that feeds it. interner.h describes the functions.
 *
 * A text is split in two passes over a window of bytes. The first finds pieces, which are stretches
 * of letters and digits. The second looks at the gap between each two pieces, and either joins them
 * (as in "don't") or notes the gap's punctuation. The joined pieces are the runs, or raw tokens. */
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
    /* Prose has a new key about every so many bytes. The guess only sets a table's first size. */
    BYTES_PER_KEY = 80,
    MAX_EXPECTED = 1 << 16,
    SLOTS_PER_KEY = 4, /* sparse, since a collision costs a mispredicted branch */
    WINDOW = 1024,     /* bytes scanned before their runs are looked up */
    MAX_EDGES = WINDOW + 16,
    LOOKAHEAD = 8, /* keys between a prefetch and its use */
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

/* Hash a key and take its first bytes. `head` holds the same bytes as `bytes`, but in memory where
 * HEAD_BYTES can be read however short the key is. */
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

static void put_in_slot(Interner *table, size_t id) {
    size_t slot = table->keys[id].hash & table->slot_mask;
    while (table->slots[slot]) slot = (slot + 1) & table->slot_mask;
    table->slots[slot] = (uint32_t)id + 1;
}

static bool grow_keys(Interner *table, size_t min_capacity) {
    size_t capacity = FIRST_CAPACITY;
    while (capacity < min_capacity) capacity *= 2;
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
    for (size_t id = 0; id < table->length; id++) put_in_slot(table, id);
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

static bool has_slots(Interner *table, size_t expected) {
    return table->slots || grow_keys(table, expected);
}

static int32_t insert(Interner *table, const Key *key, const uint8_t *bytes) {
    if (table->length == table->capacity && !grow_keys(table, table->length + 1)) return -1;
    if (key->size >= table->bytes_capacity - table->bytes_used && !grow_bytes(table, key->size))
        return -1;
    size_t id = table->length++;
    table->keys[id] = *key;
    table->offsets[id] = table->bytes_used;
    memcpy(table->bytes + table->bytes_used, bytes, key->size);
    table->bytes_used += key->size;
    put_in_slot(table, id);
    return (int32_t)id;
}

static inline int32_t find(const Interner *table, const Key *key, const uint8_t *bytes) {
    size_t slot = key->hash & table->slot_mask;
    for (; table->slots[slot]; slot = (slot + 1) & table->slot_mask) {
        uint32_t id = table->slots[slot] - 1;
        const Key *known = &table->keys[id];
        uint64_t difference = (known->head[0] ^ key->head[0]) | (known->head[1] ^ key->head[1]) |
                              (known->size ^ key->size);
        if (difference) continue;
        if (key->size > HEAD_BYTES && memcmp(bytes_of(table, id), bytes, key->size)) continue;
        return (int32_t)id;
    }
    return -1;
}

static inline int32_t intern(Interner *table, const Key *key, const uint8_t *bytes) {
    int32_t id = find(table, key, bytes);
    if (id < 0) return insert(table, key, bytes);
    table->keys[id].count += key->count;
    return id;
}

static inline void prefetch_key(const Interner *table, const Key *key) {
    uint32_t slot = table->slots[key->hash & table->slot_mask];
    PREFETCH(&table->keys[slot - (slot != 0)]);
}

/* A look-up misses the cache twice, at the slot and at its key. Start both for later keys. */
static inline void look_ahead(const Interner *table, const Key *next, size_t remaining) {
    if (remaining <= 2 * LOOKAHEAD) return;
    PREFETCH(&table->slots[next[2 * LOOKAHEAD].hash & table->slot_mask]);
    prefetch_key(table, &next[LOOKAHEAD]);
}

void interner_free(Interner *table) {
    free(table->slots);
    free(table->keys);
    free(table->offsets);
    free(table->bytes);
    *table = (Interner){0};
}

static Key describe_unpadded(const uint8_t *bytes, size_t size) {
    uint8_t head[HEAD_BYTES] = {0};
    memcpy(head, bytes, size < HEAD_BYTES ? size : HEAD_BYTES);
    return describe(head, bytes, size);
}

int32_t interner_add(Interner *table, const uint8_t *bytes, size_t size) {
    if (size > UINT32_MAX || !has_slots(table, 1)) return -1;
    Key key = describe_unpadded(bytes, size);
    return intern(table, &key, bytes);
}

int32_t interner_find(const Interner *table, const uint8_t *bytes, size_t size) {
    if (size > UINT32_MAX || !table->slots) return -1;
    Key key = describe_unpadded(bytes, size);
    return find(table, &key, bytes);
}

void interner_find_all(const Interner *table, const Interner *other, int32_t *ids) {
    for (size_t i = 0; i < other->length; i++) {
        if (table->slots) look_ahead(table, &other->keys[i], other->length - i);
        ids[i] = table->slots ? find(table, &other->keys[i], bytes_of(other, i)) : -1;
    }
}

int interner_merge(Interner *table, const Interner *other, int32_t *ids) {
    if (!has_slots(table, 1)) return -1;
    for (size_t i = 0; i < other->length; i++) {
        look_ahead(table, &other->keys[i], other->length - i);
        if ((ids[i] = intern(table, &other->keys[i], bytes_of(other, i))) < 0) return -1;
    }
    return 0;
}

bool interner_holds(const Interner *table, size_t id, const uint8_t *wanted) {
    const uint8_t *bytes = bytes_of(table, id);
    uint8_t any = 0;
    for (size_t i = 0; i < table->keys[id].size; i++) any |= wanted[bytes[i]];
    return any;
}

typedef struct {
    uint64_t head; /* the first bytes as one number, which nearly always decides the order */
    const uint8_t *bytes;
    uint32_t size, index;
} Spelling;

static int compare_spellings(const void *first, const void *second) {
    const Spelling *a = first, *b = second;
    if (a->head != b->head) return (a->head > b->head) - (a->head < b->head);
    int order = memcmp(a->bytes, b->bytes, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

int interner_order(const Interner *table, const int64_t *ids, size_t count, int64_t *order) {
    Spelling *spellings = calloc(count + 1, sizeof *spellings);
    if (!spellings) return -1;
    for (size_t i = 0; i < count; i++) {
        const Key *key = &table->keys[ids[i]];
        spellings[i] = (Spelling){0, bytes_of(table, (size_t)ids[i]), key->size, (uint32_t)i};
        const uint8_t *head = (const uint8_t *)key->head;
        for (int k = 0; k < 8; k++) spellings[i].head = spellings[i].head << 8 | head[k];
    }
    qsort(spellings, count, sizeof *spellings, compare_spellings);
    for (size_t i = 0; i < count; i++) order[i] = spellings[i].index;
    free(spellings);
    return 0;
}

/* ---- Finding pieces: stretches of letters and digits, and single emoji ---- */

typedef struct {
    uint8_t *text; /* followed by HEAD_BYTES zeros, so that no read needs a bounds check */
    const uint8_t *original; /* with its capitals */
    size_t size;
    const uint8_t *kinds, *marks; /* by code point */
} Text;

typedef struct {
    size_t at;
    size_t inside; /* 1 within a piece, else 0 */
    size_t *edges; /* begin, end, begin, ... of the pieces not yet joined */
    size_t edge_count;
} Scanner;

/* A copy with HEAD_BYTES zeros after it. `lowercase` is as `interner_split` describes. */
static uint8_t *padded_copy(const uint8_t *text, size_t size, bool lowercase) {
    uint8_t *copy = malloc(size + HEAD_BYTES);
    if (!copy) return NULL;
    uint8_t shift = lowercase ? 'a' - 'A' : 0;
    for (size_t i = 0; i < size; i++) {
        bool lowered = ((uint8_t)(text[i] - 'A') < 26) & (text[i] != 'I');
        copy[i] = (uint8_t)(text[i] + (lowered ? shift : 0));
    }
    memset(copy + size, 0, HEAD_BYTES);
    for (size_t i = 0; i + 1 < size; i++) {
        const uint8_t *found = memchr(text + i, 'S', size - 1 - i);
        if (!found) break;
        i = (size_t)(found - text);
        if (text[i + 1] == 'S') copy[i] = copy[i + 1] = 'S';
    }
    return copy;
}

static inline bool are_ascii(const uint8_t *eight) { return !(load(eight) & 0x8080808080808080u); }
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

typedef struct {
    uint8_t kind, mark;
    size_t end;
} Character;

static inline Character character_at(const Text *text, size_t at) {
    if (at >= text->size) return (Character){0, 0, at};
    uint32_t code_point = text->original[at];
    size_t width = code_point < 0x80 ? 1 : decode(text->text + at, &code_point);
    return (Character){text->kinds[code_point], text->marks[code_point], at + width};
}

static inline uint8_t kind_before(const Text *text, size_t at) {
    do at--;
    while (at && is_continuation(text->text[at]));
    return character_at(text, at).kind;
}

static inline bool extends(uint8_t kind) { return kind >= EXTEND && kind <= SOFT_HYPHEN; }
static inline bool is_emoji(uint8_t kind) { return kind == EMOJI || kind == FLAG; }
static inline bool is_capital(uint8_t kind) { return kind == CAPITAL || kind == CAPITAL_S; }

static size_t end_of_emoji(const Text *text, Character last) {
    Character next = character_at(text, last.end);
    if (last.kind == FLAG) return next.kind == FLAG ? next.end : last.end;
    while (extends(next.kind) || (last.kind == JOINER && next.kind == EMOJI)) {
        last = next;
        next = character_at(text, last.end);
    }
    return last.end;
}

/* Notes where pieces begin and end in the next window. Every position is stored and only the
 * cursor moves conditionally: a branch at the end of a word is mispredicted nearly every time. */
static void scan_window(Scanner *scanner, const Text *source) {
    const uint8_t *text = source->text, *kinds = source->kinds;
    size_t at = scanner->at, inside = scanner->inside, *edge = scanner->edges + scanner->edge_count;
    size_t stop = source->size - at < WINDOW ? source->size : at + WINDOW;
    while (at < stop) {
        if (stop - at >= 8 && are_ascii(text + at)) {
            for (int i = 0; i < 8; i++, at++) {
                size_t now = kinds[text[at]] / ALPHANUMERIC & 1;
                *edge = at;
                edge += now ^ inside;
                inside = now;
            }
        } else {
            uint32_t code_point;
            size_t width = decode(text + at, &code_point);
            uint8_t kind = kinds[code_point];
            size_t now = extends(kind) ? inside : (kind & ALPHANUMERIC) != 0;
            *edge = at;
            edge += now ^ inside;
            inside = now;
            if (is_emoji(kind) && width > 2) { /* a shorter one would overfill `edges` */
                *edge++ = at;
                *edge++ = at = end_of_emoji(source, (Character){kind, 0, at + width});
            } else {
                at += width;
            }
        }
    }
    if (at == source->size && inside) *edge++ = at;
    scanner->at = at;
    scanner->inside = inside;
    scanner->edge_count = (size_t)(edge - scanner->edges);
}

/* ---- Joining pieces into runs, and noting the punctuation between them ---- */

/* Whether the gap from `at` to `end` is the end of a line, with any blanks around it. */
static bool breaks_line(const Text *text, size_t at, size_t end) {
    bool broken = false;
    for (Character next; at < end; at = next.end) {
        next = character_at(text, at);
        if (next.kind != BLANK && next.kind != LINE_BREAK) return false;
        broken |= next.kind == LINE_BREAK;
    }
    return broken;
}

/* Whether the gap from `at` to `end` lies within a word. `first` is its first character. */
static bool joins(const Text *text, Character first, size_t at, size_t end) {
    uint8_t before = kind_before(text, at), after = character_at(text, end).kind;
    if (!(after & ALPHANUMERIC)) return false;
    bool alone = first.end == end;
    bool letters = before != DIGIT && after != DIGIT, digits = before == DIGIT && after == DIGIT;
    switch (first.kind) {
    case APOSTROPHE:
    case PERIOD: return alone && (letters || digits);
    case MID_LETTER: return alone && letters;
    case MID_NUMBER: return alone && digits;
    case DOUBLE_QUOTE: return alone && before == HEBREW && after == HEBREW;
    case CONNECTOR:
        while (first.kind == CONNECTOR && first.end < end) first = character_at(text, first.end);
        return first.kind == CONNECTOR;
    case PLUS:
        first = character_at(text, first.end);
        return first.kind == PLUS && first.end == end && before != DIGIT && after == DIGIT;
    case HYPHEN:
        return letters && (is_capital(before) || !is_capital(after)) &&
               breaks_line(text, first.end, end);
    default: return before == SOFT_HYPHEN && letters && breaks_line(text, at, end);
    }
}

/* Where a word ends, given that signs may belong to it, as in C++, C# or Na+. `first` is the
 * character at `at`, just after the word's letters. */
static size_t end_of_signs(const Text *text, Character first, size_t at) {
    if ((first.kind != PLUS && first.kind != SHARP) || kind_before(text, at) == DIGIT) return at;
    Character second = character_at(text, first.end);
    if (first.kind == PLUS && second.kind == PLUS) return second.end;
    bool goes_on = second.kind & ALPHANUMERIC || second.kind == PLUS || second.kind == SHARP;
    return goes_on ? at : first.end;
}

typedef struct {
    size_t *edges; /* of the runs not yet looked up; the last of them may still grow */
    size_t count;
    uint8_t *marks; /* of the same runs */
    size_t at;      /* where the last piece ended */
    size_t cased_until; /* where the last run with an apostrophe ended */
    bool can_grow;  /* whether that piece is the letters or digits that end the last run */
    bool awaits_mark;    /* whether the last run is on this line and has no mark after it yet */
    uint8_t latest_mark; /* the last mark since that run, on this line */
    /* For each byte, flags for the positions in a gap at which it rules out the fast path. */
    uint8_t hard[256];
} Joiner;

/* The byte is the whole gap, the first of two bytes, or the last. */
enum { HARD_ALONE = 1, HARD_FIRST = 2, HARD_LAST = 4 };

static inline void note_mark(Joiner *joiner, uint8_t mark) {
    if (joiner->awaits_mark) joiner->marks[joiner->count - 1] |= (uint8_t)(mark << 4);
    joiner->awaits_mark = false;
    joiner->latest_mark = mark;
}

/* A run with an apostrophe within it keeps its capitals, which tell D'Arcy from d'accord. This is
 * called as the last run grows to `end`. */
static void restore_capitals(Joiner *joiner, const Text *text, uint8_t joining_kind, size_t end) {
    size_t from = joiner->edges[2 * joiner->count - 2];
    if (joiner->cased_until > from) from = joiner->cased_until;
    else if (joining_kind != APOSTROPHE) return;
    memcpy(text->text + from, text->original + from, end - from);
    joiner->cased_until = end;
}

/* Read the gap before the piece from `begin` to `end`. Returns whether the piece begins a new run.
 * If not, it has been joined to the last run, or is a possessive s. */
static bool cross_gap(Joiner *joiner, const Text *text, size_t begin, size_t end) {
    size_t at = joiner->at;
    bool possessive = at < begin && end == begin + 1 && (text->text[begin] | 0x20) == 's' &&
                      kind_before(text, begin) == APOSTROPHE;
    if (joiner->can_grow && at < begin) {
        size_t *last = &joiner->edges[2 * joiner->count - 1];
        Character first = character_at(text, at);
        if (!possessive && joins(text, first, at, begin)) {
            restore_capitals(joiner, text, first.kind, end);
            *last = end;
            return false;
        }
        *last = at = end_of_signs(text, first, at);
    }
    for (Character next; at < begin; at = next.end) {
        next = character_at(text, at);
        if (next.mark) {
            note_mark(joiner, possessive && next.end == begin ? POSSESSIVE : next.mark);
        } else if (text->text[at] == '\n') {
            joiner->awaits_mark = false;
            joiner->latest_mark = 0;
        }
    }
    joiner->can_grow = !possessive && !is_emoji(character_at(text, begin).kind);
    return !possessive;
}

/* The fast path, which makes each piece a run for as long as the gaps are simple, and returns how
 * many it took. Nearly all gaps are simple: one or two ASCII characters that cannot join words or
 * end a line. Emoji, which begin with a byte of 0xE2 or more, are left to `cross_gap`. */
static inline size_t take_simple(Joiner *joiner, const Text *text, const size_t *edges,
                                 size_t count) {
    const uint8_t *bytes = text->text, *classes = text->marks, *hard = joiner->hard;
    size_t *runs = joiner->edges + 2 * joiner->count, at = joiner->at, i = 0;
    uint8_t *marks = joiner->marks + joiner->count - 1, before = *marks;
    for (; i < count; i++) {
        size_t begin = edges[2 * i], length = begin - at;
        uint8_t first = bytes[at], last = bytes[begin - 1];
        unsigned flag = length == 1 ? HARD_ALONE : HARD_FIRST;
        if ((length - 1 > 1) | (hard[first] & flag) | (hard[last] & HARD_LAST) |
            (bytes[begin] >= 0xE2))
            break;
        /* The run before the gap gets its first mark, and the run after it the last. If either of
         * the two characters has no mark, a mask puts the other's in its stead without a branch. */
        uint8_t first_mark = classes[first], last_mark = classes[last];
        marks[i] = (uint8_t)(before | (first_mark | (last_mark & -(first_mark == 0))) << 4);
        before = (uint8_t)(last_mark | (first_mark & -(last_mark == 0)));
        runs[2 * i] = begin;
        runs[2 * i + 1] = at = edges[2 * i + 1];
    }
    marks[i] = before;
    joiner->at = at;
    joiner->count += i;
    return i;
}

static void find_hard_bytes(Joiner *joiner, const uint8_t *kinds) {
    memset(joiner->hard, HARD_ALONE | HARD_FIRST | HARD_LAST, sizeof joiner->hard);
    for (size_t c = 0; c < 0x80; c++) {
        uint8_t kind = kinds[c];
        if (kind == PERIOD || kind == MID_NUMBER || kind == MID_LETTER || kind == DOUBLE_QUOTE)
            joiner->hard[c] = HARD_ALONE;
        else if (kind == BLANK || kind == HYPHEN || (!kind && c != '\n'))
            joiner->hard[c] = 0;
    }
}

static void join_pieces(Joiner *joiner, const Text *text, const size_t *edges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (joiner->can_grow) i += take_simple(joiner, text, edges + 2 * i, count - i);
        if (i == count) break;
        size_t begin = edges[2 * i], end = edges[2 * i + 1];
        if (cross_gap(joiner, text, begin, end)) {
            size_t run = joiner->count++;
            joiner->edges[2 * run] = begin;
            joiner->edges[2 * run + 1] = end;
            joiner->marks[run] = joiner->latest_mark;
            joiner->latest_mark = 0;
            joiner->awaits_mark = true;
        }
        joiner->at = end;
    }
}

/* ---- Splitting text ---- */

static bool intern_runs(Interner *table, const uint8_t *text, const size_t *edges, size_t count,
                        int32_t *ids) {
    Key keys[MAX_EDGES / 2];
    for (size_t i = 0; i < count; i++) {
        size_t begin = edges[2 * i], size = edges[2 * i + 1] - begin;
        if (size > UINT32_MAX) return false;
        keys[i] = describe(text + begin, text + begin, size);
        PREFETCH(&table->slots[keys[i].hash & table->slot_mask]);
    }
    for (size_t i = 0; i < count; i++) prefetch_key(table, &keys[i]);
    for (size_t i = 0; i < count; i++)
        if ((ids[i] = intern(table, &keys[i], text + edges[2 * i])) < 0) return false;
    return true;
}

/* Which runs have a capital cannot be predicted, so this has no branch on it. */
static void note_capitals(const Text *text, const size_t *edges, size_t count, uint8_t *marks) {
    static const uint8_t INCREASE[16] = {
        [NO_MARK] = CAPITAL_AFTER_NO_MARK - NO_MARK,
        [COMMA] = CAPITAL_AFTER_COMMA - COMMA,
        [SENTENCE_END] = CAPITAL_AFTER_SENTENCE_END - SENTENCE_END,
    };
    const uint8_t *original = text->original, *kinds = text->kinds;
    for (size_t i = 0; i < count; i++) {
        uint8_t first = original[edges[2 * i]], mark = marks[i];
        uint8_t kind = first < 0x80 ? kinds[first] : character_at(text, edges[2 * i]).kind;
        marks[i] =
            (uint8_t)(mark + INCREASE[mark & 15] * ((kind == CAPITAL) | (kind == CAPITAL_S)));
    }
}

/* Follows the scanner, to say which line a run is on and at which character. */
typedef struct {
    const uint8_t *text;
    size_t size, line_feed; /* the next one, or `size` */
    size_t continuation; /* the next byte that continues a character, or `size` */
    size_t origin; /* where the line begins, plus the number of such bytes since then */
    int64_t *line_ends;
} Cursor;

static size_t next_line_feed(const uint8_t *text, size_t size, size_t from) {
    const uint8_t *found = memchr(text + from, '\n', size - from);
    return found ? (size_t)(found - text) : size;
}

/* The text must be padded, as a `Text`'s is. */
static size_t next_continuation(const uint8_t *text, size_t size, size_t at) {
    for (; at < size && !is_continuation(text[at]); at++)
        while (at < size && are_ascii(text + at + 1)) at += 8;
    return at < size ? at : size;
}

/* Positions must not fall from one call to the next. */
static inline int64_t column_of(Cursor *cursor, size_t position) {
    for (; cursor->continuation < position; cursor->origin++)
        cursor->continuation =
            next_continuation(cursor->text, cursor->size, cursor->continuation + 1);
    return (int64_t)(position - cursor->origin);
}

static inline void end_lines_before(Cursor *cursor, size_t position, size_t runs) {
    while (cursor->line_feed < position) {
        *cursor->line_ends++ = (int64_t)runs;
        size_t begin = cursor->origin = cursor->line_feed + 1;
        if (cursor->continuation < begin)
            cursor->continuation = next_continuation(cursor->text, cursor->size, begin);
        cursor->line_feed = next_line_feed(cursor->text, cursor->size, begin);
    }
}

int64_t interner_split(Interner *table, const uint8_t *original, size_t size,
                       const uint8_t *classes, bool lowercase, Runs runs) {
    size_t expected = size / BYTES_PER_KEY < MAX_EXPECTED ? size / BYTES_PER_KEY : MAX_EXPECTED;
    uint8_t *copy = has_slots(table, expected) ? padded_copy(original, size, lowercase) : NULL;
    if (!copy) return -1;
    Text text = {copy, original, size, classes, classes + CODE_POINTS};
    size_t pieces[MAX_EDGES], edges[MAX_EDGES], total = 0;
    Scanner scanner = {.edges = pieces};
    Joiner joiner = {.edges = edges, .marks = runs.marks};
    find_hard_bytes(&joiner, classes);
    Cursor cursor = {copy, size, next_line_feed(copy, size, 0), .line_ends = runs.line_ends};
    cursor.continuation = runs.spans ? next_continuation(copy, size, 0) : size;

    while (scanner.at < size) {
        scan_window(&scanner, &text);
        join_pieces(&joiner, &text, pieces, scanner.edge_count / 2);
        /* Keep the beginning of an unfinished piece, if there is one. */
        if (scanner.edge_count % 2) pieces[0] = pieces[scanner.edge_count - 1];
        scanner.edge_count %= 2;

        /* The last run may still grow, so it waits for the next window if there is one. */
        size_t count = joiner.count;
        if (scanner.at == size) cross_gap(&joiner, &text, size, size);
        else if (count) count--;
        if (!intern_runs(table, copy, edges, count, runs.ids + total)) {
            free(copy);
            return -1;
        }
        note_capitals(&text, edges, count, joiner.marks);
        bool needs_places = runs.spans || cursor.line_feed < scanner.at;
        for (size_t i = 0; needs_places && i < count; i++) {
            end_lines_before(&cursor, edges[2 * i], total + i);
            if (!runs.spans) continue;
            runs.spans[2 * (total + i)] = column_of(&cursor, edges[2 * i]);
            runs.spans[2 * (total + i) + 1] = column_of(&cursor, edges[2 * i + 1]);
        }
        total += count;
        joiner.count -= count;
        joiner.marks += count;
        memmove(edges, edges + 2 * count, 2 * joiner.count * sizeof *edges);
    }
    end_lines_before(&cursor, size, total);
    free(copy);
    return (int64_t)total;
}

/* ---- Capitals ---- */

/* The character that begins at `at` in a key, which unlike a text has no padding after it. */
static uint32_t code_point_in_key(const uint8_t *key, size_t size, size_t at) {
    if (key[at] < 0x80) return key[at];
    uint8_t padded[4] = {0};
    uint32_t code_point;
    memcpy(padded, key + at, size - at < sizeof padded ? size - at : sizeof padded);
    decode(padded, &code_point);
    return code_point;
}

int interner_token_marks(const Interner *table, const uint8_t *classes, const int32_t *ids,
                         size_t count, uint8_t *marks) {
    enum { HAS_CAPITAL = 1, ENDS_IN_MARK = 2 };
    static const uint8_t MARK_BY_FLAGS[4] = {
        [HAS_CAPITAL] = CAPITAL_AFTER_NO_MARK,
        [HAS_CAPITAL | ENDS_IN_MARK] = CAPITAL_AFTER_PUNCTUATION_TOKEN,
    };
    uint8_t *flags = calloc(table->length + 1, 1), previous = 0;
    if (!flags) return -1;
    for (size_t id = 0; id < table->length; id++) {
        const uint8_t *key = bytes_of(table, id);
        size_t size = table->keys[id].size, last = size - 1;
        if (!size) continue;
        while (last && is_continuation(key[last])) last--;
        bool has_capital = classes[code_point_in_key(key, size, 0)] == CAPITAL;
        bool ends_in_mark = classes[CODE_POINTS + code_point_in_key(key, size, last)];
        flags[id] = (uint8_t)(has_capital * HAS_CAPITAL | ends_in_mark * ENDS_IN_MARK);
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t own = flags[ids[i]];
        marks[i] = MARK_BY_FLAGS[(own & HAS_CAPITAL) | (previous & ENDS_IN_MARK)];
        previous = own;
    }
    free(flags);
    return 0;
}

static inline int8_t find_case(const uint8_t *marks, int64_t at, int64_t begin, int64_t end,
                               int64_t reach) {
    static const int8_t CASE_WITHIN_SENTENCE[16] = {
        [NO_MARK] = -1, [COMMA] = -1, [CAPITAL_AFTER_NO_MARK] = 1, [CAPITAL_AFTER_COMMA] = 1};
    /* Three counters of 21 bits: lower case and capitals within sentences, and all capitals. */
#define LOWER UINT64_C(1)
#define UPPER (LOWER << 21)
#define ANY_CAPITAL (LOWER << 42)
    static const uint64_t COUNTS[16] = {[NO_MARK] = LOWER, [COMMA] = LOWER,
                                        [CAPITAL_AFTER_NO_MARK] = UPPER | ANY_CAPITAL,
                                        [CAPITAL_AFTER_COMMA] = UPPER | ANY_CAPITAL,
                                        [CAPITAL_AFTER_SENTENCE_END] = ANY_CAPITAL,
                                        [CAPITAL_AFTER_PUNCTUATION_TOKEN] = ANY_CAPITAL};
    if (at <= begin || at >= end) return 0;
    uint64_t counts = COUNTS[marks[begin] & 15] & (ANY_CAPITAL | (at - reach <= begin));
    const int64_t stop = end - at > reach ? at + reach + 1 : end;
    for (int64_t i = at - begin > reach ? at - reach : begin + 1; i < stop; i++)
        counts += COUNTS[marks[i] & 15];
    const int own = CASE_WITHIN_SENTENCE[marks[at] & 15], lower = (int)(counts % UPPER);
    const int balance = (int)(counts / UPPER % UPPER) - lower - own;
    const int capitals = (int)(counts / ANY_CAPITAL);
    return (int8_t)(((own > 0) & (lower > 0) & (balance <= 0)) - ((own < 0) & (capitals > 0)));
}

void find_token_cases(const uint8_t *marks, const int64_t *at, const int64_t *begins,
                      const int64_t *ends, size_t count, int64_t reach, int8_t *cases) {
    /* The tokens may lie anywhere in a corpus, so many are fetched together. */
    enum { FETCHED = 32 };
    for (size_t i = 0; i < count; i++) {
        for (size_t k = i + FETCHED; i % FETCHED == 0 && k < i + 2 * FETCHED && k < count; k++) {
            PREFETCH(marks + begins[k]);
            if (at[k] - reach < begins[k] || at[k] + reach >= ends[k]) continue;
            PREFETCH(marks + at[k] - reach);
            PREFETCH(marks + at[k] + reach);
        }
        cases[i] = find_case(marks, at[i], begins[i], ends[i], reach);
    }
}

void locate_positions(const int64_t *starts, size_t start_count, const int64_t *at, size_t count,
                      int64_t *found) {
    /* Several binary searches advance together and without a branch, so that they overlap. */
    enum { SEARCHES = 8 };
    for (size_t first = 0; first < count; first += SEARCHES) {
        const int64_t *low[SEARCHES];
        int64_t sought[SEARCHES];
        for (size_t k = 0; k < SEARCHES; k++)
            low[k] = starts, sought[k] = at[first + k < count ? first + k : first];
        for (size_t left = start_count, half; (half = left / 2) > 0; left -= half)
            for (size_t k = 0; k < SEARCHES; k++)
                low[k] = low[k][half] <= sought[k] ? low[k] + half : low[k];
        for (size_t k = 0; k < SEARCHES && first + k < count; k++)
            found[first + k] = low[k] - starts;
    }
}

/* ---- Checking text as it is read ---- */

size_t count_line_feeds(const uint8_t *text, size_t size) {
    size_t count = 0;
    for (size_t at = 0; (at = next_line_feed(text, size, at)) < size; at++) count++;
    return count;
}

/* The width of a well-formed character, or 0. The ranges are those of Unicode's table 3-7. */
static inline size_t valid_width(const uint8_t *bytes, size_t available) {
    uint8_t lead = bytes[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4 || available < 2) return 0;
    if (lead < 0xE0) return is_continuation(bytes[1]) ? 2 : 0;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (available < 3 || bytes[1] < low || bytes[1] > high || !is_continuation(bytes[2])) return 0;
    if (lead < 0xF0) return 3;
    return available > 3 && is_continuation(bytes[3]) ? 4 : 0;
}

static inline bool are_all_ascii(const uint8_t *bytes) {
    uint64_t any = load(bytes) | load(bytes + 8) | load(bytes + 16) | load(bytes + 24);
    return !(any & 0x8080808080808080u);
}

size_t find_byte_pairs(const uint8_t *text, size_t size, const uint8_t *wanted,
                       int64_t *positions) {
    size_t count = 0;
    for (size_t at = 0; at + 1 < size; at++) {
        if (text[at] < 0x80) {
            while (size - at > 34 && are_all_ascii(text + at + 1)) at += 32;
            while (size - at > 10 && are_ascii(text + at + 1)) at += 8;
        } else if (text[at] >= 0xE0) {
            positions[count] = (int64_t)at;
            count += wanted[text[at] << 8 | text[at + 1]] != 0;
        }
    }
    return count;
}

size_t valid_utf8(const uint8_t *text, size_t size) {
    size_t at = 0;
    for (size_t width = 1; width && at < size; at += width) {
        while (size - at > 32 && are_all_ascii(text + at)) at += 32;
        while (size - at > 8 && are_ascii(text + at)) at += 8;
        width = valid_width(text + at, size - at);
    }
    return at;
}
