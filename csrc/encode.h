/* The context of a target, which is one use of a word in a text, as a vector. ntsg/context/space.py
 * describes the parts:
 *
 *   context = norm(norm(sum of the nearby words' bag rows) + sum of four neighbours' slot rows) */
#include "pool.h"

/* A run is a few targets that lie close together in one text. */
enum {
    MIN_RUN = 3,
    MAX_RUN = 6,
    RUN_COLUMNS = WIDTH < LINE ? 2 : 1, /* vectors for each target, which fill the registers */
    RUN_REACH = 32                      /* tokens from a run's first target to its last, at most */
};
enum { TEXT_AHEAD = 8, SCALES_AHEAD = 3 }; /* targets between prefetching these and using them */

/* The rows that make one context. They are listed and prefetched while the previous target's rows
 * are being added. */
typedef struct {
    const void *rows[NTSG_MAX_SEGMENT + 1];
    float weights[NTSG_MAX_SEGMENT + 1];
    int count;
} row_list;

INLINE int bag_width(const ntsg_encode_call *call) { return (int)call->tables.bag_codes.columns; }
INLINE int slot_width(const ntsg_encode_call *call) { return (int)call->tables.slot_codes.columns; }

/* The tokens on each side of a target that its bag takes in. */
INLINE int reach_of(const ntsg_encode_call *call) { return (int)(call->tables.profile.rows / 2); }

/* Append a row unless its id is unknown or its weight is zero, and return the new count. Which
 * words those are cannot be predicted, so the row is always written and only the count differs. */
INLINE int list_row(row_list *list, int count, const ntsg_int8s *codes, const float *scales,
                    int32_t id, float weight) {
    int is_known = is_row(id, codes->rows);
    id &= -is_known; /* an unknown id reads row 0 */
    weight *= scales[id];
    list->rows[count] = codes->data + id * codes->columns;
    list->weights[count] = weight;
    return count + (is_known & (weight != 0));
}

INLINE void fetch_rows(row_list *list, int count, int width) {
    list->count = count;
    for (int i = 0; i < count; i++) prefetch_bytes(list->rows[i], width);
}

/* The word's own repeats are left out: they would be the same under every sense. */
INLINE void list_bag(const ntsg_encode_call *call, int64_t target, row_list *list) {
    const int64_t position = call->positions.data[target];
    int64_t begin = call->begins.data[target], end = call->ends.data[target];
    const float *weight = &call->tables.cue_weight;
    int count = 0;
    if (position < 0) { /* the word is not in its text, so all of the text's words weigh the same */
        end = smaller(end, begin + NTSG_MAX_SEGMENT);
    } else {
        begin = larger(begin, position - reach_of(call));
        end = smaller(end, position + reach_of(call) + 1);
        weight = call->tables.profile.data + (begin - position + reach_of(call));
    }
    for (int64_t i = begin; i < end; i++, weight += position >= 0) {
        int32_t id = call->ids.data[i];
        id |= -(id == call->words.data[target]); /* makes a repeat -1 */
        count = list_row(list, count, &call->tables.bag_codes, call->tables.bag_scales.data, id,
                         *weight);
    }
    fetch_rows(list, count, bag_width(call));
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
    for (int k = 0; k < 2; k++) {
        int64_t inner = position + k * step, outer = inner + step;
        int has_inner = position >= 0 && begin <= inner && inner < end;
        int has_outer = has_inner && begin <= outer && outer < end;
        words[k] = has_outer && ids[outer] >= 0 ? NTSG_MARKS + ids[outer] : -1;
        int has_mark = has_inner && call->tables.punctuation;
        marks[k] = has_mark ? PUNCTUATION[(call->marks.data[inner] >> (step > 0 ? 4 : 0)) & 15] : 0;
    }
    /* Punctuation takes a slot, and pushes the word behind it into the next. */
    slots[0] = marks[0] ? marks[0] : words[0];
    slots[2] = marks[0] ? words[0] : marks[1] ? marks[1] : words[1];
}

