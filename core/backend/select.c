#include "backend/select.h"

#include "backend/host.h"
#include "backend/registry.h"
#include "backend/request.h"
#include "backend/trial.h"
#include "base/error.h"
#include "base/log.h"
#include "gb_support.h"

#include <math.h>

/* ---- One module ----------------------------------------------------------------------------- */

/* Gives the device on which `module` would do the job. */
static gb_status find_device(gb_module *module, int32_t ordinal, const gb_need *need,
                             gb_module_device **device, gb_error *error) {
    GB_TRY(gb_module_load(module, error));
    const char *const lacking = gb_table_lacks(&module->table, need);
    if (lacking) return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "it does not offer %s", lacking);
    if (need->space != GB_SPACE_HOST) {
        if (need->ordinal < 0 || (ordinal != GB_ANY_ORDINAL && ordinal != need->ordinal))
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix is on device %d", need->ordinal);
        ordinal = need->ordinal;
    }
    if (ordinal == GB_ANY_ORDINAL)
        return gb_module_take_turn(module, need->local_rank, device, error);
    return gb_module_find_device(module, ordinal, device, error);
}

/* The same for a module that nobody named, which also has to show that it works. */
static gb_status admit(gb_module *module, const gb_need *need, gb_module_device **device,
                       gb_error *error) {
    GB_TRY(find_device(module, GB_ANY_ORDINAL, need, device, error));
    GB_TRY(gb_module_start_device(*device, error));
    if (module->table.proven || need->job == GB_JOB_NONE) return GB_OK;
    return gb_trial_run(*device, need->job, error);
}

static bool is_loaded(const gb_module *module) {
    return gb_once_succeeded(&module->loaded);
}

/* A module that does not load might have been of any kind. */
static bool is_in_scope(const gb_module *module, gb_scope scope) {
    if (scope == GB_SCOPE_AUTO || !is_loaded(module)) return true;
    return (module->table.space == GB_SPACE_HOST) == (scope == GB_SCOPE_CPU);
}

/* A plugin that does not load cannot state its cost, so this decides whether to mention it. One of
 * ours that needs no special hardware is missed by every job. */
static bool is_missed(const gb_module *module, const gb_need *need) {
    const double usual_start_seconds = 0.5;
    return need->cpu_seconds > usual_start_seconds ||
           (module->built_in && module->hardware == GB_HARDWARE_UNKNOWN);
}

/* Priority zero is for backends of last resort, which no job is large enough to be worth. */
static bool is_worth_it(const gb_module *module, const gb_need *need) {
    if (!is_loaded(module)) return is_missed(module, need);
    const gb_plugin *const table = &module->table;
    const double start = atomic_load(&module->started) ? 0 : table->start_seconds;
    const double cost = start + need->calls * table->call_seconds;
    return table->priority > 0 && (cost <= 0 || need->cpu_seconds > cost);
}

/* Hardware that is there but idle deserves a notice. A job of infinite size is only a question. */
static void report_unused(gb_module *module, gb_scope scope, const gb_need *need, gb_status status,
                          const gb_error *error) {
    if (scope != GB_SCOPE_AUTO || isinf(need->cpu_seconds) || atomic_load(&module->reported) ||
        atomic_exchange(&module->reported, true))
        return;
    const bool present = module->hardware == GB_HARDWARE_PRESENT || status != GB_ERROR_NO_DEVICE;
    gb_say(present ? GB_LOG_NOTICE : GB_LOG_INFO, "not using the %s backend: %s", module->name,
           error->message);
}

/* ---- Choosing among modules ----------------------------------------------------------------- */

/* Gives the first module that is admitted, among those that are worth it or among those that are
 * not; or NULL. A host that is short of memory is no reason to settle for a slower CPU backend. */
static gb_status first_admitted(const gb_modules *ranked, gb_scope scope, const gb_need *need,
                                bool worth_it, gb_module_device **device, gb_error *error) {
    for (size_t index = 0; index < ranked->count; index++) {
        gb_module *const module = ranked->items[index];
        if (worth_it ? !is_worth_it(module, need) : !is_loaded(module)) continue;
        if (!is_in_scope(module, scope)) continue;
        if (is_loaded(module) && gb_table_lacks(&module->table, need)) continue;
        const gb_status status = admit(module, need, device, error);
        if (status == GB_OK || (status == GB_ERROR_MEMORY && module->table.space == GB_SPACE_HOST))
            return status;
        if (worth_it) report_unused(module, scope, need, status, error);
    }
    *device = NULL;
    return GB_OK;
}

