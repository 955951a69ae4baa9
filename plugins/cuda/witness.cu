#include "dialect.h"

GPU_KERNEL(GPU_WAVE) void witness() {}

const void *cuda_witness(void) {
    return (const void *)witness;
}
