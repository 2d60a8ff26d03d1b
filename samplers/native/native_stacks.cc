#include "samplers/native/native_stacks.h"

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/functions.h"
#include "samplers/native/go_tables.h"
#include "samplers/native/symbols/symbolizer.h"
#include "samplers/native/unwind_row.h"
#include "samplers/native/unwinder.h"
#include "samplers/native/walk.h"

namespace jfrw {
namespace {

using native::Cursor;
using native::Unwinder;

using Result = Unwinder::Result;

constexpr Frame kCallerNotFound{native::kBrokenStack, native::kNativeFrame};

template <auto Step = &native::Walk::Step>
WalkResult Collect(native::Walk& walk, std::span<Frame> frames) {
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const Result result = (walk.*Step)(frames[depth]);
    if (result == Result::kMoved) continue;
    if (result == Result::kRoot) return {.depth = depth + 1};
    if (result == Result::kStuck) {
      if (++depth == frames.size()) break;
      frames[depth] = kCallerNotFound;
    }
    return {.depth = depth + 1, .failed = true};
  }
  return {.depth = frames.size()};
}

bool StartsFunction(Frame frame) {
  return (frame.detail & native::kWithinFunction) == 0;
}

// Go's libraries are never unloaded.
std::string_view GoName(const native::Modules& modules, Frame frame) {
  const auto module = modules.Get(static_cast<uint32_t>(frame.detail));
  if (!module || !module->IsLoaded()) return "";
  return FindGoFunction(native::TablesOf(module->go_module),
                        frame.id + module->bias)
      .value_or(native::GoFunction())
      .name;
}

absl::StatusOr<std::vector<native::CodeMap::Row>> ToRules(
    const GeneratedCode& code) {
  constexpr size_t kMaxRows = 1 << 20;
  if (code.rows.size() > kMaxRows)
    return absl::InvalidArgumentError("code can have 1048576 rows at most");
  std::vector<native::CodeMap::Row> rules;
  rules.reserve(code.rows.size());
  for (const UnwindRow& row : code.rows) {
    const auto refuse = [&](std::string_view why) {
      return absl::InvalidArgumentError(
          absl::StrCat("row ", rules.size(), ": ", why));
    };
    if (row.offset >= code.length ||
        (!rules.empty() && row.offset <= rules.back().offset)) {
      return refuse("offsets must rise, and lie within the code");
    }
    const absl::StatusOr<native::UnwindRule> rule =
        native::RuleOfRow(row.frame_size, row.saved_rbp, row.from_rbp != 0);
    if (!rule.ok()) return refuse(rule.status().message());
    rules.push_back({row.offset, *rule});
  }
  return rules;
}

}  // namespace

absl::StatusOr<std::shared_ptr<NativeStacks>> native::Access::Create(
    std::span<const uintptr_t> pinned) {
  JFRW_ASSIGN_OR_RETURN(auto unwinder, Unwinder::Create(pinned));
  return std::shared_ptr<NativeStacks>(new NativeStacks(std::move(unwinder)));
}

absl::StatusOr<std::shared_ptr<NativeStacks>> NativeStacks::Create() noexcept {
  return internal::NoThrow([] { return native::Access::Create({}); });
}

NativeStacks::NativeStacks(std::unique_ptr<Unwinder> unwinder)
    : unwinder_(std::move(unwinder)),
      registered_(std::make_unique<native::CodeMap>()),
      functions_(std::make_unique<native::Functions>(unwinder_->modules())) {}

NativeStacks::~NativeStacks() { Finish(); }

WalkResult NativeStacks::Walk(const ucontext_t& context,
                              std::span<Frame> frames) noexcept {
  Cursor cursor(context);
  native::Walk walk(*unwinder_, *registered_, perf_map_.get(), cursor);
  return Collect(walk, frames);
}

std::optional<WalkResult> NativeStacks::WalkSleeping(
    const SleepingThread& thread, std::span<Frame> frames) noexcept {
  const auto memory = native::ForeignMemory::Create(thread.os_id);
  if (memory == nullptr) return std::nullopt;
  Cursor cursor(*memory, thread.pc, thread.sp);
  if (uintptr_t word = 0; !cursor.Read(thread.sp, word)) return std::nullopt;
  native::Walk walk(*unwinder_, *registered_, perf_map_.get(), cursor);
  const WalkResult result = Collect<&native::Walk::StepForeign>(walk, frames);
  if (walk.lacked_registers()) return std::nullopt;
  return result;
}

[[gnu::noinline]] WalkResult NativeStacks::WalkFromCaller(
    std::span<Frame> frames, size_t skip) noexcept {
  Cursor cursor = Cursor::Here();
  native::Walk walk(*unwinder_, *registered_, perf_map_.get(), cursor);
  Frame skipped;
  for (++skip; skip > 0 && walk.Step(skipped) == Result::kMoved;) --skip;
  return Collect(walk, frames);
}

[[gnu::noinline]] bool NativeStacks::Visit(
    const ucontext_t* context,
    absl::FunctionRef<bool(const NativeFrame&)> visit, size_t skip) noexcept {
  Cursor cursor = context != nullptr ? Cursor(*context) : Cursor::Here();
  native::Walk walk(*unwinder_, *registered_, perf_map_.get(), cursor);
  Frame skipped;
  skip = context != nullptr ? 0 : skip + 1;
  while (skip > 0 && walk.Step(skipped) == Result::kMoved) --skip;
  for (;;) {
    NativeFrame each{{}, cursor.Instruction(), cursor.sp, cursor.fp};
    const Result result = walk.Step(each.frame);
    if (!visit(each) || result == Result::kRoot) return true;
    if (result == Result::kStuck) visit({kCallerNotFound});
    if (result != Result::kMoved) return false;
  }
}

