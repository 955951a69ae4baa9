/* A forest as each backend has prepared it. Preparation waits for first use and is then kept. */
#ifndef GB_INFER_ENGINES_H
#define GB_INFER_ENGINES_H

#include "backend/select.h"

typedef struct gb_engines gb_engines;

typedef struct gb_engine {
    const gb_backend *backend;
    gb_job job;
    gb_device *device;
    gb_predictor *predictor; /* Whichever the job needs. */
    gb_explainer *explainer;
    struct gb_engine *next;
} gb_engine;

/* `forest` is valid, and outlives them. */
GB_MUST_USE gb_status gb_engines_create(const gb_forest *forest, gb_engines **engines,
                                        gb_error *error);
void gb_engines_destroy(gb_engines *engines);

/* Safe from any number of threads. It takes no lock, so a fork cannot leave one held. */
GB_MUST_USE gb_status gb_engines_get(gb_engines *engines, const gb_backend *backend, gb_job job,
                                     int32_t threads, const gb_engine **engine, gb_error *error);

#endif
