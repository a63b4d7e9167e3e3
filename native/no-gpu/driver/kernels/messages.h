// Talks to the `check` process. src/recorder/modules/messages.ts describes the messages.
#pragma once

#include <cstring>

#include "images.h"

namespace nogpu {

// Why a module was not read.
struct Unread {
  Status status;
  std::string cause;
};

// Gives the reply, or throws Unread. Call it without the lock.
std::string askToRead(const Parts& parts);

inline void appendNumber(std::string& message, uint64_t number) {
  message.append(reinterpret_cast<const char*>(&number), sizeof number);
}

class MessageReader {
 public:
  explicit MessageReader(std::string_view message) : rest_(message) {}

  uint64_t number() {
    uint64_t value;
    memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view text() { return take(number()); }

 private:
  std::string_view take(uint64_t bytes) {
    require(bytes <= rest_.size(), kInvalidImage);
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace nogpu
