/* Spherical k-means on the contexts of each of several words. ntsg/senses/clustering.py describes
 * the method. The contexts are bytes and the centres are rounded, so all scores are integers. */
#ifndef NTSG_CLUSTER_H
#define NTSG_CLUSTER_H

#include "thin.h"

enum {
    MAX_CENTRES = 2 * NTSG_MAX_CLUSTERS,
    /* A centre's entries are rounded and then shifted, so that they suit `add_dots`. The shift adds
     * the same to a use's score for every centre. */
    CENTRE_SHIFT = NTSG_CENTRE_STEPS + 1,
    /* The uses and the vectors of centres whose scores fill the registers. */
    SCORED_USES = WIDTH == LINE ? 8 : 4,
    SCORED_VECTORS = WIDTH == 8 ? 2 : 3
};

/* What k-means knows of one word. Every row has `size` entries. */
typedef struct {
    float mean[NTSG_MAX_CONTEXT];
    float sums[MAX_CENTRES * NTSG_MAX_CONTEXT], sizes[MAX_CENTRES];
    float gains[MAX_CENTRES][MAX_CENTRES];
    /* The rounded centres, as [group of DOT_GROUP entries][centre][entry]. */
    dot_entry centres[MAX_CENTRES * NTSG_MAX_CONTEXT], buffers[SCORED_USES][NTSG_MAX_CONTEXT];
    /* A score is MAX_CENTRES times a dot product, plus a bias. The bias subtracts the word's mean,
     * and its lowest bits name the centre, so that the best score tells whose it is. */
    float biases[MAX_CENTRES];
    const int8_t *contexts;
    int32_t *labels;
    int size, use_count, centre_count, lanes; /* the last is the centres, in whole vectors */
    int32_t chosen[];                         /* the uses that are to be assigned */
} kmeans;

INLINE void add_bytes(float *sum, const int8_t *row, int size) {
    for (int d = 0; d < size; d += WIDTH) store(sum + d, add(load(sum + d), load_bytes(row + d)));
}

/* Sum and count each cluster's contexts. */
INLINE void sum_clusters(kmeans *k, float *sums, float *sizes) {
    const int size = k->size;
    memset(sums, 0, k->centre_count * size * sizeof(float));
    memset(sizes, 0, k->centre_count * sizeof(float));
    for (int64_t use = 0; use < k->use_count; use++) {
        const int label = k->labels[use];
        sizes[label] += 1;
        add_bytes(sums + label * size, k->contexts + use * size, size);
    }
}

/* Make `sums` those of the contexts less their mean. */
INLINE void centre_sums(kmeans *k, int count) {
    for (int c = 0; c < count; c++)
        for (int d = 0; d < k->size; d += WIDTH) {
            float *sum = k->sums + c * k->size + d;
            store(sum, muladd(load(k->mean + d), splat(-k->sizes[c]), load(sum)));
        }
}

/* The centres become the directions of these rows of `sums`, or of its first `count` rows. */
static void set_centres(kmeans *k, const int *rows, int count) {
    const int size = k->size, lanes = (count + WIDTH - 1) / WIDTH * WIDTH;
    float factors[MAX_CENTRES];
    k->centre_count = count, k->lanes = lanes;
    for (int c = 0; c < count; c++)
        factors[c] = NTSG_CENTRE_STEPS / length_of(k->sums + (rows ? rows[c] : c) * size, size);
    for (int c = 0; c < count; c++) {
        const float *sum = k->sums + (rows ? rows[c] : c) * size;
        int8_t rounded[NTSG_MAX_CONTEXT];
        float toward_mean[LINE];
        vec products = splat(0);
        for (int d = 0; d < size; d += WIDTH) {
            store_bytes(rounded + d, muladd(load(sum + d), splat(factors[c]), splat(CENTRE_SHIFT)));
            vec entries = sub(load_bytes(rounded + d), splat(CENTRE_SHIFT));
            products = muladd(entries, load(k->mean + d), products);
        }
        lane_sums(toward_mean, &products, 1);
        k->biases[c] = (float)(MAX_CENTRES * -lrintf(toward_mean[0]) + MAX_CENTRES - 1 - c);
        const dot_entry *entries = as_dot_entries(k->buffers[0], rounded, size);
        for (int d = 0; d < size; d += DOT_GROUP)
            memcpy(k->centres + d * lanes + c * DOT_GROUP, entries + d,
                   DOT_GROUP * sizeof *entries);
    }
    for (int c = count; c < lanes; c++) k->biases[c] = -1e9f;
}

