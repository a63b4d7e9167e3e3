// JavaScript never holds a pointer, only a handle: a number in a table that all threads share. No number is reused.
#pragma once

#include <napi.h>

#include <initializer_list>
#include <memory>
#include <vector>

#include "driver/driver.h"

namespace memtwin {

struct Context;
struct Stream;

// Something that the driver, or a library on top of it, must be told to let go of.
struct Resource {
  static constexpr const char* kName = "resource";
  virtual ~Resource() = default;

  // Runs with `context` current. If it throws, the handle stays valid and it may run again. It must cope with an
  // object whose making failed half-way.
  virtual void destroy() = 0;
  // Runs on the owning thread before any resource of a closing context or thread is destroyed.
  virtual void settle() {}
  virtual bool needsDriver() const { return true; }

  // Keeps the context alive for as long as this is. Empty for a context itself.
  std::shared_ptr<Context> context;
  // The thread that made it. Only that one may release it, and its end releases it too.
  napi_env owner = nullptr;
  bool destroyed = false;
};

struct Context final : Resource {
  static constexpr const char* kName = "context";
  void destroy() override;
  void makeCurrent() const { MEMTWIN_CU(cuCtxSetCurrent, raw); }

  cu::Context raw = nullptr;
  cu::Device device = 0;
  bool primary = false;
};

struct Stream final : Resource {
  static constexpr const char* kName = "stream";
  void destroy() override;
  void settle() override;
  bool isCapturing() const;

  // Null is the context's legacy stream.
  cu::Stream raw = nullptr;
  bool beganCapture = false;
  // The draft that it captures into, if any.
  std::shared_ptr<Resource> draft;
  // What a discarded capture left, until it is destroyed.
  cu::Graph discarded = nullptr;
};

struct Event final : Resource {
  static constexpr const char* kName = "event";
  void destroy() override;

  cu::Event raw = nullptr;
};

constexpr size_t kPageBytes = 4096;

enum class MemoryKind { device, async, managed, pinned, registered, host };
// As JavaScript names them, in the same order.
inline constexpr std::initializer_list<const char*> kMemoryKindNames = {"device", "async",      "managed",
                                                                        "pinned", "registered", "host"};

struct Memory : Resource {
  static constexpr const char* kName = "memory";
  ~Memory() override;
  void destroy() override;
  bool needsDriver() const override { return held; }

  MemoryKind kind = MemoryKind::device;
  size_t bytes = 0;
  // As the GPU addresses it; 0 if it is empty.
  cu::Address address = 0;
  // As the host addresses it; null for `device` and `async` memory.
  uint8_t* host = nullptr;
  // The driver has allocated or registered it, and we must free or unregister it.
  bool held = false;
  // It was allocated during a capture. Each launch allocates it again at the same address, and JavaScript sets `held`.
  bool graphLocal = false;
  // `host` came from the C library.
  bool ownsHost = false;
  // The typed array that `host` lies in, if it is JavaScript's.
  Napi::Reference<Napi::TypedArray> borrowed;
};

void destroyAndDelete(Resource* resource) noexcept;

// A resource that destroys itself when its last holder lets go, so that a failure half-way leaks nothing.
template <class T>
std::shared_ptr<T> makeResource(std::shared_ptr<Context> context) {
  std::shared_ptr<T> resource(new T(), destroyAndDelete);
  resource->context = std::move(context);
  return resource;
}

// Enters it in the table, and gives its handle.
Napi::Value publish(Napi::Env env, std::shared_ptr<Resource> resource);

// Null if the handle is not live.
std::shared_ptr<Resource> findResource(uint64_t handle);

// Destroys the resource. If another thread or resource still holds it, only the handle ends now, and it is destroyed
// when they let go. Releasing a context first waits for its work, and releases all that this thread made in it.
void releaseResource(Napi::Env env, uint64_t handle);

// Waits for, and destroys, everything that a thread made.
void releaseAllOf(napi_env env) noexcept;

}  // namespace memtwin
