/* Code that the program loads itself, and the way to the driver's own functions. */
#include "cuda/runtime/runtime.h"

#define OPTIONS                                                                                    \
    enum cudaJitOption *names, void **values, unsigned count, enum cudaLibraryOption *own,         \
        void **own_values, unsigned own_count
#define PASS_OPTIONS                                                                               \
    (CUjit_option *)names, values, count, (CUlibraryOption *)own, own_values, own_count
#define ENTRY_POINT(version)                                                                       \
    cuGetProcAddress(name, function, version, flags, (CUdriverProcAddressQueryResult *)status)

// clang-format off
FORWARD(cudaLibraryLoadData, cuLibraryLoadData(library, image, PASS_OPTIONS), cudaLibrary_t *library, const void *image, OPTIONS)
FORWARD(cudaLibraryLoadFromFile, cuLibraryLoadFromFile(library, path, PASS_OPTIONS), cudaLibrary_t *library, const char *path, OPTIONS)
FORWARD(cudaLibraryUnload, cuLibraryUnload(library), cudaLibrary_t library)
FORWARD(cudaLibraryGetKernel, cuLibraryGetKernel(kernel, library, name), cudaKernel_t *kernel, cudaLibrary_t library, const char *name)
FORWARD(cudaLibraryGetKernelCount, cuLibraryGetKernelCount(count, library), unsigned *count, cudaLibrary_t library)
FORWARD(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels(kernels, room, library), cudaKernel_t *kernels, unsigned room, cudaLibrary_t library)
FORWARD(cudaLibraryGetGlobal, cuLibraryGetGlobal(AS_ADDRESS(pointer), size, library, name), void **pointer, size_t *size, cudaLibrary_t library, const char *name)
FORWARD(cudaLibraryGetManaged, cuLibraryGetManaged(AS_ADDRESS(pointer), size, library, name), void **pointer, size_t *size, cudaLibrary_t library, const char *name)
FORWARD(cudaKernelSetAttributeForDevice, cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device), cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value, int device)
FORWARD(cudaGetDriverEntryPoint, ENTRY_POINT(runtime_version), const char *name, void **function, unsigned long long flags, enum cudaDriverEntryPointQueryResult *status)
FORWARD(cudaGetDriverEntryPointByVersion, ENTRY_POINT((int)version), const char *name, void **function, unsigned version, unsigned long long flags, enum cudaDriverEntryPointQueryResult *status)
// clang-format on
