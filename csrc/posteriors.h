/* Pr(prototype | context) and Pr(sense | context). `Inventory.posteriors` in
 * ntsg/senses/inventory.py gives the formula. */
#ifndef NTSG_POSTERIORS_H
#define NTSG_POSTERIORS_H

#include "scan.h"

enum { TARGETS_AHEAD = 6 }; /* targets between prefetching a word's prototypes and using them */
enum { RANGES_AHEAD = 40 }; /* likewise for where those are, which is needed to prefetch them */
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

INLINE void prefetch_entries(const ntsg_floats *column, row_range rows) {
    prefetch(column->data + rows.first);
    prefetch(column->data + rows.first + rows.count);
}

INLINE void prefetch_prototypes(const ntsg_posteriors_call *call, int64_t target) {
    const ntsg_sense_tables *tables = &call->tables;
    const int64_t last = call->words.rows - 1;
    const int32_t word = call->words.data[smaller(target + TARGETS_AHEAD, last)];
    const int32_t later_word = call->words.data[smaller(target + RANGES_AHEAD, last)];
    row_range rows = rows_of(&tables->ranges, word, call->prototype_probabilities.columns);
    prefetch(tables->ranges.data + 2 * (int64_t)later_word);
    prefetch_rows(tables->codes.data, (int)tables->codes.columns, rows.first, rows.count);
    prefetch_entries(&tables->scales, rows);
    prefetch_entries(&tables->lengths, rows);
    prefetch_entries(&tables->priors, rows);
    prefetch_entries(&tables->capital_shares, rows);
    prefetch(tables->senses.data + rows.first);
}

/* Targets whose odds are found together. Each step is a chain of operations that wait for each
 * other, so it is taken for all the targets before the next begins, and the CPU overlaps them. */
enum { ODDS_GROUP = LINE };
typedef struct {
    _Alignas(64) int16_t contexts[NTSG_MAX_WIDTH]; /* rounded, end to end */
    int32_t dots[ODDS_GROUP][LINE];                /* with a LINE of each target's prototypes */
    vec priors[ODDS_GROUP], priors_with_case[ODDS_GROUP]; /* their sums so far */
    float steps[ODDS_GROUP], evidence[ODDS_GROUP];        /* a step undoes a context's scaling */
    row_range rows[ODDS_GROUP];
    int64_t first_target, count;
} target_group;

INLINE void round_contexts(const ntsg_posteriors_call *call, target_group *group) {
    const int size = (int)call->contexts.columns;
    const float *contexts = call->contexts.data + group->first_target * size;
    float squares[ODDS_GROUP];
    for (int k = 0; k < group->count; k++)
        squares[k] = dot(contexts + k * size, contexts + k * size, size);
    for (int k = 0; k < group->count; k++) {
        group->evidence[k] = squares[k] * squares[k];
        group->steps[k] = step_of_query(squares[k]);
    }
    for (int k = 0; k < group->count; k++)
        round_to_steps(contexts + k * size, size, group->steps[k], group->contexts + k * size);
}

/* Write the odds of a LINE of a target's prototypes, from the `first` on. */
INLINE void find_odds(const ntsg_posteriors_call *call, target_group *group, int k, int64_t first) {
    const ntsg_sense_tables *tables = &call->tables;
    const int64_t target = group->first_target + k, count = group->rows[k].count - first;
    /* Pr(case | prototype) is 0.5 + case_slope * (its share of capitals - 0.5). */
    const int letter_case = call->cases.data ? call->cases.data[target] : 0;
    const vec case_slope = splat((float)letter_case * (1 - 2 * tables->case_error_rate));
    const vec half = splat(0.5f), strictness = splat(tables->strictness * group->evidence[k]);
    for (int i = 0; i < LINE && i < count; i += WIDTH) {
        const int64_t row = group->rows[k].first + first + i, left = count - i;
        const vec dots = mul(load_ints(group->dots[k] + i), splat(group->steps[k]));
        const vec score = mul(dots, load_first(tables->scales.data + row, left));
        const vec expected = mul(load_first(tables->lengths.data + row, left), strictness);
        const vec logit = mul(sub(score, expected), splat(tables->logit_scale));
        const vec prior = load_first(tables->priors.data + row, left);
        const vec share = sub(load_first(tables->capital_shares.data + row, left), half);
        const vec prior_with_case = mul(prior, muladd(share, case_slope, half));
        group->priors[k] = add(group->priors[k], prior);
        group->priors_with_case[k] = add(group->priors_with_case[k], prior_with_case);
        const int64_t columns = call->prototype_probabilities.columns;
        store_first(call->prototype_probabilities.data + target * columns + first + i,
                    mul(prior_with_case, exponential(clamp(logit, MAX_LOGIT), 7)), left);
    }
}

