/* Streams and events. */
#include "cuda/runtime/runtime.h"

// clang-format off
FORWARD(cudaStreamCreate, cuStreamCreate(stream, 0), cudaStream_t *stream)
FORWARD(cudaStreamCreateWithFlags, cuStreamCreate(stream, flags), cudaStream_t *stream, unsigned flags)
FORWARD(cudaStreamCreateWithPriority, cuStreamCreateWithPriority(stream, flags, priority), cudaStream_t *stream, unsigned flags, int priority)
FORWARD(cudaStreamDestroy, cuStreamDestroy(stream), cudaStream_t stream)
FORWARD(cudaStreamGetFlags, cuStreamGetFlags(stream, flags), cudaStream_t stream, unsigned *flags)
FORWARD(cudaStreamGetPriority, cuStreamGetPriority(stream, priority), cudaStream_t stream, int *priority)
FORWARD(cudaStreamGetId, cuStreamGetId(stream, id), cudaStream_t stream, unsigned long long *id)
FORWARD(cudaStreamGetDevice, cuStreamGetDevice(stream, device), cudaStream_t stream, int *device)
FORWARD(cudaStreamIsCapturing, cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status), cudaStream_t stream, enum cudaStreamCaptureStatus *status)
FORWARD(cudaStreamGetAttribute, cuStreamGetAttribute(stream, (CUstreamAttrID)attribute, (CUstreamAttrValue *)value), cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue *value)
FORWARD(cudaStreamSetAttribute, cuStreamSetAttribute(stream, (CUstreamAttrID)attribute, (const CUstreamAttrValue *)value), cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value)
FORWARD(cudaStreamSynchronize, cuStreamSynchronize(stream), cudaStream_t stream)
FORWARD(cudaStreamQuery, cuStreamQuery(stream), cudaStream_t stream)
FORWARD(cudaStreamWaitEvent, cuStreamWaitEvent(stream, event, flags), cudaStream_t stream, cudaEvent_t event, unsigned flags)
FORWARD(cudaStreamAddCallback, cuStreamAddCallback(stream, (CUstreamCallback)callback, data, flags), cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags)
FORWARD(cudaLaunchHostFunc, cuLaunchHostFunc(stream, function, data), cudaStream_t stream, cudaHostFn_t function, void *data)

FORWARD(cudaEventCreate, cuEventCreate(event, 0), cudaEvent_t *event)
FORWARD(cudaEventCreateWithFlags, cuEventCreate(event, flags), cudaEvent_t *event, unsigned flags)
FORWARD(cudaEventDestroy, cuEventDestroy(event), cudaEvent_t event)
FORWARD(cudaEventRecord, cuEventRecord(event, stream), cudaEvent_t event, cudaStream_t stream)
FORWARD(cudaEventRecordWithFlags, cuEventRecordWithFlags(event, stream, flags), cudaEvent_t event, cudaStream_t stream, unsigned flags)
FORWARD(cudaEventQuery, cuEventQuery(event), cudaEvent_t event)
FORWARD(cudaEventSynchronize, cuEventSynchronize(event), cudaEvent_t event)
FORWARD(cudaEventElapsedTime, cuEventElapsedTime(milliseconds, start, end), float *milliseconds, cudaEvent_t start, cudaEvent_t end)
// clang-format on
