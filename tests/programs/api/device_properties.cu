// nvcc: -arch=sm_90
// Every cudaDeviceProp field, device attribute and default limit that describes the model (none
// that names one card or its host).
#include "../common.h"

template <class T> void field(const char *name, const T &v)
{
    printf("prop %s: %lld\n", name, (s64)v);
}
template <int K> void field(const char *name, const int (&v)[K])
{
    printf("prop %s:", name);
    for (int x : v)
        printf(" %d", x);
    printf("\n");
}
#define P(f) field(#f, p.f);
#define A(a)                                                                                       \
    {                                                                                              \
        int v;                                                                                     \
        CHECK(cudaDeviceGetAttribute(&v, cudaDevAttr##a, 0));                                      \
        printf("attribute " #a ": %d\n", v);                                                       \
    }
#define L(l)                                                                                       \
    {                                                                                              \
        size_t v;                                                                                  \
        CHECK(cudaDeviceGetLimit(&v, cudaLimit##l));                                               \
        printf("limit " #l ": %zu\n", v);                                                          \
    }

int main()
{
    cudaDeviceProp p;
    CHECK(cudaGetDeviceProperties(&p, 0));
    printf("prop name: %s\n", p.name);
    printf("prop totalGlobalMem, whole GiB: %zu\n",
           p.totalGlobalMem >> 30); // the exact figure moves with the driver
                                    // clang-format off
    P(sharedMemPerBlock) P(regsPerBlock) P(warpSize) P(memPitch) P(maxThreadsPerBlock) P(maxThreadsDim) P(maxGridSize)
    P(totalConstMem) P(major) P(minor) P(textureAlignment) P(texturePitchAlignment) P(multiProcessorCount) P(integrated)
    P(canMapHostMemory) P(maxTexture1D) P(maxTexture1DMipmap) P(maxTexture2D) P(maxTexture2DMipmap) P(maxTexture2DLinear)
    P(maxTexture2DGather) P(maxTexture3D) P(maxTexture3DAlt) P(maxTextureCubemap) P(maxTexture1DLayered) P(maxTexture2DLayered)
    P(maxTextureCubemapLayered) P(maxSurface1D) P(maxSurface2D) P(maxSurface3D) P(maxSurface1DLayered) P(maxSurface2DLayered)
    P(maxSurfaceCubemap) P(maxSurfaceCubemapLayered) P(surfaceAlignment) P(concurrentKernels) P(ECCEnabled) P(tccDriver)
    P(asyncEngineCount) P(unifiedAddressing) P(memoryBusWidth) P(l2CacheSize) P(persistingL2CacheMaxSize)
    P(maxThreadsPerMultiProcessor) P(streamPrioritiesSupported) P(globalL1CacheSupported) P(localL1CacheSupported)
    P(sharedMemPerMultiprocessor) P(regsPerMultiprocessor) P(managedMemory) P(isMultiGpuBoard) P(hostNativeAtomicSupported)
    P(concurrentManagedAccess) P(computePreemptionSupported) P(canUseHostPointerForRegisteredMem) P(cooperativeLaunch)
    P(sharedMemPerBlockOptin) P(pageableMemoryAccessUsesHostPageTables) P(directManagedMemAccessFromHost)
    P(maxBlocksPerMultiProcessor) P(accessPolicyMaxWindowSize) P(reservedSharedMemPerBlock) P(hostRegisterSupported)
    P(sparseCudaArraySupported) P(hostRegisterReadOnlySupported) P(timelineSemaphoreInteropSupported) P(memoryPoolsSupported)
    P(gpuDirectRDMASupported) P(gpuDirectRDMAFlushWritesOptions) P(gpuDirectRDMAWritesOrdering)
    P(deferredMappingCudaArraySupported) P(ipcEventSupported) P(clusterLaunch) P(unifiedFunctionPointers)
    A(MaxThreadsPerBlock) A(MaxBlockDimX) A(MaxBlockDimY) A(MaxBlockDimZ) A(MaxGridDimX) A(MaxGridDimY) A(MaxGridDimZ)
    A(MaxSharedMemoryPerBlock) A(TotalConstantMemory) A(WarpSize) A(MaxPitch) A(MaxRegistersPerBlock) A(ClockRate)
    A(TextureAlignment) A(GpuOverlap) A(MultiProcessorCount) A(Integrated) A(CanMapHostMemory) A(MaxTexture1DWidth)
    A(MaxTexture2DWidth) A(MaxTexture2DHeight) A(MaxTexture3DWidth) A(MaxTexture3DHeight) A(MaxTexture3DDepth)
    A(MaxTexture2DLayeredWidth) A(MaxTexture2DLayeredHeight) A(MaxTexture2DLayeredLayers) A(SurfaceAlignment)
    A(ConcurrentKernels) A(EccEnabled) A(TccDriver) A(MemoryClockRate) A(GlobalMemoryBusWidth) A(L2CacheSize)
    A(MaxThreadsPerMultiProcessor) A(AsyncEngineCount) A(UnifiedAddressing) A(MaxTexture1DLayeredWidth)
    A(MaxTexture1DLayeredLayers) A(MaxTexture2DGatherWidth) A(MaxTexture2DGatherHeight) A(MaxTexture3DWidthAlt)
    A(MaxTexture3DHeightAlt) A(MaxTexture3DDepthAlt) A(TexturePitchAlignment) A(MaxTextureCubemapWidth)
    A(MaxTextureCubemapLayeredWidth) A(MaxTextureCubemapLayeredLayers) A(MaxSurface1DWidth) A(MaxSurface2DWidth)
    A(MaxSurface2DHeight) A(MaxSurface3DWidth) A(MaxSurface3DHeight) A(MaxSurface3DDepth) A(MaxSurface1DLayeredWidth)
    A(MaxSurface1DLayeredLayers) A(MaxSurface2DLayeredWidth) A(MaxSurface2DLayeredHeight) A(MaxSurface2DLayeredLayers)
    A(MaxSurfaceCubemapWidth) A(MaxSurfaceCubemapLayeredWidth) A(MaxSurfaceCubemapLayeredLayers) A(MaxTexture1DLinearWidth)
    A(MaxTexture2DLinearWidth) A(MaxTexture2DLinearHeight) A(MaxTexture2DLinearPitch) A(MaxTexture2DMipmappedWidth)
    A(MaxTexture2DMipmappedHeight) A(ComputeCapabilityMajor) A(ComputeCapabilityMinor) A(MaxTexture1DMipmappedWidth)
    A(StreamPrioritiesSupported) A(GlobalL1CacheSupported) A(LocalL1CacheSupported) A(MaxSharedMemoryPerMultiprocessor)
    A(MaxRegistersPerMultiprocessor) A(ManagedMemory) A(IsMultiGpuBoard) A(HostNativeAtomicSupported)
    A(SingleToDoublePrecisionPerfRatio) A(ConcurrentManagedAccess) A(ComputePreemptionSupported)
    A(CanUseHostPointerForRegisteredMem) A(CooperativeLaunch) A(MaxSharedMemoryPerBlockOptin) A(CanFlushRemoteWrites)
    A(HostRegisterSupported) A(PageableMemoryAccessUsesHostPageTables) A(DirectManagedMemAccessFromHost)
    A(MaxBlocksPerMultiprocessor) A(MaxPersistingL2CacheSize) A(MaxAccessPolicyWindowSize) A(ReservedSharedMemoryPerBlock)
    A(SparseCudaArraySupported) A(HostRegisterReadOnlySupported) A(TimelineSemaphoreInteropSupported) A(MemoryPoolsSupported)
    A(GPUDirectRDMASupported) A(GPUDirectRDMAFlushWritesOptions) A(GPUDirectRDMAWritesOrdering) A(ClusterLaunch)
    A(DeferredMappingCudaArraySupported) A(IpcEventSupport) A(MemSyncDomainCount) A(OnlyPartialHostNativeAtomicSupported)
    L(StackSize) L(PrintfFifoSize) L(MallocHeapSize) L(MaxL2FetchGranularity) L(PersistingL2CacheSize)
                                    // clang-format on
        return 0;
}
