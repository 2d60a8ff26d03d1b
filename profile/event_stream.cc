#include "profile/event_stream.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profile/context_decoder.h"
#include "profile/diagnostics.h"
#include "profile/saturating.h"
#include "profile/wall_clock.h"

namespace jfrw::profile {
namespace {

using format::ReadValue;
using format::Type;

constexpr size_t kMaxPauses = 100'000;

int FieldIndex(const Type& type, std::string_view name) {
  return name.empty() ? -1 : type.IndexOf(name);
}

int FloatIndex(const Type& type, std::string_view name) {
  const int index = FieldIndex(type, name);
  if (index < 0) return -1;
  const format::Member& field = type.fields[index];
  return field.type->name == "float" && !field.array && !field.pooled ? index
                                                                      : -1;
}

uint64_t Scaled(uint64_t bytes, const ReadValue& factor) {
  const auto bits = static_cast<uint32_t>(
      format::ByteReader(factor.encoded()).BigEndian(sizeof(float)));
  const double product =
      static_cast<double>(bytes) * std::bit_cast<float>(bits);
  return product > 0 ? static_cast<uint64_t>(std::min(product, 0x1p63)) : 0;
}

// Decodes the events of one type in one chunk.
class EventDecoder {
 public:
  EventDecoder(const EventSource& source, const Type& type,
               const format::Chunk& chunk, bool span_names)
      : source_(&source),
        clock_(chunk.time()),
        span_names_(span_names),
        stack_(type.IndexOf("stackTrace")),
        thread_(std::max(type.IndexOf("eventThread"),
                         type.IndexOf("sampledThread"))),
        count_(FieldIndex(type, source.count_field)),
        time_(FieldIndex(type, FieldIndex(type, source.weight_field) >= 0
                                   ? source.weight_field
                                   : source.time_field)),
        state_(FieldIndex(type, source.state_field)),
        group_class_(FieldIndex(type, source.group_class_field)),
        group_text_(FieldIndex(type, source.group_text_field)),
        owner_(FieldIndex(type, source.owner_field)),
        group_struct_(FieldIndex(type, source.group_struct_field)),
        bytes_(FieldIndex(type, source.bytes_field)),
        factor_(FloatIndex(type, source.factor_field)),
        address_(type.IndexOf("address")),
        allocated_at_(type.IndexOf("allocationTime")),
        extent_(FieldIndex(type, source.extent_field)),
        is_memory_(ViewListing(source).unit == WeightUnit::kBytes),
        is_plain_sample_(type.all_varints && extent_ < 0 && !is_memory_),
        class_is_leaf_(ViewListing(source).class_is_leaf),
        contexts_(ContextDecoder::For(type)) {}

  // A sample that stands for several intervals is written as a run of events
  // that differ only in their time.
  Event Decode(const format::Chunk& chunk, const ReadValue& value,
               Interner& interner) {
    if (!is_plain_sample_) return DecodeAll(chunk, value, interner);
    format::ByteReader in(value.encoded());
    const auto ticks = static_cast<int64_t>(in.Varint());
    if (std::exchange(last_fields_, in.rest()) != in.rest() ||
        last_.source == nullptr)
      return last_ = DecodeAll(chunk, value, interner);
    Event event = last_;
    event.ticks = ticks;
    context_.begin = context_.end = event.begin = event.end =
        clock_.TimeOf(ticks);
    return event;
  }

