#ifndef JFRW_RECORDER_WRITER_OWN_EVENTS_H_
#define JFRW_RECORDER_WRITER_OWN_EVENTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "recorder/catalog.h"
#include "recorder/options.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// The events that a recording holds about itself: what it is, its clock, its
// settings and what it lost. They bypass the lanes, so they are never lost.
class OwnEvents {
 public:
  // Takes a thread record and an event record.
  using Consumer = absl::FunctionRef<void(std::span<const uint64_t>)>;

  OwnEvents(Catalog& catalog, const Lanes& lanes)
      : catalog_(catalog), lanes_(lanes) {}

  // Call these two once, before the rest, which is for the writer only.
  absl::Status Declare(const RecorderOptions& options, const SinkTraits& sink,
                       int64_t start_epoch_nanos);
  absl::Status DescribeClock(std::string_view name);

  // Makes Describe() start from the beginning.
  void BeginChunk() { settings_version_ = described_ = 0; }

  // Whether Describe() has any event to emit.
  bool HasPendingEvents();

  // Emits the settings and repeated events that this chunk lacks.
  void Describe(Consumer consume);

  // Emits the losses since the last call.
  void ReportLosses(Consumer consume);

  // The records that say why the output has started again.
  std::vector<uint64_t> OutputLoss(std::string_view reason,
                                   uint64_t events) const;

 private:
  Catalog& catalog_;
  const Lanes& lanes_;
  const EventGate* setting_ = nullptr;
  const EventGate* data_loss_ = nullptr;
  const EventGate* events_lost_ = nullptr;
  const EventGate* output_lost_ = nullptr;
  const EventGate* clock_ = nullptr;

  uint64_t settings_version_ = 0;
  std::vector<const std::vector<uint64_t>*> every_chunk_;
  size_t described_ = 0;

  std::vector<const DeclaredEvent*> types_;
  std::vector<uint64_t> reported_events_;  // For each type.
  uint64_t reported_bytes_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_OWN_EVENTS_H_
