/* Collapsed Gibbs sampling for LDA, exact and dense:
 *
 *   Pr(t) ~ (word_topic[w][t] + beta) * (in_document[t] + alpha) / (totals[t] + words * beta)
 *                                       '------------------ coefficient[t] ------------------'
 *
 * Each draw waits for the one before it in its document, so a thread samples several documents
 * in turn and the CPU overlaps them. */
#include "random.h"

enum { CURSORS = 6, WORDS_AHEAD = 2 };
enum { WIDE_ROW = 192, CURSORS_IF_WIDE = 4 }; /* more would not fit in the L1 cache */
#define EACH_CURSOR UNROLL for (int i = 0; i < cursors; i++)

/* A document that is being sampled, and how far that has come. */
typedef struct {
    _Alignas(64) float coefficient[NTSG_MAX_TOPICS];
    float in_document[NTSG_MAX_TOPICS];
    float cumulative[NTSG_MAX_TOPICS]; /* each lane's running sum down the vectors of a row */
    float lanes[2 * LINE];             /* [LINE - 1] is zero; then the running sum across lanes */
    /* The tokens that are not stop words: their words' counts, and where they stand. */
    int32_t *rows[NTSG_MAX_SEGMENT + WORDS_AHEAD + 1];
    uint16_t positions[NTSG_MAX_SEGMENT];
    uint16_t *tags;
    int next, length;
} cursor;

typedef struct {
    cursor cursors[CURSORS];
    double totals[NTSG_MAX_TOPICS]; /* with words * beta added */
} sampler;

INLINE int topic_count(const ntsg_gibbs_call *call) { return (int)call->totals.rows; }
INLINE int padded_topics(const ntsg_gibbs_call *call) { return (int)call->word_topic.columns; }
INLINE int tokens_left(const cursor *c) { return c->length - c->next; }

static void open_document(const ntsg_gibbs_call *call, const double *totals, cursor *c,
                          int64_t begin,
                          int64_t end) {
    int length = 0, topics = topic_count(call);
    c->tags = call->tags.data + begin;
    for (int i = 0; i < end - begin; i++) {
        c->positions[length] = (uint16_t)i;
        length += c->tags[i] < topics;
    }
    c->length = length;
    c->next = 0;
    memset(c->in_document, 0, topics * sizeof(float));
    for (int i = 0; i < length; i++) {
        c->in_document[c->tags[c->positions[i]]] += 1;
        int64_t word = call->tokens.data[begin + c->positions[i]];
        c->rows[i] = call->word_topic.data + word * padded_topics(call);
    }
    for (int i = 0; i <= WORDS_AHEAD; i++) c->rows[length + i] = call->word_topic.data;
    for (int t = 0; t < topics; t++)
        c->coefficient[t] = (c->in_document[t] + call->alpha) / (float)totals[t];
}

/* Take the token out of the counts. Writing to the word's shared row risks losing another thread's
 * update, so the row is left as it is and the coefficient is scaled to make up for the extra count.
 * The row is then written only if the token's topic changes. */
INLINE void remove_token(const ntsg_gibbs_call *call, double *totals, cursor *c) {
    int old = c->tags[c->positions[c->next]], count = c->rows[c->next][old];
    float others = (float)(count - (count > 0)) + call->beta;
    c->in_document[old] -= 1;
    totals[old] -= 1;
    c->coefficient[old] =
        (c->in_document[old] + call->alpha) * others / ((float)totals[old] * (others + 1));
}

/* This and the next go through the cursors in their innermost loops, idle ones too, so that each
 * cursor's chain of dependent steps runs beside the others'. */
INLINE void cumulate_weights(const ntsg_gibbs_call *call, cursor *all, const int cursors) {
    const int stride = padded_topics(call);
    const int32_t *counts[CURSORS], *upcoming[CURSORS];
    vec sum[CURSORS], beta = splat(call->beta);
    EACH_CURSOR {
        counts[i] = all[i].rows[all[i].next];
        upcoming[i] = all[i].rows[all[i].next + WORDS_AHEAD];
        sum[i] = splat(0);
    }
    for (int line = 0; line < stride; line += LINE) {
        /* Prefetch for writing, or a store to a line that another core holds would wait for it. */
        EACH_CURSOR prefetch_to_write(upcoming[i] + line);
        UNROLL for (int t = line; t < line + LINE; t += WIDTH) EACH_CURSOR {
            vec count = load_ints(counts[i] + t);
            sum[i] = muladd(add(count, beta), load(all[i].coefficient + t), sum[i]);
            store(all[i].cumulative + t, sum[i]);
        }
    }
    EACH_CURSOR store(all[i].lanes + LINE, running_sums(sum[i]));
}

