#include "base/resources.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "base/wrappers.h"

namespace memtwin {
namespace {

using Entry = std::pair<uint64_t, std::shared_ptr<Resource>>;

struct Table {
  std::mutex mutex;
  std::unordered_map<uint64_t, std::shared_ptr<Resource>> live;
  uint64_t lastHandle = 0;
};

// Never destructed: by the time static destructors run, the driver may be gone.
Table& table() {
  static Table* const instance = new Table();
  return *instance;
}

void destroyNow(Resource& resource) {
  if (resource.context && resource.needsDriver()) resource.context->makeCurrent();
  resource.destroy();
  resource.destroyed = true;
}

// For clean-up, where a failure cannot be reported. A second try costs little, and the alternative is a leak.
template <class Work>
void tryTwice(Work work) noexcept {
  for (int attempt = 0; attempt < 2; attempt++) {
    try {
      return work();
    } catch (...) {
    }
  }
}

// Releases a thread's resources in one context, or in all of them.
void releaseMany(napi_env env, const Context* only) noexcept {
  std::vector<Entry> entries;
  {
    const std::lock_guard lock(table().mutex);
    for (const auto& entry : table().live) {
      if (entry.second->owner == env && (!only || entry.second->context.get() == only)) entries.push_back(entry);
    }
    for (const auto& entry : entries) table().live.erase(entry.first);
  }
  std::sort(entries.begin(), entries.end());

  std::vector<const Context*> contexts;
  for (const auto& entry : entries) {
    const Context* context = entry.second->context.get();
    if (!context) continue;
    if (std::find(contexts.begin(), contexts.end(), context) == contexts.end()) contexts.push_back(context);
    tryTwice([&] {
      context->makeCurrent();
      entry.second->settle();
    });
  }
  for (const Context* context : contexts) {
    tryTwice([&] {
      context->makeCurrent();
      MEMTWIN_CU(cuCtxSynchronize);
    });
  }
  // Newest first, since later resources may rest on earlier ones.
  for (; !entries.empty(); entries.pop_back()) {
    if (only) tryTwice([&] { detachWrappersOf(env, entries.back().second.get()); });
  }
}

}  // namespace

void destroyAndDelete(Resource* resource) noexcept {
  if (!resource->destroyed) tryTwice([&] { destroyNow(*resource); });
  delete resource;
}

Napi::Value publish(Napi::Env env, std::shared_ptr<Resource> resource) {
  resource->owner = env;
  const std::lock_guard lock(table().mutex);
  table().live.emplace(++table().lastHandle, std::move(resource));
  return Napi::Number::New(env, static_cast<double>(table().lastHandle));
}

std::shared_ptr<Resource> findResource(uint64_t handle) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().live.find(handle);
  return found == table().live.end() ? nullptr : found->second;
}

void releaseResource(Napi::Env env, uint64_t handle) {
  std::shared_ptr<Resource> resource = findResource(handle);
  if (!resource) return;
  if (resource->owner != env) throw Napi::Error::New(env, "Only the thread that made a resource can release it.");
  if (const auto* context = dynamic_cast<Context*>(resource.get())) releaseMany(env, context);
  detachWrappersOf(env, resource.get());
  {
    const std::lock_guard lock(table().mutex);
    table().live.erase(handle);
  }
  if (resource.use_count() > 1) return;
  try {
    destroyNow(*resource);
  } catch (...) {
    const std::lock_guard lock(table().mutex);
    table().live.emplace(handle, resource);
    throw;
  }
}

void releaseAllOf(napi_env env) noexcept { releaseMany(env, nullptr); }

}  // namespace memtwin
