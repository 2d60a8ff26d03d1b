#include "samplers/alloc/native_memory_sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/alloc/intervals.h"

namespace jfrw::internal {
namespace {

using std::memory_order_acquire;
using std::memory_order_relaxed;
using std::memory_order_release;

// A block is in one of this many slots from the one that its hash picks.
constexpr size_t kProbes = 48;
constexpr size_t kSlotBytes = sizeof(uint64_t) + sizeof(int64_t);

size_t TableBytes(size_t memory_limit) {
  return std::bit_floor(memory_limit / 32);
}

// async-profiler's converter reads the fields by position.
EventType BlockEvent(const char* name, const char* label) {
  return {
      .name = name,
      .label = label,
      .category = {"Java Virtual Machine", "Native Memory"},
      .fields = {EventThreadField(),
                 StackTraceField(),
                 {"address", FieldKind::kUint64, "Address", Unit::kAddress}}};
}

}  // namespace

size_t NativeMemorySampler::PlannedMemory(size_t memory_limit) {
  return TableBytes(memory_limit) + sizeof(NativeMemorySampler);
}

absl::StatusOr<std::shared_ptr<NativeMemorySampler>> NativeMemorySampler::Start(
    Recorder& recorder, uint64_t interval, AddressFilter* filter) {
  JFRW_ASSIGN_OR_RETURN(
      Mapping table, Mapping::Anonymous(TableBytes(recorder.memory_limit())));
  std::shared_ptr<NativeMemorySampler> sampler(
      new NativeMemorySampler(recorder, interval, std::move(table), filter));
  JFRW_RETURN_IF_ERROR(sampler->Prepare());
  return sampler;
}

NativeMemorySampler::NativeMemorySampler(Recorder& recorder, uint64_t interval,
                                         Mapping table, AddressFilter* filter)
    : recorder_(recorder),
      interval_(std::max<uint64_t>(interval, 1)),
      table_(std::move(table)),
      slot_count_(table_.size() / kSlotBytes),
      account_(recorder.memory(), "sampled native blocks", 0),
      filter_(filter != nullptr ? *filter : own_filter_) {}

absl::Status NativeMemorySampler::Prepare() {
  JFRW_RETURN_IF_ERROR(account_.Reserve(table_.size() + sizeof *this));
  EventType allocation = BlockEvent("profiler.Malloc", "Native Allocation");
  allocation.fields.push_back(
      {"size", FieldKind::kUint64, "Sample Weight", Unit::kBytes});
  JFRW_ASSIGN_OR_RETURN(malloc_, recorder_.DeclareDynamic(allocation));
  JFRW_ASSIGN_OR_RETURN(free_, recorder_.DeclareDynamic(BlockEvent(
                                   "profiler.Free", "Native Release")));
  JFRW_ASSIGN_OR_RETURN(
      on_flush_, recorder_.OnFlush([this](FlushReason) { WriteUnwritten(); }));
  return absl::OkStatus();
}

// From a quarter full, it doubles with each further 128th of the table.
uint64_t NativeMemorySampler::PresentInterval() const noexcept {
  const size_t occupied = occupied_.load(memory_order_relaxed);
  if (occupied <= slot_count_ / 4) return interval_;
  const size_t doublings = (occupied - slot_count_ / 4) / (slot_count_ / 128);
  return interval_ << std::min<size_t>(doublings,
                                       std::countl_zero(interval_) - 8);
}

uint64_t NativeMemorySampler::Weigh(AllocationCounter& counter,
                                    size_t size) const noexcept {
  if (!is_stopped_.load(memory_order_relaxed))
    return Intervals::Weigh(counter, size, PresentInterval());
  Intervals::Skip(counter, interval_);
  return 0;
}

std::optional<size_t> NativeMemorySampler::Exchange(uint64_t address,
                                                    uint64_t from,
                                                    uint64_t to) noexcept {
  // Not the filter's hash, whose collisions lead here.
  const size_t first = NextRandom(address);
  for (size_t i = 0; i < kProbes; ++i) {
    const size_t slot = (first + i) & (slot_count_ - 1);
    uint64_t seen = AddressAt(slot).load(memory_order_relaxed);
    if (seen == from && AddressAt(slot).compare_exchange_strong(seen, to))
      return slot;
  }
  return std::nullopt;
}

void NativeMemorySampler::Record(const void* block, uint64_t weight,
                                 const CommitOptions& options) noexcept {
  if (is_stopped_.load(memory_order_relaxed)) return;
  const auto address = reinterpret_cast<uintptr_t>(block);
  // It was freed in a way that the host does not see.
  if (filter_.MayContain(address)) Free(block, options.thread);
  const std::optional<size_t> slot = Exchange(address, 0, address);
  if (!slot) return CountLost(1);
  occupied_.fetch_add(1, memory_order_relaxed);
  filter_.Add(address);
  if (malloc_.CommitWith(options, {address, weight}) != CommitResult::kRecorded)
    return Vacate(*slot, address);
  samples_.fetch_add(1, memory_order_relaxed);
  bytes_.fetch_add(weight, memory_order_relaxed);
}

void NativeMemorySampler::Vacate(size_t slot, uint64_t address) noexcept {
  filter_.Remove(address);
  occupied_.fetch_sub(1, memory_order_relaxed);
  AddressAt(slot).store(0, memory_order_release);
}

std::optional<NativeMemorySampler::Release> NativeMemorySampler::BeginFree(
    const void* block) noexcept {
  if (block == nullptr || is_stopped_.load(memory_order_relaxed))
    return std::nullopt;
  const auto address = reinterpret_cast<uintptr_t>(block);
  const std::optional<size_t> slot =
      Exchange(address, address, address | kFreeing);
  if (!slot) return std::nullopt;
  return Release{*slot, recorder_.clock().Now()};
}

void NativeMemorySampler::CancelFree(Release release) noexcept {
  AddressAt(release.slot).fetch_and(~kFreeing);
}

void NativeMemorySampler::EndFree(Release release,
                                  const Thread* thread) noexcept {
  const uint64_t address =
      AddressAt(release.slot).load(memory_order_relaxed) & ~kFreeing;
  if (free_.CommitWith({.start = release.time, .thread = thread}, {address}) ==
          CommitResult::kRecorded ||
      !free_.enabled()) {
    frees_.fetch_add(1, memory_order_relaxed);
    return Vacate(release.slot, address);
  }
  FreedAt(release.slot) = release.time;
  unwritten_.fetch_add(1);
  AddressAt(release.slot).store(address | kUnwritten, memory_order_release);
}

// Ends at the first that still does not fit.
void NativeMemorySampler::WriteUnwritten() noexcept {
  for (size_t slot = 0; slot < slot_count_ && unwritten_.load() != 0; ++slot) {
    const uint64_t marked = AddressAt(slot).load(memory_order_acquire);
    if ((marked & kUnwritten) == 0) continue;
    const uint64_t address = marked & ~kUnwritten;
    if (free_.CommitWith({.start = FreedAt(slot)}, {address}) !=
        CommitResult::kRecorded)
      return;
    frees_.fetch_add(1, memory_order_relaxed);
    unwritten_.fetch_sub(1);
    Vacate(slot, address);
  }
}

void NativeMemorySampler::Stop() noexcept {
  if (is_stopped_.exchange(true)) return;
  // Each flush empties the buffers for the hook's next call.
  for (int flushes = 0; flushes < 4 && unwritten_.load() != 0; ++flushes) {
    if (!recorder_.Flush().ok()) break;
  }
}

SamplerStatistics NativeMemorySampler::statistics() const {
  const uint64_t frees = frees_.load();
  const uint64_t samples = samples_.load();
  return {samples,
          absl::StrCat(samples, " native allocation samples for ",
                       bytes_.load(), " bytes, ",
                       samples - std::min(frees, samples), " not freed")};
}

}  // namespace jfrw::internal
