/* Building an error's message from parts. What does not fit is cut off. */
#ifndef GB_BACKEND_MESSAGE_H
#define GB_BACKEND_MESSAGE_H

#include "gb_types.h"

__attribute__((format(printf, 2, 3))) void gb_message_append(gb_error *error, const char *format,
                                                             ...);

#endif
