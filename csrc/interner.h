/* Gives each distinct byte string a number, and counts how often it was seen.
 *
 * Nothing here knows Unicode's properties: the caller gives each character's class.
 * Threads may share a table while none changes it. A zeroed `Interner` is an empty table. Functions
 * that add keys return -1 when out of memory or of 32-bit ids, and leave the table valid. */
#ifndef NTSG_INTERNER_H
#define NTSG_INTERNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CODE_POINTS = 0x110000, HEAD_BYTES = 16 };

/* What a character does in a word. ntsg/backends/runs.py has the same kinds, and states as one
 * pattern how they make runs, which are the raw tokens. The kinds that can begin a run are those
 * with the bit ALPHANUMERIC. */
enum {
    ALPHANUMERIC = 0x40,
    LETTER = 'a', CAPITAL = 'A', SMALL_S = 's', CAPITAL_S = 'S', HEBREW = 'h', DIGIT = 'd',
    EXTEND = '1', JOINER = '2', SOFT_HYPHEN = '3', EMOJI = '4', FLAG = '5',
    APOSTROPHE = '\'', PERIOD = '.', MID_LETTER = ':', MID_NUMBER = ',', CONNECTOR = '=',
    DOUBLE_QUOTE = '"', PLUS = '+', SHARP = '#', HYPHEN = '-', LINE_BREAK = '/', BLANK = ' ',
};
/* Of the marks, which are classes of punctuation, those that this code names. */
enum { NO_MARK = 0, SENTENCE_END = 1, COMMA = 2, POSSESSIVE = 10 };
/* For a run that begins with a capital, these take the place of the mark before it. */
enum {
    CAPITAL_AFTER_NO_MARK = 12, CAPITAL_AFTER_COMMA = 13, CAPITAL_AFTER_SENTENCE_END = 14,
    CAPITAL_AFTER_PUNCTUATION_TOKEN = 15,
};

/* Half a cache line, and all that a look-up touches unless the key is longer than its head. */
typedef struct {
    uint64_t head[HEAD_BYTES / 8]; /* the first bytes, padded with zeros */
    uint32_t size, hash;
    int64_t count;
} Key;

typedef struct {
    uint32_t *slots; /* open addressing: id + 1, or 0 when free */
    size_t slot_mask;
    Key *keys;       /* (capacity,) by id */
    size_t *offsets; /* (capacity,) where each key begins in `bytes` */
    size_t length, capacity;
    uint8_t *bytes;
    size_t bytes_used, bytes_capacity;
} Interner;

/* Where `interner_split` writes. A text of n bytes holds at most (n + 1) / 2 runs. */
typedef struct {
    int32_t *ids;       /* (runs,) */
    uint8_t *marks;     /* (runs,) the nearest mark before each, and 16 times the nearest after */
    int64_t *line_ends; /* (line feeds,) the number of runs before each */
    int64_t *spans;     /* (runs, 2) in characters from the start of the line; may be NULL */
} Runs;

void interner_free(Interner *table);

/* Counts one key and returns its id. */
int32_t interner_add(Interner *table, const uint8_t *key, size_t size);

/* The id of a key, or -1 if the table lacks it. */
int32_t interner_find(const Interner *table, const uint8_t *key, size_t size);

/* ids: (other->length,) what `interner_find` gives for each key of `other`. */
void interner_find_all(const Interner *table, const Interner *other, int32_t *ids);

/* Adds every key of `other` with its count. ids: (other->length,) their ids in `table`. */
int interner_merge(Interner *table, const Interner *other, int32_t *ids);

/* Writes the indices into `ids` that sort them by their keys' bytes, as an argsort does. */
int interner_order(const Interner *table, const int64_t *ids, size_t count, int64_t *order);

/* Counts the runs of a UTF-8 text and returns how many there were. Malformed bytes are safe.
 * classes: (2, CODE_POINTS) each character's kind, then its mark. `lowercase` applies to A-Z only,
 * and spares I and SS, whose lower case depends on the language, and runs with an apostrophe. */
int64_t interner_split(Interner *table, const uint8_t *text, size_t size, const uint8_t *classes,
                       bool lowercase, Runs runs);

/* The marks of tokens that came ready made, as `DictInterner.token_marks` describes them. The ids
 * must be the table's. */
int interner_token_marks(const Interner *table, const uint8_t *classes, const int32_t *ids,
                         size_t count, uint8_t *marks);

/* What the case of each token at `at` shows, judged by the marks of its text within `reach` tokens.
 * `plain_find_cases` in ntsg/backends/interner.py gives the rule. The reach is less than 2^19. */
void find_token_cases(const uint8_t *marks, const int64_t *at, const int64_t *begins,
                      const int64_t *ends, size_t count, int64_t reach, int8_t *cases);

/* The last of the rising `starts` that each position has reached, or the first if none. */
void locate_positions(const int64_t *starts, size_t start_count, const int64_t *at, size_t count,
                      int64_t *found);

/* Writes each position of a byte from 0xE0 up that `wanted`, (256, 256), marks together with the
 * byte after it, and returns their number, which is less than `size`. */
size_t find_byte_pairs(const uint8_t *text, size_t size, const uint8_t *wanted, int64_t *positions);

size_t count_line_feeds(const uint8_t *text, size_t size);

/* The size of the longest prefix that is well-formed UTF-8 and ends with a whole character. */
size_t valid_utf8(const uint8_t *text, size_t size);

/* Whether a key has any of the bytes that `wanted`, (256,), marks. */
bool interner_holds(const Interner *table, size_t id, const uint8_t *wanted);

#endif
