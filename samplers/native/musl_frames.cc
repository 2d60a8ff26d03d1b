#include "samplers/native/musl_frames.h"

#include <sys/auxv.h>

#include <optional>

#include "samplers/native/inferred_rule.h"

namespace jfrw::native {
namespace {

// Empty for another module. In a static program, Go's code shares that of the C
// library, and has tables of its own.
[[gnu::noinline]] Extent CodeIfLibc(const Modules& modules, uint32_t id) {
  const std::optional<Module> module = modules.Get(id);
  return module && module->go_module == 0 &&
                 module->code.Holds(reinterpret_cast<uintptr_t>(&getauxval))
             ? module->code
             : Extent();
}

}  // namespace

UnwindRule RuleInMusl(const Modules& modules, uint32_t module,
                      Cursor& cursor) noexcept {
  const Extent code = CodeIfLibc(modules, module);
  if (!code.Holds(cursor.pc)) return {};
  const UnwindRule rule = RuleWithoutReturn(code, cursor);
  if (rule.kind != UnwindRule::kNone) return rule;
  InferenceState state{.code = CodeReader(cursor.foreign)};
  return InferRule(cursor, state);
}

}  // namespace jfrw::native
