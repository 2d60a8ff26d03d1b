#include "samplers/jvm/hotspot/call_sites.h"

#include <algorithm>

#include "samplers/jvm/hotspot/frames.h"
#include "samplers/jvm/hotspot/sleep_check.h"

namespace jfrw::jvm {

CallSites::Result CallSites::FindCached(Location location,
                                        std::span<Frame> out) const noexcept {
  Site site;
  if (!cache_.Find(location.key(), site) || site.count == 0 ||
      CodeBlob(layout_, location.pc - site.blob_distance).Identity() !=
          site.identity) {
    return {};
  }
  const size_t count = std::min<size_t>(site.count, out.size());
  for (size_t i = 0; i < count; ++i) {
    const NameRing::Id method = names_.Fresh(site.methods[i]);
    if (method == 0) return {};
    out[i] = JavaFrame(
        method, i + 1 == site.count ? site.outermost : FrameType::kInlined,
        site.bytecode_indexes[i]);
  }
  return {count, 8 * site.frame_words, site.role,
          site.outermost == FrameType::kCompiled ? site.identity : 0};
}

CallSites::Result CallSites::Expand(const CodeBlob& blob, uint32_t scope,
                                    Location location,
                                    std::span<Frame> out) noexcept {
  Site site{};
  CodeBlob::ScopeDesc at{scope, blob.method(), 0};
  size_t count = 0;
  do {
    if (at.outer != 0) at = blob.DecodeScopeDesc(at.outer);
    const Methods::Method method = methods_.Identify(at.method);
    if (method.id == 0) return {};
    site.outermost =
        method.is_native ? FrameType::kNativeMethod : FrameType::kCompiled;
    site.role = method.role;
    if (count < Site::kMaxFrames) {
      site.methods[count] = static_cast<uint32_t>(method.id);
      site.bytecode_indexes[count] = at.bytecode_index;
    }
    out[count++] = JavaFrame(
        method.id, at.outer == 0 ? site.outermost : FrameType::kInlined,
        at.bytecode_index);
  } while (at.outer != 0 && count < out.size());

  const int32_t frame_size = blob.frame_size();
  site.identity = blob.Identity();
  site.frame_words = static_cast<uint16_t>(frame_size / 8);
  if (location.pc != 0 && at.outer == 0 && count <= Site::kMaxFrames &&
      8 * site.frame_words == frame_size && !SleepCheck::MayHaveWoken()) {
    site.blob_distance = location.pc - blob.address();
    site.count = count;
    cache_.Store(location.key(), site);
  }
  return {count, frame_size, site.role,
          site.outermost == FrameType::kCompiled ? site.identity : 0};
}

Frame CallSites::Stub(const CodeBlob& blob, uintptr_t pc) noexcept {
  const char* const text = blob.name();
  // A name's address is never a pc, so the two kinds of key cannot collide.
  const auto key = reinterpret_cast<uintptr_t>(text);
  Site site{};
  NameRing::Id name =
      cache_.Find(key, site) ? names_.Fresh(site.methods[0]) : 0;
  if (name == 0 && !SleepCheck::MayHaveWoken()) {
    name = names_.Add({{text, strnlen(text, 200)}});
    if (!SleepCheck::MayHaveWoken())
      cache_.Store(key, {.methods = {static_cast<uint32_t>(name)}});
  }
  return StubFrame(pc, name);
}

}  // namespace jfrw::jvm
