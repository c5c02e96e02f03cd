/* Sums and dot products of residuals, which are rows minus the means of their groups. `compare`
 * needs many of these, and storing the residuals would take longer than all the arithmetic. */
#ifndef NTSG_RESIDUALS_H
#define NTSG_RESIDUALS_H

#include "rows.h"

static void residual_sums(const void *arguments, void *scratch) {
    const ntsg_residual_sums_call copy = *(const ntsg_residual_sums_call *)arguments, *call = &copy;
    const ntsg_residuals *residuals = &call->residuals;
    const int64_t stride = residuals->rows.columns;
    for (int64_t i = 0; i < residuals->rows.rows; i++) {
        const float *row = residuals->rows.data + i * stride;
        const float *mean = residuals->means.data + residuals->groups.data[i] * stride;
        float *sum = call->sums.data + call->keys.data[i] * stride;
        const vec weight = splat(call->weights.data[i]);
        for (int64_t d = 0; d < stride; d += WIDTH)
            store(sum + d, muladd(sub(load(row + d), load(mean + d)), weight, load(sum + d)));
    }
}

static void residual_dots(const void *arguments, void *scratch) {
    const ntsg_residual_dots_call copy = *(const ntsg_residual_dots_call *)arguments, *call = &copy;
    const ntsg_residuals *residuals = &call->residuals;
    const int64_t stride = residuals->rows.columns;
    for (int64_t i = 0; i < residuals->rows.rows; i++) {
        const float *row = residuals->rows.data + i * stride;
        const float *mean = residuals->means.data + residuals->groups.data[i] * stride;
        const float *direction =
            call->directions.data ? call->directions.data + call->keys.data[i] * stride : NULL;
        vec sum = splat(0);
        for (int64_t d = 0; d < stride; d += WIDTH) {
            const vec residual = sub(load(row + d), load(mean + d));
            sum = muladd(residual, direction ? load(direction + d) : residual, sum);
        }
        float total[LINE];
        lane_sums(total, &sum, 1);
        call->dots.data[i] = total[0];
    }
}

#endif
