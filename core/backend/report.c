/* The list of backends for diagnosis. Its strings and devices' descriptions belong to the modules.
 */
#include "backend/registry.h"
#include "backend/request.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_support.h"

#include <math.h>

static gb_need large_job(gb_job job) {
    return (gb_need){.job = job, .cpu_seconds = INFINITY, .calls = 1};
}

/* Describes every device. Failures other than lack of memory are kept by the module. */
static gb_status examine(gb_module *module, gb_error *error) {
    gb_status status = gb_module_probe(module, error);
    const int32_t count = status == GB_OK ? module->device_count : 0;
    for (int32_t ordinal = 0; ordinal < count && status != GB_ERROR_MEMORY; ordinal++) {
        gb_module_device *device;
        status = gb_module_find_device(module, ordinal, &device, error);
    }
    return status == GB_ERROR_MEMORY ? status : GB_OK;
}

static const char *device_problem(const gb_module_device *device) {
    const char *problem = gb_once_problem(&device->described);
    if (!problem) problem = gb_once_problem(&device->started);
    for (int job = 0; job < GB_JOB_COUNT && !problem; job++)
        problem = gb_once_problem(&device->trials[job]);
    return problem;
}

static int32_t devices_to_report(const gb_module *module) {
    return gb_module_problem(module) ? 0 : module->device_count;
}

/* `devices` has room for the module's, and `chosen` holds the table chosen for each job. */
static gb_backend_report report_on(const gb_module *module, const gb_plugin *const *chosen,
                                   gb_device_report *devices) {
    const gb_plugin *const table = &module->table;
    const bool loaded = gb_once_succeeded(&module->loaded);
    gb_backend_report report = {
        .size = sizeof report,
        .name = module->name,
        .path = module->path,
        .abi_major = table->abi_major,
        .abi_minor = table->abi_minor,
        .priority = loaded ? table->priority : 0,
        .problem = gb_module_problem(module),
        .device_count = devices_to_report(module),
        .devices = devices,
    };
    for (gb_job job = 0; job < GB_JOB_COUNT; job++) {
        const gb_need need = large_job(job);
        if (loaded && !gb_table_lacks(table, &need)) report.offers |= 1U << job;
        if (chosen[job] == table) report.chosen |= 1U << job;
    }
    bool usable = false;
    for (int32_t ordinal = 0; ordinal < report.device_count; ordinal++) {
        const gb_module_device *const device = &module->devices[ordinal];
        devices[ordinal] = (gb_device_report){&device->info, device_problem(device)};
        usable |= !devices[ordinal].problem;
    }
    if (report.device_count > 0 && !usable) report.problem = devices[0].problem;
    return report;
}

/* The reports and their devices share one block. */
static gb_status report_on_all(gb_module *const *modules, size_t count, gb_backend_report **reports,
                               gb_error *error) {
    size_t device_count = 0;
    for (size_t index = 0; index < count; index++) {
        GB_TRY(examine(modules[index], error));
        device_count += devices_to_report(modules[index]);
    }
    const gb_plugin *chosen[GB_JOB_COUNT] = {0};
    for (gb_job job = 0; job < GB_JOB_COUNT; job++) {
        const gb_need need = large_job(job);
        const gb_backend *backend;
        const gb_status status = gb_backend_select(NULL, &need, &backend, error);
        if (status == GB_ERROR_MEMORY) return status;
        if (status == GB_OK) chosen[job] = backend->table;
    }

    *reports = gb_allocate(1, count * sizeof **reports + device_count * sizeof(gb_device_report));
    if (!*reports) return GB_OUT_OF_MEMORY(error);
    gb_device_report *devices = (gb_device_report *)(*reports + count);
    for (size_t index = 0; index < count; index++) {
        (*reports)[index] = report_on(modules[index], chosen, devices);
        if (index > 0) (*reports)[index - 1].next = *reports + index;
        devices += (*reports)[index].device_count;
    }
    return GB_OK;
}

/* Gives the plugin that GB_BACKEND names by its path if the search does not find it, or NULL. */
static gb_status find_outsider(gb_module **outsider, gb_error *error) {
    gb_request request;
    const gb_status status = gb_request_parse(NULL, &request, error);
    if (status == GB_ERROR_MEMORY) return status;
    if (status != GB_OK) gb_say(GB_LOG_NOTICE, "GB_BACKEND: %s", error->message);
    const bool is_outside = status == GB_OK && request.module && request.module->name[0] == '/';
    *outsider = is_outside ? request.module : NULL;
    return GB_OK;
}

gb_status gb_backends_list(gb_backend_report **reports, gb_error *error) {
    if (!reports) return GB_FAIL(error, GB_ERROR_ARGUMENT, "`reports` is NULL");
    *reports = NULL;
    const gb_modules *found;
    GB_TRY(gb_registry_found(&found, error));
    gb_module *outsider;
    GB_TRY(find_outsider(&outsider, error));
    gb_module **const modules = gb_allocate(found->count + 1, sizeof *modules);
    if (!modules) return GB_OUT_OF_MEMORY(error);
    for (size_t index = 0; index < found->count; index++)
        modules[index] = found->items[index];
    modules[found->count] = outsider;

    const size_t count = found->count + (outsider != NULL);
    const gb_status status = count > 0 ? report_on_all(modules, count, reports, error) : GB_OK;
    gb_release(modules);
    return status;
}

void gb_backends_destroy(gb_backend_report *reports) {
    gb_release(reports);
}
