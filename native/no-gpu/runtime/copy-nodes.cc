// The nodes of a graph that copy and fill. The driver wants to be told their context.
#include "entry.h"
#include "shapes.h"

namespace cudart {
namespace {

Status addCopyNode(Handle* node, Handle graph, const Handle* after, size_t count, const Copy3d* given) {
  DriverCopy3d copy;
  TRY(forDriver(given, copy));
  return DRIVER(cuGraphAddMemcpyNode, node, graph, after, count, &copy, currentContext());
}

Status setCopyNode(Handle node, const Copy3d* given) {
  DriverCopy3d copy;
  TRY(forDriver(given, copy));
  return DRIVER(cuGraphMemcpyNodeSetParams, node, &copy);
}

Status updateCopyNode(Handle executable, Handle node, const Copy3d* given) {
  DriverCopy3d copy;
  TRY(forDriver(given, copy));
  return DRIVER(cuGraphExecMemcpyNodeSetParams, executable, node, &copy, currentContext());
}

Status copyAsGiven(const Copy3d* given, Copy3d& copy) {
  if (!given) return kInvalidValue;
  copy = *given;
  return kSuccess;
}

Status plainCopy(void* to, const void* from, size_t bytes, Direction direction, Copy3d& copy) {
  copy = copyOfBytes(to, from, bytes, direction);
  return kSuccess;
}

}  // namespace

// The three calls that take one form of a copy. `describe` fills in `copy` from the form's parameters.
#define COPY_NODE_CALLS(form, describe, ...)                                                                \
  RUNTIME_CALL(cudaGraphAddMemcpyNode##form, Handle* node, Handle graph, const Handle* after, size_t count, \
               __VA_ARGS__) {                                                                               \
    Copy3d copy;                                                                                            \
    TRY(describe);                                                                                          \
    return addCopyNode(node, graph, after, count, &copy);                                                   \
  }                                                                                                         \
  RUNTIME_CALL(cudaGraphMemcpyNodeSetParams##form, Handle node, __VA_ARGS__) {                              \
    Copy3d copy;                                                                                            \
    TRY(describe);                                                                                          \
    return setCopyNode(node, &copy);                                                                        \
  }                                                                                                         \
  RUNTIME_CALL(cudaGraphExecMemcpyNodeSetParams##form, Handle executable, Handle node, __VA_ARGS__) {       \
    Copy3d copy;                                                                                            \
    TRY(describe);                                                                                          \
    return updateCopyNode(executable, node, &copy);                                                         \
  }

COPY_NODE_CALLS(, copyAsGiven(given, copy), const Copy3d* given)
COPY_NODE_CALLS(1D, plainCopy(to, from, bytes, direction, copy), void* to, const void* from, size_t bytes,
                Direction direction)
COPY_NODE_CALLS(ToSymbol, copyToVariable(symbol, from, bytes, offset, direction, copy), const void* symbol,
                const void* from, size_t bytes, size_t offset, Direction direction)
COPY_NODE_CALLS(FromSymbol, copyFromVariable(to, symbol, bytes, offset, direction, copy), void* to, const void* symbol,
                size_t bytes, size_t offset, Direction direction)

RUNTIME_CALL(cudaGraphMemcpyNodeGetParams, Handle node, Copy3d* answer) {
  if (!answer) return kInvalidValue;
  DriverCopy3d copy;
  TRY(DRIVER(cuGraphMemcpyNodeGetParams, node, &copy));
  *answer = fromDriver(copy);
  return kSuccess;
}

RUNTIME_CALL(cudaGraphAddMemsetNode, Handle* node, Handle graph, const Handle* after, size_t count, const void* fill) {
  return DRIVER(cuGraphAddMemsetNode, node, graph, after, count, fill, currentContext());
}

RUNTIME_CALL(cudaGraphExecMemsetNodeSetParams, Handle executable, Handle node, const void* fill) {
  return DRIVER(cuGraphExecMemsetNodeSetParams, executable, node, fill, currentContext());
}

}  // namespace cudart
