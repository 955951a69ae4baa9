/* The share of the processors that a container or service is allowed. */
#ifndef GB_BACKEND_CGROUP_H
#define GB_BACKEND_CGROUP_H

#include <stdint.h>

/* The tightest quota on this process's cgroup and those above it, version 1 or 2, in processors
 * rounded up; INT32_MAX if there is none. `root` holds proc/ and sys/, and is "" for the host's. */
int32_t gb_cgroup_processors(const char *root);

#endif
