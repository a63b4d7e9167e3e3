// cuLink*. The inputs are only kept side by side, and a module that is loaded from them is read as one program.
#include "../devices/contexts.h"
#include "../entry/entry.h"
#include "images.h"

namespace nogpu {
namespace {

// CUjitInputType.
enum InputType : int { kCubin, kPtx, kFatbin, kObject, kArchive, kNvvm };

struct Link {
  Handle handle;
  // The program must keep the values alive until the link is destroyed. It need not keep the keys, so those are copied.
  void** values;
  std::vector<int> keys;
  std::vector<std::string> inputs;
  std::string linked;
};

auto& links = lasting<Handles<Link>>();

void add(Link& link, int type, std::string_view bytes) {
  require(type >= kCubin && type <= kNvvm && !bytes.empty());
  if (type > kFatbin) refuseAsUnsupported("an object file, a library or NVVM code");
  for (const std::string_view part : partsIn(bytes)) link.inputs.emplace_back(part);
}

void create(unsigned count, const int* keys, void** values, Handle* handle) {
  given(handle);
  currentContext();
  JitOptions{count, keys, values}.check();
  *handle = links.add(std::make_shared<Link>(Link{0, values, {keys, keys + count}, {}, {}}))->handle;
}

void addData(Handle link, int type, const char* data, size_t bytes, const char*, unsigned, const int*, void**) {
  require(bytes <= kMostImageBytes);
  add(*links.at(link), type, {&given(data), bytes});
}

void addFile(Handle link, int type, const char* path, unsigned, const int*, void**) {
  add(*links.at(link), type, contentsOfFile(path));
}

}  // namespace

DRIVER_CALL_IS(cuLinkCreate, create);
DRIVER_CALL_IS(cuLinkCreate_v2, create);
DRIVER_CALL_IS(cuLinkAddData, addData);
DRIVER_CALL_IS(cuLinkAddData_v2, addData);
DRIVER_CALL_IS(cuLinkAddFile, addFile);
DRIVER_CALL_IS(cuLinkAddFile_v2, addFile);

DRIVER_CALL(cuLinkComplete, Handle handle, const void** image, size_t* bytes) {
  const auto link = links.at(handle);
  given(image);
  // A copy, since other threads may add inputs while it is read.
  std::string linked = bundleOf({link->inputs.begin(), link->inputs.end()});
  readImage(partsIn(linked), {unsigned(link->keys.size()), link->keys.data(), link->values});
  link->linked = std::move(linked);
  *image = link->linked.data();
  storeIfAsked(bytes, link->linked.size());
}

DRIVER_CALL(cuLinkDestroy, Handle handle) { links.remove(links.at(handle)->handle); }

}  // namespace nogpu
