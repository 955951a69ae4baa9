/* Finding plugin files, without opening any. */
#ifndef GB_BACKEND_SEARCH_H
#define GB_BACKEND_SEARCH_H

#include "backend/module.h"

typedef struct gb_modules {
    gb_module **items;
    size_t count, capacity;
} gb_modules;

/* Fills an empty list with the first libgb_NAME.so of each name: from the folders of
 * GB_PLUGIN_PATH, then from that of libgb.so, each in the order of its names. */
GB_MUST_USE gb_status gb_search_plugins(gb_modules *modules, gb_error *error);

/* The module whose name is the first `length` bytes of `name`, or NULL. */
gb_module *gb_modules_find(const gb_modules *modules, const char *name, size_t length);

/* The folder of libgb.so, or an empty string if that is unknown. */
const char *gb_library_folder(void);

#endif
