#include "log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <mutex>

namespace recorder {

Log calls, touches, places;

namespace {

constexpr char kMagic[] = "memtwin log 1\n";
constexpr size_t kErrorOffset = 16, kHeaderBytes = 32, kPageBytes = 4096;
constexpr size_t kLeastWindowBytes = 64 << 10, kMostWindowBytes = 4 << 20;
constexpr size_t kMostBytesOfNumber = 10;
constexpr uint32_t kDefinition = 1;

SIGNAL_SAFE_THREAD_LOCAL bool isWriting = false;
volatile bool* isParent = nullptr;

void setWriting(bool value) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  isWriting = value;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// A forked child shares its parent's mapping of the logs, and may write before our pthread_atfork handler has run, if
// it runs at all. So where it can, the system clears the flag (MADV_WIPEONFORK).
int markAsParent() {
  void* page = mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return errno;
  madvise(page, kPageBytes, MADV_WIPEONFORK);
  *static_cast<bool*>(page) = true;
  isParent = static_cast<bool*>(page);
  return pthread_atfork(nullptr, nullptr, [] { *isParent = false; });
}

uint8_t* putNumber(uint8_t* at, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<uint8_t>(number | 0x80);
  *at++ = static_cast<uint8_t>(number);
  return at;
}

// Gives null, with errno set, if it fails. The file is opened each time, since a program may close descriptors that it
// does not know. The disk's blocks are taken at once, since a store to a mapping on a full disk would be a crash.
uint8_t* mapPart(const char* path, size_t start, size_t bytes) {
  rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && start + bytes > limit.rlim_cur) return errno = EFBIG, nullptr;
  const int file = ::open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return nullptr;
  int error = posix_fallocate(file, static_cast<off_t>(start), static_cast<off_t>(bytes));
  void* part = MAP_FAILED;
  if (!error) part = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(start));
  if (!error) error = errno;
  close(file);
  return part == MAP_FAILED ? (errno = error, nullptr) : static_cast<uint8_t*>(part);
}

}  // namespace

int Log::open(const char* path) {
  snprintf(path_, sizeof path_, "%s", path);
  if (!(header_ = mapPart(path, 0, kPageBytes))) return errno;
  memcpy(header_, kMagic, sizeof kMagic);
  end_ = kHeaderBytes;
  return 0;
}

bool isForkOfRecorded() { return isParent && !*isParent; }

bool Log::isWritingOnThisThread() { return isWriting; }

bool Log::makeRoom(size_t bytes) {
  if (!header_) return false;
  if (end_ + bytes <= windowStart_ + windowBytes_) return true;
  const int programsErrno = errno;
  if (window_) munmap(window_, windowBytes_);
  windowStart_ = end_ / kPageBytes * kPageBytes;
  windowBytes_ = std::clamp(windowStart_, kLeastWindowBytes, kMostWindowBytes) + (bytes / kPageBytes + 1) * kPageBytes;
  if (!(window_ = mapPart(path_, windowStart_, windowBytes_))) {
    const int32_t error = errno;
    memcpy(header_ + kErrorOffset, &error, sizeof error);
    header_ = nullptr;
  }
  errno = programsErrno;
  return window_;
}

void Log::append(uint32_t shape, Numbers fields, Numbers tail, std::string_view text) {
  if (!makeRoom((fields.count + tail.count + 4) * kMostBytesOfNumber + text.size())) return;
  uint8_t* const start = window_ + (end_ - windowStart_);
  uint8_t opening[kMostBytesOfNumber];
  uint8_t* at = std::copy(opening + 1, putNumber(opening, shape), start + 1);
  at = putNumber(at, fields.count + tail.count);
  for (const Numbers& list : {fields, tail})
    for (size_t index = 0; index < list.count; index++) at = putNumber(at, list.first[index]);
  at = std::copy(text.begin(), text.end(), putNumber(at, text.size()));
  // The first byte is stored last, so that a process that is killed here leaves no partial entry.
  __atomic_store_n(start, opening[0], __ATOMIC_RELEASE);
  end_ += static_cast<size_t>(at - start);
}

void Shape::write(Numbers fields, Numbers tail, std::string_view text) {
  if (isForkOfRecorded()) return;
  setWriting(true);
  {
    const std::lock_guard held(log_.lock_);
    if (!id_ && log_.header_) {
      log_.append(kDefinition, {}, {}, layout_);
      id_ = ++log_.lastShape_;
    }
    log_.append(id_, fields, tail, text);
  }
  setWriting(false);
}

int openLogs(const char* folder) {
  if (const int error = markAsParent()) return error;
  // The time tells apart the programs that one process runs in turn, and puts the processes in order.
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const unsigned long long micros = now.tv_sec * 1000000ull + now.tv_nsec / 1000;
  for (const auto& [log, ending] : {std::pair{&calls, "calls"}, {&touches, "touches"}, {&places, "places"}}) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d-%llu.%s", folder, getpid(), micros, ending);
    if (const int error = log->open(path)) return error;
  }

  char command[1024];
  const int file = ::open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  const ssize_t length = std::max<ssize_t>(read(file, command, sizeof command), 0);
  close(file);
  static Shape process(calls, "process id parent");
  process.write({static_cast<uint64_t>(getpid()), static_cast<uint64_t>(getppid())}, {},
                {command, static_cast<size_t>(length)});
  return 0;
}

void logTrouble(std::string_view what) {
  static Shape trouble(calls, "trouble thread");
  trouble.write({thisThread()}, {}, what);
}

uint32_t thisThread() {
  static std::atomic<uint32_t> last{0};
  static SIGNAL_SAFE_THREAD_LOCAL uint32_t number = 0;
  return number ? number : number = ++last;
}

}  // namespace recorder
