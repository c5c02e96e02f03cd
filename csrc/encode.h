/* The context of a target, which is one use of a word in a text, as a vector. ntsg/context/space.py
 * describes the parts:
 *
 *   context = norm(norm(sum of the nearby words' bag rows) + sum of four neighbours' slot rows)
 *
 * Each step is a chain of operations that wait for each other. So it is taken for a whole group of
 * targets before the next step begins, and the CPU overlaps the chains. */
#include "pool.h"

enum {
    ENCODE_GROUP = 24, /* targets, whose contexts stay in the first cache */
    /* A run is a few targets that lie close together in one text. Their bags have nearly the same
     * rows, so they are summed together, and each row is turned into floats once. */
    MIN_RUN = 3,
    MAX_RUN = 6,
    RUN_REACH = 22, /* tokens from a run's first target to its last, at most */
    STRETCH = 63,   /* tokens that are weighed at once; each has one bit of a mask */
    RUNS_AHEAD = 2, /* runs between prefetching one's rows and adding them */
    /* The vectors of a sum that stay in registers, for each target of a run and for one alone. */
    RUN_COLUMNS = 2,
    LONE_COLUMNS = 10
};

/* Consecutive tokens in the bags of a run, or of a target alone, which is a run of length one. */
typedef struct {
    int32_t ids[STRETCH + 1];            /* an unknown id is replaced by 0 */
    float weights[MAX_RUN][STRETCH + 1]; /* of each token for each target */
    uint64_t used;                       /* a bit for each token that has any weight */
    int64_t first, begin, end;           /* the first target, and the tokens yet to be weighed */
    int length;
} bag_stretch;

/* The weights of a bag's tokens, with room to read a whole stretch from any offset in a run. */
typedef struct {
    float by_offset[RUN_REACH + NTSG_MAX_SEGMENT + RUN_REACH + STRETCH + 1];
    float cues[STRETCH + 1]; /* for a word that is not in its text, to which all weigh the same */
} bag_profile;

INLINE int bag_width(const ntsg_encode_call *call) { return (int)call->tables.bag_codes.columns; }
INLINE int slot_width(const ntsg_encode_call *call) { return (int)call->tables.slot_codes.columns; }

/* The tokens on each side of a target that its bag takes in. */
INLINE int reach_of(const ntsg_encode_call *call) { return (int)(call->tables.profile.rows / 2); }

/* How many targets from `first` on, and before `stop`, are summed together. */
INLINE int run_length(const ntsg_encode_call *call, int64_t first, int64_t stop) {
    const int64_t *at = call->positions.data + first;
    int length = 1;
    /* The difference is unsigned, so that only one branch depends on where a far target lies. */
    while (length < MAX_RUN && first + length < stop && (uint64_t)(at[length] - at[0]) <= RUN_REACH
           && at[length] > at[length - 1] && at[0] >= 0
           && call->begins.data[first + length] == call->begins.data[first]
           && call->ends.data[first + length] == call->ends.data[first])
        length++;
    return length < MIN_RUN ? 1 : length;
}

/* Weigh the next stretch of a run's tokens. A target's own repeats are left out, since they would
 * be the same under every sense. */
