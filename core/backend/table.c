#include "backend/table.h"

#include "gb_plan.h"

/* ---- Taking a table over -------------------------------------------------------------------- */

/* Gives the address of the copy, or NULL for a group that the plugin does not have. */
static const void *copy_group(void *copy, size_t size, const void *group) {
    if (!group) return NULL;
    memcpy(copy, &size, sizeof size);
    gb_sized_copy(copy, group);
    return copy;
}

static void copy_groups(gb_plugin *table, gb_groups *groups) {
    table->device = copy_group(&groups->device, sizeof groups->device, table->device);
    table->memory = copy_group(&groups->memory, sizeof groups->memory, table->memory);
    table->objective = copy_group(&groups->objective, sizeof groups->objective, table->objective);
    table->histogram = copy_group(&groups->histogram, sizeof groups->histogram, table->histogram);
    table->split = copy_group(&groups->split, sizeof groups->split, table->split);
    table->predict = copy_group(&groups->predict, sizeof groups->predict, table->predict);
    table->shap = copy_group(&groups->shap, sizeof groups->shap, table->shap);
    table->resident = copy_group(&groups->resident, sizeof groups->resident, table->resident);
}

static const char *missing_group(const gb_plugin *table) {
    if (!table->device) return "device";
    if (!table->memory) return "memory";
    if (table->options & GB_OPTION_RESIDENT && !table->resident) return "resident";
    if (!table->objective && !table->histogram && !table->split) return NULL;
    if (!table->objective) return "objective";
    if (!table->histogram) return "histogram";
    return table->split ? NULL : "split";
}

/* The slot's name if the table has its group but leaves it empty. */
#define EMPTY(group, slot) (table->group && !table->group->slot ? #group "." #slot : NULL)

/* The same for a slot that only a plugin with one of the `wanted` options needs. */
#define EMPTY_FOR(wanted, group, slot) (table->options & (wanted) ? EMPTY(group, slot) : NULL)

static const char *missing_slot(const gb_plugin *table) {
    const char *const empty[] = {
        EMPTY(device, count),
        EMPTY(device, describe),
        EMPTY(device, open),
        EMPTY(device, close),
        EMPTY(device, synchronize),
        EMPTY(memory, allocate),
        EMPTY(memory, mirror),
        EMPTY(memory, release),
        EMPTY(memory, upload),
        EMPTY(memory, download),
        EMPTY(objective, gradients),
        table->metrics ? EMPTY(objective, measure) : NULL,
        EMPTY(histogram, create_bins),
        EMPTY(histogram, destroy_bins),
        EMPTY(histogram, bin),
        table->bin_layouts & GB_BINS_LISTED ? EMPTY(histogram, list) : NULL,
        EMPTY(histogram, read_bins),
        EMPTY(histogram, create_grower),
        EMPTY(histogram, destroy_grower),
        EMPTY(histogram, start),
        EMPTY(histogram, build),
        EMPTY(histogram, partition),
        EMPTY_FOR(GB_OPTION_WORKERS, histogram, sum),
        EMPTY_FOR(GB_OPTION_WORKERS, split, search),
        EMPTY(split, find),
        EMPTY(split, read),
        EMPTY(split, finish),
        EMPTY(split, flush),
        EMPTY(predict, create),
        EMPTY(predict, destroy),
        EMPTY(predict, run),
        EMPTY(shap, create),
        EMPTY(shap, destroy),
        EMPTY(shap, run),
        EMPTY_FOR(GB_OPTION_LEAVES, predict, leaves),
        EMPTY_FOR(GB_EXPLAINING_OPTIONS, shap, create_method),
        EMPTY_FOR(GB_EXPLAINING_OPTIONS, shap, destroy_method),
        EMPTY_FOR(GB_OPTION_APPROXIMATE, shap, approximate),
        EMPTY_FOR(GB_OPTION_INTERACTIONS, shap, interactions),
        EMPTY_FOR(GB_OPTION_BACKGROUND, shap, interventional),
        EMPTY(resident, check),
        EMPTY(resident, spread),
        table->histogram ? EMPTY(resident, cut) : NULL,
        table->histogram ? EMPTY(resident, bin) : NULL,
        table->histogram ? EMPTY(resident, fetch) : NULL,
    };
    for (size_t index = 0; index < GB_COUNT_OF(empty); index++)
        if (empty[index]) return empty[index];
    return NULL;
}

