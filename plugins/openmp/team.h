/* The plugin's threads. Every parallel loop goes through here, so that each thread computes in the
 * default floating-point mode and a forked child does not wait for threads that it lacks. */
#ifndef GB_OPENMP_TEAM_H
#define GB_OPENMP_TEAM_H

#include "gb_plugin.h"

/* Call once, before any loop. Returns false if memory ran out. */
bool team_prepare(void);

/* As gb_host.parallel_for. Indices are handed out in order, one at a time. A single task or thread
 * runs on the caller's thread without touching OpenMP. */
void team_for(int32_t threads, int64_t count, gb_task *task, void *context);

#endif
