/* Collapsed Gibbs sampling for LDA, exact and dense:
 *
 *   Pr(t) ~ (word_topic[w][t] + beta) * (in_document[t] + alpha) / (totals[t] + words * beta)
 *                                       '------------------ coefficient[t] ------------------'
 *
 * Each draw waits for the one before it in its document, so a thread samples several documents
 * in turn and the CPU overlaps them. */
#include "random.h"

enum { STRANDS = 4, WORDS_AHEAD = 4 };

typedef struct {
    _Alignas(64) float coefficient[NTSG_MAX_TOPICS];
    float in_document[NTSG_MAX_TOPICS];
    float cumulative[NTSG_MAX_TOPICS]; /* each lane's running sum down the vectors of a row */
    float lanes[2 * LINE];             /* [LINE - 1] is zero; then the running sum across lanes */
    /* The tokens that are not stop words: their words' counts, and where they stand. */
    int32_t *rows[NTSG_MAX_PIECE + WORDS_AHEAD];
    uint16_t places[NTSG_MAX_PIECE];
    uint16_t *tags;
    int next, length;
} strand;

typedef struct {
    strand strands[STRANDS];
    double totals[NTSG_MAX_TOPICS]; /* with words * beta added */
} sampler;

static void open_document(const ntsg_gibbs_job *job, const double *totals, strand *s, int64_t begin,
                         int64_t end) {
    int length = 0, topics = job->topics;
    s->tags = job->tags + begin;
    for (int i = 0; i < end - begin; i++) {
        s->places[length] = (uint16_t)i;
        length += s->tags[i] < topics;
    }
    s->length = length;
    s->next = 0;
    memset(s->in_document, 0, topics * sizeof(float));
    for (int i = 0; i < length; i++) {
        s->in_document[s->tags[s->places[i]]] += 1;
        s->rows[i] = job->word_topic + (int64_t)job->tokens[begin + s->places[i]] * job->stride;
    }
    for (int i = 0; i < WORDS_AHEAD; i++) s->rows[length + i] = job->word_topic;
    for (int t = 0; t < topics; t++) s->coefficient[t] = (s->in_document[t] + job->alpha) / (float)totals[t];
}

/* Take the token out of the counts. The shared row is corrected through the coefficient, so that
 * it is only written, and taken from other cores' caches, if the topic changes. */
INLINE void withdraw(const ntsg_gibbs_job *job, double *totals, strand *s) {
    int old = s->tags[s->places[s->next]], count = s->rows[s->next][old];
    float others = (float)(count - (count > 0)) + job->beta;
    s->coefficient[old] = ((s->in_document[old] -= 1) + job->alpha) * others
                          / ((float)(totals[old] -= 1) * (others + 1));
}

INLINE void weigh_topics(const ntsg_gibbs_job *job, strand *s) {
    const int32_t *counts = s->rows[s->next], *coming = s->rows[s->next + WORDS_AHEAD];
    vec sum = splat(0), beta = splat(job->beta);
    for (int line = 0, stride = job->stride; line < stride; line += LINE) {
        prefetch(coming + line);
        UNROLL for (int t = line; t < line + LINE; t += WIDTH) {
            sum = muladd(add(load_ints(counts + t), beta), load(s->coefficient + t), sum);
            store(s->cumulative + t, sum);
        }
    }
    store(s->lanes + LINE, running_sums(sum));
}

/* Choose a lane, then a topic within it by a binary search without branches. */
INLINE int draw_topic(const ntsg_gibbs_job *job, const strand *s, float uniform) {
    const float *lanes = s->lanes + LINE;
    float target = uniform * lanes[WIDTH - 1];
    int topic = count_below(load(lanes), target) % WIDTH;
    target -= lanes[topic - 1];
    for (int left = job->stride / WIDTH; left > 1; left -= left / 2) {
        int half = left / 2 * WIDTH;
        topic += half & -(s->cumulative[topic + half - WIDTH] < target);
    }
    return topic;
}

INLINE void deposit(const ntsg_gibbs_job *job, double *totals, strand *s, int topic) {
    int32_t *counts = s->rows[s->next];
    uint16_t *tag = s->tags + s->places[s->next++];
    int old = *tag;
    if (topic >= job->topics) topic = old; /* rounding can carry a draw into the padding */
    s->coefficient[old] = (s->in_document[old] + job->alpha) / (float)totals[old];
    s->coefficient[topic] = ((s->in_document[topic] += 1) + job->alpha) / (float)(totals[topic] += 1);
    /* A branch here would be mispredicted for every other token. */
    int32_t unused = 0, *cells[2][2] = {{&unused, &unused}, {counts + old, counts + topic}};
    *cells[topic != old][0] -= 1;
    *cells[topic != old][1] += 1;
    *tag = (uint16_t)topic;
}

/* One sweep over `count` documents. The loss is a sample of -log Pr(word | its document). */
static ntsg_loss_sample gibbs(const ntsg_gibbs_job *shared_job, const int64_t *starts, int64_t count,
                              uint64_t seed, void *scratch) {
    const ntsg_gibbs_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    sampler *state = scratch;
    double *totals = state->totals, smoothing = (double)job->words * job->beta;
    ntsg_loss_sample loss = {0, 0};
    strand *active[STRANDS];
    int strands = STRANDS;
    for (int t = 0; t < job->topics; t++) totals[t] = (double)job->totals[t] + smoothing;
    for (int i = 0; i < STRANDS; i++) {
        strand *s = active[i] = &state->strands[i];
        s->next = s->length = 0;
        s->lanes[LINE - 1] = 0;
        memset(s->coefficient, 0, job->stride * sizeof(float));
    }
    for (int64_t document = 0;;) {
        int rounds = NTSG_MAX_PIECE;
        for (int i = strands - 1; i >= 0; i--) {
            strand *s = active[i];
            for (; s->next == s->length && document < count; document++)
                open_document(job, totals, s, starts[document], starts[document + 1]);
            if (s->next == s->length) active[i] = active[--strands];
            else if (s->length - s->next < rounds) rounds = s->length - s->next;
        }
        if (strands == 0) break;
        while (rounds--) {
            int drawn[STRANDS];
            for (int i = 0; i < strands; i++) withdraw(job, totals, active[i]);
            for (int i = 0; i < strands; i++) weigh_topics(job, active[i]);
            for (int i = 0; i < strands; i++) drawn[i] = draw_topic(job, active[i], fraction(random_bits(&seed)));
            for (int i = 0; i < strands; i++) deposit(job, totals, active[i], drawn[i]);
        }
        const strand *s = active[0];
        loss.sum -= log(s->lanes[LINE + WIDTH - 1] / (s->length - 1 + job->topics * job->alpha));
        loss.terms++;
    }
    for (int t = 0; t < job->topics; t++) job->totals[t] = llround(totals[t] - smoothing);
    return loss;
}
