#include "profile/event_stream.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "profile/context_decoder.h"
#include "profile/diagnostics.h"
#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

using format::ReadValue;
using format::Type;

constexpr std::string_view kProcessType = "jfrw.Process";

int FieldIndex(const Type& type, std::string_view name) {
  return name.empty() ? -1 : type.IndexOf(name);
}

// Decodes the events of one type in one chunk.
class EventDecoder {
 public:
  EventDecoder(const EventSource& source, const Type& type)
      : source_(&source),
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
        contexts_(ContextDecoder::For(type, source.extent_field)) {}

  Event Decode(const format::Chunk& chunk, const ReadValue& value,
               Interner& interner) {
    Event event{.source = source_, .weight = {.count = 1}};
    if (count_ >= 0)
      event.weight.count = std::max<int64_t>(value.At(count_).Int(), 1);
    if (time_ >= 0)
      event.weight.nanos = NotNegative(chunk.ToNanos(value.At(time_).Int()));
    if (state_ >= 0) event.state = StateOf(value.At(state_));
    if (!source_->group_class_field.empty()) {
      event.group =
          interner.OrUnknown(interner.ClassName(value.At(group_class_)));
    }
    event.stack = interner.Stack(value.At(stack_));
    event.thread = interner.Thread(value.At(thread_));
    if (!source_->group_text_field.empty())
      event.group = interner.Text(value.At(group_text_));
    if (owner_ >= 0) {
      const ReadValue owner = value.At(owner_);
      if (!owner.is_null()) event.owner = interner.Thread(owner);
    }
    if (contexts_ && contexts_->Decode(value, context_)) {
      contexts_->DecodeTimes(chunk, value, context_);
      event.context = &context_;
    }
    return event;
  }

 private:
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
  // Indexes of fields, or -1.
  int stack_, thread_, count_, time_, state_, group_class_, group_text_, owner_;
  std::optional<ContextDecoder> contexts_;
  EventContext context_;                   // Of the last event.
  std::optional<uint64_t> last_state_id_;  // It seldom changes.
  ThreadState last_state_ = ThreadState::kDefault;
};

// What to do with the events of one type in one chunk, and their counts.
struct TypeHandler {
  explicit TypeHandler(const Type& type)
      : read_diagnostic(FindDiagnosticReader(type.name)),
        is_setting(SampleRouter::IsSetting(type.name)),
        is_process(type.name == kProcessType),
        is_sample(type.name.ends_with("Sample")),
        stack_field(type.IndexOf("stackTrace")) {
    if (const EventSource* const source = FindSource(type.name))
      decoder.emplace(*source, type);
    if (type.name == kSpanType) spans = ContextDecoder::For(type, "duration");
  }

  std::optional<EventDecoder> decoder;
  std::optional<ContextDecoder> spans;
  DiagnosticReader read_diagnostic;
  bool is_setting;
  bool is_process;
  bool is_sample;
  int stack_field;
  uint64_t count = 0;
  uint64_t left_out = 0;
};

bool DeclaresContexts(const format::Chunk& chunk) {
  return std::ranges::any_of(chunk.metadata().types.by_id(),
                             [](const auto& entry) {
                               const Type& type = entry.second;
                               return FindSource(type.name) != nullptr &&
                                      ContextDecoder::For(type, "");
                             });
}

}  // namespace

void EventStream::ReadAhead(const format::Chunk& chunk) {
  const Type* last_type = nullptr;
  bool is_setting = false;
  chunk.ForEachEvent([&](const Type& type, const ReadValue& value) {
    if (std::exchange(last_type, &type) != &type) {
      is_setting = SampleRouter::IsSetting(type.name);
      router_.NoteEventsOf(type.name);
    }
    if (is_setting) router_.ReadSetting(chunk, type.name, value);
    if (type.name == kProcessType) ReadProcess(value);
  });
}

void EventStream::ReadProcess(const ReadValue& event) {
  const Profile::Process process{event["pid"].Int(),
                                 interner_.Text(event["program"]),
                                 interner_.Text(event["command"])};
  const auto [entry, added] = processes_.try_emplace(
      {process.pid, process.command}, profile_.processes.size());
  if (added) profile_.processes.push_back(process);
  process_ = entry->second;
}

void EventStream::Read(const format::Chunk& chunk,
                       absl::FunctionRef<void(Event&)> consume,
                       absl::FunctionRef<void(const EndedSpan&)> end_span) {
  interner_.StartChunk(chunk);
  router_.StartChunk(chunk);
  process_.reset();
  const bool reads_ahead = DeclaresContexts(chunk);
  if (reads_ahead) ReadAhead(chunk);
  absl::flat_hash_map<const Type*, TypeHandler> handlers;
  const Type* last_type = nullptr;
  TypeHandler* handler = nullptr;
  chunk.ForEachEvent([&](const Type& type, const ReadValue& value) {
    if (std::exchange(last_type, &type) != &type)
      handler = &handlers.try_emplace(&type, type).first->second;
    ++handler->count;
    if (handler->decoder) {
      Event event = handler->decoder->Decode(chunk, value, interner_);
      consume(event);
    } else if (handler->spans) {
      end_span(handler->spans->DecodeSpan(chunk, value));
    } else if (handler->is_setting) {
      if (!reads_ahead) router_.ReadSetting(chunk, type.name, value);
    } else if (handler->is_process) {
      if (!reads_ahead) ReadProcess(value);
    } else if (handler->read_diagnostic != nullptr) {
      handler->read_diagnostic(value, interner_, profile_);
    } else if (handler->is_sample || value.At(handler->stack_field).id() != 0) {
      ++handler->left_out;
    }
  });
  for (const auto& [type, counts] : handlers) {
    router_.NoteEventsOf(type->name);
    const std::string name(type->name);
    profile_.event_counts[name] += counts.count;
    if (counts.left_out > 0) profile_.left_out[name] += counts.left_out;
  }
}

}  // namespace jfrw::profile
