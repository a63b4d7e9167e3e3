// The calls that hand the program's memory to the system. Each is reported by the name that the program's source has.
#include "transfer.h"

using preload::kDrains;
using preload::kFills;
using preload::Transfer;

// Every argument of these functions is passed in an integer register, so those that do not matter here are `long`.
// Passing more of them than a function takes does no harm.

#define MOVES_BUFFER(name, shownAs, direction)                                                \
  INTERPOSE(ssize_t, name, int file, const void* data, size_t size, long a, long b, long c) { \
    Transfer transfer(#shownAs, direction);                                                   \
    transfer.open(data, size);                                                                \
    return transfer.moved(REAL(name)(file, data, size, a, b, c), data, size);                 \
  }
MOVES_BUFFER(read, read, kFills)
MOVES_BUFFER(__read_chk, read, kFills)
MOVES_BUFFER(pread, pread, kFills)
MOVES_BUFFER(pread64, pread, kFills)
MOVES_BUFFER(__pread_chk, pread, kFills)
MOVES_BUFFER(__pread64_chk, pread, kFills)
MOVES_BUFFER(recv, recv, kFills)
MOVES_BUFFER(__recv_chk, recv, kFills)
MOVES_BUFFER(write, write, kDrains)
MOVES_BUFFER(pwrite, pwrite, kDrains)
MOVES_BUFFER(pwrite64, pwrite, kDrains)
MOVES_BUFFER(send, send, kDrains)

#define MOVES_PARTS(name, shownAs, direction)                                                       \
  INTERPOSE(ssize_t, name, int file, const iovec* parts, int count, long a, long b) {               \
    Transfer transfer(#shownAs, direction);                                                         \
    transfer.open(parts, static_cast<size_t>(count));                                               \
    return transfer.moved(REAL(name)(file, parts, count, a, b), parts, static_cast<size_t>(count)); \
  }
MOVES_PARTS(readv, readv, kFills)
MOVES_PARTS(preadv, preadv, kFills)
MOVES_PARTS(preadv64, preadv, kFills)
MOVES_PARTS(preadv2, preadv2, kFills)
MOVES_PARTS(preadv64v2, preadv2, kFills)
MOVES_PARTS(writev, writev, kDrains)
MOVES_PARTS(pwritev, pwritev, kDrains)
MOVES_PARTS(pwritev64, pwritev, kDrains)
MOVES_PARTS(pwritev2, pwritev2, kDrains)
MOVES_PARTS(pwritev64v2, pwritev2, kDrains)

#define MOVES_ADDRESSED(name, shownAs, direction, arguments, ...)                  \
  INTERPOSE(ssize_t, name, int file, const void* data, size_t size, __VA_ARGS__) { \
    Transfer transfer(#shownAs, direction);                                        \
    transfer.open(data, size);                                                     \
    transfer.openAside(peer, sizeof(sockaddr_storage));                            \
    if (direction == kFills) transfer.openAside(length, sizeof(socklen_t));        \
    return transfer.moved(REAL(name) arguments, data, size);                       \
  }
MOVES_ADDRESSED(sendto, sendto, kDrains, (file, data, size, flags, peer, length), int flags, void* peer, void* length)
MOVES_ADDRESSED(recvfrom, recvfrom, kFills, (file, data, size, flags, peer, length), int flags, void* peer,
                void* length)
MOVES_ADDRESSED(__recvfrom_chk, recvfrom, kFills, (file, data, size, room, flags, peer, length), size_t room, int flags,
                void* peer, void* length)

#define MOVES_MESSAGE(name, direction)                                   \
  INTERPOSE(ssize_t, name, int file, const msghdr* message, int flags) { \
    Transfer transfer(#name, direction);                                 \
    transfer.open(message);                                              \
    return transfer.moved(REAL(name)(file, message, flags), message);    \
  }
MOVES_MESSAGE(recvmsg, kFills)
MOVES_MESSAGE(sendmsg, kDrains)

#define MOVES_MESSAGES(name, direction)                                                  \
  INTERPOSE(int, name, int file, mmsghdr* messages, unsigned count, int flags, long a) { \
    Transfer transfer(#name, direction);                                                 \
    transfer.openAside(messages, count * sizeof *messages);                              \
    for (unsigned index = 0; messages && index < count && index < IOV_MAX; index++)      \
      transfer.open(&messages[index].msg_hdr);                                           \
    const int done = REAL(name)(file, messages, count, flags, a);                        \
    for (int index = 0; index < done; index++)                                           \
      transfer.moved(messages[index].msg_len, &messages[index].msg_hdr);                 \
    return done;                                                                         \
  }
MOVES_MESSAGES(recvmmsg, kFills)
MOVES_MESSAGES(sendmmsg, kDrains)

#define MOVES_ITEMS(name, shownAs, direction, arguments, ...)              \
  INTERPOSE(size_t, name, const void* data, __VA_ARGS__) {                 \
    Transfer transfer(#shownAs, direction);                                \
    transfer.open(data, size * count);                                     \
    transfer.open(stream);                                                 \
    const size_t done = REAL(name) arguments;                              \
    transfer.moved(static_cast<ssize_t>(done * size), data, size * count); \
    return done;                                                           \
  }
#define MOVES_STREAM(name, shownAs, direction) \
  MOVES_ITEMS(name, shownAs, direction, (data, size, count, stream), size_t size, size_t count, FILE* stream)
#define FILLS_CHECKED(name)                                                                                   \
  MOVES_ITEMS(name, fread, kFills, (data, room, size, count, stream), size_t room, size_t size, size_t count, \
              FILE* stream)
MOVES_STREAM(fread, fread, kFills)
MOVES_STREAM(fread_unlocked, fread, kFills)
MOVES_STREAM(fwrite, fwrite, kDrains)
MOVES_STREAM(fwrite_unlocked, fwrite, kDrains)
FILLS_CHECKED(__fread_chk)
FILLS_CHECKED(__fread_unlocked_chk)

INTERPOSE(ssize_t, getrandom, void* data, size_t size, unsigned flags) {
  Transfer transfer("getrandom", kFills);
  transfer.open(data, size);
  return transfer.moved(REAL(getrandom)(data, size, flags), data, size);
}

INTERPOSE(int, getentropy, void* data, size_t size) {
  Transfer transfer("getentropy", kFills);
  transfer.open(data, size);
  const int result = REAL(getentropy)(data, size);
  transfer.moved(result ? 0 : static_cast<ssize_t>(size), data, size);
  return result;
}

// These calls seldom block, but may follow pointers to anywhere in the heap, as the driver's ioctls do. So every page
// that registered memory shares with other data is opened while they run.
#define REACHES_HEAP(name)                                          \
  INTERPOSE(long, name, long a, long b, long c, long d, long e) {   \
    const preload::MemoryHooks* const hooks = memtwinHooks1.memory; \
    const bool isOpened = hooks && hooks->letSharedPagesBe(true);   \
    const long result = REAL(name)(a, b, c, d, e);                  \
    if (isOpened) hooks->letSharedPagesBe(false);                   \
    return result;                                                  \
  }
REACHES_HEAP(ioctl)
REACHES_HEAP(open)
REACHES_HEAP(open64)
REACHES_HEAP(openat)
REACHES_HEAP(openat64)
REACHES_HEAP(fopen)
REACHES_HEAP(fopen64)
REACHES_HEAP(fflush)
REACHES_HEAP(fclose)

INTERPOSE(int, mprotect, void* start, size_t bytes, int protection) {
  const int result = REAL(mprotect)(start, bytes, protection);
  const preload::MemoryHooks* const hooks = memtwinHooks1.memory;
  if (hooks && result == 0) hooks->noteProtection(start, bytes, protection);
  return result;
}
