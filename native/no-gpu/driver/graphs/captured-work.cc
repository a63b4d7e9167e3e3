// The nodes and edges that a capture makes of its streams' calls.
#include "captures.h"
#include "memory.h"

namespace nogpu {

namespace {

void append(Stream& stream, Content content) {
  StreamCapture& point = *stream.capture;
  Capture& capture = *point.capture;
  const Handle node = addNode(*capture.graph, point.dependencies(), share(std::move(content))).handle;
  for (const Handle each : point.nodes) capture.looseEnds.erase(each);
  capture.looseEnds.insert(node);
  point.nodes = {node};
  point.edges = {0};
}

void appendEventNode(Stream& stream, int type, const std::shared_ptr<Event>& event) {
  Content content(type);
  content.event = event;
  append(stream, std::move(content));
}

}  // namespace

void capture(Stream& stream, CapturedWork work) {
  constexpr int kTypes[] = {abi::kKernelNode, abi::kCopyNode, abi::kFillNode, abi::kHostNode, kValuesNode};
  Content content(kTypes[work.index()], stream.context);
  if (auto* kernel = std::get_if<KernelLaunch>(&work)) content.kernel = std::move(*kernel);
  if (auto* copy = std::get_if<abi::Copy3d>(&work)) content.copy = *copy;
  if (auto* fill = std::get_if<abi::FillNode>(&work)) content.fill = *fill;
  if (auto* host = std::get_if<abi::HostNode>(&work)) content.host = *host;
  if (auto* steps = std::get_if<std::vector<abi::ValueStep>>(&work)) content.steps = std::move(*steps);
  append(stream, std::move(content));
}

bool captureRecord(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal) {
  if (!isCapturing(stream)) {
    require(!isExternal, kIllegalState);
    event->capture = nullptr;
    return false;
  }
  if (isExternal)
    appendEventNode(stream, abi::kRecordNode, event);
  else
    event->capture = std::make_shared<EventCapture>(EventCapture{*stream.capture});
  return true;
}

bool captureWait(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal) {
  const bool isStreamCapturing = isCapturing(stream);
  if (event->capture && event->capture->isStale()) {
    ruinCapture(stream);
    throw kInvalidValue;
  }
  if (isExternal) {
    require(isStreamCapturing, kIllegalState);
    appendEventNode(stream, abi::kWaitNode, event);
    return true;
  }
  if (!event->capture) {
    if (isStreamCapturing && event->isRecorded) ruin(*stream.capture->capture, kCaptureIsolation);
    return isStreamCapturing;
  }
  const auto& capture = event->capture->capture;
  if (stream.isLegacy()) ruin(*capture, kCaptureImplicit);
  if (!isStreamCapturing) join(stream, capture);
  if (stream.capture->capture != capture) {
    capture->isRuined = true;
    ruin(*stream.capture->capture, kCaptureMerge);
  }
  stream.capture->add(event->capture->dependencies());
  return true;
}

Address captureAllocation(Stream& stream, Device& device, uint64_t bytes) {
  Content content = allocationIn(*stream.capture->capture->graph, stream.capture->dependencies(), device, bytes);
  const Address address = content.memory->address;
  append(stream, std::move(content));
  return address;
}

void captureFree(Stream& stream, Address address) { append(stream, freeIn(*stream.capture->capture->graph, address)); }

}  // namespace nogpu
