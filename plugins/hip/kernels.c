/* Clang embeds a bundle in each file of kernels, with a code object for every architecture, and
 * adds a constructor that announces the bundle and its kernels to the runtime library. That would
 * tie the plugin to one version of the library, and start it on hosts that never use it. So the
 * announcements come here instead, to hidden functions of the same names that only take notes. */
#include "kernels.h"

#include "library.h"
#include "runtime/queue.h"

#include <pthread.h>

/* Constructors run before there is an allocator. A kernel past this limit fails to launch. */
enum { MOST_KERNELS = 256 };

/* ---- What Clang's generated code calls ------------------------------------------------------ */

typedef struct wrapper {
    uint32_t magic, version;
    const void *bundle;
} wrapper;

typedef struct kernel_note {
    const void *handle; /* What the kernel's address is in host code. */
    const char *name;
    const void *bundle;
} kernel_note;

static kernel_note notes[MOST_KERNELS];
static size_t note_count;

const wrapper *__hipRegisterFatBinary(const wrapper *file) {
    return file;
}

/* Further arguments follow, all unused. */
int __hipRegisterFunction(const wrapper *file, const void *handle, const char *name) {
    if (note_count < MOST_KERNELS) notes[note_count++] = (kernel_note){handle, name, file->bundle};
    return 0;
}

void __hipUnregisterFatBinary(const wrapper *file) {
    (void)file;
}

/* Only the stubs for the <<< >>> syntax refer to these two, and nothing calls those. */
int __hipPopCallConfiguration(void) {
    return HIP_ERROR_INVALID_DEVICE_FUNCTION;
}

int hipLaunchKernel(void) {
    return HIP_ERROR_INVALID_DEVICE_FUNCTION;
}

/* ---- Loading and launching ------------------------------------------------------------------ */

/* What a device has loaded, which stays for the life of the process. */
typedef struct device_code {
    hip_module *modules[MOST_KERNELS]; /* Each at the place of its bundle's first note. */
    hip_function *functions[MOST_KERNELS];
} device_code;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device_code *code_by_ordinal;

gb_status hip_prepare_kernels(int32_t devices, gb_error *error) {
    code_by_ordinal = gb_plugin_host->allocate(devices, sizeof *code_by_ordinal);
    return code_by_ordinal ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static int load_module(device_code *code, const void *bundle, hip_module **module) {
    size_t first = 0;
    while (notes[first].bundle != bundle)
        first++;
    *module = code->modules[first];
    const int result = *module ? 0 : hip.ModuleLoadData(module, bundle);
    if (result == 0) code->modules[first] = *module;
    return result;
}

static int find_function(device_code *code, const void *kernel, hip_function **function) {
    size_t index = 0;
    while (index < note_count && notes[index].handle != kernel)
        index++;
    if (index == note_count) return HIP_ERROR_INVALID_DEVICE_FUNCTION;
    *function = code->functions[index];
    if (*function) return 0;

    hip_module *module;
    int result = load_module(code, notes[index].bundle, &module);
    if (result == 0) result = hip.ModuleGetFunction(function, module, notes[index].name);
    if (result == 0) code->functions[index] = *function;
    return result;
}

int hip_launch(vendor_stream *stream, const void *kernel, vendor_shape shape,
               const void *arguments) {
    int ordinal;
    int result = hip.GetDevice(&ordinal);
    if (result != 0) return result;

    hip_function *function;
    pthread_mutex_lock(&lock);
    result = find_function(&code_by_ordinal[ordinal], kernel, &function);
    pthread_mutex_unlock(&lock);
    if (result != 0) return result;

    /* Old headers call this form of the arguments unimplemented, but their runtimes take it. */
    void *parameters[] = {(void *)arguments};
    return hip.ModuleLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1,
                                  shape.shared_bytes, stream, parameters, NULL);
}
