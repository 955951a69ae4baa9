#include "backend/search.h"

#include "backend/request.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#define PREFIX "libgb_"
#define SUFFIX ".so"

/* ---- The folder of libgb.so ----------------------------------------------------------------- */

static char library_folder[PATH_MAX];

/* The dynamic linker may know the library by a relative path, which is only good until the program
 * changes its working directory. */
__attribute__((constructor)) static void locate_library(void) {
    Dl_info library;
    if (dladdr(library_folder, &library) && realpath(library.dli_fname, library_folder)) {
        char *const slash = strrchr(library_folder, '/');
        slash[slash == library_folder] = '\0';
    } else {
        library_folder[0] = '\0';
    }
}

const char *gb_library_folder(void) {
    return library_folder;
}

/* ---- Sidecars ------------------------------------------------------------------------------- */

static bool line_matches_a_file(char *line) {
    char *const pattern = line + strspn(line, " \t");
    if (pattern[0] != '/') return false;
    size_t length = strcspn(pattern, "#");
    while (strchr(" \t\r\n", pattern[length - 1]))
        length--;
    pattern[length] = '\0';

    glob_t matches = {0};
    const bool found = glob(pattern, GLOB_NOSORT, NULL, &matches) == 0;
    globfree(&matches);
    return found;
}

static gb_hardware read_sidecar(const char *folder, const char *name) {
    char text[PATH_MAX + NAME_MAX + sizeof "/" PREFIX ".hardware"];
    snprintf(text, sizeof text, "%s/" PREFIX "%s.hardware", folder, name);
    FILE *const file = fopen(text, "re");
    if (!file) return GB_HARDWARE_UNKNOWN;
    bool present = false;
    while (!present && fgets(text, sizeof text, file))
        present = line_matches_a_file(text);
    fclose(file);
    return present ? GB_HARDWARE_PRESENT : GB_HARDWARE_ABSENT;
}

/* ---- Plugins -------------------------------------------------------------------------------- */

gb_module *gb_modules_find(const gb_modules *modules, const char *name, size_t length) {
    for (size_t index = 0; index < modules->count; index++) {
        const char *const known = modules->items[index]->name;
        if (known[0] == name[0] && strncmp(known, name, length) == 0 && known[length] == '\0')
            return modules->items[index];
    }
    return NULL;
}

static gb_status add_file(gb_modules *modules, const char *folder, const char *file,
                          gb_error *error) {
    char name[NAME_MAX + 1], path[PATH_MAX + sizeof name];
    const size_t length = strlen(file) - strlen(PREFIX SUFFIX);
    snprintf(name, sizeof name, "%.*s", (int)length, file + strlen(PREFIX));
    snprintf(path, sizeof path, "%s/%s", folder, file);
    if (gb_request_is_reserved(name)) {
        gb_say(GB_LOG_NOTICE, "ignoring %s: a backend cannot be called '%s'", path, name);
        return GB_OK;
    }
    if (gb_modules_find(modules, name, length)) {
        gb_say(GB_LOG_DEBUG, "ignoring %s: an earlier folder has that name", path);
        return GB_OK;
    }

    if (!gb_reserve(&modules->items, &modules->capacity, modules->count + 1,
                    sizeof *modules->items))
        return GB_OUT_OF_MEMORY(error);
    gb_module *const module = gb_module_create(name, path);
    if (!module) return GB_OUT_OF_MEMORY(error);
    module->built_in = strcmp(folder, library_folder) == 0;
    module->hardware = read_sidecar(folder, name);
    modules->items[modules->count++] = module;
    return GB_OK;
}

static int is_plugin(const struct dirent *entry) {
    return fnmatch(PREFIX "?*" SUFFIX, entry->d_name, 0) == 0;
}

/* Unlike alphasort, the same in every locale. */
static int by_name(const struct dirent **first, const struct dirent **second) {
    return strcmp((*first)->d_name, (*second)->d_name);
}

static gb_status add_folder(gb_modules *modules, const char *given, gb_error *error) {
    if (given[0] != '/') {
        gb_say(GB_LOG_NOTICE, "ignoring '%s' in GB_PLUGIN_PATH: it is not an absolute path", given);
        return GB_OK;
    }
    char folder[PATH_MAX];
    struct dirent **entries;
    const int count = realpath(given, folder) ? scandir(folder, &entries, is_plugin, by_name) : -1;
    if (count < 0) {
        if (errno == ENOMEM) return GB_OUT_OF_MEMORY(error);
        gb_say(GB_LOG_NOTICE, "cannot look for plugins in %s: %s", given, strerror(errno));
        return GB_OK;
    }

    gb_status status = GB_OK;
    for (int index = 0; index < count; index++) {
        if (status == GB_OK) status = add_file(modules, folder, entries[index]->d_name, error);
        free(entries[index]);
    }
    free(entries);
    return status;
}

static gb_status add_plugin_path(gb_modules *modules, gb_error *error) {
    const char *const variable = secure_getenv("GB_PLUGIN_PATH");
    if (!variable) return GB_OK;
    char *const folders = gb_duplicate_text(variable);
    if (!folders) return GB_OUT_OF_MEMORY(error);

    gb_status status = GB_OK;
    char *rest;
    for (const char *folder = strtok_r(folders, ":", &rest); folder && status == GB_OK;
         folder = strtok_r(NULL, ":", &rest))
        status = add_folder(modules, folder, error);
    gb_release(folders);
    return status;
}

gb_status gb_search_plugins(gb_modules *modules, gb_error *error) {
    gb_modules found = {0};
    gb_status status = add_plugin_path(&found, error);
    if (status == GB_OK && library_folder[0]) status = add_folder(&found, library_folder, error);
    if (status == GB_OK) {
        *modules = found;
        return GB_OK;
    }
    for (size_t index = 0; index < found.count; index++)
        gb_module_discard(found.items[index]);
    gb_release(found.items);
    return status;
}
