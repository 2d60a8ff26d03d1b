#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_VM_STRUCTS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_VM_STRUCTS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// The VMStructs tables (gHotSpotVMStructs and others), in which HotSpot
// describes its own data for debuggers. On another JVM they are empty. Lookups
// are linear; use them at set-up.
class VmStructs {
 public:
  explicit VmStructs(const Vm& vm);

  struct Field {
    int64_t offset = 0;
    uintptr_t address = 0;  // Of a static field.
    std::string_view type;
  };
  // Takes names such as "Thread::_osthread", and finds the first that exists.
  std::optional<Field> Find(
      std::initializer_list<std::string_view> names) const;

  std::optional<int64_t> SizeOf(std::string_view type) const;
  std::optional<int64_t> Constant(std::string_view name) const;

 private:
  // An array that ends with an entry whose name is null.
  struct Table {
    const char* entries = nullptr;
    int64_t stride = 0;
    int64_t name = 0;  // Offsets in an entry.
    int64_t value = 0;

    // The first entry from `from`, or the start, that is called `wanted`.
    const char* Next(std::string_view wanted, const char* from = nullptr) const;
  };

  Table fields_;
  Table types_;
  Table constants_;
  int64_t field_name_ = 0;
  int64_t field_type_ = 0;
  int64_t field_address_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_VM_STRUCTS_H_
