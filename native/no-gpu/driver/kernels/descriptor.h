#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>

namespace nogpu {

// An open file or socket, or -1.
struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  // Appends what comes, until the end or until there are more than `mostBytes`. Gives false after an error.
  bool readAll(std::string& bytes, size_t mostBytes) const {
    char chunk[8192];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(number, chunk, sizeof chunk))) > 0 && bytes.size() <= mostBytes)
      bytes.append(chunk, count);
    return count >= 0;
  }

  const int number;
};

}  // namespace nogpu
