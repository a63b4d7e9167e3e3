#pragma once

#include "streams.h"

namespace nogpu {

struct EventCapture;

// One record of an event.
struct Record {
  Pending work;
  // When it happened, if the event keeps time.
  std::shared_ptr<double> seconds;
  uint64_t turn = 0;
};

struct Event {
  Handle handle;
  Context* context;
  bool keepsTime;
  bool isRecorded = false;
  Record latest;
  // Set if it was last recorded in a capture. The code in graphs/ manages it.
  std::shared_ptr<EventCapture> capture;
};

std::shared_ptr<Event> eventAt(Handle handle, Status otherwise = kInvalidHandle);

// The event now stands for this work.
void record(Event& event, const Pending& work);

}  // namespace nogpu
