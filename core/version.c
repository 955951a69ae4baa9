#include "gb.h"

const char *gb_version(void) {
    return GB_VERSION;
}
