#include "backend/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gb_message_append(gb_error *error, const char *format, ...) {
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}
