#ifndef JFRW_SAMPLERS_ALLOC_LIVE_EVENTS_H_
#define JFRW_SAMPLERS_ALLOC_LIVE_EVENTS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/owned_thread.h"

namespace jfrw::internal {

// A sampled object that has not been freed.
struct LiveObject {
  uint64_t id;
  uint64_t size;
  double weight;         // The live bytes that it stands for.
  int64_t allocated_at;  // In ticks.
  int32_t array_length;
  uint32_t stack_bytes;  // About what `stack` takes, with those that share it.
  std::string class_name;
  OwnedThread thread;
  RetainedStack stack;
};

// Writes a live object as two events. Mission Control and `jfr view` read only
// jdk.OldObjectSample, which has the real size. async-profiler's converter and
// Grafana read only profiler.LiveObject, which has the weight.
class LiveEvents {
 public:
  // Once, before the rest.
  absl::Status Declare(Recorder& recorder);

  // Every object of one snapshot has the same `now` and `live_bytes`.
  void Write(const LiveObject& object, int64_t now,
             uint64_t live_bytes) const noexcept;

 private:
  DynamicEvent old_object_;
  DynamicEvent live_object_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_LIVE_EVENTS_H_
