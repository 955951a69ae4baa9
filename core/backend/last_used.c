#include "backend/last_used.h"

#include "gb_backends.h"

static _Thread_local const char *last_used;

void gb_last_used_set(const char *name) {
    last_used = name;
}

const char *gb_backend_last_used(void) {
    return last_used;
}
