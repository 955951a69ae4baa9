#include "gb_metric.h"
#include "gb_objective.h"
#include "reference.h"

const gb_host *gb_plugin_host;

void *buffer_address(const gb_buffer *buffer) {
    return gb_buffer_data(buffer);
}

static gb_status describe(int32_t ordinal, gb_device_info *info, gb_error *error) {
    (void)ordinal, (void)error;
    snprintf(info->name, sizeof info->name, "CPU, one thread");
    return GB_OK;
}

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    (void)error;
    static const gb_device_slots device_slots = {
        .size = sizeof device_slots,
        .count = gb_host_count,
        .describe = describe,
        .open = gb_host_open,
        .close = gb_host_close,
        .synchronize = gb_host_synchronize,
    };
    const gb_plugin plugin = {
        .proven = true,
        .objectives = GB_ALL_OBJECTIVES,
        .metrics = GB_ALL_METRICS,
        .links = GB_ALL_LINKS,
        .options = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING | GB_OPTION_LEAVES |
                   GB_EXPLAINING_OPTIONS | GB_TRAINING_OPTIONS,
        .bin_layouts = GB_BINS_DENSE_8 | GB_BINS_DENSE_16 | GB_BINS_LISTED,
        .device = &device_slots,
        .memory = gb_host_memory_slots(),
        .objective = &objective_slots,
        .histogram = &histogram_slots,
        .split = &split_slots,
        .predict = &predict_slots,
        .shap = &shap_slots,
    };
    gb_plugin_host = host;
    gb_plugin_publish(table, &plugin);
    return GB_OK;
}
