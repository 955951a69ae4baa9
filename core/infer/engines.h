/* A forest as each backend has prepared it. Preparation waits for first use and is then kept. */
#ifndef GB_INFER_ENGINES_H
#define GB_INFER_ENGINES_H

#include "backend/select.h"

typedef struct gb_engines gb_engines;

/* The slot that is to be called. */
typedef enum gb_slot {
    GB_SLOT_PREDICT,
    GB_SLOT_LEAVES,
    GB_SLOT_SHAP,
    GB_SLOT_APPROXIMATE,
    GB_SLOT_INTERACTIONS,
    GB_SLOT_INTERVENTIONAL,
} gb_slot;

typedef struct gb_engine {
    const gb_backend *backend;
    gb_slot slot;
    gb_device *device;
    gb_predictor *predictor; /* Whichever the slot needs. */
    gb_explainer *explainer;
    gb_method *method;
    struct gb_engine *next;
} gb_engine;

/* `forest` is valid, and outlives them. */
GB_MUST_USE gb_status gb_engines_create(const gb_forest *forest, gb_engines **engines,
                                        gb_error *error);
/* Engines for GB_SLOT_INTERVENTIONAL alone. What `plans` points to outlives them. */
GB_MUST_USE gb_status gb_engines_create_against(const gb_method_plan *plans, gb_engines **engines,
                                                gb_error *error);
void gb_engines_destroy(gb_engines *engines);

/* Safe from any number of threads. It takes no lock, so a fork cannot leave one held. */
GB_MUST_USE gb_status gb_engines_get(gb_engines *engines, const gb_backend *backend, gb_slot slot,
                                     int32_t threads, const gb_engine **engine, gb_error *error);

/* Gives the forest and both of its plans, with no method. It is as safe as gb_engines_get. */
GB_MUST_USE gb_status gb_engines_plans(gb_engines *engines, int32_t threads, gb_method_plan *plans,
                                       gb_error *error);

#endif
