#include "recorder/writer/constants.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/java_names.h"
#include "jfr_format/script_names.h"
#include "jfr_format/utf8.h"
#include "recorder/buffers/record.h"

namespace jfrw::internal {
namespace {

// A FrameConstant without padding.
struct Location {
  ConstantId method;
  int32_t line;
  int32_t bytecode_index;
  uint32_t type;
};

struct NamedClass {
  uint64_t name;  // A symbol.
  ConstantHandle loader;
};
static_assert(sizeof(NamedClass) <= sizeof(Constants::EntryHeader) &&
              sizeof(format::MethodConstant) <= sizeof(Constants::EntryHeader));

// JMC shows nothing for a frame whose class looks like an array, as "[vdso]"
// does, and `jfr` throws on a missing name.
std::string_view FrameClassName(std::string_view name) {
  if (name.starts_with('[')) {
    name.remove_prefix(std::min(name.find_first_not_of('['), name.size()));
    if (name.ends_with(']')) name.remove_suffix(1);
  }
  return name.empty() ? "unknown" : name;
}

}  // namespace

std::string_view Constants::ReadableClassName(std::string_view name) {
  if (!name.starts_with('[')) return name;
  const bool is_array = name.size() <= kMaxSymbolBytes &&
                        format::IsMethodDescriptor(absl::StrCat("()", name));
  return is_array ? name : FrameClassName(name);
}

Constants::Constants(FrameResolver* resolver, const Handles& handles,
                     MemoryBudget& budget, ConstantId first_id)
    : resolver_(resolver), handles_(handles), budget_(budget) {
  for (InternTable& table : tables_) table.Clear(first_id);
}

bool Constants::BeginChunk() {
  if (++chunk_ == 0) {  // After 2^32 chunks, old marks would look new.
    chunk_ = 1;
    full_ = true;
  }
  checkpoint_.AddEnumerations();
  ClearIfFull();
  return std::exchange(restarted_, false);
}

void Constants::ClearIfFull() {
  if (!std::exchange(full_, false)) return;
  struct Kept {
    FrameKey frame;
    FrameInfo info;
  };
  std::vector<Kept> kept;
  kept.reserve(pinned_.size());
  InternTable text;
  for (const auto& [frame, pinned] : pinned_) {
    FrameInfo info = InfoOf(locations_.at(frame));
    for (std::string_view* name :
         {&info.class_name, &info.method, &info.descriptor}) {
      *name = text.Bytes(text.Intern(*name));
    }
    kept.push_back({frame, info});
  }
  for (InternTable& table : tables_) {
    const bool restart = table.next_id() > kRestartId;
    table.Clear(restart ? 1 : table.next_id());
    restarted_ = restarted_ || restart;
  }
  locations_ = {};
  last_frames_.clear();
  if (details_) details_.emplace();
  stack_handles_ = {};
  string_handles_ = {};
  for (const auto& [frame, info] : kept)
    SetLocation(frame, InternLocation(info));
}

FrameInfo Constants::InfoOf(ConstantId location) const {
  const auto at = tables_[kLocations].Struct<Location>(location);
  const auto method =
      tables_[kMethods].Struct<format::MethodConstant>(at.method);
  const InternTable& symbols = tables_[kSymbols];
  const auto type = tables_[kClasses].Struct<NamedClass>(method.type);
  return {.class_name = symbols.Bytes(type.name),
          .method = symbols.Bytes(method.name),
          .descriptor = symbols.Bytes(method.descriptor),
          .line = at.line,
          .bytecode_index = at.bytecode_index,
          .type = static_cast<FrameType>(at.type),
          .modifiers = method.modifiers,
          .class_loader = type.loader};
}

size_t Constants::Memory() const {
  constexpr size_t kSlot = sizeof(decltype(locations_)::value_type) + 1;
  // While the map doubles, both the old and the new one exist.
  const size_t capacity = locations_.capacity();
  const bool about_to_grow = locations_.size() + 1024 > capacity / 8 * 7;
  size_t bytes = capacity * kSlot * (about_to_grow ? 3 : 1) + pinned_bytes_;
  if (details_) bytes += 48 * details_->capacity() + 32 * locations_.size();
  for (const InternTable& table : tables_) bytes += table.memory();
  return bytes;
}

size_t Constants::Content() const {
  size_t bytes = locations_.size() * sizeof(decltype(locations_)::value_type);
  for (const InternTable& table : tables_) bytes += table.content();
  return bytes;
}

void Constants::CheckBudget() {
  if (full_ || Memory() <= budget_.unreserved() + 2 * extra_pin_bytes_) return;
  full_ = true;
  content_when_full_ = Content();
}

bool Constants::FirstUse(Table table, ConstantId id) {
  if (!tables_[table].FirstUse(id, chunk_)) return false;
  CheckBudget();
  return true;
}

ConstantId Constants::Thread(std::string_view packed_thread) {
  const ConstantId id = tables_[kThreads].Intern(packed_thread);
  if (!FirstUse(kThreads, id)) return id;
  const jfrw::Thread thread = UnpackThread(packed_thread);
  ConstantId group = 0;
  if (!thread.group.empty()) {
    group = tables_[kGroups].Intern(thread.group);
    if (FirstUse(kGroups, group)) {
      checkpoint_.AddThreadGroup(group, thread.group);
    }
  }
  // Without any id, only the name tells this thread from others.
  const int64_t green_id =
      thread.id > 0 ? format::kGreenThreadBase + thread.id % (int64_t{1} << 62)
                    : format::kGreenThreadBase - id;
  checkpoint_.AddThread(id,
                        {.name = thread.name,
                         .os_id = thread.os_id != 0 ? thread.os_id : green_id,
                         .java_id = thread.id,
                         .group = group,
                         .is_virtual = thread.is_virtual});
  return id;
}

ConstantId Constants::Class(std::string_view name) {
  return name.empty() ? 0 : UseClass(InternClass(ReadableClassName(name)));
}

ConstantId Constants::Symbol(std::string_view text) {
  return text.empty() ? 0 : UseSymbol(InternSymbol(text));
}

ConstantId Constants::Encoded(std::string_view entry) {
  EntryHeader header;
  std::memcpy(&header, entry.data(), sizeof header);
  const Table table = header.type_id == format::kClassType    ? kClasses
                      : header.type_id == format::kMethodType ? kMethods
                      : header.type_id == format::kPackageType
                          ? kPackages
                          : kOtherConstants;
  const ConstantId id = tables_[table].Intern(entry);
  if (FirstUse(table, id))
    checkpoint_.BeginEntry(header.type_id, id)
        .AddBytes(entry.substr(sizeof header));
  return id;
}

ConstantId Constants::Stack(std::string_view frame_bytes, bool truncated) {
  return UseStack(InternStack(frame_bytes, truncated));
}

size_t Constants::CommonBase(std::string_view frame_bytes) const {
  const size_t most = std::min(frame_bytes.size(), last_frames_.size());
  const char* const ours = frame_bytes.data() + frame_bytes.size();
  const char* const last = last_frames_.data() + last_frames_.size();
  size_t bytes = sizeof(Frame);
  while (bytes <= most &&
         std::memcmp(ours - bytes, last - bytes, sizeof(Frame)) == 0) {
    bytes += sizeof(Frame);
  }
  return bytes / sizeof(Frame) - 1;
}

ConstantId Constants::InternStack(std::string_view frame_bytes,
                                  bool truncated) {
  const size_t base = CommonBase(frame_bytes);
  stack_.clear();
  for (size_t i = 0; i < frame_bytes.size() / sizeof(Frame) - base; ++i) {
    const Frame frame = FrameAt(frame_bytes, i);
    const auto known = locations_.find({frame.id, frame.detail});
    if (known != locations_.end()) {
      stack_.push_back(known->second);
    } else if (i > 0 && full_ &&
               Content() > content_when_full_ + names_per_stack_) {
      return InternLocations(/*truncated=*/true);
    } else {
      stack_.push_back(Locate(frame));
    }
  }
  const auto shared = std::span(last_locations_).last(base);
  stack_.insert(stack_.end(), shared.begin(), shared.end());
  last_frames_.clear();  // In case what follows throws.
  last_locations_ = stack_;
  last_frames_ = frame_bytes;
  return InternLocations(truncated);
}

bool Constants::Expect(std::string_view frame_bytes) {
  constexpr size_t kEnough = 4096;
  for (size_t i = 0; i < frame_bytes.size() / sizeof(Frame); ++i) {
    const Frame frame = FrameAt(frame_bytes, i);
    if (!locations_.contains({frame.id, frame.detail}))
      expected_.push_back(frame);
  }
  return expected_.size() < kEnough;
}

void Constants::AnnounceExpected() {
  std::ranges::sort(expected_, {}, [](Frame frame) {
    return FrameKey(frame.detail, frame.id);
  });
  const auto repeated = std::ranges::unique(expected_);
  expected_.erase(repeated.begin(), repeated.end());
  if (!expected_.empty()) NoThrow([&] { resolver_->Expect(expected_); });
  expected_ = std::vector<Frame>();
}

ConstantId Constants::InternLocations(bool truncated) {
  stack_.push_back(truncated ? 1 : 0);
  return tables_[kStacks].Intern({reinterpret_cast<const char*>(stack_.data()),
                                  stack_.size() * sizeof(ConstantId)});
}

ConstantId Constants::RegisteredStack(uint64_t handle) {
  const auto known = stack_handles_.find(handle);
  if (known != stack_handles_.end()) return UseStack(known->second);
  ConstantId id = 0;
  if (handles_.retained.Contains(handle)) {
    const bool truncated = handles_.retained.Read(handle, frames_);
    id = InternStack({reinterpret_cast<const char*>(frames_.data()),
                      frames_.size() * sizeof(Frame)},
                     truncated);
  } else if (const auto bytes = handles_.stacks.Find(handle)) {
    id = InternStack(bytes->substr(0, bytes->size() - 1), bytes->back() != 0);
  } else {
    return 0;
  }
  stack_handles_[handle] = id;
  return UseStack(id);
}

ConstantId Constants::RegisteredString(uint64_t handle) {
  auto known = string_handles_.find(handle);
  if (known == string_handles_.end()) {
    const auto text = handles_.strings.Find(handle);
    if (!text) return 0;
    known =
        string_handles_.emplace(handle, tables_[kStrings].Intern(*text)).first;
  }
  const ConstantId id = known->second;
  if (FirstUse(kStrings, id)) {
    checkpoint_.AddString(id, tables_[kStrings].Bytes(id));
  }
  return id;
}

ConstantId Constants::Locate(Frame frame) {
  FrameInfo info;
  if (frame == kUnnamedFrames) {
    info = {"jfrw", "[names lost; raise memlimit]"};
  } else if (resolver_ != nullptr) {
    has_named_frames_ = true;
    info.class_name = "resolver failed";
    NoThrow([&] { info = resolver_->Resolve(frame); });
  }
  std::string number;
  if (info.method.empty()) {
    number = absl::StrCat("0x", absl::Hex(frame.id));
    info.method = number;
  }
  const ConstantId location = InternLocation(info);
  SetLocation({frame.id, frame.detail}, location);
  CheckBudget();
  return location;
}

ConstantId Constants::InternLocation(const FrameInfo& info) {
  const bool has_descriptor = info.descriptor.size() <= kMaxSymbolBytes &&
                              format::IsMethodDescriptor(info.descriptor);
  const bool is_script =
      !has_descriptor && format::IsScriptPath(info.class_name);
  const format::ScriptFrame script =
      is_script ? format::ToScriptFrame(info.class_name, info.method)
                : format::ScriptFrame{};
  const format::MethodConstant method{
      .type = InternClass(
          FrameClassName(is_script ? script.class_name : info.class_name),
          info.class_loader),
      .name = InternSymbol(is_script ? script.method : info.method),
      .descriptor = InternSymbol(has_descriptor ? info.descriptor : "()V"),
      .modifiers = info.modifiers};
  return tables_[kLocations].InternStruct(Location{
      tables_[kMethods].InternStruct(method), info.line, info.bytecode_index,
      static_cast<uint32_t>(info.type <= FrameType::kKernel
                                ? info.type
                                : FrameType::kNativeCode)});
}

ConstantId Constants::InternClass(std::string_view name,
                                  ConstantHandle loader) {
  return tables_[kClasses].InternStruct(NamedClass{InternSymbol(name), loader});
}

ConstantId Constants::InternSymbol(std::string_view text) {
  return tables_[kSymbols].Intern(format::CutUtf8(text, kMaxSymbolBytes));
}

ConstantId Constants::UseSymbol(ConstantId id) {
  if (FirstUse(kSymbols, id)) {
    checkpoint_.AddSymbol(id, tables_[kSymbols].Bytes(id));
  }
  return id;
}

ConstantId Constants::UseClass(ConstantId id) {
  if (!FirstUse(kClasses, id)) return id;
  const auto type = tables_[kClasses].Struct<NamedClass>(id);
  const ConstantId name = UseSymbol(type.name);
  const std::string_view package_name =
      format::PackageOf(tables_[kSymbols].Bytes(name));
  ConstantId package = 0;
  if (!package_name.empty()) {
    const ConstantId symbol = UseSymbol(InternSymbol(package_name));
    package = tables_[kPackages].InternStruct(symbol);
    if (FirstUse(kPackages, package)) checkpoint_.AddPackage(package, symbol);
  }
  const ConstantId loader =
      type.loader.value == 0 ? 0 : class_loaders_(type.loader.value);
  checkpoint_.AddClass(id, name, package, loader);
  return id;
}

ConstantId Constants::UseMethod(ConstantId id) {
  if (!FirstUse(kMethods, id)) return id;
  const auto method = tables_[kMethods].Struct<format::MethodConstant>(id);
  UseClass(method.type);
  UseSymbol(method.name);
  UseSymbol(method.descriptor);
  checkpoint_.AddMethod(id, method);
  return id;
}

ConstantId Constants::UseStack(ConstantId id) {
  if (tables_[kStacks].Used(id, chunk_)) return id;
  const std::string_view bytes = tables_[kStacks].Bytes(id);
  const auto element = [&](size_t index) {
    ConstantId value = 0;
    std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
    return value;
  };
  const size_t depth = bytes.size() / sizeof(ConstantId) - 1;
  InternTable& locations = tables_[kLocations];
  // Methods first: nothing else may be added while a stack is.
  const size_t most = checkpoint_.size() + names_per_stack_;
  for (size_t i = 0; i < depth; ++i) {
    if (locations.Used(element(i), chunk_)) continue;
    if (checkpoint_.size() > most) {
      stack_.resize(i);
      std::memcpy(stack_.data(), bytes.data(), i * sizeof(ConstantId));
      return UseStack(InternLocations(/*truncated=*/true));
    }
    locations.FirstUse(element(i), chunk_);
    UseMethod(locations.Struct<Location>(element(i)).method);
  }
  FirstUse(kStacks, id);
  checkpoint_.BeginStack(id, element(depth) != 0, depth);
  for (size_t i = 0; i < depth; ++i) {
    const auto at = locations.Struct<Location>(element(i));
    checkpoint_.AddFrame({at.method, at.line, at.bytecode_index,
                          static_cast<FrameType>(at.type)});
  }
  return id;
}

}  // namespace jfrw::internal
