/* The groups of the plugin's table. */
#ifndef GPU_SLOTS_H
#define GPU_SLOTS_H

#include "gb_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A gb_buffer is the address of its memory on the device. */
const gb_memory_slots *gpu_memory_slots(void);
const gb_device_slots *gpu_device_slots(void);

const gb_objective_slots *gpu_objective_slots(void);
const gb_histogram_slots *gpu_histogram_slots(void);
const gb_split_slots *gpu_split_slots(void);

const gb_predict_slots *gpu_predict_slots(void);
const gb_shap_slots *gpu_shap_slots(void);
const gb_resident_slots *gpu_resident_slots(void);

#ifdef __cplusplus
}
#endif

#endif
