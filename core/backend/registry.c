#include "backend/registry.h"

#include "base/memory.h"
#include "gb_support.h"

#include <errno.h>

/* ---- The search path ------------------------------------------------------------------------ */

static gb_modules found;

static gb_status search(void *modules, gb_error *error) {
    return gb_search_plugins(modules, error);
}

gb_status gb_registry_found(const gb_modules **modules, gb_error *error) {
    static gb_once searched;
    *modules = &found;
    return gb_once_run(&searched, search, &found, error);
}

typedef struct ranking {
    gb_once made;
    gb_modules modules;
} ranking;

static ranking rankings[GB_REACH_ALL + 1];

static int64_t standing(const gb_module *module) {
    return gb_once_succeeded(&module->loaded) ? module->table.priority : INT64_MAX;
}

static void insert_by_standing(gb_modules *modules, gb_module *module) {
    size_t place = modules->count++;
    for (; place > 0 && standing(modules->items[place - 1]) < standing(module); place--)
        modules->items[place] = modules->items[place - 1];
    modules->items[place] = module;
}

static gb_status rank(void *context, gb_error *error) {
    gb_modules *const ranked = context;
    const bool all = ranked == &rankings[GB_REACH_ALL].modules;
    const gb_modules *modules;
    GB_TRY(gb_registry_found(&modules, error));
    if (!gb_reserve(&ranked->items, &ranked->capacity, modules->count, sizeof *ranked->items))
        return GB_OUT_OF_MEMORY(error);

    ranked->count = 0;
    for (size_t index = 0; index < modules->count; index++) {
        gb_module *const module = modules->items[index];
        if (!all && module->hardware == GB_HARDWARE_ABSENT) continue;
        if (gb_module_load(module, error) == GB_ERROR_MEMORY) return GB_ERROR_MEMORY;
        insert_by_standing(ranked, module);
    }
    return GB_OK;
}

gb_status gb_registry_ranked(gb_reach reach, const gb_modules **modules, gb_error *error) {
    *modules = &rankings[reach].modules;
    return gb_once_run(&rankings[reach].made, rank, &rankings[reach].modules, error);
}

/* ---- Plugins that are requested by their paths ---------------------------------------------- */

/* A path as some request spelled it. The list grows at its head, under the loader's lock, and is
 * read without it. */
typedef struct alias {
    const struct alias *next;
    gb_module *module;
    size_t length;
    char path[];
} alias;

static const alias *_Atomic aliases;

static bool is_file(const gb_module *module, const struct stat *file) {
    return module->file.st_dev == file->st_dev && module->file.st_ino == file->st_ino;
}

static gb_module *module_of_file(const gb_modules *modules, const struct stat *file) {
    for (size_t index = 0; index < modules->count; index++)
        if (is_file(modules->items[index], file)) return modules->items[index];
    for (const alias *known = aliases; known; known = known->next)
        if (is_file(known->module, file)) return known->module;
    return NULL;
}

static gb_status add_alias(alias *added, gb_error *error) {
    const gb_modules *modules;
    GB_TRY(gb_registry_found(&modules, error));
    struct stat file;
    if (stat(added->path, &file) != 0)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "cannot open the plugin %.800s: %s",
                       added->path, strerror(errno));

    gb_loader_lock();
    added->module = module_of_file(modules, &file);
    if (!added->module) added->module = gb_module_create(added->path, added->path);
    if (added->module) {
        added->next = aliases;
        aliases = added;
    }
    gb_loader_unlock();
    return added->module ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status gb_registry_at(const char *path, size_t length, gb_module **module, gb_error *error) {
    for (const alias *known = aliases; known; known = known->next) {
        *module = known->module;
        if (known->length == length && memcmp(known->path, path, length) == 0) return GB_OK;
    }

    alias *const added = gb_allocate(1, sizeof *added + length + 1);
    if (!added) return GB_OUT_OF_MEMORY(error);
    added->length = length;
    memcpy(added->path, path, length);
    const gb_status status = add_alias(added, error);
    *module = added->module;
    if (status != GB_OK) gb_release(added);
    return status;
}
