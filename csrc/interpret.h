/* From weights on a word's prototypes to a place among the word vectors, as `Inventory.meanings`
 * describes:
 *
 *   meaning = (sum of weight * mean context - residual_weight * the word's usual context) readout
 *             + residual_weight * unit vector + unmatched * prediction */
#include "pool.h"
#include "weigh.h"

INLINE void add_row(float *sum, const void *row, float weight, int width, const int quantized) {
    if (weight != 0) add_rows_to(sum, &row, &weight, 1, width, quantized);
}

INLINE void add_mean_context(const ntsg_interpret_job *job, float *sum, int64_t row, float weight) {
    const ntsg_byte_rows *rows = &job->prototypes;
    weight *= job->lengths[row] * rows->scales[row];
    add_row(sum, rows->codes + row * rows->width, weight, rows->width, 1);
}

static void add_readout(const ntsg_interpret_job *job, float *sum, const float *context) {
    for (int first = 0; first < job->prototypes.width; first += LINE) {
        const void *rows[LINE];
        for (int i = 0; i < LINE; i++) rows[i] = job->readout + (int64_t)(first + i) * job->stride;
        add_rows_to(sum, rows, context + first, LINE, job->stride, 0);
    }
}

static void interpret(const ntsg_interpret_job *job) {
    const int size = job->prototypes.width, stride = job->stride;
    for (int64_t place = 0; place < job->count; place++) {
        const float *weights = job->weights + place * job->most_rows, *vector = job->vectors + place * stride;
        const row_range rows = rows_of(&job->ranges, job->words[place], job->most_rows);
        const row_range found = rows_of(&job->found, job->words[place], INT64_MAX);
        float *meaning = job->meanings + place * stride, mixed[NTSG_MAX_WIDTH];
        float residual_weight = rows.count == 0, unmatched = rows.count > 0;
        memset(mixed, 0, size * sizeof(float));
        for (int64_t i = 0, row = rows.first; i < rows.count; i++, row++) {
            add_mean_context(job, mixed, row, weights[i]);
            residual_weight += weights[i] * job->residual_weights[row];
            unmatched -= weights[i];
        }
        for (int64_t row = found.first; row < found.first + found.count; row++)
            add_mean_context(job, mixed, row, -residual_weight * job->shares[row]);
        if (rows.count) add_readout(job, meaning, mixed);
        add_row(meaning, vector, residual_weight / length_of(vector, stride), stride, 0);
        if (!job->contexts) continue;

        const float *context = job->contexts + place * size;
        float *prediction = job->predictions + place * stride;
        add_readout(job, prediction, context);
        scale_row(prediction, length_of(context, size) / length_of(prediction, stride), stride);
        add_row(meaning, prediction, unmatched, stride, 0);
    }
}
