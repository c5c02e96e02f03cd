/* Pr(prototype | context) and Pr(sense | context). `Inventory.posteriors` in
 * ntsg/senses/inventory.py gives the formula. */
#ifndef NTSG_POSTERIORS_H
#define NTSG_POSTERIORS_H

#include "scan.h"

enum { TARGETS_AHEAD = 4 }; /* targets between prefetching a word's prototypes and using them */
enum { MAX_LOGIT = 60 };    /* keeps a sum of odds within the range of a float */

typedef struct {
    int64_t first, count;
} row_range;

/* A word's prototypes, up to `max_count` of them. An id that names no word has none. */
INLINE row_range rows_of(const ntsg_int64s *ranges, int32_t word, int64_t max_count) {
    if (!is_row(word, ranges->rows)) return (row_range){0, 0};
    const int64_t *range = ranges->data + 2 * (int64_t)word;
    return (row_range){range[0], smaller(range[1] - range[0], max_count)};
}

/* A word's range is needed to find its prototypes, so ranges are prefetched earlier still. */
INLINE void prefetch_prototypes(const ntsg_posteriors_call *call, int64_t target) {
    const ntsg_sense_tables *tables = &call->tables;
    const int32_t word = call->words.data[target + TARGETS_AHEAD];
    const int32_t later_word = call->words.data[target + 2 * TARGETS_AHEAD];
    row_range rows = rows_of(&tables->ranges, word, call->prototype_probabilities.columns);
    prefetch(tables->ranges.data + 2 * (int64_t)later_word);
    prefetch_rows(tables->codes.data, (int)tables->codes.columns, rows.first, rows.count);
    prefetch(tables->scales.data + rows.first);
    prefetch(tables->lengths.data + rows.first);
    prefetch(tables->priors.data + rows.first);
    prefetch(tables->senses.data + rows.first);
    prefetch(tables->capital_shares.data + rows.first);
}

/* Writes the prototypes' odds, and returns their sum plus the odds of "none of these". */
INLINE float find_odds(const ntsg_sense_tables *tables, row_range rows, const float *context,
                       int letter_case, float *odds) {
    const int size = (int)tables->codes.columns;
    const float squared_length = dot(context, context, size);
    const float evidence = squared_length * squared_length;
    /* Pr(case | prototype) is 0.5 + case_slope * (its share of capitals - 0.5). */
    const float case_slope = (float)letter_case * (1 - 2 * tables->case_error_rate);
    float total = 0, total_prior = 0, case_probability = 0;
    /* `odds` first holds the dot products with the prototypes' bytes. */
    scan_range(tables->codes.data + rows.first * size, rows.count, size, context, odds, 0);
    for (int64_t done = 0; done < rows.count; done += WIDTH) {
        const int64_t row = rows.first + done, count = smaller(rows.count - done, WIDTH);
        float logits[WIDTH] = {0}, likelihoods[WIDTH], *block = odds + done;
        for (int i = 0; i < count; i++) {
            float expected = tables->strictness * tables->lengths.data[row + i] * evidence;
            logits[i] = tables->logit_scale * (block[i] * tables->scales.data[row + i] - expected);
        }
        store(likelihoods, exponential(clamp(load(logits), MAX_LOGIT), 7));
        for (int i = 0; i < count; i++) {
            const float prior = tables->priors.data[row + i];
            const float share = tables->capital_shares.data[row + i];
            const float prior_with_case = prior * (0.5f + case_slope * (share - 0.5f));
            block[i] = prior_with_case * likelihoods[i];
            total += block[i];
            total_prior += prior;
            case_probability += prior_with_case;
        }
    }
    /* A use that fits no sense is taken to have capitals as often as the word as a whole. */
    case_probability = total_prior > 0 ? case_probability / total_prior : 0.5f;
    return total + tables->unmatched_prior * evidence * case_probability;
}

static void posteriors(const void *arguments, void *scratch) {
    const ntsg_posteriors_call copy = *(const ntsg_posteriors_call *)arguments, *call = &copy;
    const ntsg_sense_tables *tables = &call->tables;
    const int64_t max_prototypes = call->prototype_probabilities.columns;
    const int none = (int)call->sense_probabilities.columns - 1; /* the column of "none of these" */
    for (int64_t target = 0; target < call->words.rows; target++) {
        if (target + 2 * TARGETS_AHEAD < call->words.rows) prefetch_prototypes(call, target);
        const row_range rows = rows_of(&tables->ranges, call->words.data[target], max_prototypes);
        const int8_t *senses = tables->senses.data + rows.first;
        float *of_prototype = call->prototype_probabilities.data + target * max_prototypes;
        float *of_sense = call->sense_probabilities.data + target * (none + 1);
        if (!rows.count) { /* a word without prototypes has one sense, which fits every context */
            of_sense[0] = 1;
            continue;
        }
        const float *context = call->contexts.data + target * call->contexts.columns;
        const int letter_case = call->cases.data ? call->cases.data[target] : 0;
        const float normalizer = 1 / find_odds(tables, rows, context, letter_case, of_prototype);
        float unmatched = 1;
        for (int64_t i = 0; i < rows.count; i++) {
            /* A prototype that has no sense gets zero, which is added to sense 0 to save a branch.
             * Its probability is thus left to "none of these". */
            int has_sense = (senses[i] >= 0) & (senses[i] < none);
            of_prototype[i] *= normalizer * (float)has_sense;
            unmatched -= of_prototype[i];
            of_sense[senses[i] & -has_sense] += of_prototype[i];
        }
        of_sense[none] = unmatched > 0 ? unmatched : 0;
        if (!call->sharpened) continue;

        float sum_of_cubes = 0;
        for (int sense = 0; sense <= none; sense++)
            sum_of_cubes += of_sense[sense] * of_sense[sense] * of_sense[sense];
        for (int64_t i = 0; i < rows.count; i++)
            if (senses[i] >= 0 && senses[i] < none)
                of_prototype[i] *= of_sense[senses[i]] * of_sense[senses[i]] / sum_of_cubes;
    }
}

#endif
