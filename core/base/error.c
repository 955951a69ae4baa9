#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gb_status gb_error_context(gb_status status, gb_error *error, const char *format, ...) {
    if (status == GB_OK) return status;
    const gb_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);

    const size_t used = strlen(error->message), room = sizeof error->message - used;
    snprintf(error->message + used, room, ": %.*s", (int)room - 3, cause.message);
    return status;
}

void gb_error_append(gb_error *error, const char *format, ...) {
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}
