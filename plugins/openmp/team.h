/* The plugin's threads. Every parallel loop goes through here. */
#ifndef GB_OPENMP_TEAM_H
#define GB_OPENMP_TEAM_H

#include "gb_plugin.h"

/* Call once, before any loop. Returns false if memory ran out. */
bool team_prepare(void);

/* As gb_host.parallel_for. Indices are handed out in order, one at a time, to the caller and to
 * whichever helpers come, so no task may wait for another. Helpers compute in the default
 * floating-point mode. A single task or thread runs without touching OpenMP. */
void team_for(int32_t threads, int64_t count, gb_task *task, void *context);

#endif
