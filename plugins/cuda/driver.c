/* Finding NVIDIA's driver and devices, and saying why they cannot be used. */
#include "launch.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

enum { DLPACK_CUDA = 2 };

/* The runtime cannot say that a thread has no context, and would make one on device 0 when asked to
 * go back there. So contexts are saved and restored through the driver. */
static CUresult (*get_context)(CUcontext *context);
static CUresult (*set_context)(CUcontext context);

static int driver_version; /* Of the newest toolkit that the driver knows, as CUDART_VERSION is. */

void vendor_declare(gb_plugin *plugin) {
    plugin->space = DLPACK_CUDA;
    plugin->proven = true;
    plugin->start_seconds = 0.3;   /* To load the driver and make a context, on an H100. */
    plugin->call_seconds = 150e-6; /* The launches and waits of a small tree there. */
}

/* A driver runs the machine code of every toolkit with its own major version or an earlier one. */
static gb_status load_driver(gb_error *error) {
    void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver) return GB_FAIL(error, GB_ERROR_NO_DEVICE, "no NVIDIA driver: %s", dlerror());
    CUresult (*const get_version)(int *version) = dlsym(driver, "cuDriverGetVersion");
    get_context = dlsym(driver, "cuCtxGetCurrent");
    set_context = dlsym(driver, "cuCtxSetCurrent");

    if (!get_version || !get_context || !set_context ||
        get_version(&driver_version) != CUDA_SUCCESS)
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "no NVIDIA driver: libcuda.so.1 is only a stub");
    if (driver_version / 1000 < CUDART_VERSION / 1000)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the NVIDIA driver is too old: it supports CUDA %d.%d, and %d.0 is needed",
                       driver_version / 1000, driver_version % 1000 / 10, CUDART_VERSION / 1000);
    return GB_OK;
}

gb_status vendor_count(int32_t *count, gb_error *error) {
    GB_TRY(load_driver(error));
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaErrorNoDevice || (result == cudaSuccess && *count == 0))
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "the NVIDIA driver sees no GPU");
    if (result != cudaSuccess)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the NVIDIA driver cannot be used: %s",
                       vendor_explain((int)result));
    return GB_OK;
}

/* These take a compute capability, such as 86. Asking the runtime would take a context, with its
 * time and memory, on each device. */

static bool has_machine_code_for(int capability) {
    static const int architectures[] = {CUDA_MACHINE_CODE};
    for (const int *built = architectures; *built; built++)
        if (*built / 10 == capability / 10 && *built <= capability) return true;
    return false;
}

static bool has_portable_code_for(int capability) {
    static const int architectures[] = {CUDA_PORTABLE_CODE};
    for (const int *built = architectures; *built; built++)
        if (*built <= capability) return true;
    return false;
}

gb_status vendor_describe(int32_t ordinal, gb_device_info *info, gb_error *error) {
    struct cudaDeviceProp device;
    const cudaError_t result = cudaGetDeviceProperties(&device, ordinal);
    if (result != cudaSuccess)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "GPU %d does not answer: %s", ordinal,
                       vendor_explain((int)result));
    (void)snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1, device.name);
    info->memory_bytes = device.totalGlobalMem;

    const int capability = 10 * device.major + device.minor;
    const bool needs_compiling = !has_machine_code_for(capability);
    if ((needs_compiling && !has_portable_code_for(capability)) ||
        device.sharedMemPerBlockOptin < GPU_SHARED_BYTES)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "no code for this GPU: %s has compute capability %d.%d, and this build is "
                       "for " CUDA_ARCHITECTURES,
                       info->name, device.major, device.minor);
    if (needs_compiling && driver_version < CUDART_VERSION)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the NVIDIA driver is too old to compile this build's PTX for %s: it "
                       "supports CUDA %d.%d, and %d.%d is needed",
                       info->name, driver_version / 1000, driver_version % 1000 / 10,
                       CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    return GB_OK;
}

int vendor_enter(int32_t ordinal, void **previous) {
    CUcontext context = NULL;
    (void)get_context(&context);
    *previous = context;
    return (int)cudaSetDevice(ordinal);
}

void vendor_leave(void *previous) {
    (void)set_context(previous);
}
