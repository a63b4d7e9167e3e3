#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace recorder {

// A program runs on whether or not the recorder starts. `check` learns of a failure from this file.
inline void reportFailureToStart(const char* cause) {
  fprintf(stderr, "memtwin: the recorder did not start in process %d: %s\n", getpid(), cause);
  const char* folder = getenv("MEMTWIN_LOG_FOLDER");
  if (FILE* file = folder ? fopen((folder + ('/' + std::to_string(getpid())) + ".failed").c_str(), "w") : nullptr) {
    fputs(cause, file);
    fclose(file);
  }
}

}  // namespace recorder
