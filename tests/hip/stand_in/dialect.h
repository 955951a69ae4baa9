// The emulator's dialect, changed so that a kernel can be found and called by its symbol.
#ifndef STAND_IN_DIALECT_H
#define STAND_IN_DIALECT_H

#include "callers.h"

#define vendor_launch emulator_launch
#include "../../gpu/emulator/dialect.h"
#undef vendor_launch

#undef GPU_KERNEL
#undef GPU_KERNEL_AT
#define GPU_KERNEL(threads) __attribute__((visibility("default")))
#define GPU_KERNEL_AT(threads, blocks) GPU_KERNEL(threads)

template <typename Arguments>
static int call_kernel(void *kernel, vendor_shape shape, const void *arguments) {
    return emulator_launch(nullptr, reinterpret_cast<void (*)(Arguments)>(kernel), shape,
                           *static_cast<const Arguments *>(arguments));
}

template <typename Arguments>
static const int enlisted = stand_in::enlist(typeid(Arguments), call_kernel<Arguments>);

// Never called here: the plugin has its own copy of the code that launches. Being compiled is
// enough to enlist a caller for the type.
template <typename Arguments>
static int vendor_launch(vendor_stream *, void (*)(Arguments), vendor_shape, const Arguments &) {
    return enlisted<Arguments>;
}

#endif
