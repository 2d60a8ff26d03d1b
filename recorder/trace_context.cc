#include "recorder/trace_context.h"

#include <algorithm>
#include <atomic>

#include "jfr_format/utf8.h"
#include "recorder/published_state.h"

namespace jfrw {
namespace {

constinit const TraceContext kNoContext;
// Zero pages cost nothing until they are touched.
constinit std::atomic<uint64_t> recorded_traces[internal::kLeaseSlots]
                                               [1 << 13] = {};

std::atomic<uint64_t>& EntryFor(size_t slot, uint64_t trace_id_low) {
  return recorded_traces[slot % internal::kLeaseSlots]
                        [trace_id_low * 0x9E3779B97F4A7C15 >> 51];
}

// For a size that is at most 255, GCC's memcpy is `rep movs`, which takes 10 ns
// to start.
[[gnu::always_inline]] inline void CopyName(std::string_view name, char* out) {
  constexpr size_t kStep = 16;
  const char* const in = name.data();
  const size_t size = name.size();
  if (size >= kStep) {
    for (size_t at = 0; at + kStep < size; at += kStep) {
      std::memcpy(out + at, in + at, kStep);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    std::memmove(out + size - kStep, in + size - kStep, kStep);
  } else if (size >= 8) {
    std::memmove(out, in, 8);
    std::memmove(out + size - 8, in + size - 8, 8);
  } else if (size >= 4) {
    std::memmove(out, in, 4);
    std::memmove(out + size - 4, in + size - 4, 4);
  } else if (size > 0) {
    for (const size_t at : {size_t{0}, size / 2, size - 1}) out[at] = in[at];
  }
}

}  // namespace

[[gnu::always_inline]] inline void TraceContext::Assign(
    uint64_t trace_id_high, uint64_t trace_id_low, uint64_t span_id,
    std::string_view span_name) noexcept {
  valid_ = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  span_name = format::CutUtf8(span_name, kMaxSpanNameBytes);
  ids_[0] = __builtin_bswap64(trace_id_high);
  ids_[1] = __builtin_bswap64(trace_id_low);
  ids_[2] = __builtin_bswap64(span_id);
  attributes_size_ = 2 + span_name.size();
  name_size_ = span_name.size();
  CopyName(span_name, name_);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  valid_ = (trace_id_high | trace_id_low | span_id | span_name.size()) != 0;
}

TraceContext::TraceContext(uint64_t trace_id_high, uint64_t trace_id_low,
                           uint64_t span_id,
                           std::string_view span_name) noexcept {
  Assign(trace_id_high, trace_id_low, span_id, span_name);
}

void SetTraceContext(uint64_t trace_id_high, uint64_t trace_id_low,
                     uint64_t span_id, std::string_view span_name) noexcept {
  if (internal::PublishedState* const state = internal::ClaimPublishedState())
    state->context.Assign(trace_id_high, trace_id_low, span_id, span_name);
}

void SetTraceContext(const TraceContext& context) noexcept {
  if (&context == &CurrentTraceContext()) return;
  if (context.empty()) return ClearTraceContext();
  SetTraceContext(context.trace_id_high(), context.trace_id_low(),
                  context.span_id(), context.span_name());
}

void ClearTraceContext() noexcept {
  if (internal::PublishedState* const state = internal::OwnPublishedState())
    state->context.valid_ = 0;
}

const TraceContext& CurrentTraceContext() noexcept {
  const internal::PublishedState* const state = internal::OwnPublishedState();
  return state != nullptr ? state->context : kNoContext;
}

// The kernel orders the accesses: the thread has been switched out since it
// last wrote. A copy that it disturbs is thrown away.
[[gnu::no_sanitize_thread]] TraceContext internal::TraceContextOf(
    pid_t thread) noexcept {
  TraceContext copy;
  if (const PublishedState* const state = FindPublishedState(thread)) {
    using Word [[gnu::may_alias]] = uint64_t;
    const auto* const in =
        reinterpret_cast<const volatile Word*>(&state->context);
    for (size_t i = 0; i < sizeof copy / sizeof(Word); ++i)
      reinterpret_cast<Word*>(&copy)[i] = in[i];
  }
  return copy;
}

bool internal::RecordedTraces::Has(uint64_t trace_id_low) const noexcept {
  return EntryFor(slot_, trace_id_low).load(std::memory_order_relaxed) ==
         trace_id_low;
}

void internal::RecordedTraces::Add(uint64_t trace_id_low) const noexcept {
  if (!Has(trace_id_low))
    EntryFor(slot_, trace_id_low)
        .store(trace_id_low, std::memory_order_relaxed);
}

}  // namespace jfrw
