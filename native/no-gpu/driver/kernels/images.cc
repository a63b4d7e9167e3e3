#include "images.h"

#include <algorithm>

#include "../entry/lock.h"
#include "../entry/recording.h"
#include "messages.h"

namespace nogpu {
namespace {

constexpr size_t kMostArgumentBytes = 32764;

// CUjit_option. The key after each log's key gives the size of its buffer.
enum JitKey : int { kWallTime = 2, kInfoLog = 3, kErrorLog = 5, kJitKeyCount = 36 };

Variable readVariable(MessageReader& in) {
  return {std::string(in.text()), in.number(), in.number() != 0, std::string(in.text())};
}

// A launch trusts these offsets.
void requireWithin(uint64_t offset, uint64_t bytes, uint64_t limit) {
  if (bytes > limit || offset > limit - bytes) throw Unread{kInvalidPtx, "a kernel's parameters take too many bytes"};
}

Kernel readKernel(MessageReader& in) {
  Kernel kernel;
  kernel.name = in.text();
  kernel.hasPtx = in.number();
  kernel.sharedBytes = in.number();
  kernel.mostThreads = in.number();
  kernel.constantBytes = in.number();
  kernel.architecture = in.number();
  for (uint64_t left = in.number(); left > 0; left--) {
    const size_t offset = kernel.offsets.emplace_back(in.number()), bytes = kernel.sizes.emplace_back(in.number());
    requireWithin(offset, bytes, kMostArgumentBytes);
    kernel.argumentBytes = std::max(kernel.argumentBytes, offset + bytes);
  }
  for (uint64_t left = in.number(); left > 0; left--) {
    const Kernel::Pointer pointer = {in.number(), unsigned(in.number()), in.number(), in.number(),
                                     int64_t(in.number())};
    requireWithin(pointer.offset, sizeof(Address), kernel.argumentBytes);
    requireWithin(pointer.shiftOffset, pointer.shiftBytes, kernel.argumentBytes);
    kernel.pointers.push_back(pointer);
  }
  for (uint64_t left = in.number(); left > 0; left--) kernel.variables.push_back({in.number(), unsigned(in.number())});
  return kernel;
}

std::shared_ptr<const Image> imageIn(const std::string& reply) {
  MessageReader in(reply);
  if (const auto status = static_cast<Status>(in.number())) throw Unread{status, std::string(in.text())};
  const auto image = std::make_shared<Image>();
  for (uint64_t left = in.number(); left > 0; left--) image->variables.push_back(readVariable(in));
  for (uint64_t left = in.number(); left > 0; left--) image->kernels.push_back(readKernel(in));
  for (const Variable& each : image->variables) image->variableIndices.emplace(each.name, &each - &image->variables[0]);
  for (const Kernel& each : image->kernels) image->kernelIndices.emplace(each.name, &each - &image->kernels[0]);
  return image;
}

size_t indexIn(const std::unordered_map<std::string_view, size_t>& indices, const char* name) {
  require(name && *name);
  const auto found = indices.find(name);
  require(found != indices.end(), kNotFound);
  return found->second;
}

void** valueOf(const JitOptions& options, int key) {
  const int* found = std::find(options.keys, options.keys + options.count, key);
  return found == options.keys + options.count ? nullptr : options.values + (found - options.keys);
}

void fillLog(const JitOptions& options, JitKey key, const std::string& text) {
  void **buffer = valueOf(options, key), **size = valueOf(options, key + 1);
  if (!buffer || !*buffer || !size) return;
  const unsigned room = reinterpret_cast<uintptr_t>(*size);
  if (room == 0) return;
  const size_t length = text.copy(static_cast<char*>(*buffer), room - 1);
  static_cast<char*>(*buffer)[length] = 0;
  *size = reinterpret_cast<void*>(length);
}

}  // namespace

size_t Image::kernelNamed(const char* name) const { return indexIn(kernelIndices, name); }
size_t Image::variableNamed(const char* name) const { return indexIn(variableIndices, name); }

void JitOptions::check() const {
  require(count == 0 || (keys && values));
  for (unsigned index = 0; index < count; index++) require(keys[index] >= 0 && keys[index] < kJitKeyCount);
}

void JitOptions::report(const std::string& error) const {
  fillLog(*this, kInfoLog, "");
  fillLog(*this, kErrorLog, error);
  if (void** milliseconds = valueOf(*this, kWallTime)) *milliseconds = nullptr;
}

std::shared_ptr<const Image> readImage(const Parts& parts, const JitOptions& options) {
  options.check();
  std::shared_ptr<const Image> image;
  Unread failure = {kInvalidImage, ""};
  withoutLock([&] {
    try {
      image = imageIn(askToRead(parts));
    } catch (const Unread& unread) {
      failure = unread;
    }
  });
  options.report(failure.cause);
  if (image) return image;
  listener->onNotice("unread-module", failure.cause.c_str());
  throw failure.status;
}

}  // namespace nogpu
