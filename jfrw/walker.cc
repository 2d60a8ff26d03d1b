#include "jfrw/walker.h"

#include "jfrw/at_exit.h"

namespace jfrw::c {
namespace {

using WalkFunction = decltype(jfrw_cpu_options::walk);

class CallbackWalker : public StackWalker {
 public:
  CallbackWalker(WalkFunction walk, void* context)
      : walk_(walk), context_(context) {}

  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    if (IsGone(context_)) return {.failed = true};
    WalkResult result;
    result.depth =
        walk_(context_, &context, reinterpret_cast<jfrw_frame*>(frames.data()),
              frames.size(), &result.failed);
    return result;
  }

 private:
  const WalkFunction walk_;
  void* const context_;
};

}  // namespace

std::shared_ptr<StackWalker> MakeWalker(const jfrw_recorder& recorder,
                                        WalkFunction walk, void* context) {
  if (!native::Access::ProgramHasUnwindIndex(*recorder.native)) {
    recorder.recorder->Log(LogLevel::kWarning,
                           "native stacks will be incomplete: link the "
                           "program with -Wl,--eh-frame-hdr");
  }
  if (walk == nullptr) return recorder.native;
  return std::make_shared<CallbackWalker>(walk, context);
}

}  // namespace jfrw::c
