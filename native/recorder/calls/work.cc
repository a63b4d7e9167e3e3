#include "work.h"

#include <algorithm>
#include <atomic>

#include "../kernels/parameters.h"
#include "../kernels/settings.h"
#include "callbacks.h"

namespace recorder {

using namespace driver;

namespace {

std::atomic<int> openCaptures{0};

// `newest` is the node that the stream's last call made.
bool captureOn(Handle stream, Handle& newest) {
  int status = 0;
  const Handle* ends = nullptr;
  const void* edges = nullptr;
  size_t count = 0;
  if (openCaptures <= 0 || cuStreamGetCaptureInfo_v3(stream, &status, nullptr, nullptr, &ends, &edges, &count))
    return false;
  newest = status == kCapturing && count == 1 ? ends[0] : 0;
  return status != 0;
}

int (*getterOf(int type))(Handle, void*) {
  switch (type) {
    case kKernelNode: return cuGraphKernelNodeGetParams_v2;
    case kCopyNode: return cuGraphMemcpyNodeGetParams;
    case kFillNode: return cuGraphMemsetNodeGetParams;
    case kHostNode: return cuGraphHostNodeGetParams;
    case kWaitNode: return cuGraphEventWaitNodeGetEvent;
    case kRecordNode: return cuGraphEventRecordNodeGetEvent;
    case kAllocNode: return cuGraphMemAllocNodeGetParams;
    case kFreeNode: return cuGraphMemFreeNodeGetParams;
    default: return nullptr;
  }
}

void logHostNode(Call& call, const HostNode& given) {
  HostNode host = given;
  Callback* callback = wrapHostFunction(host, false);
  const int status = call.instance ? cuGraphExecHostNodeSetParams(call.instance, call.node, &host)
                                   : cuGraphHostNodeSetParams(call.node, &host);
  if (status && host.function != given.function)
    logTrouble("What a graph's host function touches could not be watched.");
  logCallback(call, callback);
}

}  // namespace

Copy copyOf(const Copy2d& given) { return copyOf(inLayers(given)); }

Copy copyOf(const Copy3d& given) {
  const Steps to = stepsOf(given, given.to), from = stepsOf(given, given.from);
  return {to.start,   from.start,   given.bytes,   given.rows,     to.pitch,
          from.pitch, given.layers, to.layerPitch, from.layerPitch};
}

void logCopy(Call& call, const Copy& copy, bool isBlocking) {
  const auto& [to, from, bytes, rows, toPitch, fromPitch, layers, toLayerPitch, fromLayerPitch] = copy;
  call.log("copy to from bytes rows toPitch fromPitch layers toLayerPitch fromLayerPitch isBlocking",
           {to, from, bytes, rows, toPitch, fromPitch, layers, toLayerPitch, fromLayerPitch, isBlocking});
  if (call.status) return;
  const bool readsHost = watch::isHostVisible(from), writesHost = watch::isHostVisible(to);
  for (uint64_t layer = 0; layer < layers && (readsHost || writesHost); layer++) {
    if (readsHost) call.effects.rows.push_back({false, from + layer * fromLayerPitch, bytes, rows, fromPitch});
    if (writesHost) call.effects.rows.push_back({true, to + layer * toLayerPitch, bytes, rows, toPitch});
  }
}

void logFill(Call& call, const FillNode& fill, bool isBlocking) {
  const uint64_t bytes = fill.elements * fill.width;
  call.log("fill to bytes rows pitch value width isBlocking",
           {fill.to, bytes, fill.rows, fill.pitch, fill.value, fill.width, isBlocking});
  if (watch::isHostVisible(fill.to)) call.effects.rows.push_back({true, fill.to, bytes, fill.rows, fill.pitch});
}

void logKernel(Call& call, Handle function, void** parameters, void** extra) {
  // If the driver refused the launch, `function` may not be a valid kernel.
  if (call.status) return call.log("kernel");
  const auto [kernel, addresses, counts] = argumentsOf(function, parameters, extra);
  // The modulus fits the signature into JavaScript's 53 bits. A graph's node never rests, so it needs none.
  const uint64_t signature = call.node ? 0 : hashed(call.signature, counts) % ((1ull << 53) - 111);
  call.log("kernel name footprint isResting signature", {kernel, call.launch.id(), call.launch.isResting(), signature},
           addresses);
  if (!settings::kernelsRun) return;
  call.effects.hasKernel = !call.launch.isResting();
  for (const uint64_t each : addresses) call.effects.pointers.push_back(each / kPositions);
}

void logCallback(Call& call, Callback* callback) {
  call.log("callback id", {callback ? idOf(*callback) : 0});
  if (callback) call.effects.callbacks.push_back(callback);
}

void logValueStep(Call& call, const ValueStep& step) {
  const bool isWide = step.operation == kWait64 || step.operation == kWrite64;
  const uint64_t low = step.value & 0xffffffff, high = isWide ? step.value >> 32 : 0, bytes = isWide ? 8 : 4;
  if (step.operation == kWait32 || step.operation == kWait64)
    call.log("wait-value address bytes low high flags", {step.address, bytes, low, high, step.flags});
  if (step.operation == kWrite32 || step.operation == kWrite64)
    call.log("write-value address bytes low high", {step.address, bytes, low, high});
}

void logNodeParameters(Call& call, int type, const void* parameters) {
  const auto* kernel = static_cast<const KernelNode*>(parameters);
  const auto* memory = static_cast<const AllocNode*>(parameters);
  const auto* handle = static_cast<const Handle*>(parameters);
  switch (type) {
    case kKernelNode:
      return logKernel(call, kernel->function ? kernel->function : kernel->kernel, kernel->parameters, kernel->extra);
    case kCopyNode: return logCopy(call, copyOf(*static_cast<const Copy3d*>(parameters)));
    case kFillNode: return logFill(call, *static_cast<const FillNode*>(parameters));
    case kHostNode: return logHostNode(call, *static_cast<const HostNode*>(parameters));
    case kWaitNode: return call.log("wait event", {*handle});
    case kRecordNode: return call.log("record event", {*handle});
    case kAllocNode: return call.log("alloc-async address bytes", {memory->address, memory->bytes});
    case kFreeNode: return call.log("free-async address", {*handle});
    default: return call.log("other-node type", {static_cast<uint64_t>(type)});
  }
}

void logNode(Call& call, Handle node) {
  int type = -1;
  uint64_t parameters[32] = {};
  cuGraphNodeGetType(node, &type);
  if (const auto get = getterOf(type); get && get(node, parameters)) type = -1;
  call.node = node;
  logNodeParameters(call, type, parameters);
}

bool runsOn(Call& call, Handle stream) {
  Handle newest = 0;
  if (call.status || !captureOn(stream, newest)) return call.stream = stream, true;
  if (newest) logNode(call, newest);
  return false;
}

bool isCapturing(Handle stream) {
  Handle newest;
  return captureOn(stream, newest);
}

// A count below zero would hide the next capture.
void countCaptures(int change) {
  for (int count = openCaptures; !openCaptures.compare_exchange_weak(count, std::max(count + change, 0));) continue;
}

bool isAnyCaptureOpen() { return openCaptures > 0; }

}  // namespace recorder
