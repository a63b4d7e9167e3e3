#include "content.h"

#include <cstring>

#include "../memory/allocations.h"
#include "../memory/transfers.h"
#include "../order/values.h"

namespace nogpu {

namespace {

Content::Backing backingOf(const abi::Copy3d::End& end) {
  const Allocation* allocation = allocationAt(startOf(end));
  if (!allocation) return Content::kPlain;
  const Allocation::Kind kind = allocation->kind;
  if (kind == Allocation::kGraph) return Content::kGraphMemory;
  return kind == Allocation::kPooled || kind == Allocation::kReserved ? Content::kMapping : Content::kPlain;
}

bool isOneRow(const abi::Copy3d& copy) { return copy.rows == 1 && copy.layers == 1; }

bool isSame(const abi::Copy3d::End& first, const abi::Copy3d::End& second) {
  return startOf(first) == startOf(second) && first.pitch == second.pitch && first.rows == second.rows;
}

bool canReplace(const abi::Copy3d& old, const abi::Copy3d& next) {
  if (isOneRow(old) && isOneRow(next)) return true;
  return isSame(old.from, next.from) && isSame(old.to, next.to) && old.bytes == next.bytes && old.rows == next.rows &&
         old.layers == next.layers;
}

bool canReplace(const abi::FillNode& old, const abi::FillNode& next) {
  if (old.rows != next.rows) return false;
  return old.rows == 1 || (old.pitch == next.pitch && old.width == next.width && old.elements == next.elements);
}

}  // namespace

SharedContent share(Content content) {
  if (content.type == abi::kCopyNode) {
    content.readsPageable = readsPageable(content.copy);
    content.blocksHost = blocksHost(content.copy);
    content.source = backingOf(content.copy.from);
    content.target = backingOf(content.copy.to);
  }
  return std::make_shared<const Content>(std::move(content));
}

Content contentOf(const abi::KernelNode& kernel) {
  const Handle function = kernel.function ? kernel.function : kernel.kernel;
  require(function, kInvalidHandle);
  Content content(abi::kKernelNode, &contextOrCurrent(kernel.function ? 0 : kernel.context));
  content.kernel = launchOf(*content.context, function, kernel.sizes, kernel.parameters, kernel.extra);
  // Unlike a launch, a node takes no CUkernel in place of a function.
  require(!kernel.function || content.kernel.function == kernel.function, kInvalidHandle);
  content.libraryKernel = kernel.function ? 0 : kernel.kernel;
  content.isPacked = kernel.extra;
  return content;
}

Content contentOf(const abi::Copy3d& copy, Handle context) {
  Content content(abi::kCopyNode, &contextOrCurrent(context));
  require(!isEmpty(copy));
  check(content.copy = copy);
  return content;
}

Content contentOf(const abi::FillNode& fill, Handle context) {
  Content content(abi::kFillNode, &contextOrCurrent(context));
  require(!isEmpty(fill));
  check(content.fill = fill);
  return content;
}

Content contentOf(const abi::HostNode& host) {
  require(host.function);
  Content content(abi::kHostNode);
  content.host = host;
  return content;
}

Content contentOf(const ValuesNode& values) {
  constexpr unsigned kMostSteps = 256;
  require(values.context && !values.flags && values.count <= kMostSteps && (values.steps || !values.count));
  Content content(kValuesNode, &contextAt(values.context));
  content.steps.assign(values.steps, values.steps + values.count);
  for (const abi::ValueStep& step : content.steps) check(step);
  return content;
}

Content eventContent(int type, Handle event) {
  Content content(type);
  content.event = eventAt(event, kInvalidValue);
  return content;
}

abi::KernelNode kernelOf(const Content& content) {
  const KernelLaunch& launch = content.kernel;
  char* arguments = const_cast<char*>(launch.arguments.data());
  std::vector<void*>& pointers = content.pointers;
  content.packedBytes = launch.arguments.size();
  if (pointers.empty() && content.isPacked) {
    pointers = {reinterpret_cast<void*>(abi::kBufferKey), arguments, reinterpret_cast<void*>(abi::kBufferSizeKey),
                &content.packedBytes, nullptr};
  } else if (pointers.empty()) {
    for (const size_t offset : launch.offsets()) pointers.push_back(arguments + offset);
  }
  abi::KernelNode kernel = {launch.function, {}, nullptr, nullptr, content.libraryKernel, content.context->handle};
  memcpy(kernel.sizes, launch.sizes, sizeof kernel.sizes);
  (content.isPacked ? kernel.extra : kernel.parameters) = pointers.data();
  return kernel;
}

ValuesNode valuesOf(const Content& content) {
  return {content.context->handle, static_cast<unsigned>(content.steps.size()), content.steps.data(), 0};
}

bool canReplace(const Content& old, const Content& next) {
  switch (old.type) {
    case abi::kCopyNode:
      return old.source == next.source && old.target == next.target && canReplace(old.copy, next.copy);
    case abi::kFillNode: return canReplace(old.fill, next.fill);
    case kValuesNode: return old.steps.size() == next.steps.size();
    default: return true;
  }
}

}  // namespace nogpu
