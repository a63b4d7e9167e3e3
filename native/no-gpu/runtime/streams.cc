// Streams, events, callbacks and captures.
#include "entry.h"

namespace cudart {

#define ELAPSED_TIME(name, driverName)                                                  \
  RUNTIME_CALL(name, float* milliseconds, Handle start, Handle end) {                   \
    return milliseconds ? DRIVER(driverName, milliseconds, start, end) : kInvalidValue; \
  }

RUNTIME_CALL(cudaStreamCreate, Handle* stream) { return DRIVER(cuStreamCreate, stream, 0); }
FORWARD(RUNTIME_CALL, cudaStreamCreateWithFlags, cuStreamCreate, 2)
FORWARD(RUNTIME_CALL, cudaStreamCreateWithPriority, cuStreamCreateWithPriority, 3)
FORWARD(RUNTIME_CALL, cudaStreamDestroy, cuStreamDestroy_v2, 1)
FORWARD(STREAM_CALL, cudaStreamGetAttribute, cuStreamGetAttribute, 3)
FORWARD(STREAM_CALL, cudaStreamSetAttribute, cuStreamSetAttribute, 3)
FORWARD(STREAM_CALL, cudaStreamCopyAttributes, cuStreamCopyAttributes, 2)
FORWARD(STREAM_CALL, cudaStreamGetDevice, cuStreamGetDevice, 2)
FORWARD(STREAM_CALL, cudaStreamGetFlags, cuStreamGetFlags, 2)
FORWARD(STREAM_CALL, cudaStreamGetId, cuStreamGetId, 2)
FORWARD(STREAM_CALL, cudaStreamGetPriority, cuStreamGetPriority, 2)
FORWARD(STREAM_CALL, cudaStreamQuery, cuStreamQuery, 1)
FORWARD(STREAM_CALL, cudaStreamSynchronize, cuStreamSynchronize, 1)
FORWARD(STREAM_CALL, cudaStreamWaitEvent, cuStreamWaitEvent, 3)
FORWARD(STREAM_CALL, cudaStreamAddCallback, cuStreamAddCallback, 4)
FORWARD(STREAM_CALL, cudaLaunchHostFunc, cuLaunchHostFunc, 3)

RUNTIME_CALL(cudaEventCreate, Handle* event) { return DRIVER(cuEventCreate, event, 0); }
FORWARD(RUNTIME_CALL, cudaEventCreateWithFlags, cuEventCreate, 2)
FORWARD(RUNTIME_CALL, cudaEventDestroy, cuEventDestroy_v2, 1)
FORWARD(STREAM_CALL, cudaEventRecord, cuEventRecord, 2)
FORWARD(STREAM_CALL, cudaEventRecordWithFlags, cuEventRecordWithFlags, 3)
FORWARD(RUNTIME_CALL, cudaEventQuery, cuEventQuery, 1)
FORWARD(RUNTIME_CALL, cudaEventSynchronize, cuEventSynchronize, 1)

FORWARD(STREAM_CALL, cudaStreamBeginCapture, cuStreamBeginCapture_v2, 2)
FORWARD(STREAM_CALL, cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 6)
FORWARD(STREAM_CALL, cudaStreamEndCapture, cuStreamEndCapture, 2)
FORWARD(STREAM_CALL, cudaStreamIsCapturing, cuStreamIsCapturing, 2)
FORWARD(RUNTIME_CALL, cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, 1)

#if CUDA_MAJOR == 12
ELAPSED_TIME(cudaEventElapsedTime, cuEventElapsedTime)
ELAPSED_TIME(cudaEventElapsedTime_v2, cuEventElapsedTime_v2)
FORWARD(STREAM_CALL, cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo, 3)
FORWARD(STREAM_CALL, cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2, 6)
FORWARD(STREAM_CALL, cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo_v3, 7)
FORWARD(STREAM_CALL, cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies, 4)
FORWARD(STREAM_CALL, cudaStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies_v2, 5)
#else
ELAPSED_TIME(cudaEventElapsedTime, cuEventElapsedTime_v2)
FORWARD(STREAM_CALL, cudaLaunchHostFunc_v2, cuLaunchHostFunc_v2, 4)
FORWARD(STREAM_CALL, cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3, 7)
FORWARD(STREAM_CALL, cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies_v2, 5)
#endif

}  // namespace cudart