INLINE void list_slots(const ntsg_encode_call *call, int64_t target, row_list *list) {
    int32_t *slots = call->slot_tokens.data + NTSG_SLOTS * target;
    int count = 0;
    find_side(call, target, -1, slots);
    find_side(call, target, 1, slots + 1);
    for (int k = 0; k < NTSG_SLOTS && call->tables.slot_codes.rows; k++) {
        int32_t id = (int32_t)((uint32_t)slots[k] * NTSG_SLOTS + k); /* negative if it is empty */
        count =
            list_row(list, count, &call->tables.slot_codes, call->tables.slot_scales.data, id, 1);
    }
    fetch_rows(list, count, slot_width(call));
}

/* In running text, the bags of neighbouring targets have nearly the same rows. So a run of them is
 * summed together, and each row is fetched and turned into floats once. */
static void add_run(const ntsg_encode_call *call, const float *weight_at, int64_t first,
                    int length) {
    enum { MAX_TOKENS = NTSG_MAX_SEGMENT + RUN_REACH + LINE };
    const int8_t *rows[MAX_TOKENS];
    float scales[MAX_TOKENS], weights[MAX_RUN][MAX_TOKENS];
    int32_t ids[MAX_TOKENS], used[MAX_TOKENS], count = 0;
    const int64_t *position = call->positions.data + first, last = position[length - 1];
    int64_t begin = call->begins.data[first], end = call->ends.data[first];
    begin = larger(begin, position[0] - reach_of(call));
    end = smaller(end, last + reach_of(call) + 1);
    const int size = end > begin ? (int)(end - begin) : 0, padded = (size + SPAN - 1) & -SPAN;
    /* List the rows of all the tokens that the run reaches. */
    for (int i = 0; i < size; i++) {
        int32_t is_known = is_row(call->ids.data[begin + i], call->tables.bag_codes.rows);
        ids[i] = call->ids.data[begin + i] & -is_known;
        scales[i] = call->tables.bag_scales.data[ids[i]];
        rows[count] = call->tables.bag_codes.data + (int64_t)ids[i] * bag_width(call);
        used[count] = i;
        count += is_known & (scales[i] != 0);
    }
    for (int i = size; i < padded; i++) ids[i] = 0, scales[i] = 0;
    /* Weigh each token for each target. A short run is filled up with its first target. */
    for (int k = 0; k < MAX_RUN && size > 0; k++) {
        const float *weight = weight_at + (begin - position[k < length ? k : 0]);
        const int32_t word = call->words.data[first + (k < length ? k : 0)];
        int32_t is_other_word[MAX_TOKENS];
        for (int i = 0; i < padded; i++) is_other_word[i] = ids[i] != word;
        for (int i = 0; i < padded; i++)
            weights[k][i] = weight[i] * scales[i] * (float)is_other_word[i];
    }
    /* Prefetch the rows that the next run will add. */
    for (int64_t i = end; i < end + 2 * MAX_RUN && i < call->ends.data[first]; i++)
        if (is_row(call->ids.data[i], call->tables.bag_codes.rows)) {
            prefetch(call->tables.bag_scales.data + call->ids.data[i]);
            int64_t offset = (int64_t)call->ids.data[i] * bag_width(call);
            prefetch_bytes(call->tables.bag_codes.data + offset, bag_width(call));
        }
    /* Multiply the weights by the rows, a few columns at a time. */
    for (int d = 0; d < bag_width(call); d += RUN_COLUMNS * WIDTH) {
        vec sums[MAX_RUN][RUN_COLUMNS];
        UNROLL for (int k = 0; k < MAX_RUN * RUN_COLUMNS; k++)
            sums[k % MAX_RUN][k / MAX_RUN] = splat(0);
        for (int i = 0; i < count; i++) {
            vec row[RUN_COLUMNS];
            UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
                row[c] = load_bytes(rows[i] + d + c * WIDTH);
            UNROLL for (int k = 0; k < MAX_RUN; k++) UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
                sums[k][c] = muladd(row[c], splat(weights[k][used[i]]), sums[k][c]);
        }
        UNROLL for (int k = 0; k < MAX_RUN; k++) UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
            if (k < length)
                store(call->contexts.data + (first + k) * call->tables.size + d + c * WIDTH,
                      sums[k][c]);
    }
}