 private:
  Event DecodeAll(const format::Chunk& chunk, const ReadValue& value,
                  Interner& interner) {
    Event event{.source = source_, .weight = {.count = 1}};
    event.ticks = value.At(0).Int();
    event.begin = event.end = clock_.TimeOf(event.ticks);
    if (extent_ >= 0)
      event.end = clock_.After(event.begin, value.At(extent_).Int());
    if (is_memory_) {
      DecodeMemory(chunk, value, event);
      if (source_->role == EventRole::kRelease) return event;
    }
    if (count_ >= 0)
      event.weight.count = std::max<int64_t>(value.At(count_).Int(), 1);
    if (time_ >= 0)
      event.weight.nanos = NotNegative(chunk.ToNanos(value.At(time_).Int()));
    if (state_ >= 0) event.state = StateOf(value.At(state_));
    event.stack = interner.Stack(value.At(stack_));
    if (!source_->group_class_field.empty()) {
      event.group = interner.ObjectClassName(
          group_struct_ < 0
              ? value.At(group_class_)
              : value.At(group_struct_)[source_->group_class_field]);
    }
    event.thread = interner.Thread(value.At(thread_));
    if (!source_->group_text_field.empty())
      event.group = interner.Text(value.At(group_text_));
    if (class_is_leaf_ && event.group)
      event.stack = interner.WithLeafClass(event.stack, *event.group);
    if (owner_ >= 0) {
      const ReadValue owner = value.At(owner_);
      if (!owner.is_null()) event.owner = interner.Thread(owner);
    }
    if (contexts_ && contexts_->Decode(value, context_)) {
      context_.begin = event.begin;
      context_.end = event.end;
      event.context = &context_;
      if (span_names_) event.span = interner.Intern(context_.name);
    }
    return event;
  }

  void DecodeMemory(const format::Chunk& chunk, const ReadValue& value,
                    Event& event) const {
    uint64_t& bytes = event.weight.bytes;
    if (bytes_ >= 0) bytes = NotNegative(value.At(bytes_).Int());
    if (factor_ >= 0) bytes = Scaled(bytes, value.At(factor_));
    if (source_->role == EventRole::kSummed) return;
    if (address_ >= 0) event.address = value.At(address_).Int();
    if (allocated_at_ >= 0) {
      event.begin = event.end = clock_.TimeOf(value.At(allocated_at_).Int());
      event.weight.SetAge(std::max(NanosBetween(value.At(allocated_at_).Int(),
                                                event.ticks, chunk.time()),
                                   0.0));
    }
  }

  ThreadState StateOf(const ReadValue& state) {
    if (last_state_id_ != state.id()) {
      last_state_id_ = state.id();
      const std::string_view name = state.Text();
      last_state_ = name == "STATE_RUNNABLE"   ? ThreadState::kRunnable
                    : name == "STATE_SLEEPING" ? ThreadState::kSleeping
                                               : ThreadState::kDefault;
    }
    return last_state_;
  }

  const EventSource* source_;
  WallClock clock_;
  bool span_names_;
  // Indexes of fields, or -1.
  int stack_, thread_, count_, time_, state_, group_class_, group_text_, owner_;
  int group_struct_, bytes_, factor_, address_, allocated_at_, extent_;
  bool is_memory_;
  bool is_plain_sample_;
  bool class_is_leaf_;
  std::optional<ContextDecoder> contexts_;
  EventContext context_;  // Of the last event.
  Event last_;
  std::string_view last_fields_;           // Its bytes after the time.
  std::optional<uint64_t> last_state_id_;  // It seldom changes.
  ThreadState last_state_ = ThreadState::kDefault;
};

// What to do with the events of one type in one chunk, and their counts.
struct TypeHandler {
  TypeHandler(const Type& type, const format::Chunk& chunk, bool span_names)
      : read_diagnostic(FindDiagnosticReader(type.name)),
        is_description(ChunkIndex::IsDescription(type.name)),
        is_pause(type.name == kPauseType),
        is_sample(type.name.ends_with("Sample")),
        stack_field(type.IndexOf("stackTrace")) {
    if (const EventSource* const source = FindSource(type.name))
      decoder.emplace(*source, type, chunk, span_names);
    if (type.name == kSpanType) spans = ContextDecoder::For(type);
  }

