#include "backend/host.h"

#include "backend/registry.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_support.h"

static gb_once borrowed;
static const gb_device_slots *lender; /* Set once `borrowed` has succeeded, unless there is none. */

static gb_status find_lender(void *context, gb_error *error) {
    (void)context;
    const gb_modules *ranked;
    GB_TRY(gb_registry_ranked(GB_REACH_LIKELY, &ranked, error));
    for (size_t index = 0; index < ranked->count && !lender; index++) {
        gb_module *const module = ranked->items[index];
        const gb_plugin *const table = &module->table;
        if (gb_module_problem(module) || table->space != GB_SPACE_HOST ||
            !table->device->parallel_for)
            continue;
        gb_module_device *device;
        const gb_status status = gb_module_find_device(module, GB_ANY_ORDINAL, &device, error);
        if (status == GB_ERROR_MEMORY) return status;
        if (status == GB_OK) lender = table->device;
    }
    return GB_OK;
}

void gb_host_borrow_threads(void) {
    gb_error error;
    if (gb_once_run(&borrowed, find_lender, NULL, &error) != GB_OK)
        gb_say(GB_LOG_INFO, "working on one thread for now: %s", error.message);
}

static void run_loop(int32_t threads, int64_t count, gb_task *task, void *context) {
    threads = gb_threads_resolve(threads);
    if (threads > 1 && count > 1 && gb_once_succeeded(&borrowed) && lender) {
        lender->parallel_for(threads, count, task, context);
        return;
    }
    for (int64_t index = 0; index < count; index++)
        task(context, index, 0);
}

void gb_parallel_for(int32_t threads, int64_t count, gb_task *task, void *context) {
    gb_host_borrow_threads();
    run_loop(threads, count, task, context);
}

static void log_message(gb_log_level level, const char *message) {
    gb_say(level, "%s", message);
}

const gb_host gb_core_host = {
    .size = sizeof gb_core_host,
    .abi_major = GB_ABI_MAJOR,
    .abi_minor = GB_ABI_MINOR,
    .log = log_message,
    .allocate = gb_allocate,
    .release = gb_release,
    .parallel_for = run_loop,
};
