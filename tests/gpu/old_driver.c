/* Stands in for the libcuda.so.1 of a driver that supports CUDA 11.4. */
#define EXPORT __attribute__((visibility("default")))

EXPORT int cuDriverGetVersion(int *version) {
    *version = 11040;
    return 0;
}

EXPORT int cuCtxGetCurrent(void **context) {
    *context = 0;
    return 0;
}

EXPORT int cuCtxSetCurrent(void *context) {
    return context != 0;
}
