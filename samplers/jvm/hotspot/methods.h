#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_METHODS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_METHODS_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/frame_resolver.h"
#include "samplers/jvm/hotspot/layout.h"
#include "samplers/jvm/hotspot/name_ring.h"
#include "samplers/shared_cache.h"

namespace jfrw::jvm {

// Marks Continuation.enterSpecial and Continuation.doYield.
enum class ContinuationRole : uint8_t { kNone, kEnter, kYield };

// Gives ids to HotSpot's methods in signal handlers, and names them on the
// writer. It needs no jmethodIDs, and keeps no class loaded.
class Methods {
 public:
  Methods(const Layout& layout, NameRing& names, internal::Mapping cache)
      : layout_(layout), names_(names), cache_(std::move(cache)) {}

  struct Method {
    NameRing::Id id = 0;  // 0 if that is no method.
    uintptr_t bytecodes = 0;
    uint16_t code_size = 0;
    bool is_native = false;
    ContinuationRole role = ContinuationRole::kNone;
  };
  // `address` is a Method* that the calling thread's stack keeps alive. Only
  // inside Guarded(). Async-signal-safe.
  Method Identify(uintptr_t address) noexcept;
  // Identify() is bound by cache misses. Calling the first of these for several
  // methods, then the second, lets the misses overlap.
  void PrefetchEntry(uintptr_t address) const noexcept {
    cache_.Prefetch(address);
  }
  void PrefetchChecks(uintptr_t address) const noexcept;

  // All but the frame's type. Valid until the next call. The writer only.
  FrameInfo Describe(NameRing::Id id, int32_t bytecode_index);

  // What Describe() gives for every loader but the bootstrap loader.
  void set_class_loader(ConstantHandle loader) { loader_.store(loader.value); }

  size_t cache_bytes() const { return cache_.bytes(); }

 private:
  // After unloading, another method can take the same address, as can each of
  // the things that it points to. So an entry keeps every pointer from the
  // Method to its name Symbols, and each is checked.
  struct Entry {
    uintptr_t const_method;
    uintptr_t pool;
    uintptr_t holder;
    uintptr_t class_name;
    uintptr_t name;
    uint32_t id;
    uint16_t code_size;
    uint16_t name_index;
    uint16_t descriptor_index;
    uint16_t class_name_hash;
    uint16_t name_hash;
    bool is_native;
    ContinuationRole role;
  };

  bool IsCurrent(uintptr_t address, const Entry& entry) const noexcept;
  NameRing::Id AddEntry(uintptr_t address, Entry& entry) noexcept;
  uint16_t HashOf(uintptr_t symbol) const noexcept;
  std::string_view LineTable(const Entry& entry) const noexcept;

  const Layout& layout_;
  NameRing& names_;
  internal::SharedCache<Entry> cache_;
  std::atomic<uint64_t> loader_{0};
  std::string storage_;
  std::vector<std::string_view> parts_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_METHODS_H_