bool NativeStacks::Read(void* to, const void* from, size_t size) noexcept {
  return native::CopyMemory(to, reinterpret_cast<uintptr_t>(from), size);
}

bool NativeFunction::Contains(Frame frame) const noexcept {
  return function_ != nullptr && function_->Contains(frame);
}

absl::StatusOr<NativeFunction> NativeStacks::FindFunction(
    std::string_view symbol) noexcept {
  return internal::NoThrow([&]() -> absl::StatusOr<NativeFunction> {
    NativeFunction found;
    JFRW_ASSIGN_OR_RETURN(found.function_, functions_->Named(symbol));
    return found;
  });
}

absl::StatusOr<NativeFunction> NativeStacks::FunctionAt(
    const void* address) noexcept {
  return internal::NoThrow([&]() -> absl::StatusOr<NativeFunction> {
    NativeFunction found;
    JFRW_ASSIGN_OR_RETURN(found.function_,
                          functions_->At(reinterpret_cast<uintptr_t>(address)));
    return found;
  });
}

absl::Status NativeStacks::RegisterCode(const GeneratedCode& code) noexcept {
  return internal::NoThrow([&] {
    const auto start = reinterpret_cast<uintptr_t>(code.start);
    if (start == 0 || code.length == 0 || code.length > UINT32_MAX ||
        start + code.length < start) {
      return absl::InvalidArgumentError(
          "code needs an address, and a length from 1 byte to 4 GiB");
    }
    JFRW_ASSIGN_OR_RETURN(const auto rules, ToRules(code));
    return registered_->Add(
        {start, static_cast<uint32_t>(code.length), code.id}, rules);
  });
}

absl::Status NativeStacks::UnregisterCode(const void* start) noexcept {
  return internal::NoThrow(
      [&] { return registered_->Remove(reinterpret_cast<uintptr_t>(start)); });
}

void NativeStacks::Begin(MemoryBudget& memory) noexcept {
  Finish();
  memory_ = &memory;
  registered_->SetBudget(&memory);
  if (perf_map_ != nullptr) perf_map_->SetBudget(&memory);
  memory.Charge(unwinder_->cache_bytes());
}

void native::Access::ReadPerfMap(NativeStacks& stacks, std::string path,
                                 int64_t not_before) {
  stacks.perf_map_ =
      std::make_unique<PerfMapReader>(std::move(path), not_before);
}

bool native::Access::ProgramHasUnwindIndex(NativeStacks& stacks) {
  const auto program = stacks.unwinder_->modules().Find(MainProgram());
  return !program || program->eh_frame_index != 0 || program->go_module != 0;
}

size_t native::Access::FixedBytes(const NativeStacks& stacks) {
  return stacks.unwinder_->cache_bytes();
}

native::Symbolizer& NativeStacks::symbols() {
  if (symbols_ == nullptr)
    symbols_ = std::make_unique<native::Symbolizer>(memory_);
  return *symbols_;
}

void NativeStacks::Expect(std::span<const Frame> frames) {
  std::map<uint32_t, std::vector<native::Symbolizer::Place>> by_module;
  for (const Frame frame : frames) {
    if (!IsNative(frame) || (frame.detail & native::kInPerfMap) != 0) continue;
    by_module[static_cast<uint32_t>(frame.detail)].push_back(
        {frame.id, StartsFunction(frame)});
  }
  std::vector<native::Symbolizer::Request> requests;
  for (auto& [module, places] : by_module) {
    if (auto file = unwinder_->modules().FileOf(module))
      requests.push_back({*std::move(file), std::move(places)});
  }
  if (!requests.empty()) symbols().ReadAhead(requests);
}

FrameInfo NativeStacks::Resolve(Frame frame) {
  // DWARF's mark for no line. The JDK's, -1, would double a frame's size.
  FrameInfo info{.class_name = "jfrw",
                 .method = "[unknown code]",
                 .line = 0,
                 .type = FrameType::kNativeCode};
  if (!IsNative(frame)) return info;
  if ((frame.detail & native::kInPerfMap) != 0) {
    if (perf_map_ == nullptr || symbols().thread() == nullptr) return info;
    name_ = symbols().thread()->Run([&] { return perf_map_->NameOf(frame); });
    if (name_.empty()) return info;
    return {.class_name = "jit",
            .method = name_,
            .line = 0,
            .type = FrameType::kCompiled};
  }
  const auto module = static_cast<uint32_t>(frame.detail);
  if (module == 0 && frame.id == native::kBrokenStack)
    info.method = "[caller not found]";
  if (const auto file = unwinder_->modules().FileOf(module)) {
    const native::Symbolizer::Name name =
        symbols().Find(*file, frame.id, StartsFunction(frame));
    info.class_name = name.module;
    info.method = (frame.detail & native::kGoFunction) != 0
                      ? GoName(unwinder_->modules(), frame)
                      : name.function;
  }
  return info;
}

void NativeStacks::Finish() noexcept {
  // A forked child does not have the symbolizer's thread.
  if (symbols_ != nullptr && symbols_->IsInherited())
    std::ignore = symbols_.release();
  symbols_.reset();
  registered_->SetBudget(nullptr);
  if (perf_map_ != nullptr) perf_map_->SetBudget(nullptr);
  memory_ = nullptr;
}

}  // namespace jfrw
