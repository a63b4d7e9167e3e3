#include "python-files.h"

#include <string_view>

#include "../log/log.h"
#include "numbering.h"
#include "places.h"

namespace recorder::python {
namespace {

using std::string_view;

// A file's id times 8, plus its `Caller` times 2, plus 1 if it is the user's.
Numbering<1 << 14> files;

bool has(string_view text, string_view part) { return text.find(part) != string_view::npos; }
bool startsWith(string_view text, string_view start) { return text.substr(0, start.size()) == start; }

// Wherever its cache is, torch.compile names a file "c" plus 51 characters of a hash, in a folder named after the first
// two of those.
bool isInductors(string_view folder, string_view name) {
  return name.size() == sizeof "c.py" - 1 + 51 && name[0] == 'c' && folder == name.substr(1, 2);
}

bool isUsers(string_view path) {
  if (startsWith(path, "<")) return path == "<stdin>" || has(path, "python-input-");
  for (const string_view part : {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3",
                                 "/torchinductor_", "/.triton/"})
    if (has(path, part)) return false;
  const size_t slash = path.rfind('/');
  if (slash == string_view::npos) return true;
  const string_view name = path.substr(slash + 1), parent = path.substr(0, slash);
  const string_view folder = parent.substr(parent.rfind('/') + 1);
  // pip's launcher script for an installed package, such as bin/vllm, is on every stack, but is not the user's code.
  const bool isLauncher = folder == "bin" && !has(name, ".py");
  return !isLauncher && !isInductors(folder, name);
}

uint32_t callerOf(string_view path) {
  if (has(path, "/torch/_inductor/cudagraph_trees.py")) return kGraphTrees;
  return has(path, "/torch/autograd/profiler.py") ? uint32_t{kProfiler} : 0;
}

uint32_t logFile(string_view path) {
  static Shape file(places, "file id");
  const uint32_t id = newNumber();
  file.write({id}, {}, path);
  return id * 8 + callerOf(path) * 2 + isUsers(path);
}

// It is not inlined, so that only a rare name takes this much of a signal handler's stack.
__attribute__((noinline)) uint32_t logFileAsUtf8(string_view characters, size_t width) {
  char path[1024];
  size_t length = 0;
  for (size_t at = 0; at < characters.size() && length + 4 <= sizeof path; at += width) {
    uint32_t point = 0;
    memcpy(&point, &characters[at], width);
    // Python keeps a byte that it could not decode as U+DC80 to U+DCFF.
    const bool isByte = point < 0x80 || (point >= 0xdc80 && point <= 0xdcff);
    int rest = isByte ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    path[length++] = static_cast<char>(isByte ? point : 0xff80 >> rest | point >> 6 * rest);
    while (rest--) path[length++] = static_cast<char>(0x80 | (point >> 6 * rest & 63));
  }
  return logFile({path, length});
}

}  // namespace

File fileNamed(uintptr_t name, const Layout& layout, Memory& memory) {
  // A str has its length, hash and state, and up to Python 3.11 one more pointer. Unless it is ASCII, 2 or 3 words
  // follow.
  const uintptr_t fields = name + layout.objectBytes;
  const bool isOld = layout.minorVersion < 12;
  const uint32_t state = memory.at<uint32_t>(fields + 16) >> (layout.copies ? 8 : 2);
  const size_t width = state & 7;
  const bool isCompact = state & 8, isAscii = state & 16;
  if (!width || width > 4) return {};
  const uintptr_t end = fields + (isOld ? 32 : 24) + (isAscii && isCompact ? 0 : isOld ? 24 : 16);
  const string_view characters = memory.bytes(isCompact ? end : memory.at(end), memory.at(fields) * width);
  if (characters.empty()) return {};

  const Key key = keyOf(characters) + width;
  uint32_t known = files.find(key);
  if (!known) files.remember(key, known = isAscii ? logFile(characters) : logFileAsUtf8(characters, width));
  return {known / 8, known % 2 == 1, known % 8 / 2};
}

}  // namespace recorder::python
