/* Finding AMD's devices, and saying why they cannot be used. */
#include "kernels.h"
#include "library.h"

enum { DLPACK_ROCM = 10 };

/* The costs are the CUDA layer's, for want of a measurement. */
void vendor_declare(gb_plugin *plugin) {
    plugin->space = DLPACK_ROCM;
    plugin->proven = false;
    plugin->start_seconds = 0.5;
    plugin->call_seconds = 100e-6;
}

/* A runtime leaves out the GPUs that are newer than itself, so its version is part of the cause. */
gb_status vendor_count(int32_t *count, gb_error *error) {
    GB_TRY(hip_library_open(error));
    const int result = hip.GetDeviceCount(count);
    const char *const cause = result != 0 ? vendor_explain(result) : NULL;
    if (result == HIP_ERROR_NO_DEVICE || (result == 0 && *count == 0))
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "the HIP runtime %d.%d sees no GPU", hip.major,
                       hip.minor);
    if (result != 0)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the HIP runtime %d.%d cannot be used: %s",
                       hip.major, hip.minor, cause);
    return hip_prepare_kernels(*count, error);
}

/* Code runs on its own architecture alone, in any of its modes. The runtime is not asked, because
 * version 5 ends the process when the answer is no. */
static bool has_code_for(const char *architecture) {
    char word[sizeof(hip_properties){0}.target + 2];
    (void)snprintf(word, sizeof word, " %s ", architecture);
    return strstr(" " HIP_ARCHITECTURES " ", word);
}

gb_status vendor_describe(int32_t ordinal, gb_device_info *info, gb_error *error) {
    hip_properties device;
    const int result = hip.GetDeviceProperties(&device, ordinal);
    if (result != 0)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "GPU %d does not answer: %s", ordinal,
                       vendor_explain(result));
    const char *const architecture = device.target;
    device.target[strcspn(device.target, ":")] = '\0';
    (void)snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1,
                   device.name[0] ? device.name : architecture);
    info->memory_bytes = device.memory_bytes;

    if (!has_code_for(architecture))
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "no code for this GPU: %s is a %s, and this build is for " HIP_ARCHITECTURES,
                       info->name, architecture);
    return GB_OK;
}

int vendor_processors(int32_t ordinal, int32_t *count) {
    hip_properties device;
    const int result = hip.GetDeviceProperties(&device, ordinal);
    if (result == 0) *count = device.processors;
    return result;
}

/* A thread always has a current device, and making one current starts nothing on it. */
int vendor_enter(int32_t ordinal, void **previous) {
    int current = 0;
    const int result = hip.GetDevice(&current);
    *previous = (void *)(intptr_t)current; // NOLINT(performance-no-int-to-ptr): never dereferenced
    return result != 0 ? result : hip.SetDevice(ordinal);
}

void vendor_leave(void *previous) {
    (void)hip.SetDevice((int)(intptr_t)previous);
}