  std::optional<EventDecoder> decoder;
  std::optional<ContextDecoder> spans;
  DiagnosticReader read_diagnostic;
  bool is_description;
  bool is_pause;
  bool is_sample;
  int stack_field;
  uint64_t left_out = 0;
};

}  // namespace

void EventStream::ReadProcess(const ReadValue& event) {
  const Profile::Process process{event["pid"].Int(),
                                 interner_.Text(event["program"]),
                                 interner_.Text(event["command"])};
  const auto [entry, added] = processes_.try_emplace(
      {process.pid, process.command}, profile_.processes.size());
  if (added) profile_.processes.push_back(process);
  origin_.process = entry->second;
  origin_.pid = process.pid;
}

void EventStream::StartChunk(const format::Chunk& chunk,
                             const ChunkIndex& index) {
  interner_.StartChunk(chunk, &index);
  router_.StartChunk(chunk);
  origin_ = {
      .time = chunk.time(),
      .is_from_async_profiler = chunk.FindType("profiler.Log") != nullptr};
  for (const auto& [type, count] : index.counts()) {
    router_.NoteEventsOf(type->name);
    // A merged recording declares the types of all its writers in each chunk.
    if (type->name == "jfrw.Clock") origin_.is_from_async_profiler = false;
    profile_.event_counts[std::string(type->name)] += count;
  }
  for (const auto& [type, value] : index.descriptions()) {
    if (type->name == kProcessType) {
      ReadProcess(value);
    } else if (type->name == kJvmType) {
      if (!origin_.process) origin_.pid = value["pid"].Int();
      origin_.jvm_start_millis = value["jvmStartTime"].Int();
    } else {
      router_.ReadSetting(chunk, type->name, value);
    }
  }
}

void EventStream::Read(const format::Chunk& chunk,
                       absl::FunctionRef<void(Event&)> consume,
                       absl::FunctionRef<void(const EndedSpan&)> end_span) {
  absl::flat_hash_map<const Type*, TypeHandler> handlers;
  const Type* last_type = nullptr;
  TypeHandler* handler = nullptr;
  chunk.ForEachEvent([&](const Type& type, const ReadValue& value) {
    if (std::exchange(last_type, &type) != &type)
      handler = &handlers.try_emplace(&type, type, chunk, options_.span_names)
                     .first->second;
    if (handler->decoder) {
      Event event = handler->decoder->Decode(chunk, value, interner_);
      consume(event);
    } else if (handler->spans) {
      end_span(handler->spans->DecodeSpan(chunk, value));
    } else if (handler->is_pause) {
      ReadPause(chunk, value);
    } else if (handler->read_diagnostic != nullptr) {
      handler->read_diagnostic(value, interner_, profile_);
    } else if (!handler->is_description &&
               (handler->is_sample ||
                (handler->stack_field >= 0 &&
                 value.At(handler->stack_field).id() != 0))) {
      ++handler->left_out;
    }
  });
  for (const auto& [type, counts] : handlers) {
    if (counts.left_out > 0)
      profile_.left_out[std::string(type->name)] += counts.left_out;
  }
}

void EventStream::ReadPause(const format::Chunk& chunk,
                            const ReadValue& event) {
  const WallClock clock(chunk.time());
  const int64_t begin = clock.TimeOf(event.At(0).Int());
  const int64_t end = clock.After(begin, event["duration"].Int());
  if (begin >= options_.range.end || end < options_.range.begin) return;
  profile_.pauses.push_back({begin, end, interner_.Text(event["name"])});
  profile_.all_pauses +=
      {.count = 1, .nanos = static_cast<uint64_t>(end - begin)};
  if (profile_.pauses.size() >= 2 * kMaxPauses) KeepLongestPauses();
}

void EventStream::KeepLongestPauses() {
  std::vector<Profile::Pause>& pauses = profile_.pauses;
  if (pauses.size() <= kMaxPauses) return;
  std::ranges::nth_element(
      pauses, pauses.begin() + kMaxPauses, std::greater(),
      [](const Profile::Pause& pause) { return pause.end - pause.begin; });
  pauses.resize(kMaxPauses);
}

void EventStream::Finish() {
  KeepLongestPauses();
  std::ranges::sort(profile_.pauses, {}, &Profile::Pause::begin);
}

}  // namespace jfrw::profile
