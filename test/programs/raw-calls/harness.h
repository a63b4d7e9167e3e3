// One program of raw calls, mistakes included, that prints each result. It judges nothing: what it printed on a GPU is
// in test/fixtures/raw-calls, and the stand-ins must print the same. So nothing here may depend on a kernel's result,
// on timing, on an address, or on the model of the card.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <thread>

bool addSection(const char* file, const char* name, void (*run)());

// Each runs in a process of its own, in which nothing has called CUDA yet.
#define SECTION(name)                                                   \
  static void name();                                                   \
  static const bool name##_isAdded = addSection(__FILE__, #name, name); \
  static void name()

// Prints an expression and its value, which is a call's error code or any other whole number.
#define SAY(...) printf("%s -> %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
// For a call that only sets the scene.
#define MUST(...) require(__VA_ARGS__, #__VA_ARGS__)
void require(int status, const char* call);

// Prints a hash of the bytes, and the first few.
void sayBytes(const char* what, const void* host, size_t bytes);
// It waits for the current context first.
void sayDeviceBytes(const char* what, CUdeviceptr address, size_t bytes);

// Makes the first GPU's primary context current.
CUcontext start();
CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUevent newEvent(unsigned flags = CU_EVENT_DISABLE_TIMING);
// Byte i of each holds seed + 7 × i, cut to 8 bits.
CUdeviceptr deviceBytes(size_t bytes, int seed = 1);
unsigned char* pinnedBytes(size_t bytes, int seed = 1);
unsigned char* pageableBytes(size_t bytes, int seed = 1);

inline CUdeviceptr addressOf(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }

// Holds up a stream, with a host function, until it is opened.
class Gate {
 public:
  explicit Gate(CUstream stream);
  void open() { *isOpen_ = true; }
  ~Gate() { open(); }

 private:
  std::atomic<bool>* isOpen_ = new std::atomic<bool>(false);
};
