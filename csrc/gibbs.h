/* Collapsed Gibbs sampling for LDA, exact and dense:
 *
 *   Pr(t) ~ (word_topic[w][t] + beta) * (in_document[t] + alpha) / (totals[t] + words * beta)
 *                                       '------------------ coefficient[t] ------------------'
 *
 * Each draw waits for the one before it in its document, so a thread samples several documents
 * in turn and the CPU overlaps them. */
#include "counts.h"
#include "random.h"

/* How a sweep is laid out. It is a constant where it is used, so that the loops unroll. */
typedef struct {
    int cursors; /* documents that are sampled in turn */
    int span;    /* vectors of weights from one stored running sum to the next */
} layout;

/* With few topics, time goes into waiting, which many cursors hide. With many topics, it goes into
 * moving rows through the L1 cache, so as little else as possible is kept there. */
#define NARROW_ROWS (layout){8, 1}
#define WIDE_ROWS (layout){4, 4}
enum { MAX_CURSORS = 8, MIN_WIDE_ROW = 384 };
enum { MAX_WORDS_AHEAD = 3, MAX_COUNTS_AHEAD = 6144 }; /* that are prefetched and not yet used */
enum { GROUP = 4 }; /* cursors whose steps are interleaved; more would not fit the registers */
#define EACH_IN_GROUP UNROLL for (int i = 0; i < GROUP; i++)

/* A token that is not a stop word. */
typedef struct {
    uint16_t *counts; /* its word's row */
    uint16_t position, topic;
    int32_t weight; /* in that row: 1, or 0 if the table leaves the token out */
} sampled_token;

/* A document that is being sampled, and how far that has come. */
typedef struct {
    _Alignas(64) float coefficient[NTSG_MAX_TOPICS];
    float in_document[NTSG_MAX_TOPICS];
    float cumulative[LINE + NTSG_MAX_TOPICS]; /* each lane's sum of the weights before each span */
    float lanes[2 * LINE]; /* [LINE - 1] is zero; then the running sum across lanes */
    sampled_token *next, *end;
    uint16_t *tags;
    sampled_token tokens[NTSG_MAX_SEGMENT + MAX_WORDS_AHEAD + 1];
    char stagger[7 * CACHE_LINE]; /* keeps the cursors from competing for the same cache sets */
} cursor;

typedef struct {
    cursor cursors[MAX_CURSORS];
    double totals[NTSG_MAX_TOPICS]; /* with words * beta added */
} sampler;

INLINE int topic_count(const ntsg_gibbs_call *call) { return (int)call->totals.rows; }
INLINE size_t padded_topics(const ntsg_gibbs_call *call) { return call->word_topic.columns; }
INLINE int64_t tokens_left(const cursor *c) { return c->end - c->next; }

static void open_document(const ntsg_gibbs_call *arguments, const double *totals, cursor *c,
                          int64_t begin, int64_t end) {
    const ntsg_gibbs_call copy = *arguments, *call = &copy;
    const int topics = topic_count(call);
    uint16_t *tags = call->tags.data + begin, positions[NTSG_MAX_SEGMENT];
    int64_t length = 0;
    /* The CPU's own prefetching forgets the text between one document and the next. */
    for (int64_t i = end; i < smaller(2 * end - begin, call->tokens.rows); i += LINE) {
        prefetch(call->tokens.data + i);
        prefetch_to_write(call->tags.data + i);
    }
    for (int64_t i = 0; i < end - begin; i++) {
        positions[length] = (uint16_t)i;
        length += tags[i] < topics;
    }
    memset(c->in_document, 0, topics * sizeof(float));
    uint16_t *const tables[2] = {call->word_topic.data, call->own_rows.data};
    for (int64_t i = 0; i < length; i++) {
        const uint16_t position = positions[i], topic = tags[position];
        const int64_t word = call->tokens.data[begin + position];
        uint16_t *counts = tables[word < call->own_rows.rows] + word * padded_topics(call);
        const int weight = is_counted(&call->keep, word, begin + position);
        c->tokens[i] = (sampled_token){counts, position, topic, weight};
        c->in_document[topic] += 1;
    }
    c->tags = tags, c->next = c->tokens, c->end = c->tokens + length;
    for (int i = 0; i <= MAX_WORDS_AHEAD; i++) c->end[i].counts = call->word_topic.data;
    for (int t = 0; t < topics; t++)
        c->coefficient[t] = (c->in_document[t] + call->alpha) / (float)totals[t];
}

