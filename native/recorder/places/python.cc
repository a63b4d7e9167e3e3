#include "python.h"

#include <dlfcn.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "../log/log.h"
#include "numbering.h"
#include "python-files.h"
#include "python-layout.h"
#include "python-lines.h"

namespace recorder::python {
namespace {

constexpr int kMostFrames = 1000;
// A frame whose `owner` is at least this only marks where C entered the interpreter.
constexpr uint8_t kOwnedByInterpreter = 3;

Layout layout;
// Null unless the layout is known.
int (*isInitialized)();
uintptr_t (*thisThreadsState)();
uintptr_t codeType;
Numbering<1 << 16> lines;

template <class Function>
bool find(Function*& function, const char* name) {
  return (function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name)));
}

// As in python, python3.12 or platform-python3.6.
bool isProgramNamedPython() {
  char path[4096] = {};
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return false;
  const char* name = strrchr(path, '/') + 1;
  return strncmp(name, "python", 6) == 0 || strncmp(name, "platform-python", 15) == 0;
}

// Python says that it is no longer initialized before it frees the threads' states. So what was read from one counts
// only if Python is initialized afterwards. It never frees the frames of a thread that still runs.
uintptr_t innermostFrame(Memory& memory) {
  const uintptr_t state = isInitialized && isInitialized() ? thisThreadsState() : 0;
  uintptr_t frame = state ? memory.at(state + layout.frame) : 0;
  const bool hasCFrame = layout.minorVersion == 11 || layout.minorVersion == 12;
  if (frame && hasCFrame && isInitialized()) frame = memory.at(frame + layout.frameInCFrame);
  return frame && isInitialized() ? frame : 0;
}

// 0 for a frame of the interpreter's own making.
uintptr_t codeOf(uintptr_t frame, Memory& memory) {
  if (layout.owner && memory.at<uint8_t>(frame + layout.owner) >= kOwnedByInterpreter) return 0;
  // 3.14 keeps flags in the low bits.
  const uintptr_t code = memory.at(frame + layout.code) & ~uintptr_t{3};
  const bool isCode = code && memory.at(code + layout.objectBytes - sizeof(void*)) == codeType;
  return isCode && memory.at<int>(code + layout.firstLine) > 0 ? code : 0;
}

int64_t offsetInCode(uintptr_t frame, uintptr_t code, Memory& memory) {
  if (!layout.bytecode) return memory.at<int>(frame + layout.instruction) * (layout.minorVersion == 10 ? 2 : 1);
  uintptr_t bytecode = code + layout.bytecode;
  // The list's first word is its length.
  if (const int index = layout.copies ? memory.at<int>(frame + layout.copyIndex) : 0)
    bytecode = memory.at(memory.at(code + layout.copies) + (1 + index) * sizeof(void*));
  return static_cast<int64_t>(memory.at(frame + layout.instruction) - bytecode);
}

uint32_t placeOf(uintptr_t frame, uint32_t file, Memory& memory) {
  const uintptr_t code = codeOf(frame, memory);
  // A bytes has its length, its hash and then its contents.
  const uintptr_t fields = memory.at(code + layout.lineTable) + layout.objectBytes;
  const std::string_view table = memory.bytes(fields + 16, memory.at(fields));
  if (table.empty() && layout.minorVersion > 9) return 0;
  const int firstLine = memory.at<int>(code + layout.firstLine);
  const int64_t offset = offsetInCode(frame, code, memory);

  // To hash the table is ten times as fast as to decode it.
  const uint64_t identity[] = {file, keyOf(table), static_cast<uint64_t>(firstLine), static_cast<uint64_t>(offset)};
  const Key key = keyOf(identity, std::size(identity));
  if (const uint32_t known = lines.find(key)) return known;
  static Shape line(places, "line id file line");
  const uint32_t place = newNumber();
  line.write({place, file, static_cast<uint32_t>(lineAt(layout.minorVersion, table, firstLine, offset))});
  lines.remember(key, place);
  return place;
}

}  // namespace

bool start() {
  const char* (*versionText)();
  if (!find(versionText, "Py_GetVersion")) return false;
  const bool isInterpreter = isProgramNamedPython();
  static Shape interpreter(places, "python"), unknown(places, "unknownPython");
  if (isInterpreter) interpreter.write({});

  const char* version = versionText();
  int minorVersion = 0;
  if (strncmp(version, "3.", 2) == 0) std::from_chars(version + 2, version + strlen(version), minorVersion);
  const std::optional<Layout> known = findLayout(minorVersion);
  codeType = reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, "PyCode_Type"));
  if (known && find(thisThreadsState, "PyGILState_GetThisThreadState") && find(isInitialized, "Py_IsInitialized")) {
    layout = *known;
  } else if (isInterpreter) {
    unknown.write({}, {}, {version, strcspn(version, " ")});
  }
  return isInterpreter;
}

uint32_t callers(Memory& memory) {
  uint32_t all = 0;
  uintptr_t frame = innermostFrame(memory);
  for (int depth = 0; frame && depth < kMostFrames; depth++, frame = memory.at(frame + layout.caller))
    if (const uintptr_t code = codeOf(frame, memory)) all |= fileNamed(memory.at(code + layout.file), layout, memory).caller;
  return all;
}

Line currentLine(Memory& memory) {
  uintptr_t chosen = 0, lastName = 0;
  File file;
  uintptr_t frame = innermostFrame(memory);
  for (int depth = 0; frame && depth < kMostFrames; depth++, frame = memory.at(frame + layout.caller)) {
    const uintptr_t code = codeOf(frame, memory);
    const uintptr_t name = code ? memory.at(code + layout.file) : 0;
    if (!name || name == lastName) continue;
    const File next = fileNamed(lastName = name, layout, memory);
    if (next.id && (next.isUsers || !chosen)) chosen = frame, file = next;
    if (file.isUsers) break;
  }
  const uint32_t place = chosen ? placeOf(chosen, file.id, memory) : 0;
  return {place, place && file.isUsers};
}

}  // namespace recorder::python
