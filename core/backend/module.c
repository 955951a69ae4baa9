#include "backend/module.h"

#include "backend/host.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_float_mode.h"
#include "gb_support.h"

#include <dlfcn.h>

enum { MOST_DEVICES = 1024 };

gb_module *gb_module_create(const char *name, const char *path) {
    gb_module *const module = gb_allocate(1, sizeof *module);
    if (!module) return NULL;
    module->name = gb_duplicate_text(name);
    module->path = gb_duplicate_text(path);
    if (!module->name || !module->path) {
        gb_module_discard(module);
        return NULL;
    }
    struct stat file;
    if (stat(path, &file) == 0) module->file = file;
    return module;
}

void gb_module_discard(gb_module *module) {
    if (!module) return;
    gb_release((void *)module->name);
    gb_release((void *)module->path);
    gb_release(module);
}

/* ---- Loading -------------------------------------------------------------------------------- */

/* A library's constructors can change the calling thread: an OpenMP runtime may pin it to one core,
 * so the cores are counted first, and one linked with fast-math turns on flush-to-zero. Nothing is
 * ever closed, because a plugin's threads may outlive every call into it. */
static void *open_library(const char *path) {
    (void)gb_threads_resolve(0);
    const gb_float_mode mode = gb_float_mode_get();
    void *const library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    gb_float_mode_set(mode);
    return library;
}

static gb_status load(void *context, gb_error *error) {
    gb_module *const module = context;
    gb_say(GB_LOG_DEBUG, "loading %s", module->path);
    if (!S_ISREG(module->file.st_mode))
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "%s is not a file", module->path);
    void *const library = open_library(module->path);
    if (!library)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the plugin does not load: %s", dlerror());
    __typeof__(gb_plugin_entry) *const entry = dlsym(library, "gb_plugin_entry");
    if (!entry)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "%s does not export gb_plugin_entry",
                       module->path);

    module->table = (gb_plugin){.size = sizeof module->table};
    GB_TRY(entry(&gb_core_host, &module->table, error));
    GB_TRY(gb_table_adopt(&module->table, &module->groups, error));
    if (!module->built_in) module->table.proven = false;
    return GB_OK;
}

gb_status gb_module_load(gb_module *module, gb_error *error) {
    return gb_once_run(&module->loaded, load, module, error);
}

/* ---- Probing -------------------------------------------------------------------------------- */

static gb_status count_devices(gb_module *module, gb_error *error) {
    int32_t count = 0;
    module->probed_in = gb_process_generation();
    GB_TRY(module->table.device->count(&count, error));
    if (count < 1 || count > MOST_DEVICES)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "device.count gave %d, not 1 to %d", count,
                       MOST_DEVICES);
    module->device_count = count;
    return GB_OK;
}

/* The devices' names follow them in the same block. */
static gb_status make_devices(gb_module *module, gb_error *error) {
    const int32_t count = module->device_count;
    const bool numbered = count > 1 || module->table.space != GB_SPACE_HOST;
    const size_t name_size = strlen(module->name) + sizeof ":2147483647";
    gb_module_device *const devices = gb_allocate(count, sizeof *devices + name_size);
    if (!devices) return GB_OUT_OF_MEMORY(error);

    char *name = (char *)(devices + count);
    for (int32_t ordinal = 0; ordinal < count; ordinal++, name += name_size) {
        snprintf(name, name_size, "%s:%d", module->name, ordinal);
        devices[ordinal].backend =
            (gb_backend){numbered ? name : module->name, &module->table, ordinal};
        devices[ordinal].module = module;
    }
    module->devices = devices;
    return GB_OK;
}

static gb_status probe(void *context, gb_error *error) {
    gb_module *const module = context;
    gb_say(GB_LOG_DEBUG, "probing %s", module->name);
    if (module->device_count == 0) GB_TRY(count_devices(module, error));
    return make_devices(module, error);
}

static const char inherited[] = "its driver was started before this process was forked, and does "
                                "not survive a fork; fork first, or spawn a new process";

/* Merely counting devices is enough to make a GPU's driver unusable in a child. */
static bool is_inherited(const gb_module *module) {
    const uint32_t probed_in = module->probed_in;
    return probed_in != 0 && module->table.space != GB_SPACE_HOST &&
           probed_in != gb_process_generation() && !gb_once_problem(&module->probed);
}

gb_status gb_module_probe(gb_module *module, gb_error *error) {
    GB_TRY(gb_module_load(module, error));
    if (is_inherited(module)) return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "%s", inherited);
    return gb_once_run(&module->probed, probe, module, error);
}

const char *gb_module_problem(const gb_module *module) {
    if (!gb_once_succeeded(&module->loaded)) return gb_once_problem(&module->loaded);
    return is_inherited(module) ? inherited : gb_once_problem(&module->probed);
}

/* ---- Devices -------------------------------------------------------------------------------- */

static gb_status describe(void *context, gb_error *error) {
    gb_module_device *const device = context;
    gb_device_info *const info = &device->info;
    info->size = sizeof *info;
    const gb_status status =
        device->backend.table->device->describe(device->backend.ordinal, info, error);
    info->name[sizeof info->name - 1] = '\0';
    return status;
}

static gb_status describe_once(gb_module_device *device, gb_error *error) {
    return gb_once_run(&device->described, describe, device, error);
}

gb_status gb_module_find_device(gb_module *module, int32_t ordinal, gb_module_device **device,
                                gb_error *error) {
    GB_TRY(gb_module_probe(module, error));
    if (ordinal == GB_ANY_ORDINAL) {
        for (ordinal = 0; ordinal < module->device_count; ordinal++) {
            *device = &module->devices[ordinal];
            if (describe_once(*device, error) == GB_OK) return GB_OK;
        }
        ordinal = 0; /* None is usable, and the first speaks for all. */
    }
    if (ordinal < 0 || ordinal >= module->device_count)
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "there is no device %d; the last is %d", ordinal,
                       module->device_count - 1);
    *device = &module->devices[ordinal];
    return describe_once(*device, error);
}

gb_status gb_module_take_turn(gb_module *module, uint32_t turn, gb_module_device **device,
                              gb_error *error) {
    GB_TRY(gb_module_find_device(module, GB_ANY_ORDINAL, device, error));
    for (int32_t ordinal = (*device)->backend.ordinal; turn > 0; turn--) {
        do
            ordinal = (ordinal + 1) % module->device_count;
        while (describe_once(&module->devices[ordinal], error) != GB_OK);
        *device = &module->devices[ordinal];
    }
    return GB_OK;
}

static gb_module *module_of(const gb_backend *backend) {
    return ((const gb_module_device *)backend)->module;
}

bool gb_backend_is_inherited(const gb_backend *backend) {
    return is_inherited(module_of(backend));
}

gb_status gb_backend_open(const gb_backend *backend, gb_device **device, gb_error *error) {
    gb_module *const module = module_of(backend);
    GB_TRY(gb_module_probe(module, error));
    GB_TRY(backend->table->device->open(backend->ordinal, device, error));
    atomic_store(&module->started, true);
    return GB_OK;
}

static gb_status start(void *context, gb_error *error) {
    const gb_backend *const backend = context;
    gb_device *device;
    GB_TRY(gb_backend_open(backend, &device, error));
    backend->table->device->close(device);
    return GB_OK;
}

gb_status gb_module_start_device(gb_module_device *device, gb_error *error) {
    return gb_once_run(&device->started, start, &device->backend, error);
}