/* Write the odds of the targets' prototypes, and those of "none of these" in its column. */
INLINE void find_group_odds(const ntsg_posteriors_call *call, target_group *group) {
    const ntsg_sense_tables *tables = &call->tables;
    const int size = (int)tables->codes.columns;
    const int32_t *words = call->words.data + group->first_target;
    int64_t most = 0;
    for (int k = 0; k < ODDS_GROUP; k++) group->priors[k] = group->priors_with_case[k] = splat(0);
    for (int k = 0; k < group->count; k++) {
        group->rows[k] = rows_of(&tables->ranges, words[k], call->prototype_probabilities.columns);
        most = larger(most, group->rows[k].count);
    }
    round_contexts(call, group);
    for (int64_t first = 0; first < most; first += LINE) {
        for (int k = 0; k < group->count; k++) {
            if (!first) prefetch_prototypes(call, group->first_target + k);
            const int count = (int)smaller(group->rows[k].count - first, LINE);
            const int16_t *context = group->contexts + k * size;
            for (int i = 0; i < count; i += BYTE_ROWS) {
                const int64_t row = group->rows[k].first + first + i;
                const int8_t *codes = tables->codes.data + row * size;
                byte_dots(group->dots[k] + i, codes, count - i, size, context, 0);
            }
        }
        for (int k = 0; k < group->count; k++) {
            const int64_t later = group->first_target + group->count + k;
            if (!first && later < call->words.rows)
                prefetch_bytes(call->contexts.data + later * size, size * sizeof(float));
            find_odds(call, group, k, first);
        }
    }
    float priors[ODDS_GROUP], priors_with_case[ODDS_GROUP];
    lane_sums(priors, group->priors, ODDS_GROUP);
    lane_sums(priors_with_case, group->priors_with_case, ODDS_GROUP);
    for (int k = 0; k < group->count; k++) {
        /* A use that fits no sense is taken to have capitals as often as the word as a whole. */
        const float case_probability = priors[k] > 0 ? priors_with_case[k] / priors[k] : 0.5f;
        const int64_t row_end = (group->first_target + k + 1) * call->sense_probabilities.columns;
        call->sense_probabilities.data[row_end - 1] =
            tables->unmatched_prior * group->evidence[k] * case_probability;
    }
}

/* A key whose order is that of the odds, and on a tie that of the earlier sense. */
INLINE uint64_t ranked(float odds, int sense) {
    uint32_t bits;
    memcpy(&bits, &odds, sizeof bits);
    return (uint64_t)bits << 32 | (uint32_t)~sense;
}

/* Add up each sense's odds, find the likeliest, and turn all the odds into probabilities. */
INLINE void finish_target(const ntsg_posteriors_call *call, int64_t target, row_range rows) {
    const int none = (int)call->sense_probabilities.columns - 1; /* the column of "none of these" */
    const int8_t *senses = call->tables.senses.data + rows.first;
    float *of_prototype =
        call->prototype_probabilities.data + target * call->prototype_probabilities.columns;
    float *of_sense = call->sense_probabilities.data + target * (none + 1);
    if (!rows.count) { /* a word without prototypes has one sense, which fits every context */
        of_sense[0] = 1, of_sense[none] = 0;
        call->likeliest.data[target] = 0;
        return;
    }
    float total = of_sense[none];
    uint64_t best = ranked(total, none);
    for (int64_t i = 0; i < rows.count; i++) {
        /* A prototype that has no sense leaves its odds to "none of these". */
        const int sense = is_row(senses[i], none) ? senses[i] : none;
        const uint64_t rank = ranked(of_sense[sense] += of_prototype[i], sense);
        best = rank > best ? rank : best;
        total += of_prototype[i];
    }
    call->likeliest.data[target] = (uint32_t)~best < (uint32_t)none ? (int32_t)~best : -1;
    if (call->only_likeliest) return;

    float sum_of_cubes = 0;
    for (int sense = 0; sense <= none; sense++) {
        of_sense[sense] /= total;
        sum_of_cubes += of_sense[sense] * of_sense[sense] * of_sense[sense];
    }
    for (int64_t i = 0; i < rows.count; i++) {
        of_prototype[i] = is_row(senses[i], none) ? of_prototype[i] / total : 0;
        if (call->sharpened && is_row(senses[i], none))
            of_prototype[i] *= of_sense[senses[i]] * of_sense[senses[i]] / sum_of_cubes;
    }
}

static void posteriors(const void *arguments, void *scratch) {
    const ntsg_posteriors_call copy = *(const ntsg_posteriors_call *)arguments, *call = &copy;
    const int64_t most = smaller(ODDS_GROUP, NTSG_MAX_WIDTH / call->tables.codes.columns);
    target_group group;
    memset(group.dots, 0, sizeof group.dots);
    for (int64_t first = 0; first < call->words.rows; first += most) {
        group.first_target = first, group.count = smaller(most, call->words.rows - first);
        find_group_odds(call, &group);
        for (int k = 0; k < group.count; k++) finish_target(call, first + k, group.rows[k]);
    }
}

#endif
