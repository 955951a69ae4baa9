#include "gb_metric.h"
#include "gb_objective.h"
#include "gb_plan.h"
#include "runtime/queue.h"
#include "slots.h"

const gb_host *gb_plugin_host;

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    (void)error;
    gb_plugin_host = host;
    gb_plugin plugin = {
        .plan_revision = GB_PLAN_REVISION,
        .priority = 200,
        .objectives = GB_ALL_OBJECTIVES,
        .metrics = GB_ALL_METRICS,
        .links = GB_ALL_LINKS,
        .options = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING | GB_OPTION_DEVICE_MATRIX |
                   GB_OPTION_RESIDENT | GB_OPTION_LEAVES | GB_EXPLAINING_OPTIONS |
                   GB_TRAINING_OPTIONS,
        .bin_layouts = GB_BINS_DENSE_8 | GB_BINS_DENSE_16 | GB_BINS_LISTED,
        .listed_share = 0.02,
        .fewest_listed = 256,
        .device = gpu_device_slots(),
        .memory = gpu_memory_slots(),
        .objective = gpu_objective_slots(),
        .histogram = gpu_histogram_slots(),
        .split = gpu_split_slots(),
        .predict = gpu_predict_slots(),
        .shap = gpu_shap_slots(),
        .resident = gpu_resident_slots(),
    };
    vendor_declare(&plugin);
    gb_plugin_publish(table, &plugin);
    return GB_OK;
}
