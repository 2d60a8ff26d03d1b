#include "profile/rewrite/constant_mapper.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"

namespace jfrw::rewrite {

namespace {

using format::ConstantId;
using format::ReadValue;
using format::Type;
using Identity = TypePlan::Identity;
using Constant = format::ChunkBuilder::Constant;

// By id. JMC goes by these names, and async-profiler's converter by the ids.
constexpr std::string_view kFrameTypes[] = {
    "Interpreted", "JIT compiled", "Inlined",    "Native",
    "C++",         "Kernel",       "C1 compiled"};
static_assert(std::size(kFrameTypes) == kNullFrameType);

// Adds the replacements that make a thread constant say `wanted`.
void Rename(const Type& type, const ThreadIdentity& given,
            const ThreadIdentity& wanted, std::vector<Replacement>& out) {
  const auto replace = [&](std::string_view name, Type::Form form,
                           const format::ByteBuffer& bytes) {
    const int index = type.IndexOf(name);
    if (index < 0) return;
    const format::Member& field = type.fields[index];
    if (field.type->form == form && !field.array && !field.pooled)
      out.push_back({index, std::string(bytes.view())});
  };
  const auto set_number = [&](std::string_view name, int64_t value) {
    format::ByteBuffer bytes;
    bytes.AddVarint(value);
    replace(name, Type::Form::kVarint, bytes);
  };
  if (wanted.os_id != given.os_id) set_number("osThreadId", wanted.os_id);
  if (wanted.java_id == given.java_id && wanted.name == given.name) return;
  format::ByteBuffer name;
  name.AddString(wanted.name);
  replace("osName", Type::Form::kString, name);
  if (wanted.java_id == 0) return;
  replace("javaName", Type::Form::kString, name);
  set_number("javaThreadId", wanted.java_id);
}

}  // namespace

std::optional<ConstantId> ThreadIds::Claim(const ThreadIdentity& thread,
                                           std::string_view key) {
  if (!thread.has_tid()) return std::nullopt;
  const auto tid = static_cast<ConstantId>(thread.os_id);
  const size_t hash = std::hash<std::string_view>()(key);
  if (key_hashes_.try_emplace(tid, hash).first->second != hash)
    return std::nullopt;
  return tid;
}

void ConstantMapper::ReserveIds(const format::TypeSet& types,
                                format::ChunkBuilder& builder) {
  for (const auto& [id, type] : types.by_id()) {
    if (type.name == kThreadTypeName) builder.StartIdsAt(id, kLargestTid + 1);
    if (type.name == kFrameTypeName) builder.StartIdsAt(id, kNullFrameType + 1);
  }
}

ConstantMapper::ConstantMapper(const format::Chunk& chunk,
                               const ThreadDirectory& threads, int process,
                               ThreadIds& thread_ids, ValueCopier& copier,
                               format::ChunkBuilder& builder)
    : chunk_(chunk),
      threads_(threads),
      process_(process),
      thread_ids_(thread_ids),
      copier_(copier),
      builder_(builder) {}

void ConstantMapper::MapAllFrameTypes() {
  const Type* const type = chunk_.FindType(kFrameTypeName);
  if (type == nullptr) return;
  TypePlan& plan = copier_.PlanOf(*type);
  for (const uint64_t id : plan.constants->SortedIds())
    copier_.unmapped().push_back({&plan, plan.constants->PositionOf(id)});
  MapPending();
}

// A depth-first search, with its stack in `open_` and the copier's unmapped().
void ConstantMapper::MapPending() {
  std::vector<ValueCopier::Reference>& pending = copier_.unmapped();
  while (!pending.empty() || !open_.empty()) {
    if (!open_.empty() && pending.size() == open_.back().first_dependency) {
      if (TryToWrite(open_.back())) open_.pop_back();
      continue;
    }
    const ValueCopier::Reference next = pending.back();
    pending.pop_back();
    Begin(next);
  }
}

void ConstantMapper::Begin(ValueCopier::Reference reference) {
  Slot& slot = reference.type->slots[reference.position];
  if (slot.has_id) return;
  const TypePlan& type = copier_.Prepared(*reference.type);
  if (slot.is_seen) {
    // In a circle, one constant needs an id before its value is known.
    slot = {builder_.NewId(type.to->id), true};
    return;
  }
  if (type.constants->ValueAt(reference.position) == nullptr) {
    slot = {ValueCopier::NullId(*type.to), true};
    return;
  }
  Open constant{reference, copier_.unmapped().size()};
  slot.is_seen = true;
  if (const auto named = IdByName(constant)) {
    slot = {named->id, true};
    if (!named->is_new) return;
  }
  if (!TryToWrite(constant)) open_.push_back(std::move(constant));
}

// False if the value refers to constants that have no id yet.
bool ConstantMapper::TryToWrite(const Open& constant) {
  TypePlan& type = *constant.reference.type;
  const size_t position = constant.reference.position;
  value_.Clear();
  copier_.Copy(type, chunk_.BytesFrom(type.constants->ValueAt(position)),
               constant.replacements, value_);
  if (copier_.unmapped().size() > constant.first_dependency) return false;

  const size_t size = value_.size();
  Slot& slot = type.slots[position];
  Constant written{slot.id, true};
  if (!slot.has_id && type.identity == Identity::kUnique) {
    written.id = builder_.NewId(type.to->id);
  } else if (!slot.has_id) {
    if (type.identity == Identity::kValueAndId)
      value_.AddVarint(type.constants->IdAt(position));
    written = builder_.Intern(type.to->id, value_.view());
  }
  slot = {written.id, true};
  if (written.is_new) {
    builder_.constants()
        .BeginEntry(type.to->id, written.id)
        .AddBytes(value_.view().substr(0, size));
    copier_.CheckSize(builder_.size());
  }
  return true;
}

// For the constants whose ids do not follow from their whole values.
std::optional<Constant> ConstantMapper::IdByName(Open& constant) {
  const TypePlan& type = *constant.reference.type;
  if (type.identity != Identity::kThread &&
      type.identity != Identity::kFrameType)
    return std::nullopt;
  const ReadValue value = chunk_.Constant(
      *type.from, type.constants->IdAt(constant.reference.position));
  if (type.identity == Identity::kThread)
    return ThreadId(type, value, constant.replacements);
  const auto* const found = std::ranges::find(kFrameTypes, value.Text());
  if (found == std::end(kFrameTypes)) return std::nullopt;
  return Fixed(type.to->id, found - kFrameTypes);
}

// Writers describe a thread's group differently, so it is not in the key.
Constant ConstantMapper::ThreadId(const TypePlan& type, const ReadValue& value,
                                  std::vector<Replacement>& replacements) {
  const ThreadIdentity given = ThreadIdentity::Of(value);
  const ThreadIdentity thread = threads_.Resolve(given, process_);
  Rename(*type.from, given, thread, replacements);
  const std::string key = absl::StrCat(process_, " ", thread.os_id, " ",
                                       thread.java_id, " ", thread.name);
  const std::optional<ConstantId> tid = thread_ids_.Claim(thread, key);
  return tid ? Fixed(type.to->id, *tid) : builder_.Intern(type.to->id, key);
}

Constant ConstantMapper::Fixed(uint64_t type, ConstantId id) {
  return {id, fixed_.emplace(type, id).second};
}

}  // namespace jfrw::rewrite
