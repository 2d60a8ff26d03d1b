#include "recorder/catalog.h"

#include <algorithm>
#include <concepts>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/context_fields.h"
#include "jfr_format/validation.h"

namespace jfrw::internal {
namespace {

size_t TextSize(const std::vector<Annotation>& annotations) {
  size_t size = 0;
  for (const Annotation& annotation : annotations) {
    size += 32 + annotation.type.size();
    for (const std::string& value : annotation.values)
      size += 32 + value.size();
  }
  return size;
}

// The type is held here and in the schema, and encoded in the metadata that is
// queued for output.
template <typename Declaration>
size_t MemoryCost(const Declaration& type) {
  size_t text = type.name.size() + type.label.size() + type.description.size() +
                TextSize(type.annotations);
  if constexpr (std::same_as<Declaration, EventType>) {
    for (const std::string& level : type.category) text += 32 + level.size();
  }
  for (const Field& field : type.fields) {
    text += field.name.size() + field.label.size() + field.description.size() +
            field.type.size() + TextSize(field.annotations);
  }
  return 1280 + 448 * type.fields.size() + 5 * text;
}

// As a typed commit packs it.
FieldKind PackedKind(const Slot& slot) {
  if (slot.array) return FieldKind::kStruct;
  return slot.kind == FieldKind::kConstant && slot.type->is_text
             ? FieldKind::kString
             : slot.kind;
}

// A type that has one of the fields already is left as it is.
EventType WithContext(EventType type) {
  const std::vector<Field> added = format::ContextFields();
  if (format::TakesContext(type.name) &&
      std::ranges::find_first_of(type.fields, added, {}, &Field::name,
                                 &Field::name) == type.fields.end())
    type.fields.insert(type.fields.end(), added.begin(), added.end());
  return type;
}

absl::Status DeclaredDifferently(std::string_view what) {
  return absl::AlreadyExistsError(
      absl::StrCat(what, " is already declared differently; use another name"));
}

}  // namespace

Catalog::Catalog(Lanes& lanes, MemoryBudget& budget,
                 const RecorderOptions& options)
    : clock_(options.clock),
      lanes_(lanes),
      budget_(budget),
      max_stack_depth_(options.max_stack_depth),
      trace_context_(options.trace_context) {}

absl::StatusOr<Catalog::Lock> Catalog::LockForChange() const {
  JFRW_RETURN_IF_ERROR(process_.Check());
  Lock lock(mutex_);
  if (closed_) return absl::FailedPreconditionError("the recorder has stopped");
  return lock;
}

absl::StatusOr<EventGate*> Catalog::Declare(const EventType& type) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  const std::string what = "event type " + Quote(type.name);
  if (const auto found = by_name_.find(type.name); found != by_name_.end()) {
    if (found->second->type == type) return &found->second->gate;
    JFRW_RETURN_IF_ERROR(format::Validate(type));
    return DeclaredDifferently(what);
  }
  JFRW_RETURN_IF_ERROR(schema_.Check(type));
  if (events_.size() == kMaxEventTypes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        what, ": a recorder has at most ", kMaxEventTypes, " event types"));
  }
  const EventType written = trace_context_ ? WithContext(type) : type;
  JFRW_RETURN_IF_ERROR(budget_.Reserve(MemoryCost(written), what));

  // The schema numbers the types as `events_` does, so if memory runs out, the
  // entry stays, disabled, only if the schema has the type.
  DeclaredEvent& event = events_.emplace_back();
  absl::Cleanup remove = [&] { events_.pop_back(); };
  event.type = type;
  const format::Type& added = schema_.Add(written);
  std::move(remove).Cancel();
  event.value_layout.name = added.name;
  for (size_t i = 0; i < written.fields.size(); ++i) {
    Slot& slot =
        event.slots.emplace_back(layouts_.SlotFor(added.fields[i + 1]));
    slot.kind = written.fields[i].kind;
    if (!TakesValue(slot.kind)) continue;
    event.value_kinds.push_back(PackedKind(slot));
    if (i >= type.fields.size()) continue;
    event.value_layout.slots.push_back(slot);
    event.scalar_rules.push_back({IsReal(slot.kind), RangeOf(slot.kind)});
  }

  EventGate& gate = event.gate;
  gate.timed = event.Has(FieldKind::kDuration);
  gate.index = events_.size() - 1;
  gate.has_context = written.fields.size() > type.fields.size();
  if (gate.has_context) event.context_size = &event.slots[type.fields.size()];
  gate.value_kinds =
      std::span(event.value_kinds).first(event.scalar_rules.size());
  gate.has_only_scalars = std::ranges::all_of(gate.value_kinds, IsScalar);
  gate.max_stack_depth.store(
      event.Has(FieldKind::kStackTrace) ? max_stack_depth_ : 0);
  gate.clock = &clock_;
  gate.scalar_rules = event.scalar_rules;
  gate.value_layout = &event.value_layout;
  gate.catalog = this;
  lanes_.Connect(gate);
  by_name_[event.type.name] = &event;
  ApplyFirstSettings(event);
  return &gate;
}

