/* What the core offers its plugins, and the threads that it borrows from one of them. */
#ifndef GB_BACKEND_HOST_H
#define GB_BACKEND_HOST_H

#include "gb_plugin.h"

extern const gb_host gb_core_host;

/* Finds the plugin that lends its threads. gb_core_host.parallel_for is serial until then: it never
 * loads anything itself, so a plugin may call it from anywhere, even while it is being loaded. */
void gb_host_borrow_threads(void);

#endif
