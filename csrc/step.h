/* The training step of each model, on one window: score, take the loss, update.
 *
 * The words w are the window's tokens, and t is the topic of each. The outputs c are its centre
 * and one set of negatives, or the nodes of the centre's Huffman path. The loss (loss.h) turns
 * scores into gradients where they lie, and terms.h has the loops. */
#include "terms.h"

/* Skip-gram, and CBOW with the window's mean as its one w:  z = V[c] . w */
INLINE void skipgram_step(const ntsg_sgd_job *job, window *w) {
    linear_term word = word_forward(job, w, 1);
    apply_loss(&w->objective, word.scores);
    linear_backward(job, w, &word);
}

/* TWE-1, where a token's topic predicts the outputs as its word does:  z = V[c] . t */
static void twe_step(const ntsg_sgd_job *job, window *w) {
    objective unmeasured = w->objective; /* the reported loss is the words' */
    unmeasured.sample = NULL;
    list_topics(job, w);

    linear_term topic = topic_forward(job, w, 1, 0);
    apply_loss(&unmeasured, topic.scores);
    weight_by_inputs(w, &topic.scores);
    skipgram_step(job, w);
    linear_backward(job, w, &topic);
}

/* NTSG, for each slice s:  z[s] = w . (M[s] t) + V[c][s] . (w (+) t) + b[c][s]
 *
 * A triplet (w, t, c) is set against the negatives, and against itself with a corrupted topic. */
static void ntsg_step(const ntsg_sgd_job *job, window *w, int corrupted) {
    list_topics(job, w);
    w->topics[w->topic_count++] = job->topics + corrupted * job->stride;

    tensor_forward(job, w, corrupted);                                       /*   w . (M[s] t) */
    linear_term word = word_forward(job, w, job->slices);                    /* + V[c][s] . w  */
    linear_term topic = topic_forward(job, w, job->slices, topic_half(job)); /* + V[c][s] . t  */
    if (job->biased) bias_forward(job, w, &topic.scores);                    /* + b[c][s]      */
    block z = sum_forward(w, word.scores, &topic.scores);

    apply_loss(&w->objective, z);

    sum_backward(w, &z, &topic.scores);
    tensor_backward(job, w, corrupted);
    linear_backward(job, w, &word);
    linear_backward(job, w, &topic);
    if (job->biased) bias_backward(job, w, &topic.scores);
}

/* L2 on the rows that the step touched, each at its own rate, for so many `steps`. */
static void weight_decay(const ntsg_sgd_job *job, const window *w, int steps) {
    float shrink = -expm1f(-2 * job->l2 * w->objective.rate * (float)steps);
    for (int i = 0; i < w->input_count; i++) scale_row(w->inputs[i], 1 - shrink, job->stride);
    for (int j = 0; j < w->output_count; j++)
        scale_row(w->outputs[j], 1 - shrink, (int)job->outputs.pitch);
    for (int k = 0; k < w->topic_count; k++) {
        scale_row(w->topics[k], 1 - shrink * job->topic_rate, job->stride);
        if (job->topic_role == NTSG_JOINT)
            scale_row(job->mt + (w->topics[k] - job->topics) * job->slices,
                      1 - shrink * job->tensor_rate, job->slices * job->stride);
    }
}
