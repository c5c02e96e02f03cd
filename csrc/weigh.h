/* Pr(prototype | context) and the likeliest sense, as ntsg/senses/inventory.py describes. */
#include "scan.h"

INLINE void prefetch_prototypes(const ntsg_weigh_job *job, const int64_t *range) {
    prefetch_range(job->prototypes.codes, job->prototypes.width, range);
    prefetch(job->prototypes.scales + range[0]);
    prefetch(job->lengths + range[0]);
    prefetch(job->priors + range[0]);
    prefetch(job->senses + range[0]);
}

/* The sense with the most weight, or -1 if more than that is left to none of them. */
INLINE int8_t likeliest_sense(const int8_t *senses, const float *weights, int64_t count) {
    float totals[INT8_MAX + 2], *total = totals + 1, rest = 1, most = 0;
    int best = 0;
    total[0] = 0;
    for (int64_t i = 0; i < count; i++) total[senses[i] < 0 ? -1 : senses[i]] = 0;
    for (int64_t i = 0; i < count; i++) {
        int sense = senses[i] < 0 ? -1 : senses[i];
        total[sense] += weights[i];
        rest -= weights[i];
        best += (sense - best) & -(total[sense] > most); /* a branch would miss */
        most = total[sense] > most ? total[sense] : most;
    }
    return (int8_t)(rest > most ? -1 : best);
}

static void weigh(const ntsg_weigh_job *shared_job) {
    const ntsg_weigh_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    const int size = job->prototypes.width;
    float *weights = job->weights;
    for (int64_t place = 0; place < job->count; place++) {
        const int64_t *range = job->ranges + 2 * place, first = range[0], count = range[1] - first;
        const float *context = job->contexts + place * size;
        if (place + RANGES_AHEAD < job->count) prefetch_prototypes(job, range + 2 * RANGES_AHEAD);
        job->likeliest[place] = 0;
        if (!count) continue;
        scan_range(job->prototypes.codes + first * size, count, size, context, weights);

        float square = dot(context, context, size), evidence = square * square;
        float total = job->unmatched_prior * evidence;
        for (int64_t done = 0; done < count; done += LINE) {
            float logits[LINE] = {0}, *own = weights + done;
            int64_t row = first + done, length = count - done < LINE ? count - done : LINE;
            for (int i = 0; i < length; i++) {
                float expected = job->strictness * job->lengths[row + i] * evidence;
                logits[i] = job->logit_scale * (own[i] * job->prototypes.scales[row + i] - expected);
            }
            UNROLL for (int i = 0; i < LINE; i += WIDTH)
                store(logits + i, exponential(clamp(load(logits + i), 60), 7));
            for (int i = 0; i < length; i++) total += own[i] = job->priors[row + i] * logits[i];
        }
        float share = 1 / total;
        for (int64_t i = 0; i < count; i++) weights[i] *= job->senses[first + i] < 0 ? 0 : share;
        job->likeliest[place] = likeliest_sense(job->senses + first, weights, count);
        weights += count;
    }
}
