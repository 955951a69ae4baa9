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

void vendor_declare(gb_plugin *plugin) {
    plugin->space = DLPACK_CUDA;
    plugin->proven = true;
    plugin->start_seconds = 0.3;   /* To load the driver and make a context, on an H100. */
    plugin->call_seconds = 150e-6; /* The launches and waits of a small tree there. */
}

/* A driver runs the programs of every toolkit with its own major version or an earlier one. */
static gb_status load_driver(gb_error *error) {
    void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver) return GB_FAIL(error, GB_ERROR_NO_DEVICE, "no NVIDIA driver: %s", dlerror());
    CUresult (*const get_version)(int *version) = dlsym(driver, "cuDriverGetVersion");
    get_context = dlsym(driver, "cuCtxGetCurrent");
    set_context = dlsym(driver, "cuCtxSetCurrent");

    int version;
    if (!get_version || !get_context || !set_context || get_version(&version) != CUDA_SUCCESS)
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "no NVIDIA driver: libcuda.so.1 is only a stub");
    if (version / 1000 < CUDART_VERSION / 1000)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the NVIDIA driver is too old: it supports CUDA %d.%d, and %d.0 is needed",
                       version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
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

/* Whether the build has machine code for this compute capability, such as 86, or PTX that it can
 * compile. Asking the runtime would take a context, with its time and memory, on each device. */
static bool has_code_for(int capability) {
    static const int machine_code[] = {CUDA_MACHINE_CODE}, portable_code[] = {CUDA_PORTABLE_CODE};
    for (const int *built = machine_code; *built; built++)
        if (*built / 10 == capability / 10 && *built <= capability) return true;
    for (const int *built = portable_code; *built; built++)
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

    if (!has_code_for(10 * device.major + device.minor) ||
        device.sharedMemPerBlockOptin < GPU_SHARED_BYTES)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "no code for this GPU: %s has compute capability %d.%d, and this build is "
                       "for " CUDA_ARCHITECTURES,
                       info->name, device.major, device.minor);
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