INLINE void weigh_stretch(const ntsg_encode_call *call, const bag_profile *profile,
                          bag_stretch *restrict stretch) {
    const int size = (int)larger(smaller(stretch->end - stretch->begin, STRETCH), 0);
    const int padded = (size + LINE - 1) & -LINE;
    const int32_t *ids = call->ids.data + stretch->begin;
    int32_t last_ids[STRETCH + 1];
    float scales[STRETCH + 1];
    if (stretch->begin + padded > call->ids.rows) {
        memset(last_ids, 0, sizeof last_ids);
        ids = memcpy(last_ids, ids, size * sizeof *ids);
    }
    uint64_t used = 0;
    for (int line = 0; line < padded; line += LINE) {
        NO_UNROLL for (int j = 0; j < LINE; j++) {
            const int32_t is_known = is_row(ids[line + j], call->tables.bag_codes.rows);
            stretch->ids[line + j] = ids[line + j] & -is_known;
            scales[line + j] = (float)is_known;
        }
        UNROLL for (int i = line; i < line + LINE; i += WIDTH) {
            vec scale = gather(call->tables.bag_scales.data, stretch->ids + i);
            store(scales + i, scale = mul(scale, load(scales + i)));
            used |= nonzero_lanes(scale) << i;
        }
    }
    /* A short run is filled up with its first target. */
    for (int k = 0; k < (stretch->length > 1 ? MAX_RUN : 1) && size; k++) {
        const int64_t target = stretch->first + (k < stretch->length ? k : 0);
        const int64_t position = call->positions.data[target];
        const int32_t word = call->words.data[target];
        const float *by_token =
            position < 0
                ? profile->cues
                : profile->by_offset + (RUN_REACH + reach_of(call) + stretch->begin - position);
        for (int line = 0; line < padded; line += LINE) {
            float is_other[LINE];
            NO_UNROLL for (int j = 0; j < LINE; j++)
                is_other[j] = (float)(int32_t)(stretch->ids[line + j] != word);
            UNROLL for (int i = line; i < line + LINE; i += WIDTH) {
                vec weight = mul(load(by_token + i), load(scales + i));
                store(stretch->weights[k] + i, mul(weight, load(is_other + i - line)));
            }
        }
    }
    stretch->used = used & ((UINT64_C(1) << size) - 1);
    stretch->begin += size;
}

/* Find the run that begins with the target `first`, and weigh its first stretch. */
INLINE void start_run(const ntsg_encode_call *call, const bag_profile *profile, int64_t first,
                      int64_t stop, bag_stretch *stretch) {
    const int64_t *at = call->positions.data + first;
    const int64_t begin = call->begins.data[first], end = call->ends.data[first];
    stretch->ids[STRETCH] = 0;
    stretch->first = first;
    stretch->length = run_length(call, first, stop);
    stretch->begin = at[0] < 0 ? begin : larger(begin, at[0] - reach_of(call));
    stretch->end = smaller(end, at[0] < 0 ? begin + NTSG_MAX_SEGMENT
                                          : at[stretch->length - 1] + reach_of(call) + 1);
    weigh_stretch(call, profile, stretch);
}

/* Prefetch a stretch's rows, but for those of its first `skipped` tokens. */
INLINE void fetch_rows(const ntsg_encode_call *call, const bag_stretch *stretch, int skipped) {
    for (uint64_t rest = stretch->used >> skipped; rest; rest &= rest - 1) {
        const int64_t id = stretch->ids[skipped + lowest_bit(rest)];
        prefetch_bytes(call->tables.bag_codes.data + id * bag_width(call), bag_width(call));
    }
}

/* Add a stretch's rows to `columns` vectors of each of `targets` contexts. With each row, one of
 * the `upcoming` rows of the `next` stretch is prefetched, so that the wait overlaps arithmetic. */
INLINE void add_stretch_columns(const ntsg_encode_call *call, const bag_stretch *stretch,
                                const bag_stretch *next, uint64_t upcoming, float *contexts,
                                int from, const int targets, const int columns) {
    const int8_t *codes = call->tables.bag_codes.data;
    const int64_t width = bag_width(call);
    vec sums[MAX_RUN][LONE_COLUMNS];
    UNROLL for (int k = 0; k < targets; k++) UNROLL for (int c = 0; c < columns; c++)
        sums[k][c] = splat(0);
    for (uint64_t used = stretch->used; used; used &= used - 1, upcoming &= upcoming - 1) {
        const int i = lowest_bit(used);
        if (targets == 1) { /* the last bit stands for a row when no other is left */
            const int j = lowest_bit(upcoming | UINT64_C(1) << STRETCH);
            UNROLL for (int d = 0; d < columns * WIDTH; d += CACHE_LINE)
                prefetch(codes + next->ids[j] * width + from + d);
        }
        UNROLL for (int c = 0; c < columns; c++) {
            vec row = load_bytes(codes + stretch->ids[i] * width + from + c * WIDTH);
            UNROLL for (int k = 0; k < targets; k++)
                sums[k][c] = muladd(row, splat(stretch->weights[k][i]), sums[k][c]);
        }
    }
    UNROLL for (int k = 0; k < targets; k++) UNROLL for (int c = 0; c < columns; c++) {
        float *sum = contexts + k * call->tables.size + from + c * WIDTH;
        if (k < stretch->length) store(sum, add(load(sum), sums[k][c]));
    }
}