/* Raise each use's `best` scores by those for `vectors` vectors of centres, from `first` on. */
INLINE void score_uses(const kmeans *k, const dot_entry *const *uses, int first, const int vectors,
                       vec *best) {
    dot_sums dots[SCORED_USES][SCORED_VECTORS];
    const dot_entry *centres = k->centres + first * DOT_GROUP;
    UNROLL for (int i = 0; i < SCORED_USES; i++) UNROLL for (int v = 0; v < vectors; v++)
        dots[i][v] = no_dots();
    for (int64_t d = 0; d < k->size; d += DOT_GROUP, centres += k->lanes * DOT_GROUP)
        UNROLL for (int i = 0; i < SCORED_USES; i++) UNROLL for (int v = 0; v < vectors; v++)
            dots[i][v] = add_dots(dots[i][v], centres + v * WIDTH * DOT_GROUP, uses[i] + d);
    UNROLL for (int i = 0; i < SCORED_USES; i++) UNROLL for (int v = 0; v < vectors; v++) {
        vec bias = load(k->biases + first + v * WIDTH);
        best[i] = maximum(best[i], muladd(dots_as_floats(dots[i][v]), splat(MAX_CENTRES), bias));
    }
}

/* Label the first `count` of the `chosen` uses with their nearest centres. */
static void assign(kmeans *k, int count) {
    for (int first = 0; first < count; first += SCORED_USES) {
        const dot_entry *rows[SCORED_USES];
        int32_t uses[SCORED_USES];
        vec best[SCORED_USES];
        UNROLL for (int i = 0; i < SCORED_USES; i++) {
            uses[i] = k->chosen[smaller(first + i, count - 1)];
            const int8_t *context = k->contexts + (int64_t)uses[i] * k->size;
            rows[i] = as_dot_entries(k->buffers[i], context, k->size);
            best[i] = splat(-1e9f);
        }
        int c = 0;
        UNROLL for (int vectors = SCORED_VECTORS; vectors > 0; vectors--)
            for (; c + vectors * WIDTH <= k->lanes; c += vectors * WIDTH)
                score_uses(k, rows, c, vectors, best);
        UNROLL for (int i = 0; i < SCORED_USES; i++) {
            /* The scores of contexts that are far too long are inexact, and could name any lane. */
            const int label = ~(int32_t)greatest_lane(best[i]) & (MAX_CENTRES - 1);
            k->labels[uses[i]] = (int32_t)smaller(label, k->centre_count - 1);
        }
    }
}

INLINE void kmeans_round(kmeans *k, const int *rows, int count) {
    set_centres(k, rows, count);
    assign(k, k->use_count);
    sum_clusters(k, k->sums, k->sizes);
    centre_sums(k, count);
}

/* products[i][j] = row i . row j */
static void gram_matrix(float (*products)[MAX_CENTRES], float *rows, int count, int size) {
    for (int i = 0; i < count; i += 2)
        for (int j = i; j < count; j += TILE) {
            float *x[2], *y[TILE], dots[2 * LINE];
            UNROLL for (int n = 0; n < 2; n++) x[n] = rows + smaller(i + n, count - 1) * size;
            UNROLL for (int n = 0; n < TILE; n++) y[n] = rows + smaller(j + n, count - 1) * size;
            tile_dots(dots, x, 2, y, TILE, size);
            for (int n = 0; n < 2 && i + n < count; n++)
                for (int m = 0; m < TILE && j + m < count; m++)
                    products[i + n][j + m] = products[j + m][i + n] = dots[n * SPAN + m];
        }
}

