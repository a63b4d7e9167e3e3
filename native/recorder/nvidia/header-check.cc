// Compiles only if driver.h and sanitizer.h agree with NVIDIA's headers. Nothing here is linked into the recorder.
#include <type_traits>
#include <utility>

#include "sanitizer.h"

// With this, the header keeps the older versions of each call and renames nothing.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#if CUDA_VERSION >= 12040
namespace {

using namespace recorder;
using namespace recorder::driver;

// Whether a value of one type may stand for the other. Any pointer may stand for a handle, and void for any target.
template <class Ours, class Theirs>
constexpr bool fits() {
  using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  using TheirTarget = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
  if constexpr (!std::is_pointer_v<Ours>)
    return sizeof(Ours) == sizeof(Theirs) && !std::is_floating_point_v<Theirs>;
  else if constexpr (!std::is_pointer_v<Theirs>)
    return false;
  else if constexpr (std::is_void_v<OurTarget> || std::is_function_v<OurTarget>)
    return true;
  else
    return fits<OurTarget, TheirTarget>();
}

template <class Result, class... Ours, class... Theirs>
constexpr bool isSameCall(Result (*)(Ours...), Result (*)(Theirs...)) {
  return (fits<Ours, Theirs>() && ...);
}

#define SAME_VALUE(ours, theirs) static_assert(static_cast<int64_t>(ours) == static_cast<int64_t>(theirs));
#define SAME_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(Theirs));
#define SAME_PLACE(Ours, ours, Theirs, theirs) static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs));
#define SAME_FIELD(Ours, ours, Theirs, theirs) \
  SAME_PLACE(Ours, ours, Theirs, theirs) SAME_SIZE(std::declval<Ours>().ours, std::declval<Theirs>().theirs)

#define X(name, parameters) static_assert(isSameCall<CUresult>(static_cast<CUresult(*) parameters>(nullptr), ::name));
MEMTWIN_RECORDERS_DRIVER_CALLS(X)
#undef X

// These two are pointers, which no constant expression may compare.
#define CUstream uintptr_t
SAME_VALUE(kLegacyStream, CU_STREAM_LEGACY)
SAME_VALUE(kPerThreadStream, CU_STREAM_PER_THREAD)
#undef CUstream
SAME_VALUE(kBufferKey, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
SAME_VALUE(kBufferSizeKey, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)

SAME_SIZE(int, CUresult)
SAME_VALUE(kDeinitialized, CUDA_ERROR_DEINITIALIZED)
SAME_VALUE(kNotReady, CUDA_ERROR_NOT_READY)
SAME_VALUE(kCaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
SAME_VALUE(kCaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
SAME_VALUE(kCaptureUnjoined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
SAME_VALUE(kCrashes[0], CUDA_ERROR_ILLEGAL_ADDRESS)
SAME_VALUE(kCrashes[1], CUDA_ERROR_LAUNCH_TIMEOUT)
SAME_VALUE(kCrashes[2], CUDA_ERROR_ASSERT)
SAME_VALUE(kCrashes[3], CUDA_ERROR_HARDWARE_STACK_ERROR)
SAME_VALUE(kCrashes[4], CUDA_ERROR_ILLEGAL_INSTRUCTION)
SAME_VALUE(kCrashes[5], CUDA_ERROR_MISALIGNED_ADDRESS)
SAME_VALUE(kCrashes[6], CUDA_ERROR_INVALID_ADDRESS_SPACE)
SAME_VALUE(kCrashes[7], CUDA_ERROR_INVALID_PC)
SAME_VALUE(kCrashes[8], CUDA_ERROR_LAUNCH_FAILED)
SAME_VALUE(kCapturing, CU_STREAM_CAPTURE_STATUS_ACTIVE)
SAME_VALUE(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED)
SAME_VALUE(kNonBlocking, CU_STREAM_NON_BLOCKING)
SAME_VALUE(kPortableAndMapped, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)
SAME_VALUE(kHostMemory, CU_MEMORYTYPE_HOST)
SAME_VALUE(kArrayMemory, CU_MEMORYTYPE_ARRAY)
SAME_VALUE(kKernelNode, CU_GRAPH_NODE_TYPE_KERNEL)
SAME_VALUE(kCopyNode, CU_GRAPH_NODE_TYPE_MEMCPY)
SAME_VALUE(kFillNode, CU_GRAPH_NODE_TYPE_MEMSET)
SAME_VALUE(kHostNode, CU_GRAPH_NODE_TYPE_HOST)
SAME_VALUE(kChildNode, CU_GRAPH_NODE_TYPE_GRAPH)
SAME_VALUE(kEmptyNode, CU_GRAPH_NODE_TYPE_EMPTY)
SAME_VALUE(kWaitNode, CU_GRAPH_NODE_TYPE_WAIT_EVENT)
SAME_VALUE(kRecordNode, CU_GRAPH_NODE_TYPE_EVENT_RECORD)
SAME_VALUE(kAllocNode, CU_GRAPH_NODE_TYPE_MEM_ALLOC)
SAME_VALUE(kFreeNode, CU_GRAPH_NODE_TYPE_MEM_FREE)
SAME_VALUE(kWait32, CU_STREAM_MEM_OP_WAIT_VALUE_32)
SAME_VALUE(kWrite32, CU_STREAM_MEM_OP_WRITE_VALUE_32)
SAME_VALUE(kWait64, CU_STREAM_MEM_OP_WAIT_VALUE_64)
SAME_VALUE(kWrite64, CU_STREAM_MEM_OP_WRITE_VALUE_64)

#define SAME_END(Ours, end, Theirs, side)              \
  SAME_FIELD(Ours, end.x, Theirs, side##XInBytes)      \
  SAME_FIELD(Ours, end.y, Theirs, side##Y)             \
  SAME_FIELD(Ours, end.type, Theirs, side##MemoryType) \
  SAME_FIELD(Ours, end.host, Theirs, side##Host)       \
  SAME_FIELD(Ours, end.device, Theirs, side##Device)   \
  SAME_FIELD(Ours, end.pitch, Theirs, side##Pitch)
#define SAME_ROWS(Ours, Theirs)                 \
  SAME_SIZE(Ours, Theirs)                       \
  SAME_END(Ours, from, Theirs, src)             \
  SAME_END(Ours, to, Theirs, dst)               \
  SAME_FIELD(Ours, bytes, Theirs, WidthInBytes) \
  SAME_FIELD(Ours, rows, Theirs, Height)
#define SAME_LAYERS(Theirs)                        \
  SAME_ROWS(Copy3d, Theirs)                        \
  SAME_FIELD(Copy3d, from.z, Theirs, srcZ)         \
  SAME_FIELD(Copy3d, to.z, Theirs, dstZ)           \
  SAME_FIELD(Copy3d, from.rows, Theirs, srcHeight) \
  SAME_FIELD(Copy3d, to.rows, Theirs, dstHeight)   \
  SAME_FIELD(Copy3d, layers, Theirs, Depth)
SAME_ROWS(Copy2d, CUDA_MEMCPY2D)
SAME_LAYERS(CUDA_MEMCPY3D)
SAME_LAYERS(CUDA_MEMCPY3D_PEER)

#if CUDA_VERSION >= 12080
SAME_VALUE(kReadDuringCall, CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL)
SAME_VALUE(kPointerOperand, CU_MEMCPY_OPERAND_TYPE_POINTER)
SAME_SIZE(CopyAttributes, CUmemcpyAttributes)
SAME_FIELD(CopyAttributes, sourceOrder, CUmemcpyAttributes, srcAccessOrder)
SAME_SIZE(BatchedCopy3d::End, CUmemcpy3DOperand)
SAME_FIELD(BatchedCopy3d::End, type, CUmemcpy3DOperand, type)
SAME_FIELD(BatchedCopy3d::End, address, CUmemcpy3DOperand, op.ptr.ptr)
SAME_FIELD(BatchedCopy3d::End, pitch, CUmemcpy3DOperand, op.ptr.rowLength)
SAME_FIELD(BatchedCopy3d::End, rows, CUmemcpy3DOperand, op.ptr.layerHeight)
SAME_SIZE(BatchedCopy3d, CUDA_MEMCPY3D_BATCH_OP)
SAME_FIELD(BatchedCopy3d, from, CUDA_MEMCPY3D_BATCH_OP, src)
SAME_FIELD(BatchedCopy3d, to, CUDA_MEMCPY3D_BATCH_OP, dst)
SAME_FIELD(BatchedCopy3d, bytes, CUDA_MEMCPY3D_BATCH_OP, extent.width)
SAME_FIELD(BatchedCopy3d, rows, CUDA_MEMCPY3D_BATCH_OP, extent.height)
SAME_FIELD(BatchedCopy3d, layers, CUDA_MEMCPY3D_BATCH_OP, extent.depth)
SAME_FIELD(BatchedCopy3d, sourceOrder, CUDA_MEMCPY3D_BATCH_OP, srcAccessOrder)
#endif

// Calls give a node's parameters in several versions.
#define SAME_KERNEL(Theirs)                                \
  SAME_FIELD(KernelNode, function, Theirs, func)           \
  SAME_FIELD(KernelNode, parameters, Theirs, kernelParams) \
  SAME_FIELD(KernelNode, extra, Theirs, extra)
#define SAME_FILL(Theirs)                          \
  SAME_FIELD(FillNode, to, Theirs, dst)            \
  SAME_FIELD(FillNode, pitch, Theirs, pitch)       \
  SAME_FIELD(FillNode, value, Theirs, value)       \
  SAME_FIELD(FillNode, width, Theirs, elementSize) \
  SAME_FIELD(FillNode, elements, Theirs, width)    \
  SAME_FIELD(FillNode, rows, Theirs, height)
SAME_KERNEL(CUDA_KERNEL_NODE_PARAMS_v1)
SAME_KERNEL(CUDA_KERNEL_NODE_PARAMS_v2)
SAME_KERNEL(CUDA_KERNEL_NODE_PARAMS_v3)
SAME_FIELD(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern)
SAME_FIELD(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v3, kern)
SAME_FILL(CUDA_MEMSET_NODE_PARAMS_v1)
SAME_FILL(CUDA_MEMSET_NODE_PARAMS_v2)
SAME_FIELD(HostNode, function, CUDA_HOST_NODE_PARAMS_v1, fn)
SAME_FIELD(HostNode, argument, CUDA_HOST_NODE_PARAMS_v1, userData)
SAME_FIELD(HostNode, function, CUDA_HOST_NODE_PARAMS_v2, fn)
SAME_FIELD(HostNode, argument, CUDA_HOST_NODE_PARAMS_v2, userData)
SAME_SIZE(AllocNode, CUDA_MEM_ALLOC_NODE_PARAMS)
SAME_FIELD(AllocNode, bytes, CUDA_MEM_ALLOC_NODE_PARAMS, bytesize)
SAME_FIELD(AllocNode, address, CUDA_MEM_ALLOC_NODE_PARAMS, dptr)
SAME_FIELD(AnyNode, type, CUgraphNodeParams, type)
SAME_PLACE(AnyNode, host, CUgraphNodeParams, kernel)
SAME_PLACE(AnyNode, host, CUgraphNodeParams, memset)
SAME_PLACE(AnyNode, host, CUgraphNodeParams, host)
SAME_PLACE(AnyNode, host, CUgraphNodeParams, eventWait.event)
SAME_PLACE(AnyNode, host, CUgraphNodeParams, eventRecord.event)
SAME_PLACE(AnyNode, copy, CUgraphNodeParams, memcpy.copyParams)

SAME_SIZE(ValueStep, CUstreamBatchMemOpParams)
SAME_FIELD(ValueStep, operation, CUstreamBatchMemOpParams, operation)
SAME_FIELD(ValueStep, address, CUstreamBatchMemOpParams, waitValue.address)
SAME_FIELD(ValueStep, value, CUstreamBatchMemOpParams, waitValue.value64)
SAME_FIELD(ValueStep, flags, CUstreamBatchMemOpParams, waitValue.flags)
SAME_FIELD(ValueStep, address, CUstreamBatchMemOpParams, writeValue.address)
SAME_FIELD(ValueStep, value, CUstreamBatchMemOpParams, writeValue.value64)
SAME_FIELD(LaunchConfig, sizes[0], CUlaunchConfig, gridDimX)
SAME_FIELD(LaunchConfig, sizes[5], CUlaunchConfig, blockDimZ)
SAME_FIELD(LaunchConfig, stream, CUlaunchConfig, hStream)
static_assert(offsetof(CUDA_GRAPH_INSTANTIATE_PARAMS, flags) == 0);
SAME_SIZE(uint64_t, CUgraphEdgeData)

}  // namespace

// The sanitizer's headers and cuda.h may come from different releases, and the first may need types that an older
// cuda.h lacks.
#if __has_include(<sanitizer_callbacks.h>) && CUDA_VERSION >= 12090
#include <sanitizer_callbacks.h>

namespace {
using namespace recorder::sanitizer;

#define X(name, parameters) \
  static_assert(isSameCall<SanitizerResult>(static_cast<SanitizerResult(*) parameters>(nullptr), ::name));
MEMTWIN_SANITIZER_CALLS(X)
#undef X
static_assert(isSameCall<void>(Listener(), Sanitizer_CallbackFunc()));

SAME_SIZE(int, SanitizerResult)
SAME_VALUE(kDriverApi, SANITIZER_CB_DOMAIN_DRIVER_API)
SAME_VALUE(kResource, SANITIZER_CB_DOMAIN_RESOURCE)
SAME_VALUE(kLaunch, SANITIZER_CB_DOMAIN_LAUNCH)
SAME_VALUE(kGraphs, SANITIZER_CB_DOMAIN_GRAPHS)
SAME_VALUE(kContextStarted, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED)
SAME_VALUE(kContextEnding, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
SAME_VALUE(kModuleLoaded, SANITIZER_CBID_RESOURCE_MODULE_LOADED)
SAME_VALUE(kModuleUnloading, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
SAME_VALUE(kDeviceMemoryMade, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC)
SAME_VALUE(kDeviceMemoryFreed, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE)
SAME_VALUE(kLaunchBegins, SANITIZER_CBID_LAUNCH_BEGIN)
SAME_VALUE(kNodeLaunchBegins, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN)
SAME_VALUE(kIsManaged, SANITIZER_MEMORY_FLAG_MANAGED)
SAME_VALUE(true, SANITIZER_API_EXIT)
SAME_VALUE(kGlobalAccess, SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS)
SAME_VALUE(kCopyToShared, SANITIZER_INSTRUCTION_MEMCPY_ASYNC)

// The headers have no version of their own, and those before CUDA 12.9 lack some of these.
#define SAME_IF_NAMED(ours, name)                                \
  template <class Ids>                                           \
  constexpr auto fits_##ours(int) -> decltype(Ids::name, true) { \
    return int{ours} == int{Ids::name};                          \
  }                                                              \
  template <class Ids>                                           \
  constexpr bool fits_##ours(long) {                             \
    return true;                                                 \
  }                                                              \
  static_assert(fits_##ours<Sanitizer_InstructionId>(0));
SAME_IF_NAMED(kBulkRead, SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED)
SAME_IF_NAMED(kBulkWrite, SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL)
SAME_IF_NAMED(kBulkReduce, SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL)

SAME_FIELD(CallData, isExit, Sanitizer_CallbackData, callbackSite)
SAME_FIELD(CallData, name, Sanitizer_CallbackData, functionName)
SAME_FIELD(CallData, arguments, Sanitizer_CallbackData, functionParams)
SAME_FIELD(CallData, status, Sanitizer_CallbackData, functionReturnValue)
SAME_FIELD(CallData, context, Sanitizer_CallbackData, context)
SAME_FIELD(ContextData, context, Sanitizer_ResourceContextData, context)
SAME_FIELD(ModuleData, context, Sanitizer_ResourceModuleData, context)
SAME_FIELD(ModuleData, module, Sanitizer_ResourceModuleData, module)
SAME_FIELD(MemoryData, address, Sanitizer_ResourceMemoryData, address)
SAME_FIELD(MemoryData, bytes, Sanitizer_ResourceMemoryData, size)
SAME_FIELD(MemoryData, context, Sanitizer_ResourceMemoryData, context)
SAME_FIELD(MemoryData, flags, Sanitizer_ResourceMemoryData, flags)
SAME_FIELD(LaunchData, context, Sanitizer_LaunchData, context)
SAME_FIELD(LaunchData, streamHandle, Sanitizer_LaunchData, hStream)
SAME_FIELD(LaunchData, module, Sanitizer_LaunchData, module)
SAME_FIELD(LaunchData, function, Sanitizer_LaunchData, function)
SAME_FIELD(LaunchData, name, Sanitizer_LaunchData, functionName)
SAME_FIELD(LaunchData, grid, Sanitizer_LaunchData, gridId)
SAME_FIELD(LaunchData, launch, Sanitizer_LaunchData, hLaunch)
SAME_FIELD(NodeLaunchData, node, Sanitizer_GraphNodeLaunchData, node)
SAME_FIELD(NodeLaunchData, type, Sanitizer_GraphNodeLaunchData, nodeType)
SAME_PLACE(NodeLaunchData, kernel, Sanitizer_GraphNodeLaunchData, launchData)

}  // namespace
#endif
#endif
