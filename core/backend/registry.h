/* The modules of this process. Every list is made on first use and never changes. */
#ifndef GB_BACKEND_REGISTRY_H
#define GB_BACKEND_REGISTRY_H

#include "backend/search.h"

/* The modules on the search path, in its order. This loads none of them. */
GB_MUST_USE gb_status gb_registry_found(const gb_modules **modules, gb_error *error);

typedef enum gb_reach {
    GB_REACH_LIKELY, /* All but those whose sidecar matches nothing on this host. */
    GB_REACH_ALL,
} gb_reach;

/* Loads modules of the search path and gives them by falling priority, equals in the order found.
 * Those that failed to load come first, so that a walk down the list passes every one of them. */
GB_MUST_USE gb_status gb_registry_ranked(gb_reach reach, const gb_modules **modules,
                                         gb_error *error);

/* The module for the absolute path in the first `length` bytes of `path`. All paths to one file
 * give the same module. */
GB_MUST_USE gb_status gb_registry_at(const char *path, size_t length, gb_module **module,
                                     gb_error *error);

#endif
