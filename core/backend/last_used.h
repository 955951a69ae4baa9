/* The answer of gb_backend_last_used. */
#ifndef GB_BACKEND_LAST_USED_H
#define GB_BACKEND_LAST_USED_H

/* `name` is valid for the life of the process. */
void gb_last_used_set(const char *name);

#endif
