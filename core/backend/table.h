/* A plugin's table: taking it over from the plugin, and reading what it offers. */
#ifndef GB_BACKEND_TABLE_H
#define GB_BACKEND_TABLE_H

#include "backend/select.h"

/* In a gb_need: any backend will do, whatever jobs it offers. */
#define GB_JOB_NONE GB_JOB_COUNT

/* Room for every group at this version's size. */
typedef struct gb_groups {
    gb_device_slots device;
    gb_memory_slots memory;
    gb_objective_slots objective;
    gb_histogram_slots histogram;
    gb_split_slots split;
    gb_predict_slots predict;
    gb_shap_slots shap;
    gb_resident_slots resident;
} gb_groups;

/* Checks a table that gb_plugin_entry has filled, and points it at copies of its groups. */
GB_MUST_USE gb_status gb_table_adopt(gb_plugin *table, gb_groups *groups, gb_error *error);

/* Names the first thing in `need` that the plugin does not offer; NULL if it offers everything. */
const char *gb_table_lacks(const gb_plugin *table, const gb_need *need);

/* Such as "training". */
const char *gb_job_name(gb_job job);

#endif
