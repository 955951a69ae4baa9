// A libamdhip64 whose devices are the emulator. It is compiled against AMD's headers, so that they
// and not the plugin's own declarations give each signature, constant and layout.
//
// STAND_IN_TARGETS lists a target for each device, separated by spaces, and STAND_IN_VERSION is
// what hipRuntimeGetVersion gives. A misuse that a real runtime might let pass ends the process.
#include "../../../plugins/hip/library.h"
#include "callers.h"
#include "fenced.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_deprecated.h>
#undef hipGetDeviceProperties
#undef hipDeviceProp_t
using hipDeviceProp_t = hipDeviceProp_tR0000;
extern "C" hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId);
#endif
#pragma GCC visibility pop

#include <dlfcn.h>
#include <iterator>
#include <list>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

using emulator::fault;

// What no call below would show.
static_assert(sizeof(hip_properties) == sizeof(hipDeviceProp_t));
static_assert(offsetof(hip_properties, processors) ==
              offsetof(hipDeviceProp_t, multiProcessorCount));
static_assert(HIP_ERROR_INVALID_DEVICE_FUNCTION == int{hipErrorInvalidDeviceFunction});

struct ihipStream_t {
    int device;
};

struct ihipEvent_t {
    int device;
};

struct ihipModuleSymbol_t {
    int device;
    void *kernel;
    stand_in::Caller caller;
};

struct ihipModule_t {
    int device;
    std::string_view code;
    std::list<ihipModuleSymbol_t> functions;
};

namespace {

thread_local int current;

std::vector<std::string> targets() {
    const char *const text = getenv("STAND_IN_TARGETS");
    std::istringstream words(text ? text : "");
    return {std::istream_iterator<std::string>(words), {}};
}

bool exists(int device) {
    static const int count = static_cast<int>(targets().size());
    return device >= 0 && device < count;
}

// By the mangled name of the argument's type, with which a kernel's own ends.
std::map<std::string, stand_in::Caller> &callers() {
    static std::map<std::string, stand_in::Caller> all;
    return all;
}

// A null stream is the current device's own.
template <typename Object> void require_current(const Object *object) {
    if (object && object->device != current)
        fault("an object of device " + std::to_string(object->device) + " was used on device " +
              std::to_string(current));
}

template <typename... Parameters, typename... Values>
hipError_t emulate(int (*call)(Parameters...), Values... values) {
    void *previous;
    vendor_enter(0, &previous);
    const int result = call(values...);
    vendor_leave(previous);
    if (result == VENDOR_OUT_OF_MEMORY) return hipErrorOutOfMemory;
    return result == 0 ? hipSuccess : hipErrorInvalidValue;
}

// After its magic word, a bundle has a count, then each entry's offset, size and counted name.
std::string_view code_in(const char *bundle, const std::string &architecture) {
    constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
    if (std::string_view(bundle, magic.size()) != magic) fault("an image is not a bundle");
    const char *next = bundle + magic.size();
    const auto number = [&next] {
        uint64_t value;
        memcpy(&value, next, sizeof value);
        next += sizeof value;
        return value;
    };
    for (uint64_t count = number(); count > 0; count--) {
        const uint64_t offset = number(), size = number(), length = number();
        if (std::string(next, length) == "hipv4-amdgcn-amd-amdhsa--" + architecture)
            return {bundle + offset, size};
        next += length;
    }
    fault("a bundle has no code for " + architecture);
}

// Here kernels are not static, which takes one letter out of their symbols. The default search
// includes the library that asks.
void *emulated_kernel(std::string name) {
    if (name.rfind("_ZL", 0) == 0) name.erase(2, 1);
    return dlsym(RTLD_DEFAULT, name.c_str());
}

} // namespace

int stand_in::enlist(const std::type_info &arguments, Caller caller) {
    callers()[arguments.name()] = caller;
    return 0;
}

// The header's names for parameters differ between its versions.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// ---- Devices -----------------------------------------------------------------------------------

hipError_t hipRuntimeGetVersion(int *version) {
    const char *const text = getenv("STAND_IN_VERSION");
    *version = text ? std::stoi(text) : 70051831;
    return hipSuccess;
}

const char *hipGetErrorString(hipError_t failure) {
    return failure == hipErrorOutOfMemory ? "out of memory" : "a failure of the stand-in";
}

