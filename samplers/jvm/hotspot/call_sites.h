#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_CALL_SITES_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_CALL_SITES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/types.h"
#include "samplers/jvm/hotspot/code_cache.h"
#include "samplers/jvm/hotspot/methods.h"
#include "samplers/native/registers.h"
#include "samplers/shared_cache.h"

namespace jfrw::jvm {

// Turns addresses in generated code into frames. It caches the call sites of
// nmethods, so that a known one costs one lookup however much was inlined
// there. Use it only inside Guarded(). Async-signal-safe.
class CallSites {
 public:
  CallSites(const Layout& layout, Methods& methods, NameRing& names,
            internal::Mapping cache)
      : layout_(layout),
        methods_(methods),
        names_(names),
        cache_(std::move(cache)) {}

  // `out` is not empty. What does not fit in it is left out.
  struct Result {
    size_t count = 0;  // 0 on failure.
    int32_t frame_size = 0;
    ContinuationRole role = ContinuationRole::kNone;
    uint32_t nmethod =
        0;  // Its CodeBlob::Identity(), or 0 for a native wrapper.
  };

  // A return address, or the instruction at which a complete frame was
  // interrupted.
  struct Location {
    uintptr_t pc = 0;
    bool interrupted = false;

    uint64_t key() const { return interrupted ? native::SecondKeyOf(pc) : pc; }
  };

  // The frames that Expand() has cached for `location`.
  Result FindCached(Location location, std::span<Frame> out) const noexcept;

  // As Unwinder::Prefetch(), for FindCached().
  void Prefetch(uintptr_t return_address) const noexcept {
    cache_.Prefetch(return_address);
  }

  // The frames of the ScopeDesc at offset `scope`, or if that is 0 the method
  // alone. Caches them for `location` unless that is empty.
  Result Expand(const CodeBlob& blob, uint32_t scope, Location location,
                std::span<Frame> out) noexcept;

  Frame Stub(const CodeBlob& blob, uintptr_t pc) noexcept;

  size_t cache_bytes() const { return cache_.bytes(); }

 private:
  // With its key, one cache line.
  struct Site {
    static constexpr size_t kMaxFrames = 7;
    uint32_t blob_distance;  // The pc minus the blob's address.
    uint32_t identity;
    uint32_t methods[kMaxFrames];  // For a stub, the first is its name.
    uint16_t bytecode_indexes[kMaxFrames];
    uint16_t frame_words;
    uint8_t count;
    FrameType outermost;
    ContinuationRole role;
  };
  static_assert(sizeof(Site) == 56);

  const Layout& layout_;
  Methods& methods_;
  NameRing& names_;
  internal::SharedCache<Site> cache_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_CALL_SITES_H_
