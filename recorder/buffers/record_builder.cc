#include "recorder/buffers/record_builder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "jfr_format/context_fields.h"
#include "jfr_format/utf8.h"
#include "recorder/buffers/lanes.h"
#include "recorder/buffers/value_packer.h"
#include "recorder/trace_context.h"

namespace jfrw::internal {
namespace {

// Those of format::ContextFields() before the name.
constexpr size_t kContextScalars = 6;

bool IsInlineText(const Value& value) { return value.word < kHandleBit; }

std::string_view TextOf(FieldKind kind, const Value& value) {
  return format::CutUtf8(
      {static_cast<const char*>(value.data), value.word},
      kind == FieldKind::kClass ? kMaxSymbolBytes : kMaxStringBytes);
}

size_t ValueWords(FieldKind kind, const Value& value) {
  if (IsScalar(kind)) return 1;
  if (kind != FieldKind::kThread) {
    return 1 + (IsInlineText(value) ? WordsFor(TextOf(kind, value).size()) : 0);
  }
  const auto* thread = static_cast<const Thread*>(value.data);
  return thread == nullptr ? 1 : ThreadRecord(*thread).value_words();
}

uint64_t* WriteValue(FieldKind kind, const Value& value, uint64_t* out) {
  if (kind == FieldKind::kThread) {
    const auto* thread = static_cast<const Thread*>(value.data);
    if (thread != nullptr) return ThreadRecord(*thread).WriteValue(out);
    *out++ = kNullValue;
  } else if (IsScalar(kind) || !IsInlineText(value)) {
    *out++ = value.word;
  } else {
    const std::string_view text = TextOf(kind, value);
    *out++ = text.size();
    std::ranges::copy(text, reinterpret_cast<char*>(out));
    out += WordsFor(text.size());
  }
  return out;
}

}  // namespace

ThreadRecord::ThreadRecord(const Thread& thread) noexcept : thread_(thread) {
  thread_.name = format::CutUtf8(thread.name, kMaxThreadNameBytes);
  thread_.group = format::CutUtf8(thread.group, kMaxThreadNameBytes);
}

uint64_t* ThreadRecord::Write(uint64_t* out) const noexcept {
  *out = std::bit_cast<uint64_t>(
      RecordHeader{static_cast<uint16_t>(words()), kThreadRecord});
  return WriteValue(out + 1);
}

uint64_t* ThreadRecord::WriteValue(uint64_t* out) const noexcept {
  const PackedThread packed{
      thread_.id, thread_.os_id, static_cast<uint16_t>(thread_.name.size()),
      static_cast<uint16_t>(thread_.group.size()), thread_.is_virtual};
  *out = bytes();
  std::memcpy(out + 1, &packed, sizeof packed);
  char* const text = reinterpret_cast<char*>(out + 1) + sizeof packed;
  std::ranges::copy(thread_.group, std::ranges::copy(thread_.name, text).out);
  return out + value_words();
}

Thread UnpackThread(std::string_view bytes) {
  PackedThread packed;
  std::memcpy(&packed, bytes.data(), sizeof packed);
  bytes.remove_prefix(sizeof packed);
  return {.name = bytes.substr(0, packed.name_size),
          .id = packed.id,
          .os_id = packed.os_id,
          .group = bytes.substr(packed.name_size),
          .is_virtual = packed.is_virtual != 0};
}

EventRecord::EventRecord(const EventGate& gate, const CommitOptions& options,
                         EventTime time, const EventValues& values) noexcept
    : gate_(gate),
      options_(options),
      values_(values),
      time_(time),
      words_((gate.timed ? 3 : 2) + values.words) {
  const auto is_own = [&](HandleKind kind, uint64_t handle) {
    return IsHandleOf(HandleTag(gate.recorder_serial, kind), handle);
  };
  for (size_t i = 0; values.typed != nullptr && i < gate.value_kinds.size();
       ++i) {
    const FieldKind kind = gate.value_kinds[i];
    const Value& value = values.typed[i];
    words_ += ValueWords(kind, value);
    if (kind == FieldKind::kString && !IsInlineText(value) &&
        !is_own(HandleKind::kString, value.word - kHandleBit))
      problem_ = kForeignHandle;
    if (kind == FieldKind::kThreadState && !RangeOf(kind).Holds(value.word))
      problem_ = kOutOfRange;
  }
  if (gate.has_context) {
    context_ = options.context;
    if (context_ == nullptr && options.thread == nullptr)
      context_ = &CurrentTraceContext();
    if (context_ != nullptr && context_->empty()) context_ = nullptr;
    if (context_ != nullptr && !context_->span_name().empty())
      span_name_ = Value::Text(context_->span_name());
    words_ += kContextScalars + ValueWords(FieldKind::kString, span_name_);
  }
  const size_t max_depth = gate.max_stack_depth.load(std::memory_order_relaxed);
  if (max_depth == 0) return;
  if (const uint64_t handle = options.stack_handle.value; handle != 0) {
    if (!is_own(HandleKind::kStack, handle) &&
        !is_own(HandleKind::kRetainedStack, handle))
      problem_ = kForeignHandle;
    form_ = StackForm::kHandle;
    ++words_;
  } else if (!options.stack.empty()) {
    frames_ = options.stack.first(std::min(options.stack.size(), max_depth));
    form_ = options.truncated || frames_.size() < options.stack.size()
                ? StackForm::kTruncatedFrames
                : StackForm::kFrames;
    words_ += WordsFor(frames_.size_bytes());
  }
}

bool EventRecord::WriteValues(uint64_t*& out) const noexcept {
  if (values_.fields == nullptr) {
    for (size_t i = 0; i < gate_.value_kinds.size(); ++i) {
      out = WriteValue(gate_.value_kinds[i], values_.typed[i], out);
    }
    return true;
  }
  ValuePacker packer({out, values_.words});
  out += values_.words;
  return packer.PackFields(*gate_.value_layout, *values_.fields) &&
         packer.words() == values_.words;
}

uint64_t* EventRecord::WriteContext(uint64_t* out) const noexcept {
  std::fill_n(out, kContextScalars, 0);
  if (context_ != nullptr) {
    out[2] = context_->span_id();
    out[3] = context_->trace_id_high();
    out[4] = context_->trace_id_low();
    out[5] = format::SpanNameKey(context_->span_name());
    RecordedTraces(gate_.lease_slot).Add(context_->trace_id_low());
  }
  return WriteValue(FieldKind::kString, span_name_, out + kContextScalars);
}

uint64_t* EventRecord::Write(uint64_t* out) const noexcept {
  uint64_t* const start = out;
  RecordHeader header{static_cast<uint16_t>(words_), gate_.index,
                      options_.repeat, form_};
  out = WriteRecordStart(gate_, header, time_, out);
  if (!WriteValues(out)) {
    // Another thread has changed the values. The writer skips this record.
    gate_.lanes->CountLost(gate_, std::exchange(header.repeat, 0), words_);
    *start = std::bit_cast<uint64_t>(header);
  }
  if (gate_.has_context) out = WriteContext(out);
  if (form_ == StackForm::kHandle) {
    *out++ = options_.stack_handle.value;
  } else if (!frames_.empty()) {
    std::memcpy(out, frames_.data(), frames_.size_bytes());
    out += WordsFor(frames_.size_bytes());
  }
  return out;
}

}  // namespace jfrw::internal
