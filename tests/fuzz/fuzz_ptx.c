/* Any text is loaded, and each kernel in it decoded and run for a moment. Nothing may touch memory
 * that is not its own: not the reader, and not the kernel. */
#include "../unit/kernel.h"

enum { THREADS = 40, TURNS = 2, LARGEST_FRAME = 1 << 14 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct device device;
    static uint64_t argument;
    struct error err;
    if (!argument) {
        if (!device_init(&device, &(struct device_options){.gpu = DEFAULT_GPU}, &err))
            abort();
        argument = memory_allocate(&device.memory, MEMORY_DEVICE, PAGE_BYTES, 0, 0);
    }
    struct module *module = module_load(
        &device,
        &(struct module_source){"fuzz", (const char *)data, size, OPTIMISE_FULLY, size % 2, false},
        1, &err);
    if (!module)
        return 0;
    EACH_ITEM(symbol, module->image.modules.items[0]->symbols) {
        struct kernel *kernel = module_kernel(module, (*symbol)->name, &err);
        if (kernel && kernel->program->routines.items[0].frame_bytes < LARGEST_FRAME)
            run_block(&device, kernel, THREADS, argument, TURNS, &err);
    }
    module_unload(module);
    services_flush(&device.services);
    return 0;
}