/* Fails with every candidate's reason, if there is any, and with the status that they agree on. */
static gb_status explain_refusals(gb_scope scope, const gb_need *need, gb_error *error) {
    static const char *const kinds[] = {"", "CPU ", "GPU "};
    const gb_modules *modules;
    GB_TRY(gb_registry_found(&modules, error));
    gb_status verdict = GB_OK;
    (void)GB_FAIL(error, verdict, "no %sbackend can be used for %s", kinds[scope],
                  gb_job_name(need->job));

    for (size_t index = 0; index < modules->count; index++) {
        gb_module *const module = modules->items[index];
        if (!is_in_scope(module, scope)) continue;
        gb_error reason = {"this host does not have its hardware"};
        gb_status status = GB_ERROR_NO_DEVICE;
        gb_module_device *device;
        if (scope == GB_SCOPE_GPU || module->hardware != GB_HARDWARE_ABSENT)
            status = admit(module, need, &device, &reason);
        if (status == GB_OK) status = GB_OUT_OF_MEMORY(&reason); /* All else is remembered. */
        gb_error_append(error, "%s %s: %s", verdict == GB_OK ? "." : ";", module->name,
                        reason.message);
        verdict = verdict == GB_OK || verdict == status ? status : GB_ERROR_UNAVAILABLE;
    }
    return verdict;
}

static gb_status choose(gb_scope scope, const gb_need *need, gb_module_device **device,
                        gb_error *error) {
    const gb_reach reach = scope == GB_SCOPE_GPU ? GB_REACH_ALL : GB_REACH_LIKELY;
    const gb_modules *ranked;
    GB_TRY(gb_registry_ranked(reach, &ranked, error));
    GB_TRY(first_admitted(ranked, scope, need, true, device, error));
    if (!*device) GB_TRY(first_admitted(ranked, scope, need, false, device, error));
    if (*device) return GB_OK;
    GB_TRY(explain_refusals(scope, need, error));
    gb_error_append(error, ": there is no such plugin in GB_PLUGIN_PATH or in %s",
                    gb_library_folder());
    return GB_ERROR_UNAVAILABLE;
}

static gb_status force(const gb_request *request, const gb_need *need, gb_module_device **device,
                       gb_error *error) {
    const gb_status status = find_device(request->module, request->ordinal, need, device, error);
    gb_error_context(status, error, "cannot use the backend %s", request->module->name);
    return status;
}

gb_status gb_backend_select(const char *request, const gb_need *need, const gb_backend **backend,
                            gb_error *error) {
    gb_request parsed;
    gb_module_device *device;
    GB_TRY(gb_request_parse(request, &parsed, error));
    GB_TRY(parsed.module ? force(&parsed, need, &device, error)
                         : choose(parsed.scope, need, &device, error));
    gb_host_borrow_threads();
    *backend = &device->backend;
    return GB_OK;
}

/* A server may meet this in every call, so only the first of each kind of job is a notice. */
bool gb_backend_gives_way(const gb_backend *backend, const char *request, gb_job job,
                          gb_status status, const gb_error *cause) {
    if (status != GB_ERROR_MEMORY || !backend || backend->table->space == GB_SPACE_HOST ||
        !gb_request_is_automatic(request))
        return false;
    const bool told = atomic_exchange(&((gb_module_device *)backend)->gave_way[job], true);
    gb_say(told ? GB_LOG_INFO : GB_LOG_NOTICE, "%s moves from %s to the CPU: %s", gb_job_name(job),
           backend->name, cause->message);
    return true;
}

gb_status gb_backend_table(const char *backend, const gb_plugin **table, int32_t *ordinal,
                           gb_error *error) {
    if (!table || !ordinal)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "`table` and `ordinal` must not be NULL");
    const gb_need need = {.job = GB_JOB_NONE, .cpu_seconds = INFINITY};
    const gb_backend *selected;
    GB_TRY(gb_backend_select(backend, &need, &selected, error));
    *table = selected->table;
    *ordinal = selected->ordinal;
    return GB_OK;
}