/* How many targets from `first` on lie close together in one text. */
INLINE int run_length(const ntsg_encode_call *call, int64_t first) {
    int length = 1;
    while (length < MAX_RUN && first + length < call->words.rows && call->positions.data[first] >= 0
           && call->positions.data[first + length] > call->positions.data[first + length - 1]
           && call->positions.data[first + length] <= call->positions.data[first] + RUN_REACH
           && call->begins.data[first + length] == call->begins.data[first]
           && call->ends.data[first + length] == call->ends.data[first])
        length++;
    return length;
}

/* Targets may lie anywhere in a corpus, so each step toward their rows would miss the cache. */
INLINE void fetch_ahead(const ntsg_encode_call *call, int64_t target) {
    if (target + TEXT_AHEAD >= call->words.rows) return;
    int64_t far = call->positions.data[target + TEXT_AHEAD];
    int64_t near = call->positions.data[target + SCALES_AHEAD];
    if (far < reach_of(call)) return;
    prefetch_bytes(call->ids.data + far - reach_of(call),
                   (2 * reach_of(call) + 1) * sizeof(int32_t));
    prefetch(call->marks.data + far);
    int64_t begin = call->begins.data[target + SCALES_AHEAD];
    int64_t end = call->ends.data[target + SCALES_AHEAD];
    for (int64_t i = larger(begin, near - reach_of(call)); i <= near + reach_of(call) && i < end;
         i++)
        prefetch(call->tables.bag_scales.data + call->ids.data[i]);
}

/* Bring a long vector to length one. One that is short beside `softening` stays shorter, since
 * it carries little evidence. */
INLINE void soft_normalize(float *vector, int size, float softening) {
    scale_row(vector, 1 / sqrtf(dot(vector, vector, size) + softening * softening), size);
}

INLINE void clear(float *vector, int from, int size) {
    for (int d = from; d < size; d += WIDTH) store(vector + d, splat(0));
}

static void encode(const void *arguments, void *scratch) {
    const ntsg_encode_call copy = *(const ntsg_encode_call *)arguments, *call = &copy;
    row_list bags[2], slots[2];
    /* A word's weight by its offset from a target, with zeros beyond its reach. */
    float profile[NTSG_MAX_SEGMENT + 2 * RUN_REACH + SPAN] = {0};
    const float *weight_at = profile + RUN_REACH + reach_of(call);
    memcpy(profile + RUN_REACH, call->tables.profile.data,
           (2 * reach_of(call) + 1) * sizeof(float));

    /* Each turn lists the rows of target `next`, and then adds up those of the target before it.
     * The targets before `summed` belong to a run, whose bags are already complete. */
    for (int64_t next = 0, summed = 0; next <= call->words.rows; next++) {
        if (next < call->words.rows) {
            int length = next < summed ? 0 : run_length(call, next);
            bags[next % 2].count = 0;
            if (length >= MIN_RUN) {
                add_run(call, weight_at, next, length);
                summed = next + length;
            } else if (length) {
                fetch_ahead(call, next);
                list_bag(call, next, bags + next % 2);
            }
            clear(call->contexts.data + next * call->tables.size,
                  next < summed ? bag_width(call) : 0, call->tables.size);
            list_slots(call, next, slots + next % 2);
        }
        if (next == 0) continue;
        const row_list *bag = bags + (next - 1) % 2, *slot = slots + (next - 1) % 2;
        float *context = call->contexts.data + (next - 1) * call->tables.size;
        if (bag->count)
            add_rows_to(context, bag->rows, bag->weights, bag->count, bag_width(call), 1);
        soft_normalize(context, bag_width(call), call->tables.bag_softening);
        if (!call->tables.slot_codes.rows) continue;
        float *tail = context + call->tables.size - slot_width(call);
        add_rows_to(tail, slot->rows, slot->weights, slot->count, slot_width(call), 1);
        soft_normalize(context, call->tables.size, call->tables.context_softening);
    }
}
