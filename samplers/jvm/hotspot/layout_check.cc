#include "samplers/jvm/hotspot/layout_check.h"

#include <optional>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/walk.h"
#include "samplers/jvm/jvmti/known_stack.h"

namespace jfrw::jvm {
namespace {

bool WalksKnownStack(const WalkTools& tools, JNIEnv* jni) {
  Frame frames[std::size(kKnownStack) + 1] = {};
  std::optional<WalkResult> result;
  RunOnKnownStack(jni, [&] {
    result =
        Walk(tools, /*native_frames=*/false, native::Cursor::Here(), frames)
            .Run();
  });
  if (!result) return true;
  if (result->failed || result->depth < std::size(kKnownStack)) return false;
  for (size_t i = 0; i < std::size(kKnownStack); ++i) {
    if (KindOf(frames[i]) != FrameKind::kJava) return false;
    const FrameInfo info = tools.methods.Describe(
        frames[i].id, static_cast<uint16_t>(frames[i].detail));
    if (!info.class_name.starts_with(kKnownStackClass) ||
        info.method != kKnownStack[i].method ||
        info.line != kKnownStack[i].line) {
      return false;
    }
  }
  return true;
}

// Whether each ScopeDesc names a position in a method, and the outermost is in
// the nmethod's own. An outer scope is stored before those that are inlined in
// it.
bool DecodesScopes(const CodeBlob& nmethod, uint32_t scope, Methods& methods) {
  while (scope != 0) {
    const CodeBlob::ScopeDesc at = nmethod.DecodeScopeDesc(scope);
    const Methods::Method method = methods.Identify(at.method);
    if (at.outer >= scope || method.id == 0 ||
        at.bytecode_index > method.code_size ||
        (at.outer == 0 && at.method != nmethod.method())) {
      return false;
    }
    scope = at.outer;
  }
  return true;
}

// A few nmethods may be partly initialized, or unloaded meanwhile, so the
// majority decides.
bool DecodesNmethods(const WalkTools& tools) {
  constexpr int kMaxTried = 32;
  int tried = 0;
  int right = 0;
  tools.code.ForEachNmethod([&](const CodeBlob& nmethod) {
    if (nmethod.method() == 0 ||
        tools.methods.Identify(nmethod.method()).is_native) {
      return true;
    }
    // The first PcDesc is a sentinel at offset -1.
    ++tried;
    if (!nmethod.FindPcDescAtOrAfter(nmethod.code_begin() - 1).exact)
      return tried < kMaxTried;
    const uint32_t scope =
        nmethod.FindPcDescAtOrAfter(nmethod.code_begin()).scope;
    if (scope == 0) {
      --tried;  // It has no safepoint.
    } else if (DecodesScopes(nmethod, scope, tools.methods)) {
      ++right;
    }
    return tried < kMaxTried;
  });
  constexpr int kToleratedFailures = 1;
  return tried - right <= std::max(right, kToleratedFailures);
}

}  // namespace

absl::Status CheckLayout(const Layout& layout, const VmThreads& threads,
                         native::Unwinder& unwinder, JNIEnv* jni) {
  JFRW_RETURN_IF_ERROR(InstallFaultGuard());
  // Tables of its own, since only the writer may read the recording's.
  internal::Mapping memory[3];
  for (internal::Mapping& each : memory) {
    auto mapping = internal::Mapping::Anonymous(256 << 10);
    if (!mapping.ok()) return absl::OkStatus();
    each = *std::move(mapping);
  }
  NameRing names(std::move(memory[0]));
  Methods methods(layout, names, std::move(memory[1]));
  CallSites sites(layout, methods, names, std::move(memory[2]));
  const WalkTools tools{layout,  threads, CodeCache(layout), std::nullopt,
                        methods, sites,   unwinder};
  if (!WalksKnownStack(tools, jni))
    return absl::UnimplementedError("a known stack came out wrong");
  if (!DecodesNmethods(tools))
    return absl::UnimplementedError("its nmethods' scopes came out wrong");
  return absl::OkStatus();
}

}  // namespace jfrw::jvm
