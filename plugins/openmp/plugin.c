/* The OpenMP backend's table: the kernels of the best instruction set that may be used. */
#include "gb_host_memory.h"
#include "gb_metric.h"
#include "gb_objective.h"
#include "gb_plan.h"
#include "isa.h"
#include "team.h"

#include <stdlib.h>

const gb_host *gb_plugin_host;

#define GROUPS_OF(isa)                                                                             \
    {                                                                                              \
        .objective = &objective_slots_##isa, .histogram = &histogram_slots_##isa,                  \
        .split = &split_slots_##isa, .predict = &predict_slots_##isa, .shap = &shap_slots_##isa    \
    }

/* From the least demanding up. */
static const char *const set_names[] = {"baseline", "avx2", "avx512"};
static const gb_plugin set_groups[] = {
    GROUPS_OF(baseline),
#ifdef HAS_AVX2
    GROUPS_OF(avx2),
#endif
#ifdef HAS_AVX512
    GROUPS_OF(avx512),
#endif
};

static size_t chosen_set;

static size_t best_supported(void) {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return 0;
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
    return wide ? 2 : 1;
#else
    return 0;
#endif
}

static gb_status choose_set(gb_error *error) {
    const size_t supported = best_supported(), compiled = GB_COUNT_OF(set_groups) - 1;
    chosen_set = GB_MIN(supported, compiled);
    const char *const cap = getenv("GB_CPU_ISA");
    if (!cap || !*cap) return GB_OK;
    for (size_t i = 0; i < GB_COUNT_OF(set_names); i++) {
        if (strcmp(cap, set_names[i]) != 0) continue;
        chosen_set = GB_MIN(chosen_set, i);
        return GB_OK;
    }
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "GB_CPU_ISA is '%.100s'; it takes baseline, avx2 or avx512", cap);
}

static gb_status describe(int32_t ordinal, gb_device_info *info, gb_error *error) {
    (void)ordinal, (void)error;
    snprintf(info->name, sizeof info->name, "CPU, %s", set_names[chosen_set]);
    return GB_OK;
}

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    static const gb_device_slots device_slots = {
        .size = sizeof device_slots,
        .count = gb_host_count,
        .describe = describe,
        .open = gb_host_open,
        .close = gb_host_close,
        .synchronize = gb_host_synchronize,
        .parallel_for = team_for,
    };
    GB_TRY(choose_set(error));
    if (!team_prepare()) return GB_OUT_OF_MEMORY(error);
    gb_plugin_host = host;

    gb_plugin plugin = set_groups[chosen_set];
    plugin.plan_revision = GB_PLAN_REVISION;
    plugin.priority = 100;
    plugin.proven = true;
    plugin.objectives = GB_ALL_OBJECTIVES;
    plugin.metrics = GB_ALL_METRICS;
    plugin.links = GB_ALL_LINKS;
    plugin.options = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING | GB_OPTION_LEAVES |
                     GB_EXPLAINING_OPTIONS | GB_TRAINING_OPTIONS;
    plugin.bin_layouts = GB_BINS_DENSE_8 | GB_BINS_DENSE_16 | GB_BINS_LISTED;
    plugin.listed_share = 0.25;
    plugin.fewest_listed = 64;
    plugin.device = &device_slots;
    plugin.memory = gb_host_memory_slots();
    gb_plugin_publish(table, &plugin);
    return GB_OK;
}
