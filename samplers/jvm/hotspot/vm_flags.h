#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_VM_FLAGS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_VM_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "samplers/jvm/hotspot/vm_structs.h"

namespace jfrw::jvm {

// HotSpot's boolean -XX flags.
class VmFlags {
 public:
  explicit VmFlags(const VmStructs& structs) : structs_(structs) {}

  // Nothing if there is no such flag.
  std::optional<bool> IsOn(std::string_view name) const;

  // Leaves a flag alone if the user has set it.
  void TurnOnByDefault(std::string_view name) const;

 private:
  struct Flag {
    bool* value = nullptr;
    bool is_default = false;
  };
  Flag Find(std::string_view name) const;

  const VmStructs& structs_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_VM_FLAGS_H_
