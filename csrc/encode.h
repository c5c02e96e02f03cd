/* A place in a text as a vector, as ntsg/context/space.py describes:
 *
 *   context = norm(norm(sum of the nearby words' bag rows) + sum of four neighbours' slot rows) */
#include "pool.h"

enum { RUN = 6, RUN_COLUMNS = WIDTH < LINE ? 2 : 1 }; /* their sums fill the registers */
enum { SHORTEST_RUN = 3, RUN_REACH = 32 }; /* places, and tokens from the first to the last */
enum { TEXT_AHEAD = 8, SCALES_AHEAD = 3 }; /* places */

/* The rows that make one context. They are listed, and fetched, a place before they are added. */
typedef struct {
    const void *rows[NTSG_MAX_SEGMENT + 1];
    float weights[NTSG_MAX_SEGMENT + 1];
    int count;
} row_list;

/* Without a branch: whether a word counts cannot be predicted. */
INLINE int list_row(row_list *list, int count, const ntsg_byte_rows *table, int32_t id,
                    float weight) {
    int is_row = (uint32_t)id < table->rows;
    id &= -is_row;
    list->rows[count] = table->codes + (int64_t)id * table->width;
    list->weights[count] = weight *= table->scales[id];
    return count + (is_row & (weight != 0));
}

INLINE void fetch_rows(row_list *list, int count, int width) {
    list->count = count;
    for (int i = 0; i < count; i++) prefetch_bytes(list->rows[i], width);
}

/* The word's own repeats are left out: they would be the same under every sense. */
INLINE void list_bag(const ntsg_encode_job *job, int64_t place, row_list *list) {
    int64_t at = job->at[place], begin = job->begin[place], end = job->end[place];
    const float *weight = &job->cue_weight;
    int count = 0;
    if (at < 0) {
        end = end < begin + NTSG_MAX_SEGMENT ? end : begin + NTSG_MAX_SEGMENT;
    } else {
        begin = begin > at - job->reach ? begin : at - job->reach;
        end = end < at + job->reach + 1 ? end : at + job->reach + 1;
        weight = job->profile + (begin - at + job->reach);
    }
    for (int64_t i = begin; i < end; i++, weight += at >= 0) {
        int32_t id = job->ids[i];
        count = list_row(list, count, &job->bag, id | -(id == job->words[place]), *weight);
    }
    fetch_rows(list, count, job->bag.width);
}

/* The two tokens on one side of a place, each a mark, NTSG_MARKS plus a word, or -1. A word's byte
 * has the mark before it in its low four bits, and the mark after it in its high four. */
INLINE void find_side(const ntsg_encode_job *job, int64_t place, const int step, int32_t *slots) {
    int64_t at = job->at[place];
    int32_t words[2], marks[2];
    for (int k = 0; k < 2; k++) {
        int64_t inner = at + k * step, outer = inner + step;
        int has_inner = at >= 0 && job->begin[place] <= inner && inner < job->end[place];
        int has_outer = has_inner && job->begin[place] <= outer && outer < job->end[place];
        words[k] = has_outer && job->ids[outer] >= 0 ? NTSG_MARKS + job->ids[outer] : -1;
        marks[k] = has_inner && job->punctuation ? job->marks[inner] >> (step > 0 ? 4 : 0) & 15 : 0;
    }
    slots[0] = marks[0] ? marks[0] : words[0];
    slots[2] = marks[0] ? words[0] : marks[1] ? marks[1] : words[1];
}

INLINE void list_slots(const ntsg_encode_job *job, int64_t place, row_list *list) {
    int32_t *slots = job->slot_tokens + NTSG_SLOTS * place;
    int count = 0;
    find_side(job, place, -1, slots);
    find_side(job, place, 1, slots + 1);
    for (int k = 0; k < NTSG_SLOTS && job->slots.rows; k++)
        count = list_row(list, count, &job->slots, (int32_t)((uint32_t)slots[k] * NTSG_SLOTS + k), 1);
    fetch_rows(list, count, job->slots.width);
}

/* In running text, the bags of neighbouring places have nearly the same rows. So a run of them is
 * summed together, and each row is fetched and turned into floats once. */
