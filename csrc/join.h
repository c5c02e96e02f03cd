/* From the clusters of each of several words to its prototypes and senses. ntsg/senses/batch.py
 * describes the method. A group of clusters is known by a key, which is twice the first cluster of
 * their branch, plus one if the branch is split by case and they are the part with capitals. */
#include "cluster.h"

enum { COARSE_CUT, NORMAL_CUT, FINE_CUT, PROTOTYPE_CUT, CUTS, MAX_KEYS = 2 * NTSG_MAX_CLUSTERS };

/* What is added up over the uses of a cluster, or of a group of clusters. */
typedef struct {
    float size, weight, capitals, lower_case;
} tally;

INLINE void tally_groups(tally *groups, const tally *clusters, const int *keys, int count) {
    memset(groups, 0, 2 * count * sizeof *groups);
    for (int c = 0; c < count; c++) {
        tally *group = groups + keys[c];
        group->size += clusters[c].size, group->weight += clusters[c].weight;
        group->capitals += clusters[c].capitals, group->lower_case += clusters[c].lower_case;
    }
}

/* Half a use is added to each side, so that the share is a half where nothing is known. */
INLINE float capital_share(tally uses) {
    return (uses.capitals + 0.5f) / (uses.capitals + uses.lower_case + 1);
}

/* The cosines between the clusters' sums, moved toward one for a function word. */
INLINE void find_similarities(const ntsg_join_call *call, float (*similarity)[MAX_CENTRES],
                              float *sums, int count, int64_t uses) {
    const int size = (int)call->clusters.sums.columns;
    float bag[NTSG_MAX_CONTEXT] = {0}, inverse_lengths[NTSG_MAX_CLUSTERS];
    for (int c = 0; c < count; c++)
        for (int d = 0; d < call->rules.bag_size; d++) bag[d] += sums[c * size + d];
    float specificity = length_of(bag, size) / (float)uses / call->rules.function_word_bag_length;
    specificity = specificity < 1 ? specificity : 1;
    gram_matrix(similarity, sums, count, size);
    for (int c = 0; c < count; c++) inverse_lengths[c] = 1 / sqrtf(similarity[c][c] + 1e-24f);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            const float cosine = similarity[i][j] * (inverse_lengths[i] * inverse_lengths[j]);
            similarity[i][j] = 1 - (1 - cosine) * specificity;
        }
}

/* Average linkage, weighted by the clusters' sizes. It gives each cluster's key at each cut. */
INLINE void join_branches(float (*similarity)[MAX_CENTRES], const tally *clusters, int count,
                          const float *thresholds, int (*keys)[NTSG_MAX_CLUSTERS]) {
    int branches[NTSG_MAX_CLUSTERS], left = 0;
    float sizes[NTSG_MAX_CLUSTERS];
    for (int c = 0; c < count; c++) {
        for (int cut = 0; cut < CUTS; cut++) keys[cut][c] = 2 * c;
        if ((sizes[c] = clusters[c].size) > 0) branches[left++] = c;
    }
    for (; left > 1; left--) {
        int first = branches[0], place = 1;
        float best = -INFINITY;
        for (int i = 0; i < left; i++)
            for (int j = i + 1; j < left; j++)
                if (similarity[branches[i]][branches[j]] > best)
                    best = similarity[branches[i]][branches[j]], first = branches[i], place = j;
        const int second = branches[place];
        for (int cut = 0; cut < CUTS; cut++)
            for (int c = 0; c < count && best >= thresholds[cut]; c++)
                keys[cut][c] = keys[cut][c] == 2 * second ? 2 * first : keys[cut][c];
        /* The joint branch replaces the first. Its similarity to another is the weighted mean. */
        const float share = sizes[second] / (sizes[first] + sizes[second]);
        for (int c = 0; c < count; c++)
            similarity[c][first] = similarity[first][c] +=
                share * (similarity[second][c] - similarity[first][c]);
        sizes[first] += sizes[second];
        memmove(branches + place, branches + place + 1, (left - place - 1) * sizeof *branches);
    }
}

INLINE void split_by_case(int (*keys)[NTSG_MAX_CLUSTERS], const tally *clusters, int count,
                          float name_share) {
    tally branches[MAX_KEYS];
    tally_groups(branches, clusters, keys[NORMAL_CUT], count);
    for (int c = 0; c < count; c++) {
        const tally branch = branches[keys[NORMAL_CUT][c]];
        const tally judge = clusters[c].capitals == clusters[c].lower_case ? branch : clusters[c];
        const int has_capital = judge.capitals > judge.lower_case;
        keys[NORMAL_CUT][c] += has_capital && capital_share(branch) > name_share;
        keys[FINE_CUT][c] += has_capital;
        keys[PROTOTYPE_CUT][c] += has_capital;
    }
}

