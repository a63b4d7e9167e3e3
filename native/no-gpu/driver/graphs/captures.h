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
  // It is not the program's own graph, so it goes if the capture fails.
  bool ownsGraph;
  Stream* origin;
  std::set<Stream*> streams = {};
  // Nodes that it has made, and that no other follows yet. At its end, only those of the origin may be left.
  std::set<Handle> looseEnds = {};
  bool isRuined = false, hasEnded = false;
};

// What the next node of a stream follows, or the next node of one that waits for an event.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  // Apart, since cuStreamGetCaptureInfo lends them to the program so.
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
// Its streams run work again. Unless it has succeeded, its graph goes.
void closeCapture(std::shared_ptr<Capture> capture, bool hasSucceeded);

// Whether it is the legacy stream, and a stream that takes turns with it captures.
bool wouldJoinImplicitly(const Stream& stream);
// If so, this ruins those captures.
void refuseIfImplicit(const Stream& stream);
[[noreturn]] void ruin(Capture& capture, Status status);

}  // namespace nogpu