hipError_t hipGetLastError() {
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
    *count = static_cast<int>(targets().size());
    return *count > 0 ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    if (!exists(device)) return hipErrorInvalidDevice;
    *properties = {};
    (void)snprintf(properties->name, sizeof properties->name, "Stand-in %d", device);
    targets()[device].copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
    properties->totalGlobalMem = size_t{16} << 30;
    return emulate(vendor_processors, 0, &properties->multiProcessorCount);
}

hipError_t hipGetDevice(int *device) {
    *device = current;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    if (!exists(device)) return hipErrorInvalidDevice;
    current = device;
    return hipSuccess;
}

// ---- Memory ------------------------------------------------------------------------------------

hipError_t hipMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *total_bytes = size_t{16} << 30;
    return emulate(vendor_free_bytes, free_bytes);
}

hipError_t hipMalloc(void **memory, size_t bytes) {
    return emulate(vendor_allocate, bytes, memory);
}

hipError_t hipFree(void *memory) {
    return emulate(vendor_release, memory);
}

hipError_t hipHostMalloc(void **memory, size_t bytes, unsigned flags) {
    if (flags != (hipHostMallocMapped | hipHostMallocCoherent))
        fault("kernels write pinned memory, so it must be mapped and coherent");
    return emulate(vendor_allocate_pinned, bytes, memory);
}

hipError_t hipHostFree(void *memory) {
    return emulate(vendor_release_pinned, memory);
}

hipError_t hipMemcpyAsync(void *target, const void *source, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    require_current(stream);
    if (kind != hipMemcpyHostToDevice && kind != hipMemcpyDeviceToHost)
        return hipErrorInvalidMemcpyDirection;
    return emulate(kind == hipMemcpyHostToDevice ? vendor_upload : vendor_download, nullptr, target,
                   source, bytes);
}

hipError_t hipMemsetAsync(void *target, int value, size_t bytes, hipStream_t stream) {
    require_current(stream);
    return value == 0 ? emulate(vendor_clear, nullptr, target, bytes) : hipErrorInvalidValue;
}

// ---- Streams and events; all work is finished on return ----------------------------------------

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    if (flags != hipStreamNonBlocking) fault("streams must not wait for the default stream");
    *stream = new ihipStream_t{current};
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    delete stream;
    return stream ? hipSuccess : hipErrorInvalidHandle;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    require_current(stream);
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    if (flags != hipEventDisableTiming) return hipErrorInvalidValue;
    *event = new ihipEvent_t{current};
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
    delete event;
    return event ? hipSuccess : hipErrorInvalidHandle;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    require_current(stream);
    return hipEventSynchronize(event);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    require_current(event);
    return event ? hipSuccess : hipErrorInvalidHandle;
}

// ---- Modules -----------------------------------------------------------------------------------

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    static std::mutex mutex;
    static std::map<std::pair<int, const void *>, ihipModule_t> modules;
    const std::string target = targets()[current];
    const std::string_view code =
        code_in(static_cast<const char *>(image), target.substr(0, target.find(':')));

    const std::lock_guard<std::mutex> lock(mutex);
    const auto [place, is_new] = modules.insert({{current, image}, {current, code, {}}});
    if (!is_new) fault("an image was loaded twice on device " + std::to_string(current));
    *module = &place->second;
    return hipSuccess;
}

// The real code object must have a descriptor for the kernel, though the emulator's build runs.
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    require_current(module);
    const std::string symbol = name;
    void *const kernel = emulated_kernel(symbol);
    if (!kernel || module->code.find(symbol + ".kd") == std::string::npos) return hipErrorNotFound;
    for (const auto &[type, caller] : callers()) {
        if (symbol.substr(symbol.size() - std::min(symbol.size(), type.size())) != type) continue;
        *function = &module->functions.emplace_back(ihipModuleSymbol_t{current, kernel, caller});
        return hipSuccess;
    }
    fault(std::string("no caller knows the argument of ") + name);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks_x, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
    require_current(function);
    require_current(stream);
    if (blocks_y * blocks_z * threads_y * threads_z != 1 || extra) return hipErrorInvalidValue;
    const vendor_shape shape = {blocks_x, threads_x, shared_bytes, false};
    return emulate(function->caller, function->kernel, shape, arguments[0]);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