static void add_run(const ntsg_encode_job *job, const float *weight_at, int64_t first, int length) {
    enum { MOST = NTSG_MAX_SEGMENT + RUN_REACH + LINE };
    const int8_t *rows[MOST];
    float scales[MOST], weights[RUN][MOST];
    int32_t ids[MOST], used[MOST], count = 0;
    const int64_t *at = job->at + first, last = at[length - 1];
    int64_t begin = job->begin[first], end = job->end[first];
    begin = begin > at[0] - job->reach ? begin : at[0] - job->reach;
    end = end < last + job->reach + 1 ? end : last + job->reach + 1;
    const int size = end > begin ? (int)(end - begin) : 0, padded = (size + SPAN - 1) & -SPAN;
    for (int i = 0; i < size; i++) {
        int32_t is_row = (uint32_t)job->ids[begin + i] < job->bag.rows;
        ids[i] = job->ids[begin + i] & -is_row;
        scales[i] = job->bag.scales[ids[i]];
        rows[count] = job->bag.codes + (int64_t)ids[i] * job->bag.width;
        used[count] = i;
        count += is_row & (scales[i] != 0);
    }
    for (int i = size; i < padded; i++) ids[i] = 0, scales[i] = 0;
    for (int k = 0; k < RUN && size > 0; k++) {
        const float *weight = weight_at + (begin - at[k < length ? k : 0]);
        const int32_t word = job->words[first + (k < length ? k : 0)];
        int32_t counts[MOST];
        for (int i = 0; i < padded; i++) counts[i] = ids[i] != word;
        for (int i = 0; i < padded; i++) weights[k][i] = weight[i] * scales[i] * (float)counts[i];
    }
    for (int64_t i = end; i < end + 2 * RUN && i < job->end[first]; i++) /* for the next run */
        if ((uint32_t)job->ids[i] < job->bag.rows) {
            prefetch(job->bag.scales + job->ids[i]);
            prefetch_bytes(job->bag.codes + (int64_t)job->ids[i] * job->bag.width, job->bag.width);
        }
    for (int d = 0; d < job->bag.width; d += RUN_COLUMNS * WIDTH) {
        vec sums[RUN][RUN_COLUMNS];
        UNROLL for (int k = 0; k < RUN * RUN_COLUMNS; k++)
            sums[k % RUN][k / RUN] = splat(0);
        for (int i = 0; i < count; i++) {
            vec row[RUN_COLUMNS];
            UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
                row[c] = load_bytes(rows[i] + d + c * WIDTH);
            UNROLL for (int k = 0; k < RUN; k++) UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
                sums[k][c] = muladd(row[c], splat(weights[k][used[i]]), sums[k][c]);
        }
        UNROLL for (int k = 0; k < RUN; k++) UNROLL for (int c = 0; c < RUN_COLUMNS; c++)
            if (k < length) store(job->contexts + (first + k) * job->size + d + c * WIDTH, sums[k][c]);
    }
}

/* How many places from `first` on lie close together in one text. */
INLINE int run_length(const ntsg_encode_job *job, int64_t first) {
    int length = 1;
    while (length < RUN && first + length < job->count && job->at[first] >= 0
           && job->at[first + length] > job->at[first + length - 1]
           && job->at[first + length] <= job->at[first] + RUN_REACH
           && job->begin[first + length] == job->begin[first]
           && job->end[first + length] == job->end[first])
        length++;
    return length;
}

/* Targets may lie anywhere in a corpus, so each step toward their rows would miss the cache. */
INLINE void fetch_ahead(const ntsg_encode_job *job, int64_t place) {
    if (place + TEXT_AHEAD >= job->count) return;
    int64_t far = job->at[place + TEXT_AHEAD], near = job->at[place + SCALES_AHEAD];
    if (far < job->reach) return;
    prefetch_bytes(job->ids + far - job->reach, (2 * job->reach + 1) * sizeof(int32_t));
    prefetch(job->marks + far);
    int64_t begin = job->begin[place + SCALES_AHEAD], end = job->end[place + SCALES_AHEAD];
    for (int64_t i = near - job->reach > begin ? near - job->reach : begin;
         i <= near + job->reach && i < end; i++)
        prefetch(job->bag.scales + job->ids[i]);
}

/* Bring a long vector to length one, and leave a faint one shorter. */
INLINE void soft_normalize(float *vector, int size, float faint) {
    scale_row(vector, 1 / sqrtf(dot(vector, vector, size) + faint * faint), size);
}

INLINE void clear(float *vector, int from, int size) {
    for (int d = from; d < size; d += WIDTH) store(vector + d, splat(0));
}

static void encode(const ntsg_encode_job *shared_job) {
    const ntsg_encode_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    row_list bags[2], slots[2];
    /* A word's weight by its offset from a place, with zeros beyond its reach. */
    float profile[NTSG_MAX_SEGMENT + 2 * RUN_REACH + SPAN] = {0};
    const float *weight_at = profile + RUN_REACH + job->reach;
    memcpy(profile + RUN_REACH, job->profile, (2 * job->reach + 1) * sizeof(float));

    for (int64_t next = 0, summed = 0; next <= job->count; next++) {
        if (next < job->count) {
            int length = next < summed ? 0 : run_length(job, next);
            bags[next % 2].count = 0;
            if (length >= SHORTEST_RUN) {
                add_run(job, weight_at, next, length);
                summed = next + length;
            } else if (length) {
                fetch_ahead(job, next);
                list_bag(job, next, bags + next % 2);
            }
            clear(job->contexts + next * job->size, next < summed ? job->bag.width : 0, job->size);
            list_slots(job, next, slots + next % 2);
        }
        if (next == 0) continue;
        const row_list *bag = bags + (next - 1) % 2, *slot = slots + (next - 1) % 2;
        float *context = job->contexts + (next - 1) * job->size;
        if (bag->count) add_rows_to(context, bag->rows, bag->weights, bag->count, job->bag.width, 1);
        soft_normalize(context, job->bag.width, job->bag_softening);
        if (!job->slots.rows) continue;
        float *tail = context + job->size - job->slots.width;
        add_rows_to(tail, slot->rows, slot->weights, slot->count, job->slots.width, 1);
        soft_normalize(context, job->size, job->context_softening);
    }
}
