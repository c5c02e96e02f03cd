/* Pr(prototype | context) and Pr(sense | context), as ntsg/senses/inventory.py describes. */
#ifndef NTSG_WEIGH_H
#define NTSG_WEIGH_H

#include "scan.h"

typedef struct {
    int64_t first, count;
} row_range;

/* At most `most` of a word's prototypes. An id that names no word has none. */
INLINE row_range rows_of(const ntsg_word_ranges *table, int32_t word, int64_t most) {
    if ((uint32_t)word >= table->words) return (row_range){0, 0};
    const int64_t *range = table->ranges + 2 * (int64_t)word, count = range[1] - range[0];
    return (row_range){range[0], count < most ? count : most};
}

INLINE void prefetch_prototypes(const ntsg_weigh_job *job, int32_t word, int32_t later_word) {
    row_range rows = rows_of(&job->ranges, word, job->most_rows);
    prefetch(job->ranges.ranges + 2 * (int64_t)later_word);
    prefetch_rows(job->prototypes.codes, job->prototypes.width, rows.first, rows.count);
    prefetch(job->prototypes.scales + rows.first);
    prefetch(job->lengths + rows.first);
    prefetch(job->priors + rows.first);
    prefetch(job->senses + rows.first);
}

/* Writes the prototypes' odds, and returns their sum with those of "none of these". */
INLINE float find_odds(const ntsg_weigh_job *job, row_range rows, const float *context, float *odds) {
    const int size = job->prototypes.width;
    float square = dot(context, context, size), evidence = square * square;
    float total = job->unmatched_prior * evidence;
    scan_range(job->prototypes.codes + rows.first * size, rows.count, size, context, odds, 0);
    for (int64_t done = 0; done < rows.count; done += WIDTH) {
        float logits[WIDTH] = {0}, *own = odds + done;
        int64_t row = rows.first + done, length = rows.count - done < WIDTH ? rows.count - done : WIDTH;
        for (int i = 0; i < length; i++) {
            float expected = job->strictness * job->lengths[row + i] * evidence;
            logits[i] = job->logit_scale * (own[i] * job->prototypes.scales[row + i] - expected);
        }
        store(logits, exponential(clamp(load(logits), 60), 7));
        for (int i = 0; i < length; i++) total += own[i] = job->priors[row + i] * logits[i];
    }
    return total;
}

static void weigh(const ntsg_weigh_job *shared_job) {
    const ntsg_weigh_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    const int none = job->most_senses;
    for (int64_t place = 0; place < job->count; place++) {
        if (place + 2 * RANGES_AHEAD < job->count)
            prefetch_prototypes(job, job->words[place + RANGES_AHEAD], job->words[place + 2 * RANGES_AHEAD]);
        const row_range rows = rows_of(&job->ranges, job->words[place], job->most_rows);
        const int8_t *senses = job->senses + rows.first;
        float *weights = job->weights + place * job->most_rows, *p = job->probabilities + place * (none + 1);
        if (!rows.count) {
            p[0] = 1;
            continue;
        }
        float share = 1 / find_odds(job, rows, job->contexts + place * job->prototypes.width, weights);
        float rest = 1, cubes = 0;
        for (int64_t i = 0; i < rows.count; i++) {
            int is_sense = (senses[i] >= 0) & (senses[i] < none);
            rest -= weights[i] *= share * (float)is_sense;
            p[senses[i] & -is_sense] += weights[i];
        }
        p[none] = rest > 0 ? rest : 0;
        if (!job->sharpened) continue;
        for (int sense = 0; sense <= none; sense++) cubes += p[sense] * p[sense] * p[sense];
        for (int64_t i = 0; i < rows.count; i++)
            if (senses[i] >= 0 && senses[i] < none) weights[i] *= p[senses[i]] * p[senses[i]] / cubes;
    }
}

#endif