/* Add the cursor's token to a topic's counts, or with a `change` of -1 take it out. */
INLINE void recount(const ntsg_gibbs_call *call, double *totals, cursor *c, size_t topic,
                    const int change) {
    const float in_document = c->in_document[topic] += (float)change;
    const double total = totals[topic] += change;
    c->coefficient[topic] = (in_document + call->alpha) / (float)total;
    /* The count would fall below zero if another thread's update was lost. */
    const int count = c->next->counts[topic] + change * c->next->weight;
    c->next->counts[topic] = (uint16_t)(change < 0 && count < 0 ? 0 : count);
}

/* Sum up the topics' weights for the next token of each cursor in a group. Here and in draw_topics
 * the innermost loop is over the cursors, idle ones too, so that the CPU overlaps their work. */
INLINE void cumulate_weights(const ntsg_gibbs_call *call, cursor *group, const layout shape,
                             int64_t words_ahead) {
    const uint16_t *counts[GROUP], *upcoming[GROUP];
    vec sum[GROUP], beta = splat(call->beta);
    EACH_IN_GROUP {
        counts[i] = group[i].next->counts;
        upcoming[i] = group[i].next[words_ahead].counts;
        sum[i] = splat(0);
    }
    for (size_t first = 0; first < padded_topics(call); first += shape.span * LINE) {
        UNROLL for (int offset = 0; offset < shape.span * LINE; offset += WIDTH) EACH_IN_GROUP {
            const size_t t = first + offset;
            /* Most of a narrow row's lines will be written, and a store to a line that another
             * core holds would wait for it. Most of a wide row's will not, and can stay shared. */
            if (offset * sizeof(uint16_t) % CACHE_LINE == 0) {
                if (shape.span == 1) prefetch_to_write(upcoming[i] + t);
                else prefetch(upcoming[i] + t);
            }
            vec count = add(load_counts(counts[i] + t), beta);
            sum[i] = muladd(count, load(group[i].coefficient + t), sum[i]);
            const int summed = offset + WIDTH;
            if (summed % (shape.span * WIDTH) == 0)
                store(group[i].cumulative + first / shape.span + summed / shape.span, sum[i]);
        }
    }
    EACH_IN_GROUP store(group[i].lanes + LINE, running_sums(sum[i]));
}

/* Floats that are not negative have the same order as their bits, and compilers are readier to
 * choose by a comparison of integers without a branch. */
INLINE int is_less(float a, float b) {
    uint32_t a_bits, b_bits;
    memcpy(&a_bits, &a, sizeof a);
    memcpy(&b_bits, &b, sizeof b);
    return a_bits < b_bits;
}

/* Choose a lane, then a span within it by a binary search, then a topic within that. */
INLINE void draw_topics(const ntsg_gibbs_call *call, const cursor *group, const layout shape,
                        uint64_t *seed, size_t *topics) {
    float target[GROUP];
    size_t found[GROUP]; /* an index into `cumulative` */
    uint64_t bits = 0;
    EACH_IN_GROUP {
        const float *lanes = group[i].lanes + LINE;
        bits = i % 2 ? bits << 32 : random_bits(seed);
        target[i] = fraction(bits) * lanes[WIDTH - 1];
        found[i] = (unsigned)count_below(load(lanes), target[i]) % WIDTH;
        target[i] -= (lanes - 1)[found[i]];
    }
    for (size_t left = padded_topics(call) / (shape.span * WIDTH); left > 1; left -= left / 2) {
        const size_t half = left / 2 * WIDTH;
        EACH_IN_GROUP {
            const size_t middle = found[i] + half;
            found[i] = is_less(group[i].cumulative[middle], target[i]) ? middle : found[i];
        }
    }
    EACH_IN_GROUP {
        const size_t first = (found[i] - found[i] % WIDTH) * shape.span + found[i] % WIDTH;
        float sum = group[i].cumulative[found[i]];
        topics[i] = first;
        UNROLL for (int k = 0; k < shape.span - 1; k++) {
            const size_t t = first + k * WIDTH;
            sum += (group[i].next->counts[t] + call->beta) * group[i].coefficient[t];
            topics[i] += WIDTH * is_less(sum, target[i]);
        }
    }
}