/* A group's number among its word's groups, from 0 for the commonest. */
INLINE int8_t number_of(const tally *groups, int key, int count) {
    int number = 0;
    for (int other = 0; other < 2 * count; other++)
        number += (groups[other].weight > groups[key].weight)
                  | ((groups[other].weight == groups[key].weight) & (other < key));
    return (int8_t)number;
}

/* List a prototype's commonest topics by insertion, and clear its `weights` for the next word. */
INLINE void list_main_topics(const ntsg_join_call *call, int64_t row, float *weights, float total) {
    const int listed = (int)call->found.topics.columns;
    uint16_t *topics = call->found.topics.data + row * listed;
    float *shares = call->found.topic_shares.data + row * listed;
    for (int topic = 0; topic < call->topic_count; topic++) {
        if (weights[topic] <= shares[listed - 1]) continue;
        int place = listed - 1;
        for (; place && shares[place - 1] < weights[topic]; place--)
            shares[place] = shares[place - 1], topics[place] = topics[place - 1];
        shares[place] = weights[topic], topics[place] = (uint16_t)topic;
    }
    for (int place = 0; place < listed; place++) shares[place] /= total;
    memset(weights, 0, (call->topic_count + 1) * sizeof *weights);
}

static size_t join_scratch_size(const void *arguments) {
    const ntsg_join_call *call = arguments;
    return NTSG_MAX_CLUSTERS * (call->topic_count + 1) * sizeof(float);
}

static void join(const void *arguments, void *scratch) {
    const ntsg_join_call copy = *(const ntsg_join_call *)arguments, *call = &copy;
    const ntsg_joined *found = &call->found;
    const int size = (int)call->clusters.sums.columns, topics = call->topic_count + 1;
    float *topic_weights = scratch, similarity[NTSG_MAX_CLUSTERS][MAX_CENTRES];
    for (int64_t word = 0, row = 0; word + 1 < call->starts.rows; word++) {
        const int64_t begin = call->starts.data[word], end = call->starts.data[word + 1];
        const int64_t first = call->clusters.starts.data[word];
        const int count = (int)(call->clusters.starts.data[word + 1] - first);
        const uint32_t *labels = (const uint32_t *)call->clusters.labels.data;
        float *sums = call->clusters.sums.data + first * size, total = 0;
        tally clusters[NTSG_MAX_CLUSTERS] = {0}, groups[CUTS][MAX_KEYS];
        for (int64_t use = begin; use < end; use++) {
            tally *own = clusters + smaller(labels[use], count - 1);
            own->size += 1, own->weight += call->weights.data[use];
            own->capitals += (float)(int32_t)(call->cases.data[use] > 0);
            own->lower_case += (float)(int32_t)(call->cases.data[use] < 0);
        }
        for (int c = 0; c < count; c++) total += clusters[c].weight;

        int keys[CUTS][NTSG_MAX_CLUSTERS];
        find_similarities(call, similarity, sums, count, end - begin);
        join_branches(similarity, clusters, count, call->rules.thresholds.data, keys);
        split_by_case(keys, clusters, count, call->rules.name_share);
        for (int cut = 0; cut < CUTS; cut++) tally_groups(groups[cut], clusters, keys[cut], count);

        /* The prototypes come in the order of their first clusters. */
        int place_of[MAX_KEYS], places = 0;
        float weights[NTSG_MAX_CLUSTERS];
        memset(place_of, -1, sizeof place_of);
        for (int c = 0; c < count; c++) {
            const int key = keys[PROTOTYPE_CUT][c];
            const tally uses = groups[PROTOTYPE_CUT][key];
            if (!clusters[c].size) continue;
            if (place_of[key] < 0) {
                const int64_t own = row + places;
                weights[places] = uses.weight;
                place_of[key] = places++;
                found->shares.data[own] = uses.weight / total;
                found->capital_shares.data[own] = capital_share(uses);
                for (int cut = 0; cut < PROTOTYPE_CUT; cut++)
                    found->cuts.data[own * PROTOTYPE_CUT + cut] =
                        number_of(groups[cut], keys[cut][c], count);
            }
            float *mean = found->means.data + (row + place_of[key]) * size;
            for (int d = 0; d < size; d += WIDTH)
                store(mean + d,
                      muladd(load(sums + c * size + d), splat(1 / uses.size), load(mean + d)));
        }
        for (int64_t use = begin; use < end; use++) {
            const int place = place_of[keys[PROTOTYPE_CUT][smaller(labels[use], count - 1)]];
            topic_weights[place * topics + call->tags.data[use]] += call->weights.data[use];
        }
        for (int place = 0; place < places; place++)
            list_main_topics(call, row + place, topic_weights + place * topics, weights[place]);
        found->counts.data[word] = places;
        row += places;
    }
}
