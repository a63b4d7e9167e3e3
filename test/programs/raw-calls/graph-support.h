// What the sections about captures and graphs share.
#pragma once

#include <unistd.h>

#include <cstring>
#include <string>
#include <vector>

#include "harness.h"

using Nodes = std::vector<CUgraphNode>;

// The version of a function that an older CUDA gave.
template <class... Arguments>
CUresult callOf(int version, const char* name, Arguments... arguments) {
  void* function;
  MUST(cuGetProcAddress(name, &function, version, 0, nullptr));
  return reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
}

inline CUcontext current() {
  CUcontext context;
  MUST(cuCtxGetCurrent(&context));
  return context;
}

inline CUgraph newGraph() {
  CUgraph graph;
  MUST(cuGraphCreate(&graph, 0));
  return graph;
}

inline Nodes nodesOf(CUgraph graph) {
  size_t count;
  MUST(cuGraphGetNodes(graph, nullptr, &count));
  Nodes nodes(count);
  if (count) MUST(cuGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

// -1 for null, and -2 for a node of another graph.
inline int indexIn(CUgraph graph, CUgraphNode node) {
  const Nodes nodes = nodesOf(graph);
  for (size_t index = 0; index < nodes.size(); index++)
    if (nodes[index] == node) return index;
  return node ? -2 : -1;
}

inline void sayNodes(const char* what, CUgraph graph, const CUgraphNode* nodes, size_t count) {
  printf("%s ->", what);
  for (size_t index = 0; index < count; index++) printf(" %d", indexIn(graph, nodes[index]));
  puts("");
}

inline void sayShape(const char* what, CUgraph graph) {
  printf("%s -> types", what);
  for (const CUgraphNode node : nodesOf(graph)) {
    CUgraphNodeType type;
    MUST(cuGraphNodeGetType(node, &type));
    printf(" %d", type);
  }
  CUgraphNode from[64], to[64];
  CUgraphEdgeData data[64];
  size_t count = 64;
  MUST(cuGraphGetEdges(graph, from, to, data, &count));
  printf(", edges");
  for (size_t index = 0; index < count; index++) printf(" %d>%d", indexIn(graph, from[index]), indexIn(graph, to[index]));
  puts("");
}

inline void begin(CUstream stream, int mode = CU_STREAM_CAPTURE_MODE_GLOBAL) {
  MUST(cuStreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(mode)));
}

inline CUgraph end(CUstream stream) {
  CUgraph graph;
  MUST(cuStreamEndCapture(stream, &graph));
  return graph;
}

// The state of its capture, or minus the error.
inline int stateOf(CUstream stream) {
  CUstreamCaptureStatus state;
  const CUresult status = cuStreamIsCapturing(stream, &state);
  return status ? -status : state;
}

inline void follow(CUstream later, CUstream earlier) {
  const CUevent event = newEvent();
  MUST(cuEventRecord(event, earlier));
  MUST(cuStreamWaitEvent(later, event, 0));
}

inline CUgraphExec instanceOf(CUgraph graph, unsigned long long flags = 0) {
  CUgraphExec instance;
  MUST(cuGraphInstantiate(&instance, graph, flags));
  return instance;
}

inline int run(CUgraphExec instance) {
  const CUresult status = cuGraphLaunch(instance, nullptr);
  MUST(cuCtxSynchronize());
  return status;
}

inline CUDA_MEMSET_NODE_PARAMS fillOf(CUdeviceptr to, unsigned value, size_t bytes) { return {to, 0, value, 1, bytes, 1}; }

inline CUDA_MEMCPY3D copyOf(CUdeviceptr to, CUdeviceptr from, size_t bytes, size_t rows = 1, size_t pitch = 0) {
  CUDA_MEMCPY3D copy = {};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = from, copy.dstDevice = to, copy.srcPitch = copy.dstPitch = pitch;
  copy.WidthInBytes = bytes, copy.Height = rows, copy.Depth = 1;
  return copy;
}

inline void count(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }
inline void hold(void* isOpen) {
  while (!*static_cast<std::atomic<int>*>(isOpen)) usleep(200);
}

// Gives the counter once it is not 0, or after 0.3 s.
inline int soon(const std::atomic<int>& counter) {
  for (int tries = 0; tries < 300 && !counter; tries++) usleep(1000);
  return counter;
}

inline CUgraphNode addEmpty(CUgraph graph, const Nodes& after = {}) {
  CUgraphNode node;
  MUST(cuGraphAddEmptyNode(&node, graph, after.data(), after.size()));
  return node;
}

inline CUgraphNode add(CUgraph graph, const CUDA_MEMSET_NODE_PARAMS& fill, const Nodes& after = {}) {
  CUgraphNode node;
  MUST(cuGraphAddMemsetNode(&node, graph, after.data(), after.size(), &fill, current()));
  return node;
}

inline CUgraphNode add(CUgraph graph, const CUDA_MEMCPY3D& copy, const Nodes& after = {}) {
  CUgraphNode node;
  MUST(cuGraphAddMemcpyNode(&node, graph, after.data(), after.size(), &copy, current()));
  return node;
}

inline CUgraphNode addHost(CUgraph graph, CUhostFn function, void* argument, const Nodes& after = {}) {
  CUgraphNode node;
  const CUDA_HOST_NODE_PARAMS host = {function, argument};
  MUST(cuGraphAddHostNode(&node, graph, after.data(), after.size(), &host));
  return node;
}

inline CUgraphNode add(CUgraph graph, CUgraph child, const Nodes& after = {}) {
  CUgraphNode node;
  MUST(cuGraphAddChildGraphNode(&node, graph, after.data(), after.size(), child));
  return node;
}

template <class Work>
CUgraph graphOf(const Work& work) {
  const CUgraph graph = newGraph();
  add(graph, work);
  return graph;
}

inline CUgraph childOf(CUgraphNode node) {
  CUgraph child;
  MUST(cuGraphChildGraphNodeGetGraph(node, &child));
  return child;
}

inline void sayUpdate(const std::string& what, CUgraphExec instance, CUgraph graph) {
  CUgraphExecUpdateResultInfo info = {};
  const CUresult status = cuGraphExecUpdate(instance, graph, &info);
  printf("update, %s -> %d, result %d, node %d, from %d\n", what.c_str(), status, info.result,
         indexIn(graph, info.errorNode), indexIn(graph, info.errorFromNode));
}
