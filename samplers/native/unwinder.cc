#include "samplers/native/unwinder.h"

#include "base/libc.h"
#include "base/status.h"
#include "samplers/native/caller.h"
#include "samplers/native/eh_frame.h"
#include "samplers/native/musl_frames.h"
#include "samplers/native/stubs.h"

namespace jfrw::native {
namespace {

using Result = Unwinder::Result;

Result LeaveSignalFrame(Cursor& cursor) {
  if (cursor.sp_is_lower_bound) return Result::kStuck;
  const uintptr_t context = cursor.sp + kSignalContextOffset;
  if (cursor.foreign != nullptr) {
    const ucontext_t* const copy = cursor.foreign->ReadContext(context);
    if (copy == nullptr) return Result::kStuck;
    cursor.Resume(*copy);
    return Result::kMoved;
  }
  const uintptr_t last =
      context + offsetof(ucontext_t, uc_mcontext) + kSavedRegistersBytes - 8;
  uintptr_t word = 0;
  if (!cursor.Read(context, word) || !cursor.Read(last, word))
    return Result::kStuck;
  cursor.Resume(*reinterpret_cast<const ucontext_t*>(context));
  return Result::kMoved;
}

}  // namespace

Result Unwinder::Apply(const UnwindRule& rule, Cursor& cursor) noexcept {
  if (rule.kind == UnwindRule::kRoot) return Result::kRoot;
  if (rule.kind == UnwindRule::kNone) return Result::kStuck;
  uintptr_t word = 0;
  if (rule.kind == UnwindRule::kSignal) return LeaveSignalFrame(cursor);
  uintptr_t frame = cursor.Get(rule.base) + rule.offset;
  if (rule.kind == UnwindRule::kIndirect) {
    if (!cursor.Read(frame, word)) return Result::kStuck;
    frame = word + rule.addend;
  }
  return MoveToCaller(rule, frame, cursor) ? Result::kMoved : Result::kStuck;
}

absl::StatusOr<std::unique_ptr<Unwinder>> Unwinder::Create(
    std::span<const uintptr_t> pinned) {
  JFRW_ASSIGN_OR_RETURN(internal::Mapping modules,
                        internal::Mapping::Anonymous(Modules::MemorySize()));
  // A handler's first read and first write of a page would each fault. Only a
  // runtime pins code, and any other process may be too brief to gain.
  constexpr size_t kCacheBytes = size_t{256} << 10;
  JFRW_ASSIGN_OR_RETURN(internal::Mapping rules,
                        pinned.empty()
                            ? internal::Mapping::Anonymous(kCacheBytes)
                            : internal::Mapping::Resident(kCacheBytes));
  return std::unique_ptr<Unwinder>(
      new Unwinder(std::move(modules), std::move(rules), pinned));
}

bool Unwinder::IsLoaded(uint32_t module, Cursor& cursor) const noexcept {
  uint32_t& checked =
      cursor.loaded_modules[module % std::size(cursor.loaded_modules)];
  if (checked == module) return true;
  const std::optional<Module> known = modules_.Get(module);
  if (!known || !known->IsLoaded(cursor.foreign)) return false;
  checked = module;
  return true;
}

void Unwinder::DescribeStub(const Cursor& cursor, const Module& module,
                            Site& site) noexcept {
  site.rule = RuleOfStub(cursor);
  // A handler returns to the trampoline's first instruction.
  if (site.rule.kind == UnwindRule::kSignal)
    site.function = cursor.pc - module.bias;
}

bool Unwinder::LookUp(const Cursor& cursor, Site& site) noexcept {
  const uintptr_t pc = cursor.Instruction();
  const std::optional<Module> module = modules_.FindByPc(pc);
  if (!module) return false;
  site = {.function = pc - module->bias, .module = module->id};
  if (const auto found = FindRule(module->tables, module->eh_frame_index, pc)) {
    site.function = found->function - module->bias;
    site.is_start = 1;
    site.rule = found->rule;
  } else {
    DescribeStub(cursor, *module, site);
  }
  // Interrupted instructions seldom repeat, and would evict return addresses
  // from the cache.
  if (cursor.context == nullptr) rules_.Store(pc, site);
  return true;
}

// What is read from a library that is unloaded meanwhile stays out of the
// cache.
[[gnu::noinline]] bool Unwinder::LookUpForeign(const Cursor& cursor,
                                               Site& site) noexcept {
  const uintptr_t pc = cursor.Instruction();
  ForeignMemory* const memory = cursor.foreign;
  const std::optional<Module> module = modules_.FindByPc(pc, memory);
  if (!module) return false;
  if (!module->pinned) memory->EnterModule(module->id);
  const int failures = memory->failures();
  const auto found = FindRule(module->tables, module->eh_frame_index, pc,
                              module->pinned ? nullptr : memory);
  site = {.function = (found ? found->function : pc) - module->bias,
          .is_start = found ? 1U : 0U,
          .module = module->id,
          .rule = found ? found->rule : UnwindRule()};
  if (!found) DescribeStub(cursor, *module, site);
  if (module->IsLoaded(memory) && memory->failures() == failures)
    rules_.Store(pc, site);
  return true;
}

std::optional<Unwinder::Function> Unwinder::FunctionAt(
    uintptr_t pc, ForeignMemory* foreign) noexcept {
  const std::optional<Module> module = modules_.FindByPc(pc, foreign);
  if (!module) return std::nullopt;
  const auto found = FindRule(module->tables, module->eh_frame_index, pc,
                              module->pinned ? nullptr : foreign);
  if (!found) return std::nullopt;
  return Function{
      *module, {found->function, found->function + found->size}, found->rule};
}

Result Unwinder::Step(Cursor& cursor, Frame& frame) noexcept {
  Site site;
  // Threads block at few instructions, so those are cached too.
  const bool is_foreign = cursor.foreign != nullptr;
  const bool cached = (cursor.context == nullptr || is_foreign) &&
                      IsFirstKey(cursor.Instruction()) &&
                      rules_.Find(cursor.Instruction(), site) &&
                      IsLoaded(site.module, cursor);
  if (!cached &&
      !(is_foreign ? LookUpForeign(cursor, site) : LookUp(cursor, site)))
    return Result::kForeign;
  frame = {site.function, kNativeFrame |
                              (site.is_start != 0 ? 0 : kWithinFunction) |
                              site.module};
  if constexpr (!internal::kLibcHasEhFrame) {
    if (site.is_start == 0 && site.rule.kind == UnwindRule::kNone)
      site.rule = RuleInMusl(modules_, site.module, cursor);
  }
  return Apply(site.rule, cursor);
}

}  // namespace jfrw::native
