// A stand-in for libcuda on host memory, so that the addon can be tested with no GPU. It is never shipped.
//
// Queued work runs as late as CUDA allows: only when something waits for it, and then only what that wait covers.
// So a missing wait shows as wrong bytes, and it keeps no order that docs/driver.md says the real driver lacks.
// Touching memory that is gone is a sticky ILLEGAL_ADDRESS, as on a GPU, and destroying something twice aborts the process.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "driver/api.h"

// X(name, value)
#define STAND_IN_ERRORS(X)                                                                                       \
  X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NO_DEVICE, 100) X(INVALID_DEVICE, 101) X(INVALID_IMAGE, 200)         \
  X(INVALID_CONTEXT, 201) X(INVALID_PTX, 218) X(INVALID_HANDLE, 400) X(ILLEGAL_STATE, 401) X(NOT_FOUND, 500)     \
  X(NOT_READY, 600) X(ILLEGAL_ADDRESS, 700) X(HOST_MEMORY_ALREADY_REGISTERED, 712) X(NOT_SUPPORTED, 801)         \
  X(STREAM_CAPTURE_UNSUPPORTED, 900) X(STREAM_CAPTURE_INVALIDATED, 901) X(STREAM_CAPTURE_UNMATCHED, 903)         \
  X(STREAM_CAPTURE_UNJOINED, 904) X(STREAM_CAPTURE_ISOLATION, 905) X(STREAM_CAPTURE_IMPLICIT, 906)               \
  X(PEER_ACCESS_UNSUPPORTED, 217) X(PEER_ACCESS_ALREADY_ENABLED, 704) X(PEER_ACCESS_NOT_ENABLED, 705)            \
  X(STREAM_CAPTURE_MERGE, 902) X(CAPTURED_EVENT, 907) X(GRAPH_EXEC_UPDATE_FAILURE, 910) X(UNKNOWN, 999)

namespace standin {

// For one block of threads, as on an H100.
constexpr int kMostSharedBytes = 227 << 10;

// Thrown inside a call, and returned from it.
enum Error {
#define X(name, value) name = value,
  STAND_IN_ERRORS(X)
#undef X
};

using Action = std::function<void()>;

// Grows with each call of it.
uint64_t tick();

// One piece of work, with what must run before it.
struct Node {
  std::vector<std::shared_ptr<Node>> after;
  Action action;
  bool done = false;
  uint64_t queuedAt = tick();
};
using Nodes = std::vector<std::shared_ptr<Node>>;

enum class Kind { device, async, managed, pinned, registered, addresses };

struct Allocation {
  size_t bytes;
  Kind kind;
  cu::Context context;
};

struct Mapping {
  size_t bytes;
  std::shared_ptr<struct Pages> pages;
  // By device.
  std::map<cu::Device, int> access;
  std::map<cu::Device, uint64_t> changedAt = {};
};

// Memory that a graph allocates. Its address lasts while any graph or launch refers to it, or it is not yet freed.
struct GraphMemory {
  ~GraphMemory();
  void spoil() const;
  cu::Address address;
  size_t bytes;
  // Before the first launch, an access faults, as on the driver. After a free, it only finds other bytes.
  bool wasLaunched = false;
  // The next launch that allocates it comes after this.
  std::weak_ptr<Node> lastFree = {};
};

// What a node of a graph is. An update must not change it.
enum class Work { kernel, fill, fillRows, copy, copyRows, host, alloc, free, record, wait, child };

struct GraphNode {
  Work work;
  Action action = nullptr;
  cu::Event event = nullptr;
  std::shared_ptr<GraphMemory> memory = nullptr;
  std::shared_ptr<const std::vector<GraphNode>> child = nullptr;
  // Places of earlier nodes.
  std::vector<size_t> after = {};
};

struct Capture {
  cu::Stream origin;
  int mode;
  std::thread::id thread;
  // Those of a draft, or its own.
  std::shared_ptr<std::vector<GraphNode>> nodes;
  cu::Graph draft;
  size_t firstNode;
  bool open = true, invalidated = false;
};

struct State {
  std::recursive_mutex mutex;
  std::set<cu::Context> contexts;
  std::vector<cu::Stream> streams;
  std::set<cu::Event> events;
  std::set<cu::Graph> graphs;
  std::set<cu::GraphExec> executables;
  std::set<cu::Module> modules;
  std::map<cu::Address, Allocation> allocations;
  std::map<cu::Address, Mapping> mappings;
  std::map<cu::PagesHandle, std::shared_ptr<Pages>> pages;
  std::map<cu::Address, std::weak_ptr<GraphMemory>> graphMemory;
  // What a launch has allocated, and no free has been queued for.
  std::set<std::shared_ptr<GraphMemory>> unfreed;
  // A device, and one whose pool it may touch.
  std::set<std::pair<cu::Device, cu::Device>> poolAccess;
  // The last work of destroyed streams, which still runs.
  Nodes orphans;
  std::map<cu::Device, cu::Context> primaries;
  size_t usedBytes = 0;

