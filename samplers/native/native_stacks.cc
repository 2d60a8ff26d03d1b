#include "samplers/native/native_stacks.h"

#include <tuple>
#include <utility>

#include "base/status.h"
#include "samplers/native/symbols/symbolizer.h"
#include "samplers/native/unwinder.h"

namespace jfrw {
namespace {

using native::Cursor;
using native::Unwinder;

WalkResult WalkFrom(Unwinder& unwinder, Cursor& cursor,
                    std::span<Frame> frames) {
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const Unwinder::Result result = unwinder.Step(cursor, frames[depth]);
    if (result == Unwinder::Result::kMoved) continue;
    if (result == Unwinder::Result::kRoot) return {.depth = depth + 1};
    const bool foreign = result == Unwinder::Result::kForeign;
    if (!foreign && ++depth == frames.size()) break;
    frames[depth] = {foreign ? native::kUnknownCode : native::kBrokenStack,
                     native::kNativeFrame};
    return {.depth = depth + 1, .failed = true};
  }
  return {.depth = frames.size()};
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
    : unwinder_(std::move(unwinder)) {}

NativeStacks::~NativeStacks() { Finish(); }

WalkResult NativeStacks::Walk(const ucontext_t& context,
                              std::span<Frame> frames) noexcept {
  Cursor cursor(context);
  return WalkFrom(*unwinder_, cursor, frames);
}

[[gnu::noinline]] WalkResult NativeStacks::WalkFromCaller(
    std::span<Frame> frames, size_t skip) noexcept {
  Cursor cursor = Cursor::Here();
  Frame skipped;
  for (size_t i = 0; i <= skip; ++i) {
    if (unwinder_->Step(cursor, skipped) != Unwinder::Result::kMoved) break;
  }
  return WalkFrom(*unwinder_, cursor, frames);
}

void NativeStacks::Begin(MemoryBudget& memory) noexcept {
  Finish();
  memory_ = &memory;
  memory.Charge(unwinder_->cache_bytes());
}

size_t native::Access::FixedBytes(const NativeStacks& stacks) {
  return stacks.unwinder_->cache_bytes();
}

FrameInfo NativeStacks::Resolve(Frame frame) {
  // DWARF's mark for no line. The JDK's, -1, would double a frame's size.
  FrameInfo info{.class_name = "jfrw",
                 .method = "[unknown code]",
                 .line = 0,
                 .type = FrameType::kNativeCode};
  const auto module = static_cast<uint32_t>(frame.detail);
  if (module == 0 && frame.id == native::kBrokenStack)
    info.method = "[caller not found]";
  if (const auto file = unwinder_->modules().FileOf(module)) {
    if (symbols_ == nullptr)
      symbols_ = std::make_unique<native::Symbolizer>(memory_);
    const native::Symbolizer::Name name = symbols_->Find(
        *file, frame.id,
        /*starts_function=*/(frame.detail & native::kWithinFunction) == 0);
    info.class_name = name.module;
    info.method = name.function;
  }
  return info;
}

void NativeStacks::Finish() noexcept {
  // A forked child does not have the symbolizer's thread.
  if (symbols_ != nullptr && symbols_->IsInherited())
    std::ignore = symbols_.release();
  symbols_.reset();
  memory_ = nullptr;
}

}  // namespace jfrw