absl::Status Catalog::Declare(const ValueType& type) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  const std::string what = "type " + Quote(type.name);
  if (const auto found = value_types_.find(type.name);
      found != value_types_.end())
    return found->second == type ? absl::OkStatus() : DeclaredDifferently(what);
  JFRW_RETURN_IF_ERROR(schema_.Check(type));
  JFRW_RETURN_IF_ERROR(budget_.Reserve(MemoryCost(type), what));
  const format::Type& added = schema_.Add(type);
  // At once, so that a chain of types is not followed by recursion later.
  if (!type.is_annotation) layouts_.LayoutOf(added);
  value_types_.emplace(type.name, type);
  return absl::OkStatus();
}

void Catalog::MarkAllAsOwn() {
  const Lock lock(mutex_);
  for (DeclaredEvent& event : events_) event.is_own = true;
}

absl::StatusOr<const ValueLayout*> Catalog::ConstantLayout(
    std::string_view type) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  const format::Type* const found = schema_.FindValueType(type);
  if (found == nullptr)
    return absl::InvalidArgumentError(
        Quote(type) + " is not a standard or declared type of constant");
  if (found->simple)
    return absl::InvalidArgumentError(
        Quote(type) +
        " is one string; give its text, or register that as a string");
  return &layouts_.LayoutOf(*found);
}

size_t Catalog::schema_version() const {
  const Lock lock(mutex_);
  return schema_.types().by_id().size();
}

size_t Catalog::AddMetadata(const format::MetadataStamp& stamp,
                            format::ByteBuffer& out) const {
  const Lock lock(mutex_);
  format::AddMetadata(stamp, schema_.types(), out);
  return schema_.types().by_id().size();
}

absl::Status Catalog::AddToEveryChunk(const EventGate& gate,
                                      const EventValues& values) {
  std::vector<uint64_t> records = BuildRecords(gate, values);
  if (records.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("an event has at most ", kMaxEventBytes, " bytes"));
  }
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  JFRW_RETURN_IF_ERROR(budget_.Reserve(
      64 + 16 * records.size(), "another event to repeat in every chunk"));
  every_chunk_.push_back(std::move(records));
  lanes_.EndRest();
  return absl::OkStatus();
}

void Catalog::Close() {
  const Lock lock(mutex_);
  closed_ = true;
  for (DeclaredEvent& event : events_) event.gate.enabled.store(false);
}

uint64_t Catalog::LostEvents() const {
  const Lock lock(mutex_);
  uint64_t lost = 0;
  for (const DeclaredEvent& event : events_) lost += event.gate.lost.load();
  return lost;
}

void Catalog::AppendNewEntries(std::vector<const DeclaredEvent*>& known) const {
  const Lock lock(mutex_);
  while (known.size() < events_.size()) known.push_back(&events_[known.size()]);
}

void Catalog::AppendNewEntries(
    std::vector<const std::vector<uint64_t>*>& known) const {
  const Lock lock(mutex_);
  while (known.size() < every_chunk_.size()) {
    known.push_back(&every_chunk_[known.size()]);
  }
}

std::vector<uint64_t> BuildRecords(const EventGate& gate,
                                   const EventValues& values) {
  KernelThreadName name;
  const ThreadRecord thread(IdentifyCaller(name));
  const CommitOptions options;
  const EventRecord event(gate, options, TimeOf(gate, kNow, kNow), values);
  if (event.words() * 8 > kMaxEventBytes) return {};
  std::vector<uint64_t> records(thread.words() + event.words());
  event.Write(thread.Write(records.data()));
  return records;
}

}  // namespace jfrw::internal
