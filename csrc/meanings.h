/* From weights on a word's prototypes to a word vector. `Inventory.meanings` in
 * ntsg/senses/inventory.py gives the reasons for the formula:
 *
 *   mixed   = sum of weight * prototype's mean context - residual_weight * word's mean context
 *   meaning = mixed @ readout + residual_weight * unit vector + unmatched * prediction */
#include "pool.h"
#include "posteriors.h"

INLINE void add_row(float *sum, const void *row, float weight, int width, const int quantized) {
    if (weight != 0) add_rows_to(sum, &row, &weight, 1, width, quantized);
}

INLINE void add_mean_context(const ntsg_meanings_call *call, float *sum, int64_t row,
                             float weight) {
    const ntsg_sense_tables *tables = &call->tables;
    const int size = (int)tables->codes.columns;
    weight *= tables->lengths.data[row] * tables->scales.data[row];
    add_row(sum, tables->codes.data + row * size, weight, size, 1);
}

/* sum += context @ readout */
INLINE void add_readout(const ntsg_meanings_call *call, float *sum, const float *context) {
    const int stride = (int)call->readout.columns;
    for (int first = 0; first < call->readout.rows; first += LINE) {
        const void *rows[LINE];
        for (int i = 0; i < LINE; i++) rows[i] = call->readout.data + (int64_t)(first + i) * stride;
        add_rows_to(sum, rows, context + first, LINE, stride, 0);
    }
}

static void meanings(const void *arguments, void *scratch) {
    const ntsg_meanings_call copy = *(const ntsg_meanings_call *)arguments, *call = &copy;
    const int size = (int)call->readout.rows, stride = (int)call->readout.columns;
    for (int64_t target = 0; target < call->words.rows; target++) {
        const float *weights = call->weights.data + target * call->weights.columns;
        const float *vector = call->vectors.data + target * stride;
        const row_range rows =
            rows_of(&call->tables.ranges, call->words.data[target], call->weights.columns);
        const row_range found = rows_of(&call->tables.found, call->words.data[target], INT64_MAX);
        float *meaning = call->meanings.data + target * stride, mixed[NTSG_MAX_WIDTH];
        /* A word without prototypes keeps its own vector, and has nothing unmatched. */
        float residual_weight = rows.count == 0, unmatched = rows.count > 0;
        memset(mixed, 0, size * sizeof(float));
        for (int64_t i = 0, row = rows.first; i < rows.count; i++, row++) {
            add_mean_context(call, mixed, row, weights[i]);
            residual_weight += weights[i] * call->tables.residual_weights.data[row];
            unmatched -= weights[i];
        }
        for (int64_t row = found.first; row < found.first + found.count; row++)
            add_mean_context(call, mixed, row, -residual_weight * call->tables.shares.data[row]);
        if (rows.count) add_readout(call, meaning, mixed);
        add_row(meaning, vector, residual_weight / length_of(vector, stride), stride, 0);
        if (!call->contexts.data) continue;

        const float *context = call->contexts.data + target * size;
        float *prediction = call->predictions.data + target * stride;
        add_readout(call, prediction, context);
        scale_row(prediction, length_of(context, size) / length_of(prediction, stride), stride);
        add_row(meaning, prediction, unmatched, stride, 0);
    }
}