INLINE void add_stretch(const ntsg_encode_call *call, const bag_stretch *stretch,
                        const bag_stretch *next, float *contexts) {
    const int width = bag_width(call);
    int d = 0;
#define ADD_COLUMNS(targets, columns)                                                              \
    for (; d + (columns) * WIDTH <= width; d += (columns) * WIDTH)                                 \
    add_stretch_columns(call, stretch, next, next->used, contexts, d, targets, columns)
    if (stretch->length > 1) {
        /* In running text, only the last few rows of a run are new. */
        fetch_rows(call, next, (int)smaller(2 * reach_of(call), STRETCH));
        ADD_COLUMNS(MAX_RUN, RUN_COLUMNS);
        ADD_COLUMNS(MAX_RUN, 1);
    } else {
        ADD_COLUMNS(1, LONE_COLUMNS);
        ADD_COLUMNS(1, 8);
        ADD_COLUMNS(1, 4);
        ADD_COLUMNS(1, 1);
    }
#undef ADD_COLUMNS
}

/* The two tokens on one side of a target, each a mark, NTSG_MARKS plus a word, or -1. A word's byte
 * has the mark before it in its low four bits, and the mark after it in its high four. The codes
 * from 12 up are marks before a capital, which a context ignores: see ntsg/backends/runs.py. */
INLINE void find_side(const ntsg_encode_call *call, int64_t target, const int step,
                      int32_t *slots) {
    static const uint8_t PUNCTUATION[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 2, 1, 0};
    int64_t position = call->positions.data[target];
    const int64_t begin = call->begins.data[target], end = call->ends.data[target];
    const int32_t *ids = call->ids.data;
    int32_t words[2], marks[2];
    UNROLL for (int k = 0; k < 2; k++) {
        int64_t inner = position + k * step, outer = inner + step;
        int has_inner = position >= 0 && begin <= inner && inner < end;
        int has_outer = has_inner && begin <= outer && outer < end;
        words[k] = has_outer && ids[outer] >= 0 ? NTSG_MARKS + ids[outer] : -1;
        int has_mark = has_inner && call->tables.punctuation;
        marks[k] = has_mark ? PUNCTUATION[(call->marks.data[inner] >> (step > 0 ? 4 : 0)) & 15] : 0;
    }
    /* Punctuation takes a slot, and pushes the word behind it into the next. Masks make the choice,
     * since a branch would often be mispredicted. */
    const int32_t second = marks[1] | (words[1] & -!marks[1]);
    slots[0] = marks[0] | (words[0] & -!marks[0]);
    slots[2] = second ^ ((second ^ words[0]) & -!!marks[0]);
}

/* A slot that is empty, or has a word without a row, takes row 0 at the weight zero. */
INLINE void list_slots(const ntsg_encode_call *call, int64_t target, const void **rows,
                       float *weights) {
    int32_t slots[NTSG_SLOTS];
    find_side(call, target, -1, slots);
    find_side(call, target, 1, slots + 1);
    UNROLL for (int k = 0; k < NTSG_SLOTS; k++) {
        call->slot_tokens.data[NTSG_SLOTS * target + k] = slots[k];
        if (!call->tables.slot_codes.rows) continue;
        int32_t id = (int32_t)((uint32_t)slots[k] * NTSG_SLOTS + k);
        const int32_t is_known = is_row(id, call->tables.slot_codes.rows);
        id &= -is_known;
        rows[k] = call->tables.slot_codes.data + (int64_t)id * slot_width(call);
        weights[k] = call->tables.slot_scales.data[id] * (float)is_known;
        prefetch(rows[k]);
        prefetch((const int8_t *)rows[k] + slot_width(call) - 1);
    }
}