/* Choose a lane, then a topic within it by a binary search without branches. */
INLINE void draw_topics(const ntsg_gibbs_call *call, const cursor *all, const int cursors,
                        uint64_t *seed, int *topics) {
    float target[CURSORS];
    EACH_CURSOR {
        const float *lanes = all[i].lanes + LINE;
        target[i] = fraction(random_bits(seed)) * lanes[WIDTH - 1];
        topics[i] = (int)((unsigned)count_below(load(lanes), target[i]) % WIDTH);
        target[i] -= lanes[topics[i] - 1];
    }
    for (unsigned left = (unsigned)padded_topics(call) / WIDTH; left > 1; left -= left / 2) {
        int half = (int)(left / 2 * WIDTH);
        EACH_CURSOR topics[i] += half & -(all[i].cumulative[topics[i] + half - WIDTH] < target[i]);
    }
}

INLINE void add_token(const ntsg_gibbs_call *call, double *totals, cursor *c, int topic) {
    int32_t *counts = c->rows[c->next];
    uint16_t *tag = c->tags + c->positions[c->next++];
    int old = *tag;
    if (topic >= topic_count(call)) topic = old; /* rounding can carry a draw into the padding */
    c->coefficient[old] = (c->in_document[old] + call->alpha) / (float)totals[old];
    c->in_document[topic] += 1;
    totals[topic] += 1;
    c->coefficient[topic] = (c->in_document[topic] + call->alpha) / (float)totals[topic];
    /* Move the count to the new topic. A branch on whether the topic has changed would often be
     * mispredicted, so an unchanged topic updates a dummy count instead. */
    int32_t unused = 0, *cells[2][2] = {{&unused, &unused}, {counts + old, counts + topic}};
    int32_t left = *cells[topic != old][0] - 1; /* below zero if another thread's update was lost */
    *cells[topic != old][0] = left < 0 ? 0 : left;
    *cells[topic != old][1] += 1;
    *tag = (uint16_t)topic;
}

/* One sweep over `count` documents. The loss is a sample of -log Pr(word | its document). */
INLINE ntsg_loss_sample sweep(const ntsg_gibbs_call *call, const int64_t *starts, int64_t count,
                              uint64_t seed, sampler *state, const int cursors) {
    double *totals = state->totals, smoothing = (double)call->word_topic.rows * call->beta;
    ntsg_loss_sample loss = {0, 0};
    cursor *all = state->cursors;
    for (int t = 0; t < topic_count(call); t++)
        totals[t] = (double)call->totals.data[t] + smoothing;
    EACH_CURSOR {
        all[i].lanes[LINE - 1] = 0;
        memset(all[i].coefficient, 0, padded_topics(call) * sizeof(float));
        open_document(call, totals, all + i, 0, 0);
    }
    for (int64_t document = 0;;) {
        const cursor *shortest = NULL;
        int busy[CURSORS], drawn[CURSORS];
        for (int i = 0; i < cursors; i++) {
            for (; !tokens_left(all + i) && document < count; document++)
                open_document(call, totals, all + i, starts[document], starts[document + 1]);
            busy[i] = tokens_left(all + i) > 0;
            if (busy[i] && (!shortest || tokens_left(all + i) < tokens_left(shortest)))
                shortest = all + i;
        }
        if (!shortest) break;
        for (int rounds = tokens_left(shortest); rounds > 0; rounds--) {
            EACH_CURSOR if (busy[i])
                remove_token(call, totals, all + i);
            cumulate_weights(call, all, cursors);
            draw_topics(call, all, cursors, &seed, drawn);
            EACH_CURSOR if (busy[i])
                add_token(call, totals, all + i, drawn[i]);
        }
        loss.sum -= log(shortest->lanes[LINE + WIDTH - 1]
                        / (shortest->length - 1 + topic_count(call) * call->alpha));
        loss.terms++;
    }
    for (int t = 0; t < topic_count(call); t++)
        call->totals.data[t] = llround(totals[t] - smoothing);
    return loss;
}

static size_t gibbs_scratch_size(const void *arguments) { return sizeof(sampler); }

static void gibbs(const void *arguments, void *scratch) {
    const ntsg_gibbs_call copy = *(const ntsg_gibbs_call *)arguments, *call = &copy;
    const int64_t *starts = call->starts.data, documents = call->starts.rows - 1;
    const uint64_t seed = call->stream.data[0];
    /* The number of cursors is a constant in each branch, so that the loops over them unroll. */
    ntsg_loss_sample loss = padded_topics(call) > WIDE_ROW
                                ? sweep(call, starts, documents, seed, scratch, CURSORS_IF_WIDE)
                                : sweep(call, starts, documents, seed, scratch, CURSORS);
    call->loss.data[0] = loss.sum;
    call->loss.data[1] = (double)loss.terms;
}
