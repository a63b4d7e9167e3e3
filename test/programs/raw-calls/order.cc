// Streams, events, host functions and stream memory operations.
#include <unistd.h>

#include "harness.h"

SECTION(streams_and_events) {
  const CUcontext context = start();
  CUstream stream;
  CUevent event;
  CUcontext seen;
  unsigned flags;
  int priority;
  float millis = -1;
  unsigned long long first, second;
  SAY(cuStreamCreate(nullptr, 0));
  SAY(cuStreamCreate(&stream, 2));
  SAY(cuStreamCreateWithPriority(&stream, 1, -100));
  SAY(cuStreamGetPriority(stream, &priority)), SAY(priority);
  SAY(cuStreamGetFlags(stream, &flags)), SAY(flags);
  SAY(cuStreamGetFlags(nullptr, &flags)), SAY(flags);
  SAY(cuStreamGetFlags(CU_STREAM_PER_THREAD, &flags)), SAY(flags);
  SAY(cuStreamGetFlags(stream, nullptr));
  SAY(cuStreamGetCtx(stream, &seen)), SAY(seen == context);
  SAY(cuStreamGetId(stream, &first)), SAY(cuStreamGetId(nullptr, &second)), SAY(first != second);
  SAY(cuStreamQuery(stream));
  SAY(cuStreamDestroy(nullptr));
  SAY(cuStreamDestroy(CU_STREAM_LEGACY));
  SAY(cuStreamDestroy(CU_STREAM_PER_THREAD));
  CUstreamAttrValue value{};
  SAY(cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value)), SAY(value.syncPolicy);
  value.syncPolicy = CU_SYNC_POLICY_YIELD;
  SAY(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  SAY(cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_PRIORITY, &value)), SAY(value.priority);
  SAY(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
  SAY(cuEventCreate(nullptr, 0));
  SAY(cuEventCreate(&event, 0x100));
  SAY(cuEventCreate(&event, CU_EVENT_INTERPROCESS));
  SAY(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  const CUevent begin = newEvent(0), end = newEvent(0);
  SAY(cuEventQuery(begin));
  SAY(cuEventSynchronize(begin));
  SAY(cuStreamWaitEvent(stream, begin, 0));
  SAY(cuStreamWaitEvent(stream, begin, 1));
  SAY(cuStreamWaitEvent(stream, begin, 2));
  SAY(cuEventRecordWithFlags(begin, stream, 1));
  SAY(cuEventRecordWithFlags(begin, stream, 2));
  SAY(cuEventElapsedTime(&millis, end, end));
  SAY(cuEventRecord(nullptr, stream));
  SAY(cuEventQuery(nullptr));
  SAY(cuEventSynchronize(nullptr));
  SAY(cuEventDestroy(nullptr));
  SAY(cuStreamWaitEvent(stream, nullptr, 0));
  MUST(cuEventRecord(begin, stream)), MUST(cuEventRecord(event, stream)), MUST(cuStreamSynchronize(stream));
  Gate gate(stream);
  MUST(cuEventRecord(end, stream));
  SAY(cuEventElapsedTime(&millis, begin, end));
  usleep(20000);
  gate.open();
  MUST(cuEventSynchronize(end));
  SAY(cuEventElapsedTime(&millis, begin, end)), SAY(millis >= 19);
  SAY(cuEventElapsedTime(&millis, end, begin)), SAY(millis < 0);
  SAY(cuEventElapsedTime(&millis, begin, event));
  SAY(cuEventElapsedTime(nullptr, begin, end));
}

SECTION(held_streams) {
  start();
  const CUstream held = newStream(0), blocking = newStream(0), apart = newStream(), follower = newStream();
  const CUevent event = newEvent();
  const CUdeviceptr memory = deviceBytes(256), other = deviceBytes(256);
  unsigned char *pinned = pinnedBytes(256, 2), *pageable = pageableBytes(256, 3), *result = pinnedBytes(256, 4);
  Gate gate(held);
  MUST(cuMemcpyHtoDAsync(memory, pinned, 128, held));
  MUST(cuMemcpyHtoDAsync(memory + 128, pageable, 128, held));
  pinned[0] = pageable[0] = 0xee;
  MUST(cuEventRecord(event, held));
  MUST(cuStreamWaitEvent(follower, event, 0));
  MUST(cuMemcpyDtoHAsync(result, memory, 256, follower));
  SAY(cuStreamQuery(held)), SAY(cuStreamQuery(held));
  SAY(cuEventQuery(event));
  SAY(cuStreamQuery(follower));
  SAY(cuStreamQuery(nullptr));
  SAY(cuStreamQuery(blocking));
  MUST(cuMemsetD8Async(other, 5, 256, apart));
  SAY(cuStreamSynchronize(apart));
  MUST(cuMemsetD8Async(other, 6, 8, nullptr));
  SAY(cuStreamQuery(blocking));
  MUST(cuMemsetD8Async(other, 7, 4, blocking));
  usleep(20000);
  SAY(cuStreamQuery(blocking));
  MUST(cuEventRecord(event, apart));
  SAY(cuEventSynchronize(event));
  SAY(cuEventDestroy(event));
  SAY(cuStreamDestroy(held));
  sayBytes("before its download", result, 256);
  gate.open();
  SAY(cuStreamSynchronize(follower));
  sayBytes("from pinned memory", result, 128);
  sayBytes("from pageable memory", result + 128, 128);
  sayDeviceBytes("by the legacy stream's rule", other, 256);
}

SECTION(host_functions) {
  start();
  static const CUstream stream = newStream();
  static const CUdeviceptr memory = deviceBytes(64);
  static const std::thread::id main = std::this_thread::get_id();
  SAY(cuLaunchHostFunc(stream, nullptr, nullptr));
  SAY(cuStreamAddCallback(stream, nullptr, nullptr, 0));
  const auto old = [](CUstream given, CUresult status, void*) {
    SAY(given == stream), SAY(given == nullptr), SAY(status);
  };
  SAY(cuStreamAddCallback(stream, old, nullptr, 1));
  MUST(cuStreamAddCallback(stream, old, nullptr, 0)), MUST(cuStreamSynchronize(stream));
  MUST(cuStreamAddCallback(nullptr, old, nullptr, 0)), MUST(cuStreamSynchronize(nullptr));
  const auto calling = [](void*) {
    CUdeviceptr address;
    CUcontext context;
    const char* text;
    int count;
    SAY(std::this_thread::get_id() == main);
    SAY(cuGetErrorName(CUDA_SUCCESS, &text));
    SAY(cuDeviceGetCount(&count));
    SAY(cuCtxGetCurrent(&context));
    SAY(cuMemAlloc(&address, 4));
    SAY(cuMemsetD8Async(memory, 0, 4, stream));
    SAY(cuStreamQuery(stream));
    SAY(cuMemFree(memory));
  };
  MUST(cuLaunchHostFunc(stream, calling, nullptr)), MUST(cuStreamSynchronize(stream));
}

SECTION(values) {
  start();
  const CUstream waiter = newStream(), writer = newStream();
  const CUdeviceptr memory = deviceBytes(64), flag = deviceBytes(16);
  auto* hostFlag = reinterpret_cast<volatile uint32_t*>(pinnedBytes(4));
  *hostFlag = 0;
  SAY(cuStreamWriteValue32(writer, memory + 1, 1, 0));
  SAY(cuStreamWriteValue64(writer, memory + 4, 1, 0));
  SAY(cuStreamWriteValue32(writer, 0, 1, 0));
  SAY(cuStreamWriteValue32(writer, addressOf(pageableBytes(8)), 1, 0));
  SAY(cuStreamWriteValue32(writer, memory, 1, 0x80));
  SAY(cuStreamWaitValue32(writer, memory, 0, 0x80));
  SAY(cuStreamBatchMemOp(writer, 0, nullptr, 0));
  SAY(cuStreamWriteValue64(writer, flag, 0, 0));
  MUST(cuStreamSynchronize(writer));
  SAY(cuStreamWaitValue32(waiter, flag, 5, CU_STREAM_WAIT_VALUE_GEQ));
  SAY(cuStreamWaitValue64(waiter, flag, 2, CU_STREAM_WAIT_VALUE_AND));
  SAY(cuStreamWaitValue32(waiter, addressOf(const_cast<uint32_t*>(hostFlag)), 3, CU_STREAM_WAIT_VALUE_EQ));
  SAY(cuStreamWriteValue64(waiter, memory + 8, 0x1122334455667788, 0));
  SAY(cuStreamWriteValue32(writer, flag, 6, 0));
  usleep(20000);
  SAY(cuStreamQuery(waiter));
  *hostFlag = 3;
  SAY(cuStreamSynchronize(waiter));
  CUstreamBatchMemOpParams steps[2] = {};
  steps[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, memory, {77}, 0, 0};
  steps[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, memory, {77}, CU_STREAM_WAIT_VALUE_EQ, 0};
  SAY(cuStreamBatchMemOp(writer, 2, steps, 1));
  SAY(cuStreamBatchMemOp(writer, 2, steps, 0));
  sayDeviceBytes("written values", memory, 64);
}
