// Marks the time that a thread spends in the driver's code or the recorder's, whose accesses are not the program's.
#pragma once

#include "watch.h"

namespace recorder::watch {

struct DriverScope {
  DriverScope() { enterDriver(); }
  ~DriverScope() { leaveDriver(); }
  DriverScope(const DriverScope&) = delete;
};

// The program's code, called from inside the driver's.
class ProgramScope {
 public:
  ProgramScope();
  ~ProgramScope();
  ProgramScope(const ProgramScope&) = delete;

 private:
  int depth_;
};

bool isInDriver();

// Opens the pages from here on, until the thread leaves the driver. Call it under the lock.
void openForDriver(uint64_t address);

}  // namespace recorder::watch
