#include "captures.h"

namespace nogpu {

namespace {

auto& open = lasting<std::set<Capture*>>();

// Ruins each open capture of which `isHit` is true, and then throws if there was one.
void refuseIfAny(const std::function<bool(const Capture&)>& isHit, Status status) {
  bool isRefused = false;
  for (Capture* capture : open)
    if (isHit(*capture)) isRefused = capture->isRuined = true;
  require(!isRefused, status);
}

bool hasStreamIn(const Capture& capture, const Context& context, bool mustBeBlocking) {
  for (const Stream* stream : capture.streams)
    if (stream->context == &context && (stream->isBlocking || !mustBeBlocking)) return true;
  return false;
}

}  // namespace

std::vector<Dependency> CapturePoint::dependencies() const {
  std::vector<Dependency> all;
  for (size_t index = 0; index < nodes.size(); index++) all.push_back({nodes[index], edges[index]});
  return all;
}

void CapturePoint::add(const std::vector<Dependency>& more) {
  std::set<Handle> known(nodes.begin(), nodes.end());
  for (const auto& [node, data] : more) {
    if (!known.insert(node).second) continue;
    nodes.push_back(node);
    edges.push_back(data);
  }
}

void CapturePoint::set(const std::vector<Dependency>& all) {
  nodes.clear();
  edges.clear();
  add(all);
}

uint64_t thisThread() {
  static uint64_t last = 0;
  thread_local uint64_t number = 0;
  return number ? number : number = ++last;
}

int& modeOfThisThread() {
  thread_local int mode = kGlobalCapture;
  return mode;
}

void openCapture(Stream& origin, CaptureMode mode, Graph* graph, const std::vector<Dependency>& dependencies) {
  static uint64_t lastId = 0;
  const auto capture =
      std::make_shared<Capture>(Capture{++lastId, mode, thisThread(), graph ? graph : &newGraph(), !graph, &origin});
  capture->graph->isBeingCaptured = true;
  open.insert(capture.get());
  join(origin, capture);
  origin.capture->set(dependencies);
}

void join(Stream& stream, const std::shared_ptr<Capture>& capture) {
  stream.capture = std::make_shared<StreamCapture>(StreamCapture{{capture}});
  capture->streams.insert(&stream);
}

void closeCapture(std::shared_ptr<Capture> capture, bool hasSucceeded) {
  open.erase(capture.get());
  capture->hasEnded = true;
  for (Stream* stream : capture->streams) stream->capture = nullptr;
  capture->graph->isBeingCaptured = false;
  if (!hasSucceeded && capture->ownsGraph) destroy(*capture->graph);
}

bool wouldJoinImplicitly(const Stream& stream) {
  if (!stream.isLegacy()) return false;
  for (const Capture* capture : open)
    if (hasStreamIn(*capture, *stream.context, true)) return true;
  return false;
}

void refuseIfImplicit(const Stream& stream) {
  if (open.empty() || !stream.isLegacy()) return;
  refuseIfAny([&](const Capture& capture) { return hasStreamIn(capture, *stream.context, true); }, kCaptureImplicit);
}

void ruin(Capture& capture, Status status) {
  capture.isRuined = true;
  throw status;
}

void refuseIfUnsafe() {
  if (open.empty() || modeOfThisThread() == kRelaxedCapture) return;
  const auto forbids = [](const Capture& capture) {
    if (capture.thread == thisThread()) return capture.mode != kRelaxedCapture;
    return capture.mode == kGlobalCapture && modeOfThisThread() == kGlobalCapture;
  };
  refuseIfAny(forbids, kCaptureUnsupported);
}

bool isCapturing(Stream& stream) {
  refuseIfImplicit(stream);
  if (!stream.capture) return false;
  require(!stream.capture->capture->isRuined, kCaptureInvalidated);
  return true;
}

void refuseIfCapturing(Stream& stream) {
  refuseIfImplicit(stream);
  if (stream.capture) ruin(*stream.capture->capture, kCaptureUnsupported);
}

void checkWaitFor(Stream& stream) {
  refuseIfCapturing(stream);
  refuseIfUnsafe();
}

void checkWaitFor(Event& event) {
  if (!event.capture) return refuseIfUnsafe();
  require(!event.capture->isStale());
  ruin(*event.capture->capture, kCapturedEvent);
}

void checkTimed(const Event& event) {
  if (event.capture) throw event.capture->isStale() ? kInvalidValue : kCapturedEvent;
}

void ruinCapture(Stream& stream) {
  if (stream.capture) stream.capture->capture->isRuined = true;
}

void checkWaitFor(Context& context) {
  refuseIfAny([&](const Capture& capture) { return hasStreamIn(capture, context, false); }, kCaptureUnsupported);
}

void noteDestroyed(Stream& stream) {
  if (!stream.capture) return;
  const auto capture = stream.capture->capture;
  if (capture->origin == &stream) return closeCapture(capture, false);
  capture->streams.erase(&stream);
  stream.capture = nullptr;
}

}  // namespace nogpu
