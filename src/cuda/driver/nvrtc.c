/* A cubin from NVRTC holds no PTX unless ptxas is asked for line information, so we stand in front
 * of the real nvrtcCompileProgram and ask. That changes neither the PTX nor the machine code. */
#include "cuda/driver/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INTERNAL_ERROR = 11 };

typedef int compile_function(void *program, int count, const char *const *options);
EXPORT compile_function nvrtcCompileProgram;

static compile_function *find_real(void)
{
    static const char *const libraries[] = {"libnvrtc.so.13", "libnvrtc.so.12"};
    void *found = dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    /* RTLD_NEXT does not see what a plug-in loaded for itself. */
    for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library) {
            found = dlsym(library, "nvrtcCompileProgram");
            dlclose(library);
        }
    }
    return (compile_function *)found;
}

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    compile_function *real = find_real();
    if (!real) {
        softgpu_private_refuse("nvrtcCompileProgram was called, but no libnvrtc is loaded");
        return NVRTC_INTERNAL_ERROR;
    }
    if (count < 0 || (count && !options))
        return real(program, count, options);
    const char **all = calloc((size_t)count + 1, sizeof *all);
    if (!all)
        return NVRTC_OUT_OF_MEMORY;
    bool has_lines = false;
    for (int i = 0; i < count; i++) {
        const char *option = all[i] = options[i];
        has_lines |= option && (!strcmp(option, "-G") || strstr(option, "-device-debug") ||
                                strstr(option, "-lineinfo") || strstr(option, "-line-info"));
    }
    all[count] = "--ptxas-options=-lineinfo";
    int result = real(program, count + !has_lines, all);
    free(all);
    return result;
}
