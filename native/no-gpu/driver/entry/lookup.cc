// cuGetProcAddress and cuGetExportTable, by which a program finds functions without the dynamic loader.
#include <dlfcn.h>

#include <algorithm>
#include <string_view>

#include "entry.h"
#include "exports.h"
#include "recording.h"

namespace nogpu {
namespace {

enum Search : int { kFound, kNoSuchName, kVersionTooLow };
constexpr uint64_t kPerThreadFlag = 2;

std::string_view withoutVersion(std::string_view name) { return name.substr(0, name.find("_v")); }

Search find(const char* name, void*& function, int version, uint64_t flags) {
  require(name && version <= kDriverVersion && flags <= kPerThreadFlag);
  function = nullptr;
  Search search = kNoSuchName;
  const auto isBefore = [](const SymbolInfo& info, std::string_view wanted) { return info.name < wanted; };
  // In sorted order, other functions with this prefix lie between the name and its _v2, _v3 and so on.
  for (auto* each = std::lower_bound(std::begin(kSymbols), std::end(kSymbols), std::string_view(name), isBefore);
       each != std::end(kSymbols) && strncmp(each->name, name, strlen(name)) == 0; each++) {
    if (withoutVersion(each->name) != name) continue;
    if (each->sinceVersion <= version)
      function = exportedFunction(Symbol(each - kSymbols), flags == kPerThreadFlag && *each->perThreadEnding);
    search = function ? kFound : kVersionTooLow;
  }
  return search;
}

// Export tables are undocumented, so the stand-in has none. The report names the file that asked for one.
int refuseExportTable(const void** table, const void*) {
  if (table) *table = nullptr;
  Dl_info asker{};
  dladdr(__builtin_return_address(0), &asker);
  startRecording();
  listener->onNotice("needs-gpu", asker.dli_fname ? asker.dli_fname : "");
  return kNotSupported;
}

[[maybe_unused]] const bool isExportTableRefused =
    (setTargets(Symbol::cuGetExportTable, reinterpret_cast<void*>(refuseExportTable), nullptr), true);

}  // namespace

DRIVER_CALL(cuGetProcAddress, const char* name, void** function, int version, uint64_t flags) {
  require(find(name, given(function), version, flags) == kFound, kNotFound);
}

DRIVER_CALL(cuGetProcAddress_v2, const char* name, void** function, int version, uint64_t flags, int* search) {
  storeIfAsked(search, find(name, given(function), version, flags));
}

}  // namespace nogpu
