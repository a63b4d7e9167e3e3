#include "messages.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "descriptor.h"

namespace nogpu {
namespace {

void requireOfSystem(bool isMet) {
  if (!isMet) throw Unread{kOperatingSystem, std::string("memtwin check cannot be reached: ") + strerror(errno)};
}

void connectTo(const Descriptor& connection, const char* folderPath) {
  // A socket's path may have only 107 bytes, and this one is short wherever the folder is.
  const Descriptor folder(open(folderPath, O_PATH | O_DIRECTORY | O_CLOEXEC));
  requireOfSystem(folder.number >= 0);
  sockaddr_un address = {AF_UNIX, {}};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/modules.socket", folder.number);
  const auto* general = reinterpret_cast<const sockaddr*>(&address);
  requireOfSystem(TEMP_FAILURE_RETRY(connect(connection.number, general, sizeof address)) == 0);
}

void sendAll(const Descriptor& connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(connection.number, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0 && errno == EFAULT) throw Unread{kInvalidImage, "it is shorter than its header says"};
    requireOfSystem(sent >= 0);
    bytes.remove_prefix(sent);
  }
}

void sendNumber(const Descriptor& connection, uint64_t number) {
  sendAll(connection, {reinterpret_cast<const char*>(&number), sizeof number});
}

}  // namespace

std::string askToRead(const Parts& parts) {
  uint64_t bytes = sizeof(uint64_t);
  for (const std::string_view part : parts) {
    if (part.size() > kMostImageBytes || (bytes += sizeof(uint64_t) + part.size()) > kMostImageBytes)
      throw Unread{kInvalidImage, "it has more than 1 GiB"};
  }
  const char* folder = getenv("MEMTWIN_LOG_FOLDER");
  if (!folder) throw Unread{kNotSupported, "the program does not run under memtwin check --no-gpu"};

  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  requireOfSystem(connection.number >= 0);
  connectTo(connection, folder);
  sendNumber(connection, bytes);
  sendNumber(connection, parts.size());
  for (const std::string_view part : parts) {
    sendNumber(connection, part.size());
    sendAll(connection, part);
  }
  std::string reply;
  requireOfSystem(connection.readAll(reply, SIZE_MAX));
  if (reply.size() < sizeof(uint64_t) || MessageReader(reply).number() != reply.size() - sizeof(uint64_t))
    throw Unread{kOperatingSystem, "memtwin check ended before it had replied"};
  return reply.erase(0, sizeof(uint64_t));
}

}  // namespace nogpu
