#include "infer/engines.h"

#include "base/memory.h"
#include "explain/partners.h"
#include "explain/trails.h"
#include "gb_background.h"
#include "infer/plan.h"
#include "infer/shap_plan.h"

#include <stdatomic.h>

/* Threads that find something missing each make it. The first to publish wins, and the others
 * destroy their own. */
struct gb_engines {
    const gb_forest *forest;
    gb_plan *_Atomic plan;
    gb_shap_plan *_Atomic shap_plan;
    gb_trail *_Atomic trails;
    gb_interaction_plan *_Atomic interactions;
    gb_method_plan against; /* Borrowed; a background's engines have only this. */
    gb_engine *_Atomic first;
};

gb_status gb_engines_create(const gb_forest *forest, gb_engines **engines, gb_error *error) {
    *engines = gb_allocate(1, sizeof **engines);
    if (!*engines) return GB_OUT_OF_MEMORY(error);
    (*engines)->forest = forest;
    return GB_OK;
}

gb_status gb_engines_create_against(const gb_method_plan *plans, gb_engines **engines,
                                    gb_error *error) {
    GB_TRY(gb_engines_create(plans->forest, engines, error));
    (*engines)->against = *plans;
    return GB_OK;
}

static void destroy_engine(gb_engine *engine) {
    if (engine->device && !gb_backend_is_inherited(engine->backend)) {
        const gb_plugin *const table = engine->backend->table;
        if (engine->predictor) table->predict->destroy(engine->predictor);
        if (engine->explainer) table->shap->destroy(engine->explainer);
        if (engine->method) table->shap->destroy_method(engine->method);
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
    gb_interaction_plan_destroy(engines->interactions);
    gb_release(engines->trails);
    gb_shap_plan_destroy(engines->shap_plan);
    gb_plan_destroy(engines->plan);
    gb_release(engines);
}

static gb_status make_plan(gb_engines *self, int32_t threads, gb_method_plan *plans,
                           gb_error *error) {
    if (!self->plan) {
        gb_plan *made, *none = NULL;
        GB_TRY(gb_plan_create(self->forest, threads, &made, error));
        if (!atomic_compare_exchange_strong(&self->plan, &none, made)) gb_plan_destroy(made);
    }
    *plans = (gb_method_plan){.size = sizeof *plans, .forest = self->forest, .plan = self->plan};
    return GB_OK;
}

gb_status gb_engines_plans(gb_engines *engines, int32_t threads, gb_method_plan *plans,
                           gb_error *error) {
    GB_TRY(make_plan(engines, threads, plans, error));
    if (!engines->shap_plan) {
        gb_shap_plan *made, *none = NULL;
        GB_TRY(gb_shap_plan_create(plans->forest, plans->plan, threads, &made, error));
        if (!atomic_compare_exchange_strong(&engines->shap_plan, &none, made))
            gb_shap_plan_destroy(made);
    }
    plans->shap_plan = engines->shap_plan;
    return GB_OK;
}

static gb_status add_trails(gb_engines *self, gb_method_plan *plans, gb_error *error) {
    if (!self->trails) {
        gb_trail *made = gb_trails_create(plans->forest, plans->plan), *none = NULL;
        if (!atomic_compare_exchange_strong(&self->trails, &none, made)) gb_release(made);
    }
    plans->trails = self->trails;
    return plans->trails ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static gb_status add_interactions(gb_engines *self, gb_method_plan *plans, gb_error *error) {
    if (!self->interactions) {
        gb_interaction_plan *made = gb_interaction_plan_create(plans), *none = NULL;
        if (!atomic_compare_exchange_strong(&self->interactions, &none, made))
            gb_interaction_plan_destroy(made);
    }
    plans->interactions = self->interactions;
    return plans->interactions ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static gb_status make_plans(gb_engines *self, gb_slot slot, int32_t threads, gb_method_plan *plans,
                            gb_error *error) {
    switch (slot) {
    case GB_SLOT_SHAP: return gb_engines_plans(self, threads, plans, error);
    case GB_SLOT_APPROXIMATE:
        GB_TRY(make_plan(self, threads, plans, error));
        return add_trails(self, plans, error);
    case GB_SLOT_INTERACTIONS:
        GB_TRY(gb_engines_plans(self, threads, plans, error));
        return add_interactions(self, plans, error);
    case GB_SLOT_INTERVENTIONAL: *plans = self->against; return GB_OK;
    default: return make_plan(self, threads, plans, error);
    }
}

static gb_method_job method_job(const gb_engines *self, gb_slot slot, const gb_method_plan *plans) {
    gb_method_job job = {.size = sizeof job, .forest = self->forest, .plan = plans};
    if (slot != GB_SLOT_INTERVENTIONAL) {
        job.option = slot == GB_SLOT_APPROXIMATE ? GB_OPTION_APPROXIMATE : GB_OPTION_INTERACTIONS;
        return job;
    }
    job.option = GB_OPTION_BACKGROUND;
    job.background = self->against.background->rows;
    job.quantity = self->against.background->quantity;
    return job;
}

static gb_status prepare(gb_engines *self, gb_engine *engine, int32_t threads, gb_error *error) {
    const gb_plugin *const table = engine->backend->table;
    gb_method_plan plans = {0};
    if (table->plan_revision) GB_TRY(make_plans(self, engine->slot, threads, &plans, error));
    GB_TRY(gb_backend_open(engine->backend, &engine->device, error));
    if (engine->slot == GB_SLOT_PREDICT)
        return table->predict->create(engine->device, self->forest, plans.plan, &engine->predictor,
                                      error);
    if (engine->slot == GB_SLOT_SHAP)
        return table->shap->create(engine->device, self->forest, plans.plan, plans.shap_plan,
                                   &engine->explainer, error);
    const gb_method_job job = method_job(self, engine->slot, table->plan_revision ? &plans : NULL);
    return table->shap->create_method(engine->device, &job, &engine->method, error);
}

static const gb_engine *find(const gb_engine *engine, const gb_backend *backend, gb_slot slot) {
    while (engine && (engine->backend != backend || engine->slot != slot))
        engine = engine->next;
    return engine;
}

static const gb_engine *publish(gb_engines *self, gb_engine *made) {
    made->next = self->first;
    do {
        const gb_engine *const rival = find(made->next, made->backend, made->slot);
        if (rival) {
            destroy_engine(made);
            return rival;
        }
    } while (!atomic_compare_exchange_strong(&self->first, &made->next, made));
    return made;
}

gb_status gb_engines_get(gb_engines *engines, const gb_backend *backend, gb_slot slot,
                         int32_t threads, const gb_engine **engine, gb_error *error) {
    if (slot == GB_SLOT_LEAVES) slot = GB_SLOT_PREDICT; /* One predictor serves both. */
    *engine = find(engines->first, backend, slot);
    if (*engine) return GB_OK;

    gb_engine *const made = gb_allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    *made = (gb_engine){.backend = backend, .slot = slot};
    const gb_status status = prepare(engines, made, threads, error);
    if (status == GB_OK)
        *engine = publish(engines, made);
    else
        destroy_engine(made);
    return status;
}