/* Resample the next token of each cursor that is busy. */
INLINE void resample_tokens(const ntsg_gibbs_call *call, sampler *state, const int *busy,
                            const layout shape, int64_t words_ahead, uint64_t *seed) {
    cursor *all = state->cursors;
    size_t drawn[MAX_CURSORS];
    UNROLL for (int i = 0; i < shape.cursors; i++)
        if (busy[i]) recount(call, state->totals, all + i, all[i].next->topic, -1);
    UNROLL for (int i = 0; i < shape.cursors; i += GROUP)
        cumulate_weights(call, all + i, shape, words_ahead);
    UNROLL for (int i = 0; i < shape.cursors; i += GROUP)
        draw_topics(call, all + i, shape, seed, drawn + i);
    UNROLL for (int i = 0; i < shape.cursors; i++) {
        if (!busy[i]) continue;
        /* Rounding can carry a draw into the padding. */
        const size_t topic = drawn[i] < (size_t)topic_count(call) ? drawn[i] : all[i].next->topic;
        recount(call, state->totals, all + i, topic, 1);
        all[i].tags[all[i].next++->position] = (uint16_t)topic;
    }
}

/* One sweep over the documents. The loss is a sample of -log Pr(word | its document). */
INLINE ntsg_loss_sample sweep(const ntsg_gibbs_call *arguments, sampler *state,
                              const layout shape) {
    const ntsg_gibbs_call copy = *arguments, *call = &copy;
    const int64_t *starts = call->starts.data, documents = call->starts.rows - 1;
    double *totals = state->totals, smoothing = (double)call->word_topic.rows * call->beta;
    const int64_t rows_ahead = MAX_COUNTS_AHEAD / call->word_topic.columns;
    const int64_t words_ahead = larger(smaller(rows_ahead / shape.cursors, MAX_WORDS_AHEAD), 1);
    uint64_t seed = call->stream.data[0];
    ntsg_loss_sample loss = {0, 0};
    cursor *all = state->cursors;
    for (int t = 0; t < topic_count(call); t++)
        totals[t] = (double)call->totals.data[t] + smoothing;
    for (int i = 0; i < shape.cursors; i++) {
        all[i].lanes[LINE - 1] = 0;
        store(all[i].cumulative, splat(0));
        memset(all[i].coefficient, 0, padded_topics(call) * sizeof(float));
        open_document(arguments, totals, all + i, 0, 0);
    }
    for (int64_t document = 0;;) {
        const cursor *shortest = NULL;
        int busy[MAX_CURSORS];
        for (int i = 0; i < shape.cursors; i++) {
            for (; !tokens_left(all + i) && document < documents; document++)
                open_document(arguments, totals, all + i, starts[document], starts[document + 1]);
            busy[i] = tokens_left(all + i) > 0;
            if (busy[i] && (!shortest || tokens_left(all + i) < tokens_left(shortest)))
                shortest = all + i;
        }
        if (!shortest) break;
        for (int64_t rounds = tokens_left(shortest); rounds > 0; rounds--)
            resample_tokens(call, state, busy, shape, words_ahead, &seed);
        const float other_tokens = (float)(shortest->end - shortest->tokens - 1);
        loss.sum -= log(shortest->lanes[LINE + WIDTH - 1]
                        / (other_tokens + topic_count(call) * call->alpha));
        loss.terms++;
    }
    for (int t = 0; t < topic_count(call); t++)
        call->totals.data[t] = llround(totals[t] - smoothing);
    return loss;
}

static size_t gibbs_scratch_size(const void *arguments) { return sizeof(sampler); }

static void gibbs(const void *arguments, void *scratch) {
    const ntsg_gibbs_call *call = arguments;
    const size_t columns = padded_topics(call);
    const ntsg_loss_sample loss = columns >= MIN_WIDE_ROW && columns % (WIDE_ROWS.span * LINE) == 0
                                      ? sweep(call, scratch, WIDE_ROWS)
                                      : sweep(call, scratch, NARROW_ROWS);
    call->loss.data[0] = loss.sum;
    call->loss.data[1] = (double)loss.terms;
}