/* Choose `count` of the clusters in `sums`, each time the one that adds most coverage. */
static void greedy_cover(kmeans *k, int *chosen, int count) {
    const int candidates = k->centre_count, lanes = k->lanes;
    float covered[MAX_CENTRES] = {0}, inverse_squares[MAX_CENTRES] = {0}, totals[MAX_CENTRES];
    /* gains[j][i] becomes how well candidate i covers candidate j. */
    gram_matrix(k->gains, k->sums, candidates, k->size);
    for (int i = 0; i < candidates; i++) inverse_squares[i] = 1 / (k->gains[i][i] + 1e-12f);
    for (int j = 0; j < candidates; j++) {
        const float size = k->sizes[j] > 1 ? k->sizes[j] : 1, weight = 1 / (size * sqrtf(size));
        for (int i = 0; i < lanes; i += WIDTH) {
            vec product = maximum(load(k->gains[j] + i), splat(0));
            vec scaled = mul(mul(product, load(inverse_squares + i)), splat(weight));
            store(k->gains[j] + i, mul(product, scaled));
        }
    }
    for (int step = 0; step < count; step++) {
        vec most = splat(0);
        for (int i = 0; i < lanes; i += WIDTH) {
            vec total = splat(0);
            for (int j = 0; j < candidates; j++) {
                vec gain = sub(load(k->gains[j] + i), splat(covered[j]));
                total = add(total, maximum(gain, splat(0)));
            }
            store(totals + i, total);
            most = maximum(total, most);
        }
        const float best_total = greatest_lane(most);
        int best = 0;
        while (best + 1 < candidates && totals[best] < best_total) best++;
        for (int j = 0; j < candidates; j++)
            covered[j] = k->gains[j][best] > covered[j] ? k->gains[j][best] : covered[j];
        chosen[step] = best;
    }
}

/* Move the uses of the clusters that occur in too few documents to the nearest other cluster. */
INLINE void dissolve_rare_clusters(kmeans *k, const int64_t *documents, int min_documents) {
    int64_t last_document[MAX_CENTRES] = {0};
    int document_counts[MAX_CENTRES] = {0}, kept = 0, moved = 0;
    for (int use = 0; use < k->use_count; use++) {
        const int label = k->labels[use];
        document_counts[label] +=
            (document_counts[label] == 0) | (documents[use] != last_document[label]);
        last_document[label] = documents[use];
    }
    for (int c = 0; c < k->centre_count; c++) {
        if (document_counts[c] >= min_documents) kept++;
        else k->biases[c] = -1e9f;
    }
    for (int use = 0; use < k->use_count; use++) {
        k->chosen[moved] = use;
        moved += document_counts[k->labels[use]] < min_documents;
    }
    if (kept) assign(k, moved);
    else memset(k->labels, 0, k->use_count * sizeof *k->labels);
}

static size_t cluster_scratch_size(const void *arguments) {
    const ntsg_cluster_call *call = arguments;
    return sizeof(kmeans) + most_uses(&call->starts) * sizeof(int32_t);
}

static void cluster(const void *arguments, void *scratch) {
    const ntsg_cluster_call copy = *(const ntsg_cluster_call *)arguments, *call = &copy;
    const int size = (int)call->contexts.columns;
    kmeans *k = scratch;
    k->size = size;
    for (int64_t word = 0; word + 1 < call->starts.rows; word++) {
        const int64_t begin = call->starts.data[word], first = call->clusters.starts.data[word];
        const int uses = (int)(call->starts.data[word + 1] - begin);
        const int count = (int)(call->clusters.starts.data[word + 1] - first);
        k->contexts = call->contexts.data + begin * size;
        k->labels = call->clusters.labels.data + begin;
        k->use_count = uses;
        memset(k->mean, 0, size * sizeof(float));
        for (int use = 0; use < uses; use++) {
            k->chosen[use] = use;
            add_bytes(k->mean, k->contexts + (int64_t)use * size, size);
        }
        scale_row(k->mean, 1 / (float)uses, size);

        const int candidates = call->candidates_per_cluster * count;
        int best[MAX_CENTRES];
        memset(k->sums, 0, candidates * size * sizeof(float));
        for (int c = 0; c < candidates; c++) {
            k->sizes[c] = 1;
            add_bytes(k->sums + c * size, k->contexts + (int64_t)c * uses / candidates * size,
                      size);
        }
        centre_sums(k, candidates);
        kmeans_round(k, NULL, candidates);
        greedy_cover(k, best, count);
        kmeans_round(k, best, count);
        set_centres(k, NULL, count);
        assign(k, uses);
        dissolve_rare_clusters(k, call->documents.data + begin, call->min_documents);

        float *sums = call->clusters.sums.data + first * size;
        sum_clusters(k, sums, call->clusters.sizes.data + first);
        scale_row(sums, 1.0f / NTSG_CONTEXT_STEPS, count * size);
    }
}

#endif
