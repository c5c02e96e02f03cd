/* The likeliest sense of each target: `encode` and then `posteriors`, a block of targets at a time.
 * The contexts are then still in the cache when they are read, and leave room for the tables. */
#include "posteriors.h"

/* The `count` entries of an array from `first` on. */
#define NARROW(array, first, count) ((array).data += (first), (array).rows = (count))

static void likeliest(const void *arguments, void *scratch) {
    const ntsg_likeliest_call *call = arguments;
    const int64_t targets = call->encoding.words.rows, block = call->encoding.contexts.rows;
    for (int64_t first = 0; first < targets; first += block) {
        const int64_t count = smaller(block, targets - first);
        ntsg_encode_call encoding = call->encoding;
        NARROW(encoding.words, first, count);
        NARROW(encoding.positions, first, count);
        NARROW(encoding.begins, first, count);
        NARROW(encoding.ends, first, count);
        encode(&encoding, NULL);

        ntsg_posteriors_call judging = call->judging;
        NARROW(judging.words, first, count);
        NARROW(judging.cases, first, count);
        NARROW(judging.likeliest, first, count);
        const ntsg_floats *sums = &judging.sense_probabilities;
        memset(sums->data, 0, count * sums->columns * sizeof(float));
        posteriors(&judging, NULL);
    }
}
