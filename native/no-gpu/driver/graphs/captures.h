// The captures that are open, and the streams and events that are part of them.
#pragma once

#include "capture.h"
#include "graph.h"

namespace nogpu {

enum CaptureMode : int { kGlobalCapture, kThreadLocalCapture, kRelaxedCapture };

struct Capture {
  uint64_t id;
  CaptureMode mode;
  uint64_t thread;
  Graph* graph;
  // The capture created the graph, and so destroys it if the capture fails.
  bool ownsGraph;
  Stream* origin;
  std::set<Stream*> streams = {};
  // The captured nodes that no other node follows yet. At the end, only the origin stream's may be left.
  std::set<Handle> looseEnds = {};
  bool isRuined = false, hasEnded = false;
};

// The nodes that a stream's next node will follow. For an event, the nodes that a wait for it adds to those.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  // Two separate arrays, since cuStreamGetCaptureInfo gives the program a pointer to each.
  std::vector<Handle> nodes = {};
  std::vector<EdgeData> edges = {};

  std::vector<Dependency> dependencies() const;
  void add(const std::vector<Dependency>& more);
  void set(const std::vector<Dependency>& all);
};
struct StreamCapture : CapturePoint {};
struct EventCapture : CapturePoint {
  bool isStale() const { return capture->hasEnded || capture->isRuined; }
};

// A number that no other thread has had.
uint64_t thisThread();
int& modeOfThisThread();

void openCapture(Stream& origin, CaptureMode mode, Graph* graph, const std::vector<Dependency>& dependencies);
void join(Stream& stream, const std::shared_ptr<Capture>& capture);
// Takes the capture's streams out of capture mode. If it failed, this destroys a graph that it owns.
void closeCapture(std::shared_ptr<Capture> capture, bool hasSucceeded);

// Whether `stream` is the legacy stream, and a blocking stream of its context is capturing.
bool wouldJoinImplicitly(const Stream& stream);
// If `wouldJoinImplicitly`, this ruins those captures and throws.
void refuseIfImplicit(const Stream& stream);
[[noreturn]] void ruin(Capture& capture, Status status);

}  // namespace nogpu