/* Targets may lie anywhere in a corpus, so their text would miss the cache and the table of pages.
 * A group's texts are fetched together, since the CPU can look up several pages at once. */
INLINE void fetch_text(const ntsg_encode_call *call, int64_t target) {
    const int64_t position = call->positions.data[smaller(target, call->words.rows - 1)];
    if (position < reach_of(call)) return;
    prefetch_bytes(call->ids.data + position - reach_of(call),
                   (2 * reach_of(call) + LINE / 2) * sizeof(int32_t));
    prefetch(call->marks.data + position);
}

/* Bring each long vector to length one. One that is short beside `softening` stays shorter, since
 * it carries little evidence. */
INLINE void soft_normalize(float *vectors, int count, int size, float softening) {
    float factors[ENCODE_GROUP];
    for (int k = 0; k < count; k++) factors[k] = dot(vectors + k * size, vectors + k * size, size);
    for (int k = 0; k < count; k++) factors[k] = 1 / sqrtf(factors[k] + softening * softening);
    for (int k = 0; k < count; k++) scale_row(vectors + k * size, factors[k], size);
}

static void encode(const void *arguments, void *scratch) {
    const ntsg_encode_call copy = *(const ntsg_encode_call *)arguments, *call = &copy;
    const int size = call->tables.size;
    const int64_t group = smaller(ENCODE_GROUP, call->contexts.rows);
    bag_stretch stretches[ENCODE_GROUP];
    bag_profile profile = {0};
    memcpy(profile.by_offset + RUN_REACH, call->tables.profile.data,
           call->tables.profile.rows * sizeof(float));
    for (int i = 0; i <= STRETCH; i++) profile.cues[i] = call->tables.cue_weight;

    for (int64_t first = 0; first < call->words.rows; first += group) {
        const int count = (int)smaller(group, call->words.rows - first);
        const int64_t stop = first + count;
        float *contexts = call->contexts.data + (call->codes.data ? 0 : first * size);
        const void *slot_rows[ENCODE_GROUP][NTSG_SLOTS];
        float slot_weights[ENCODE_GROUP][NTSG_SLOTS];
        memset(contexts, 0, count * size * sizeof(float));

        int runs = 0;
        for (int64_t target = first; target < stop; target += stretches[runs++].length)
            start_run(call, &profile, target, stop, stretches + runs);
        for (int k = 0; k < RUNS_AHEAD && k < runs; k++) fetch_rows(call, stretches + k, 0);
        for (int k = 0; k < count; k++) list_slots(call, first + k, slot_rows[k], slot_weights[k]);
        for (int k = 0; k < count; k++) fetch_text(call, stop + k);
        for (int run = 0; run < runs; run++) {
            bag_stretch *stretch = stretches + run;
            const bag_stretch *next = stretches + smaller(run + RUNS_AHEAD, runs - 1);
            for (;; weigh_stretch(call, &profile, stretch)) {
                add_stretch(call, stretch, next, contexts + (stretch->first - first) * size);
                if (stretch->begin >= stretch->end) break;
            }
        }
        soft_normalize(contexts, count, size, call->tables.bag_softening);

        if (call->tables.slot_codes.rows) {
            for (int k = 0; k < count; k++)
                add_rows_to(contexts + (k + 1) * size - slot_width(call), slot_rows[k],
                            slot_weights[k], NTSG_SLOTS, slot_width(call), 1);
            soft_normalize(contexts, count, size, call->tables.context_softening);
        }
        for (int d = 0; call->codes.data && d < count * size; d += WIDTH)
            store_bytes(call->codes.data + first * size + d,
                        mul(load(contexts + d), splat(NTSG_CONTEXT_STEPS)));
    }
}
