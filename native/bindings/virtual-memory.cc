// Virtual memory: reserving addresses, creating pages, and mapping the two together.
#include <map>

#include "base/arguments.h"

namespace memtwin {
namespace {

// It is not `held`, so the calls that free other memory leave it alone.
struct Addresses final : Memory {
  static constexpr const char* kName = "range of addresses";
  bool needsDriver() const override { return true; }

  void destroy() override {
    for (; !mappings.empty(); mappings.erase(mappings.begin())) {
      MEMTWIN_CU(cuMemUnmap, address + mappings.begin()->first, mappings.begin()->second);
    }
    if (address) MEMTWIN_CU(cuMemAddressFree, address, bytes);
  }

  // Each mapping's length, by its offset.
  std::map<size_t, size_t> mappings;
};

struct Pages final : Resource {
  static constexpr const char* kName = "set of pages";

  void destroy() override {
    if (bytes > 0) MEMTWIN_CU(cuMemRelease, raw);
  }

  cu::PagesHandle raw = 0;
  size_t bytes = 0;
};

Napi::Value reserveAddresses(const Arguments& arguments) {
  const size_t bytes = arguments[1].integer(), align = arguments[2].integer();
  const auto addresses = makeResource<Addresses>(arguments[0].context());
  cu::Address address;
  MEMTWIN_CU(cuMemAddressReserve, &address, bytes, align, 0, 0);
  addresses->address = address;
  addresses->bytes = bytes;
  return publish(arguments.env, addresses);
}

Napi::Value createPages(const Arguments& arguments) {
  const size_t bytes = arguments[1].integer();
  const auto pages = makeResource<Pages>(arguments[0].context());
  const cu::PagesProperties properties{cu::kAllocationPinned, 0, {cu::kLocationDevice, pages->context->device}, nullptr, {}};
  MEMTWIN_CU(cuMemCreate, &pages->raw, bytes, &properties, 0);
  pages->bytes = bytes;
  return publish(arguments.env, pages);
}

// Only one thread may change the table of mappings.
std::shared_ptr<Addresses> ownAddresses(const Argument& handle) {
  auto addresses = handle.resource<Addresses>();
  if (addresses->owner != handle.value.Env()) handle.refuse("addresses that this thread reserved");
  addresses->context->makeCurrent();
  return addresses;
}

void mapPages(const Arguments& arguments) {
  const auto addresses = ownAddresses(arguments[0]);
  const auto pages = arguments[2].resource<Pages>();
  const Range range = arguments[0].range(arguments[1].integer(), pages->bytes);
  MEMTWIN_CU(cuMemMap, range.address(), range.bytes, 0, pages->raw, 0);
  addresses->mappings[range.offset] = range.bytes;
}

void unmapPages(const Arguments& arguments) {
  const auto addresses = ownAddresses(arguments[0]);
  const Range range = arguments.range(0);
  MEMTWIN_CU(cuMemUnmap, range.address(), range.bytes);
  auto& mappings = addresses->mappings;
  mappings.erase(mappings.lower_bound(range.offset), mappings.lower_bound(range.offset + range.bytes));
}

void setAccess(const Arguments& arguments) {
  static constexpr int kFlags[] = {cu::kAccessReadWrite, cu::kAccessRead, cu::kAccessNone};
  const auto addresses = ownAddresses(arguments[0]);
  const Range range = arguments.range(0);
  const int flags = kFlags[arguments[4].choice({"read-write", "read", "none"})];
  const cu::Access access{{cu::kLocationDevice, arguments[3].resource<Context>()->device}, flags};
  MEMTWIN_CU(cuMemSetAccess, range.address(), range.bytes, &access, 1);
}

}  // namespace

void defineVirtualMemory(Napi::Object exports) {
  define<reserveAddresses>(exports, "reserveAddresses");
  define<createPages>(exports, "createPages");
  define<mapPages>(exports, "mapPages");
  define<unmapPages>(exports, "unmapPages");
  define<setAccess>(exports, "setAccess");
}

}  // namespace memtwin
