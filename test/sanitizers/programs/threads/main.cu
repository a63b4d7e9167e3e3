// Eight threads on two GPUs go through the exercises, each starting at another one.
// With the argument "overrun" or "race", it then makes a mistake that shows whether the libraries are sanitized.
#include <atomic>
#include <iterator>
#include <string>
#include <thread>

#include "through-driver.h"
#include "through-runtime.h"

constexpr int kThreads = 8, kDevices = 2, kRounds = 10;
constexpr Exercise kExercises[] = {
    through_driver::launch,           through_runtime::pinnedMemory, through_driver::ownContext,
    through_runtime::managedMemory,   through_driver::ownPool,       through_runtime::graph,
    through_driver::registeredMemory, through_driver::virtualMemory,
};

std::atomic<int> started;

void work(int thread) {
  // The first calls, which start the driver, come at once too.
  for (started++; started < kThreads;) std::this_thread::yield();
  OK(cudaSetDevice(thread % kDevices));
  for (size_t step = 0; step < kRounds * std::size(kExercises); step++)
    kExercises[(thread + step) % std::size(kExercises)](thread % kDevices, 1 + thread + kThreads * step);
}

int main(int count, char** arguments) {
  const std::string mistake = count > 1 ? arguments[1] : "";
  if (!mistake.empty()) {
    // The stand-in itself stores to `target`, so only a sanitized library can report it.
    int* const version = new int;
    int* const target = mistake == "overrun" ? version + 1 : version;
    std::thread other([=] { cuDriverGetVersion(target); });
    *version = 0;
    other.join();
    return 0;
  }
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kThreads; thread++) threads.emplace_back(work, thread);
  for (auto& thread : threads) thread.join();
  puts("done");
}
