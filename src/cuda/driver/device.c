/* Questions about the device, answered from its description. */
#include "cuda/driver/driver.h"

#define ATTRIBUTE(number, key) {number, "attributes." key},
static const struct {
    int number;
    const char *key;
} attributes[] = {
#include "attributes.def"
};

static const char bus_id[] = "0000:01:00.0";

CUresult check_device(CUdevice device)
{
    TRY(check_initialised());
    return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    TRY(check_device(ordinal));
    REQUIRE(device);
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    TRY(check_initialised());
    REQUIRE(count);
    *count = 1;
    return CUDA_SUCCESS;
}

static CUresult copy_text(char *to, int size, CUdevice device, const char *text)
{
    TRY(check_device(device));
    REQUIRE(to && size > 0);
    snprintf(to, (size_t)size, "%s", text);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    return copy_text(name, size, device, the_device.gpu.name);
}

CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device)
{
    return copy_text(id, size, device, bus_id);
}

CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id)
{
    REQUIRE(id);
    return cuDeviceGet(device, strcmp(id, bus_id) != 0);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    TRY(check_device(device));
    REQUIRE(uuid);
    *uuid = (CUuuid){"softgpu"};
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    TRY(check_device(device));
    REQUIRE(bytes);
    *bytes = the_device.gpu.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(check_device(device));
    REQUIRE(value);
    /* An attribute may have several names. */
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        int64_t found;
        if (attributes[i].number == (int)attribute &&
            gpu_integer(&the_device.gpu, attributes[i].key, &found)) {
            *value = (int)found;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    TRY(check_device(device));
    TRY(check_device(peer));
    REQUIRE(can);
    *can = 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    TRY(check_context());
    REQUIRE(peer && !flags);
    return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED; /* there is one device */
}

/* A profile covers the whole run. */
EXPORT CUresult cuProfilerStart(void)
{
    return check_context();
}

EXPORT CUresult cuProfilerStop(void)
{
    return check_context();
}
