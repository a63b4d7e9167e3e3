// One call that moves bytes between the program's memory and the system. Its buffers are open while this lives.
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "interpose.h"

namespace preload {

// What the call does to memory: `read` fills it, and `write` drains it.
enum Direction : bool { kDrains, kFills };

class Transfer {
 public:
  Transfer(const char* function, Direction direction) : function_(function), direction_(direction) {}
  Transfer(const Transfer&) = delete;
  ~Transfer() {
    if (opened_) hooks_->close(opened_);
  }

  void open(const void* start, size_t bytes) {
    if (hooks_) hooks_->open(&opened_, start, bytes, direction_);
  }

  void open(const iovec* parts, size_t count) {
    if (!hooks_ || !parts || count > IOV_MAX) return;
    openAside(parts, count * sizeof *parts);
    for (size_t index = 0; index < count; index++) open(parts[index].iov_base, parts[index].iov_len);
  }

  void open(const msghdr* message) {
    if (!hooks_ || !message) return;
    openAside(message, sizeof *message);
    openAside(message->msg_name, message->msg_namelen);
    openAside(message->msg_control, message->msg_controllen);
    open(message->msg_iov, message->msg_iovlen);
  }

  void open(const FILE* stream) {
    if (!hooks_) return;
    openAside(stream, sizeof *stream);
    openAside(stream->_IO_buf_base, static_cast<size_t>(stream->_IO_buf_end - stream->_IO_buf_base));
  }

  // Opens memory that the call needs beside its data, such as an address or a header.
  void openAside(const void* start, size_t bytes) {
    if (hooks_ && start) hooks_->open(&opened_, start, bytes, true);
  }

  // Tells the recorder how far the call got. A datagram's length may be more than there was room for.
  ssize_t moved(ssize_t bytes, const iovec* parts, size_t count) const {
    if (!opened_ || bytes <= 0) return bytes;
    const int callsErrno = errno;
    size_t left = static_cast<size_t>(bytes);
    for (const iovec* part = parts; left && part != parts + count; part++) {
      const size_t here = left < part->iov_len ? left : part->iov_len;
      hooks_->note(function_, part->iov_base, here, direction_);
      left -= here;
    }
    errno = callsErrno;
    return bytes;
  }

  ssize_t moved(ssize_t bytes, const void* start, size_t room) const {
    const iovec whole{const_cast<void*>(start), room};
    return moved(bytes, &whole, 1);
  }

  ssize_t moved(ssize_t bytes, const msghdr* message) const {
    return bytes > 0 ? moved(bytes, message->msg_iov, message->msg_iovlen) : bytes;
  }

 private:
  const MemoryHooks* const hooks_ = memtwinHooks1.memory;
  const char* const function_;
  const Direction direction_;
  void* opened_ = nullptr;
};

}  // namespace preload
