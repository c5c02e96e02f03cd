/* The training step of each model, on one window: score, take the loss, update.
 *
 * The words w are a group of the window's tokens (sgd.h), and t is the topic of each. The outputs c
 * are its centre and one set of negatives, or the nodes of the centre's Huffman path. The loss
 * (loss.h) turns scores into gradients in place, and terms.h has the loops. */
#include "terms.h"

/* Skip-gram, and CBOW with the window's mean as its one w:  z = V[c] . w */
INLINE void skipgram_step(const ntsg_sgd_call *call, window *w) {
    linear_term word = word_forward(call, w, 1);
    apply_loss(&w->objective, word.scores);
    linear_backward(call, w, &word);
}

/* TWE-1, where a token's topic predicts the outputs as its word does:  z = V[c] . t */
static void twe_step(const ntsg_sgd_call *call, window *w) {
    objective unmeasured = w->objective; /* the reported loss is the words' */
    unmeasured.sample = NULL;
    list_topics(call, w);

    linear_term topic = topic_forward(call, w, 1, 0);
    apply_loss(&unmeasured, topic.scores);
    weight_by_inputs(w, &topic.scores);
    skipgram_step(call, w);
    linear_backward(call, w, &topic);
}

/* NTSG, for each slice s:  z[s] = w . (M[s] t) + V[c][s] . (w (+) t) + b[c][s]
 *
 * A triplet (w, t, c) is set against the negatives, and against itself with a corrupted topic. */
static void ntsg_step(const ntsg_sgd_call *call, window *w, int corrupted) {
    list_topics(call, w);
    w->topics[w->topic_count++] = row_of(call, &call->own.topics, corrupted);

    const int slices = call->job.slices;
    tensor_forward(call, w, corrupted);                                   /*   w . (M[s] t) */
    linear_term word = word_forward(call, w, slices);                     /* + V[c][s] . w  */
    linear_term topic = topic_forward(call, w, slices, topic_half(call)); /* + V[c][s] . t  */
    if (call->job.biased) bias_forward(call, w, &topic.scores);           /* + b[c][s]      */
    block z = sum_forward(w, word.scores, &topic.scores);

    apply_loss(&w->objective, z);

    sum_backward(w, &z, &topic.scores);
    tensor_backward(call, w);
    linear_backward(call, w, &word);
    linear_backward(call, w, &topic);
    if (call->job.biased) bias_backward(call, w, &topic.scores);
}

/* Apply the L2 decay of `steps` steps to the rows that this step touched, each at its own rate.
 * All the groups of a window have the same outputs, so only one of them decays those. */
static void weight_decay(const ntsg_sgd_call *call, window *w, int steps, int with_outputs) {
    const float share = -expm1f(-2 * call->job.l2 * w->objective.rate * (float)steps);
    const int stride = stride_of(call);
    const int width = (int)call->shared.outputs.columns * call->entry_size;
    for (int i = 0; i < w->input_count; i++)
        shrink_row(call, w->inputs[i], stride, share, &w->rounding);
    for (int j = 0; with_outputs && j < w->output_count; j++)
        shrink_row(call, w->outputs[j], width, share, &w->rounding);
    for (int k = 0; k < w->topic_count; k++) {
        shrink_row(call, w->topics[k], stride, share * call->job.topic_rate, &w->rounding);
        if (call->job.topic_role != NTSG_JOINT) continue;
        int64_t topic = (w->topics[k] - (row)call->own.topics.data) / stride;
        shrink_row(call, row_of(call, &call->own.projections, topic), call->job.slices * stride,
                   share * call->job.tensor_rate, &w->rounding);
    }
}
