// A launch gives a kernel's argument as a bare address. A caller knows its type.
#ifndef STAND_IN_CALLERS_H
#define STAND_IN_CALLERS_H

#include "vendor.h"

#include <typeinfo>

namespace stand_in {

using Caller = int (*)(void *kernel, vendor_shape shape, const void *arguments);

// Returns zero.
int enlist(const std::type_info &arguments, Caller caller);

} // namespace stand_in

#endif
