/* Messages on standard error. GB_LOG sets the level; without it only notices are written. */
#ifndef GB_BASE_LOG_H
#define GB_BASE_LOG_H

#include "gb_plugin.h"

__attribute__((format(printf, 2, 3))) void gb_say(gb_log_level level, const char *format, ...);

#endif
