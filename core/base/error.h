/* Adding to an error's message. What does not fit is cut off. */
#ifndef GB_BASE_ERROR_H
#define GB_BASE_ERROR_H

#include "gb_types.h"

/* Puts the formatted text and a colon before the message, unless `status` is GB_OK. Returns it. */
__attribute__((format(printf, 3, 4))) gb_status gb_error_context(gb_status status, gb_error *error,
                                                                 const char *format, ...);

__attribute__((format(printf, 2, 3))) void gb_error_append(gb_error *error, const char *format,
                                                           ...);

#endif
