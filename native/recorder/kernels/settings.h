// The environment as the recorder found it. The program may change its own later, from any thread.
#pragma once

#include <cstdlib>
#include <cstring>

namespace recorder::settings {

inline const char* copyOfVariable(const char* name) {
  const char* value = getenv(name);
  return value ? strdup(value) : nullptr;
}

// The paths of the device code, or null.
inline const char* const patches = copyOfVariable("MEMTWIN_PATCHES");
inline const char* const sweeper = copyOfVariable("MEMTWIN_SWEEPER");
inline const bool measuresAll = getenv("MEMTWIN_MEASURE_ALL");
// False on the stand-in for the driver.
inline bool kernelsRun = true;

}  // namespace recorder::settings