  std::map<std::string, uint64_t, std::less<>> calls;
  uint64_t totalCalls = 0, randomState = 1;
  cu::Result fault = 0;
  // When the work that is running now was queued.
  uint64_t runningSince = UINT64_MAX;
  struct Settings {
    size_t capacity = size_t{80} << 30;
    int devices = 1, version = 13000;
    bool eager = false;
    std::map<int, int> attributes;
    // The call to fail ("*" for any), after how many more of it, and with what.
    std::string failCall;
    uint64_t failCountdown = 0;
    cu::Result failResult = UNKNOWN;
    // Which of the coming fills gets one byte flipped, and which byte.
    uint64_t corruptCountdown = 0, corruptOffset = 0;
  } settings;
};

State& state();
cu::Context currentContext();
[[noreturn]] void die(const char* complaint);

// Counts the call, fails it if a test asked for that, and turns a thrown Error into its result.
cu::Result enter(const char* name, const Action& body);

// The allocation that holds an address, or null.
const std::pair<const cu::Address, Allocation>* allocationAt(cu::Address address);
// For running work: throws ILLEGAL_ADDRESS unless one live allocation holds all the bytes.
uint8_t* accessible(cu::Address address, size_t bytes);
// The same for work in a context, which also needs its grants and, but for a copy, peer access.
enum class Use { read, write, copyFrom, copyTo };
uint8_t* accessibleTo(cu::Context context, Use use, cu::Address address, size_t bytes);
bool isGranted(cu::Device device, Use use, cu::Address address, size_t bytes);
// Throws INVALID_VALUE unless one allocation holds all the bytes.
const Allocation& holding(cu::Address address, size_t bytes);
cu::Address allocate(Kind kind, size_t bytes);
void freeAllocation(cu::Address address);

// Null stands for the current context's legacy stream.
cu::StreamObject& streamOf(cu::Stream stream);
bool isLegacy(const cu::StreamObject& stream);
cu::Stream makeStream(cu::Context context, bool blocking);
void dropStream(cu::Stream stream);
cu::EventObject& eventOf(cu::Event event);
// The last work of the streams that this one is implicitly ordered after.
Nodes implicitlyBefore(const cu::StreamObject& stream);
// The stream must not be capturing. If not `isWork`, as for a record, a blocking stream does not wait for the legacy
// one.
std::shared_ptr<Node> queue(cu::StreamObject& stream, Action action, Nodes after = {}, bool isWork = true);
// Queues it, or captures it.
void enqueue(cu::StreamObject& stream, Action action, Work work = Work::kernel);
// Runs these nodes and all before them, then throws the sticky fault if there is one.
void run(Nodes nodes);
void drain(cu::Context context);

void capture(cu::StreamObject& stream, GraphNode node);
void refuseIfCapturing(cu::StreamObject& stream);
// For a call that the capture modes may forbid.
void refuseIfUnsafe();
cu::Graph makeGraph(std::shared_ptr<std::vector<GraphNode>> nodes);
cu::GraphObject& graphOf(cu::Graph graph);
// A node's handle is its place, counted from 1.
inline cu::GraphNode handleAt(size_t place) { return reinterpret_cast<cu::GraphNode>(place + 1); }
std::vector<size_t> placesOf(const cu::GraphNode* handles, size_t count);

template <class T>
void dropFrom(std::set<T*>& live, T* object) {
  if (!live.erase(object)) die("an event or a graph was destroyed twice");
  delete object;
}

}  // namespace standin

namespace cu {

struct ContextObject {
  Stream legacy;
  Device device;
  int retains = 1;
  std::set<Context> peers;
  // The last work of blocking streams that are gone, which the legacy stream still waits for.
  standin::Nodes departed;
};

struct StreamObject {
  Context context;
  bool blocking;
  std::shared_ptr<standin::Node> last;
  // A slow kernel is in its queue, so it finishes last.
  bool delayed = false;
  std::shared_ptr<standin::Capture> capture;
  // The nodes that its next one follows.
  std::set<size_t> captured;
};

struct EventObject {
  Context context;
  standin::Nodes nodes = {};
  // If its latest record was in a capture.
  std::shared_ptr<standin::Capture> capture = nullptr;
  std::set<size_t> captured = {};
};

struct GraphObject {
  std::shared_ptr<std::vector<standin::GraphNode>> nodes;
};

#define X(name, suffix, version, parameters) extern "C" Result name##suffix parameters;
MEMTWIN_DRIVER_CALLS(X)
MEMTWIN_OPTIONAL_DRIVER_CALLS(X)
#undef X

}  // namespace cu

// Defines a call, under its name with no version suffix: DRIVER_CALL(cuMemFree, _v2, (Address at), { ... })
#define DRIVER_CALL(name, suffix, parameters, ...) \
  extern "C" cu::Result name##suffix parameters { return standin::enter(#name, [&] __VA_ARGS__); }
