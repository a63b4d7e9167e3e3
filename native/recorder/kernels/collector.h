// A thread that reads the sweepers' messages, and logs each launch's footprint once it is complete. A _ticket_ is the
// number that identifies a launch while it is in flight.
#pragma once

#include <chrono>
#include <optional>

#include "../gpu/shadow.h"
#include "../host/watch.h"

namespace recorder::collector {

void addMailbox(Mailbox& mailbox);
// Its context has gone, and with it the launches that were still to report.
void removeMailbox(Mailbox& mailbox);

// There is none if too many launches are in flight.
std::optional<uint32_t> takeTicket(Mailbox& mailbox);
// For a launch that did not happen.
void returnTicket(uint32_t ticket);
// Call it before the launch's sweeper is queued.
void expect(uint32_t ticket, uint64_t launch, uint64_t module, watch::Work work);

// Whether every measured launch has ended.
bool isIdle();

// Reads what has come, and waits this long at most for the rest.
void collect(std::chrono::microseconds patience = {});
// Leaves the reading to the thread. It takes no lock and no memory, so a signal handler may call it.
void awaitIdle(std::chrono::microseconds patience);

}  // namespace recorder::collector