static bool reads_other_plans(const gb_plugin *table) {
    return table->plan_revision != 0 && table->plan_revision != GB_PLAN_REVISION;
}

gb_status gb_table_adopt(gb_plugin *table, gb_groups *groups, gb_error *error) {
    if (table->abi_major != GB_ABI_MAJOR)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "wrong ABI: the plugin has version %u.%u, and this libgb needs %d.x",
                       table->abi_major, table->abi_minor, GB_ABI_MAJOR);
    table->size = sizeof *table;
    copy_groups(table, groups);
    if (reads_other_plans(table)) {
        table->predict = NULL;
        table->shap = NULL;
    }

    const char *const group = missing_group(table);
    if (group) return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the plugin lacks the %s group", group);
    const char *const slot = missing_slot(table);
    if (slot) return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the plugin lacks the slot %s", slot);
    return GB_OK;
}

/* ---- What it offers ------------------------------------------------------------------------- */

/* Each list names the bits of one mask of gb_plugin, from the lowest. */
static const char *const objectives[] = {"the squared error objective",
                                         "the logistic objective",
                                         "the softmax objective",
                                         "the squared log error objective",
                                         "the pseudo-Huber objective",
                                         "the absolute error objective",
                                         "the quantile objective",
                                         "the expectile objective",
                                         "the Poisson objective",
                                         "the gamma objective",
                                         "the Tweedie objective",
                                         "the hinge objective",
                                         "the AFT objective",
                                         "the Cox objective",
                                         "the pairwise ranking objective",
                                         "the NDCG objective",
                                         "the MAP objective",
                                         NULL};
static const char *const links[] = {
    "the identity link", "the logistic link", "the softmax link", "the exponential link",
    "the step link",     "the sorting link",  "the link of gaps", NULL};
static const char *const options[] = {"categorical splits",
                                      "splits that take zero as missing",
                                      "input in device memory",
                                      "leaf indices",
                                      "approximate explanations",
                                      "interaction values",
                                      "explanations against a background",
                                      "training or sparse input in device memory",
                                      "sampling or parallel trees",
                                      "constraints or min_data_in_leaf",
                                      "training on categories",
                                      "a budget of leaves",
                                      "validation sets",
                                      "training as one of several workers",
                                      NULL};
static const char *const bin_layouts[] = {"dense 8-bit bins", "listed bins", "dense 16-bit bins",
                                          NULL};

/* NULL if no bit is set. */
static const char *name_lowest(uint64_t bits, const char *const *names) {
    if (!bits) return NULL;
    for (; *names; names++, bits >>= 1)
        if (bits & 1) return *names;
    return "a feature that the job needs";
}

const char *gb_job_name(gb_job job) {
    static const char *const names[] = {"training", "prediction", "explanation", "any job"};
    return names[job];
}

static bool has_groups_for(const gb_plugin *table, gb_job job) {
    switch (job) {
    case GB_JOB_TRAIN: return table->histogram != NULL;
    case GB_JOB_PREDICT: return table->predict != NULL;
    case GB_JOB_EXPLAIN: return table->shap != NULL;
    default: return true;
    }
}

const char *gb_table_lacks(const gb_plugin *table, const gb_need *need) {
    if (!has_groups_for(table, need->job))
        return need->job != GB_JOB_TRAIN && reads_other_plans(table)
                   ? "prediction or explanation with this libgb's plan revision"
                   : gb_job_name(need->job);
    if (need->job == GB_JOB_TRAIN && table->arithmetic_revision != GB_ARITHMETIC_REVISION)
        return "training with this libgb's arithmetic revision";
    if (need->space != GB_SPACE_HOST &&
        (need->space != table->space || !(table->options & GB_OPTION_DEVICE_MATRIX)))
        return "input in this matrix's kind of device memory";

    const char *lacking = name_lowest(need->objectives & ~table->objectives, objectives);
    if (!lacking && need->metrics & ~table->metrics) lacking = "a metric that the job needs";
    if (!lacking) lacking = name_lowest(need->links & ~table->links, links);
    if (!lacking) lacking = name_lowest(need->options & ~table->options, options);
    if (!lacking) lacking = name_lowest(need->bin_layouts & ~table->bin_layouts, bin_layouts);
    return lacking;
}
