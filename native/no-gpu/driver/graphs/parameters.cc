#include "parameters.h"

#include "../entry/entry.h"

namespace nogpu {

namespace {

size_t bytesUsedBy(int type) {
  switch (type) {
    case abi::kKernelNode: return sizeof(abi::KernelNode);
    case abi::kCopyNode: return sizeof(NodeParameters::Copy);
    case abi::kFillNode: return sizeof(NodeParameters::Fill);
    // Since CUDA 13.2, a word says how its thread waits.
    case abi::kHostNode: return sizeof(abi::HostNode) + 8;
    case abi::kChildNode: return sizeof(NodeParameters::Child);
    case abi::kEmptyNode: return 0;
    case abi::kWaitNode:
    case abi::kRecordNode:
    case abi::kFreeNode: return sizeof(Handle);
    case abi::kAllocNode: return sizeof(AllocationNode);
    case kValuesNode: return sizeof(ValuesNode);
    case kSemaphoreSignalNode:
    case kSemaphoreWaitNode: refuseAsUnsupported("an external semaphore");
    case kConditionalNode: refuseAsUnsupported("a conditional node");
    default: throw kInvalidValue;
  }
}

}  // namespace

void checkReserved(const NodeParameters& parameters) {
  for (const int each : parameters.reserved) require(!each);
  for (size_t index = bytesUsedBy(parameters.type) / 8; index < std::size(parameters.words); index++)
    require(!parameters.words[index]);
  require(parameters.type != abi::kCopyNode || (!parameters.copy.flags && !parameters.copy.reserved));
}

Content contentOf(const NodeParameters& parameters) {
  switch (parameters.type) {
    case abi::kKernelNode: return contentOf(parameters.kernel);
    case abi::kCopyNode: return contentOf(parameters.copy.shape, parameters.copy.context);
    case abi::kFillNode: return contentOf(parameters.fill.shape, parameters.fill.context);
    case abi::kHostNode: return contentOf(parameters.host);
    case abi::kEmptyNode: return Content(abi::kEmptyNode);
    case abi::kWaitNode:
    case abi::kRecordNode: return eventContent(parameters.type, parameters.event);
    case kValuesNode: return contentOf(parameters.values);
    default: throw kNotSupported;
  }
}

NodeParameters parametersOf(const Node& node) {
  const Content& content = *node.content;
  NodeParameters parameters = {content.type, {}, {}};
  switch (content.type) {
    case abi::kKernelNode: parameters.kernel = kernelOf(content); break;
    case abi::kCopyNode: parameters.copy = {0, 0, content.context->handle, content.copy}; break;
    case abi::kFillNode: parameters.fill = {content.fill, content.context->handle}; break;
    case abi::kHostNode: parameters.host = content.host; break;
    case abi::kChildNode: parameters.child.graph = node.child->handle; break;
    case abi::kWaitNode:
    case abi::kRecordNode: parameters.event = content.event->handle; break;
    case abi::kAllocNode: parameters.allocation = allocationOf(*content.memory); break;
    case abi::kFreeNode: parameters.freed = content.memory->address; break;
    case kValuesNode: parameters.values = valuesOf(content); break;
  }
  return parameters;
}

NodeParameters widen(int type, const void* own, size_t bytes, Handle context) {
  require(own);
  NodeParameters parameters = {type, {}, {}};
  memcpy(type == abi::kCopyNode ? static_cast<void*>(&parameters.copy.shape) : parameters.words, own, bytes);
  if (type == abi::kCopyNode) parameters.copy.context = context;
  if (type == abi::kFillNode) parameters.fill.context = context;
  return parameters;
}

void narrow(const NodeParameters& parameters, void* own, size_t bytes) {
  require(own);
  const bool isCopy = parameters.type == abi::kCopyNode;
  memcpy(own, isCopy ? static_cast<const void*>(&parameters.copy.shape) : parameters.words, bytes);
}

}  // namespace nogpu
