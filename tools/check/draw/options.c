#include "draw/options.h"

#include "gb_route.h"

#include <inttypes.h>

static uint32_t bin_at(const check_table *table, size_t row, uint32_t feature) {
    uint32_t count;
    const double *const cuts = check_table_cuts(table, feature, &count);
    const double value = table->values[row * table->cuts.features + feature];
    const bool missing = value == gb_missing_marker(table->cuts.missing, table->type);
    return missing ? 0 : gb_bin_find(cuts, count, value);
}

/* Rows in the usual bin are listed too: none of them, a few or all. */
static void list_feature(check_trial *trial, const check_table *table, uint32_t feature,
                         const gb_listing *listing) {
    static const uint32_t needless[] = {0, 0, 0, 5, 100};
    const uint32_t percent = CHECK_PICK(trial, needless);
    const uint32_t usual = bin_at(table, check_below(trial, table->rows), feature);
    uint64_t *const end = (uint64_t *)&listing->starts[feature + 1];
    for (uint32_t row = 0; row < table->rows; row++) {
        const uint32_t bin = bin_at(table, row, feature);
        if (bin == usual && check_below(trial, 100) >= percent) continue;
        ((uint32_t *)listing->rows)[*end] = row;
        memcpy((char *)listing->bins + (*end)++ * listing->bin_bytes, &bin, listing->bin_bytes);
    }
    ((uint32_t *)listing->usual_bins)[feature] = usual;
}

const gb_listing *check_draw_listing(check_trial *trial, const check_table *table) {
    const size_t features = table->cuts.features, cells = features * table->rows;
    uint32_t bytes = 1U << check_below(trial, 3);
    for (uint32_t feature = 0; feature < features; feature++)
        while (bytes < 4 && gb_bin_count(&table->cuts, feature) > 1U << 8 * bytes)
            bytes *= 2;
    uint32_t *const usual_bins = check_allocate(trial, features, sizeof *usual_bins);
    uint64_t *const starts = check_allocate(trial, features + 1, sizeof *starts);
    gb_listing *const listing = check_allocate(trial, 1, sizeof *listing);
    *listing = (gb_listing){sizeof *listing,
                            usual_bins,
                            starts,
                            check_allocate(trial, cells, sizeof(uint32_t)),
                            check_allocate(trial, cells, bytes),
                            bytes};

    const uint32_t odds = check_between(trial, 1, 3),
                   surely = check_below(trial, (uint32_t)features);
    const uint32_t most_dense = check_has_wide_bins(trial) ? GB_MOST_DENSE_BINS : 256;
    for (uint32_t feature = 0; feature < features; feature++) {
        usual_bins[feature] = GB_DENSE;
        starts[feature + 1] = starts[feature];
        if (feature == surely || gb_bin_count(&table->cuts, feature) > most_dense ||
            check_one_in(trial, odds))
            list_feature(trial, table, feature, listing);
    }
    CHECK_DETAIL(trial, ", %" PRIu64 " listed entries of %" PRIu32 " bytes", starts[features],
                 bytes);
    return listing;
}

static void draw_sampling(check_trial *trial, gb_rules *rules, gb_grower_job *job) {
    static const double shares[] = {1, 1, 0.9, 0.5, 0.3, 0.01};
    rules->subsample = CHECK_PICK(trial, shares);
    rules->colsample_bytree = CHECK_PICK(trial, shares);
    rules->colsample_bylevel = CHECK_PICK(trial, shares);
    rules->colsample_bynode = CHECK_PICK(trial, shares);
    rules->samples_by_gradient = check_one_in(trial, 2);
    job->keeps_gradients = check_one_in(trial, 2);
    CHECK_DETAIL(trial, ", rows %g%s, columns %g %g %g%s", rules->subsample,
                 rules->samples_by_gradient ? " by gradient" : "", rules->colsample_bytree,
                 rules->colsample_bylevel, rules->colsample_bynode,
                 job->keeps_gradients ? ", kept gradients" : "");
}

static void draw_categories(check_trial *trial, uint32_t features, gb_rules *rules,
                            uint8_t *traits) {
    static const int64_t alone[] = {0, 4, 4, 20}, together[] = {1, 3, 32, 64, 300};
    static const double smoothing[] = {0, 0.5, 10}, penalties[] = {0, 0.1, 1};
    rules->max_cat_to_onehot = CHECK_PICK(trial, alone);
    rules->max_cat_threshold = CHECK_PICK(trial, together);
    rules->cat_smooth = CHECK_PICK(trial, smoothing);
    rules->cat_penalty = CHECK_PICK(trial, penalties);
    for (uint32_t feature = 0; feature < features; feature++)
        if (!check_one_in(trial, 3)) traits[feature] = GB_NODE_CATEGORICAL;
    CHECK_DETAIL(trial, ", one-hot %" PRId64 ", threshold %" PRId64 ", smooth %g, penalty %g",
                 rules->max_cat_to_onehot, rules->max_cat_threshold, rules->cat_smooth,
                 rules->cat_penalty);
}

static void draw_constraints(check_trial *trial, uint32_t features, gb_rules *rules,
                             uint8_t *traits, gb_grower_job *job) {
    static const int64_t least_rows[] = {0, 0, 2, 20, 300};
    static const uint8_t directions[] = {0, GB_RISING, GB_FALLING};
    rules->min_data_in_leaf = CHECK_PICK(trial, least_rows);
    rules->monotone = !check_one_in(trial, 3);
    for (uint32_t feature = 0; rules->monotone && feature < features; feature++)
        if (!traits[feature]) traits[feature] = CHECK_PICK(trial, directions);

    job->group_words = check_below(trial, 3);
    uint64_t *const groups =
        check_allocate(trial, (size_t)features * job->group_words, sizeof *groups);
    for (size_t i = 0; i < (size_t)features * job->group_words; i++)
        groups[i] = (uint64_t)check_below(trial, 8) << 31;
    job->groups = groups;
    CHECK_DETAIL(trial, ", least rows %" PRId64 "%s, %" PRIu32 " words of groups",
                 rules->min_data_in_leaf, rules->monotone ? ", monotone" : "", job->group_words);
}

void check_draw_options(check_trial *trial, uint32_t features, gb_rules *rules,
                        gb_grower_job *job) {
    const uint64_t options = trial->check->options;
    uint8_t *const traits = check_allocate(trial, features, sizeof *traits);
    rules->subsample = rules->colsample_bytree = rules->colsample_bylevel = 1;
    rules->colsample_bynode = 1;
    if (options & GB_OPTION_SAMPLING) draw_sampling(trial, rules, job);
    if (options & GB_OPTION_CATEGORICAL_SPLITS) draw_categories(trial, features, rules, traits);
    if (options & GB_OPTION_CONSTRAINTS) draw_constraints(trial, features, rules, traits, job);
    if (options & (GB_OPTION_CATEGORICAL_SPLITS | GB_OPTION_CONSTRAINTS)) job->traits = traits;
    job->chooses_nodes = options & GB_OPTION_CHOSEN_NODES && trial->index % 4 != 3;
}
