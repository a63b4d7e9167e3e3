// The files that a recorded process writes. src/recorder/log/reader.ts reads them.
//
//   file   = header entry* 0
//   header = "memtwin log 1\n", zeros up to byte 16, the errno that ended the log early (4 bytes), zeros up to byte 32
//   entry  = shape count number{count} length byte{length}          all but the bytes are LEB128
//
// A file describes itself. Shape 1 defines the next shape, from 2 on, by the text "action field field …". An entry's
// first numbers are its shape's fields, and the others are its tail.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "../spin-lock.h"

namespace recorder {

struct Numbers {
  const uint64_t* first = nullptr;
  size_t count = 0;
  Numbers() = default;
  Numbers(const uint64_t* start, size_t length) : first(start), count(length) {}
  template <class List>
  Numbers(const List& list) : first(list.data()), count(list.size()) {}
};

// It writes through a moving window of a shared mapping, so a killed process loses nothing. It takes no heap memory,
// and a signal handler may write to it unless `isWritingOnThisThread`.
class Log {
 public:
  // Gives 0, or an errno. Until then, and in a forked child, entries are dropped.
  int open(const char* path);
  static bool isWritingOnThisThread();

 private:
  friend class Shape;
  void append(uint32_t shape, Numbers fields, Numbers tail, std::string_view text);
  bool makeRoom(size_t bytes);

  SpinLock lock_;
  char path_[4096] = {};
  uint8_t* header_ = nullptr;
  uint8_t* window_ = nullptr;
  size_t windowStart_ = 0, windowBytes_ = 0, end_ = 0;
  uint32_t lastShape_ = 1;
};

// One sort of entry. `layout` is "action field field …", and must outlive it.
class Shape {
 public:
  constexpr Shape(Log& log, const char* layout) : log_(log), layout_(layout) {}
  void write(Numbers fields, Numbers tail = {}, std::string_view text = {});
  void write(std::initializer_list<uint64_t> fields, Numbers tail = {}, std::string_view text = {}) {
    write(Numbers(fields.begin(), fields.size()), tail, text);
  }

 private:
  Log& log_;
  const char* layout_;
  uint32_t id_ = 0;
};

// `calls` has what the program did, in order. `touches` has what its kernels and callbacks touched, which is known only
// later. `places` has its stacks and its kernels' names.
extern Log calls, touches, places;

// Opens all three as FOLDER/PID-TIME.calls and so on, and writes the entry `process`. Gives 0, or an errno.
int openLogs(const char* folder);

// Whether this is a fork of the process that opened them.
bool isForkOfRecorded();

// Says what the recorder could not do. The report shows it as a warning.
void logTrouble(std::string_view what);

// Threads count from 1, in the order in which they first ask.
uint32_t thisThread();

}  // namespace recorder
