#include "infer/engines.h"

#include "base/memory.h"
#include "gb_support.h"
#include "infer/plan.h"
#include "infer/shap_plan.h"

#include <stdatomic.h>

/* Threads that find something missing each make it. The first to publish wins, and the others
 * destroy their own. */
struct gb_engines {
    const gb_forest *forest;
    gb_plan *_Atomic plan;
    gb_shap_plan *_Atomic shap_plan;
    gb_engine *_Atomic first;
};

gb_status gb_engines_create(const gb_forest *forest, gb_engines **engines, gb_error *error) {
    *engines = gb_allocate(1, sizeof **engines);
    if (!*engines) return GB_OUT_OF_MEMORY(error);
    (*engines)->forest = forest;
    return GB_OK;
}

static void destroy_engine(gb_engine *engine) {
    if (engine->device && !gb_backend_is_inherited(engine->backend)) {
        const gb_plugin *const table = engine->backend->table;
        if (engine->predictor) table->predict->destroy(engine->predictor);
        if (engine->explainer) table->shap->destroy(engine->explainer);
        table->device->close(engine->device);
    }
    gb_release(engine);
}

void gb_engines_destroy(gb_engines *engines) {
    if (!engines) return;
    for (gb_engine *engine = engines->first, *next; engine; engine = next) {
        next = engine->next;
        destroy_engine(engine);
    }
    gb_shap_plan_destroy(engines->shap_plan);
    gb_plan_destroy(engines->plan);
    gb_release(engines);
}

static gb_status make_plans(gb_engines *self, gb_job job, int32_t threads, gb_error *error) {
    if (!self->plan) {
        gb_plan *made, *none = NULL;
        GB_TRY(gb_plan_create(self->forest, threads, &made, error));
        if (!atomic_compare_exchange_strong(&self->plan, &none, made)) gb_plan_destroy(made);
    }
    if (job == GB_JOB_EXPLAIN && !self->shap_plan) {
        gb_shap_plan *made, *none = NULL;
        GB_TRY(gb_shap_plan_create(self->forest, self->plan, threads, &made, error));
        if (!atomic_compare_exchange_strong(&self->shap_plan, &none, made))
            gb_shap_plan_destroy(made);
    }
    return GB_OK;
}

static gb_status prepare(gb_engines *self, gb_engine *engine, int32_t threads, gb_error *error) {
    const gb_plugin *const table = engine->backend->table;
    GB_TRY(make_plans(self, engine->job, threads, error));
    GB_TRY(gb_backend_open(engine->backend, &engine->device, error));
    if (engine->job == GB_JOB_PREDICT)
        return table->predict->create(engine->device, self->forest, self->plan, &engine->predictor,
                                      error);
    return table->shap->create(engine->device, self->forest, self->plan, self->shap_plan,
                               &engine->explainer, error);
}

static const gb_engine *find(const gb_engine *engine, const gb_backend *backend, gb_job job) {
    while (engine && (engine->backend != backend || engine->job != job))
        engine = engine->next;
    return engine;
}

static const gb_engine *publish(gb_engines *self, gb_engine *made) {
    made->next = self->first;
    do {
        const gb_engine *const rival = find(made->next, made->backend, made->job);
        if (rival) {
            destroy_engine(made);
            return rival;
        }
    } while (!atomic_compare_exchange_strong(&self->first, &made->next, made));
    return made;
}

gb_status gb_engines_get(gb_engines *engines, const gb_backend *backend, gb_job job,
                         int32_t threads, const gb_engine **engine, gb_error *error) {
    *engine = find(engines->first, backend, job);
    if (*engine) return GB_OK;

    gb_engine *const made = gb_allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    *made = (gb_engine){.backend = backend, .job = job};
    const gb_status status = prepare(engines, made, threads, error);
    if (status == GB_OK)
        *engine = publish(engines, made);
    else
        destroy_engine(made);
    return status;
}
