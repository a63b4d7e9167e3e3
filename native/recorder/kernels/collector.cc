#include "collector.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <numeric>
#include <utility>

#include "../log/log.h"
#include "footprint.h"
#include "modules.h"

namespace recorder::collector {
namespace {

constexpr useconds_t kBusyPauseMicros = 100, kIdlePauseMicros = 2000;

struct Flight {
  Mailbox* mailbox = nullptr;
  uint64_t launch = 0, module = 0;
  watch::Work work{};
  Footprint footprint;
};

struct State {
  // Launches take only the first lock, so they never wait while a large footprint is sorted.
  std::mutex ticketLock, readingLock;
  std::deque<uint32_t> freeTickets = std::deque<uint32_t>(kTickets);
  std::vector<Flight> flights = std::vector<Flight>(kTickets);
  std::vector<Mailbox*> mailboxes;
  std::atomic<uint32_t> expected{0};
  State() { std::iota(freeTickets.begin(), freeTickets.end(), 0); }
};
// It is never destroyed, since other threads go on while the program exits.
State& state = *new State;

// The caller holds `ticketLock`. The ticket may be free already, if the launch's context has ended meanwhile.
void freeTicket(uint32_t ticket) {
  if (!state.flights[ticket].mailbox) return;
  if (state.flights[ticket].launch) state.expected--;
  state.flights[ticket] = {};
  state.freeTickets.push_back(ticket);
}

void receive(const Message& message) {
  const uint32_t ticket = message.label >> kNodeBits;
  Flight& flight = state.flights[ticket];
  if (message.addressAndKind >> kKindInMessage != kSwept) return flight.footprint.add(message);
  const Outcome outcome{message.bytes == 0, message.firstRunBytes, message.lastRunBytes != 0};
  modules::noteCost(flight.module, outcome.micros);
  watch::resolve(flight.work, flight.footprint.finish(flight.launch, outcome));
  returnTicket(ticket);
}

// A thread of the program's does not wait for another that is reading.
void readMailboxes() {
  const std::unique_lock held(state.readingLock, std::try_to_lock);
  if (!held) return;
  for (Mailbox* mailbox : state.mailboxes) {
    for (uint32_t next = mailbox->read;; __atomic_store_n(&mailbox->read, ++next, __ATOMIC_RELEASE)) {
      const Message& message = mailbox->messages[next % kMessages];
      if (__atomic_load_n(&message.number, __ATOMIC_ACQUIRE) != next + 1) break;
      if (__atomic_load_n(&message.numberAgain, __ATOMIC_ACQUIRE) != next + 1) break;
      receive(message);
    }
  }
}

void* keepReading(void*) {
  for (;; usleep(state.expected ? kBusyPauseMicros : kIdlePauseMicros)) {
    watch::enterDriver();
    readMailboxes();
    watch::leaveDriver();
  }
}

// The program's signals are for its own threads, so this one starts with them blocked. The watch needs its faults
// and traps, since the heap may share a page with registered memory.
void startThread() {
  sigset_t all, programs;
  sigfillset(&all);
  for (const int signal : {SIGSEGV, SIGTRAP}) sigdelset(&all, signal);
  pthread_sigmask(SIG_SETMASK, &all, &programs);
  pthread_t thread;
  if (pthread_create(&thread, nullptr, keepReading, nullptr)) logTrouble("the recorder could not start its thread");
  pthread_sigmask(SIG_SETMASK, &programs, nullptr);
}

}  // namespace

void addMailbox(Mailbox& mailbox) {
  const std::lock_guard held(state.readingLock);
  static bool hasStarted = false;
  if (!std::exchange(hasStarted, true)) startThread();
  state.mailboxes.push_back(&mailbox);
}

void removeMailbox(Mailbox& mailbox) {
  const std::lock_guard held(state.readingLock);
  state.mailboxes.erase(std::find(state.mailboxes.begin(), state.mailboxes.end(), &mailbox));
  const std::lock_guard heldToo(state.ticketLock);
  for (uint32_t ticket = 0; ticket < kTickets; ticket++)
    if (state.flights[ticket].mailbox == &mailbox) freeTicket(ticket);
}

std::optional<uint32_t> takeTicket(Mailbox& mailbox) {
  const std::lock_guard held(state.ticketLock);
  if (state.freeTickets.empty()) return {};
  const uint32_t ticket = state.freeTickets.front();
  state.freeTickets.pop_front();
  state.flights[ticket].mailbox = &mailbox;
  return ticket;
}

void returnTicket(uint32_t ticket) {
  const std::lock_guard held(state.ticketLock);
  freeTicket(ticket);
}

void expect(uint32_t ticket, uint64_t launch, uint64_t module, watch::Work work) {
  const std::lock_guard held(state.ticketLock);
  if (!state.flights[ticket].mailbox) return;
  state.flights[ticket].launch = launch;
  state.flights[ticket].module = module;
  state.flights[ticket].work = work;
  state.expected++;
}

bool isIdle() { return !state.expected; }

void collect(std::chrono::microseconds patience) {
  if (!state.expected) return;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (readMailboxes(); state.expected && std::chrono::steady_clock::now() < deadline; readMailboxes()) sched_yield();
}

void awaitIdle(std::chrono::microseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (state.expected && !isForkOfRecorded() && std::chrono::steady_clock::now() < deadline) usleep(kBusyPauseMicros);
}

}  // namespace recorder::collector
