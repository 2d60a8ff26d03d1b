#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_JVM_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_JVM_H_

#include "samplers/jvm/hotspot/vm_structs.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// What we know of the JVM. It is shared by all recordings and never destroyed.
struct Jvm {
  explicit Jvm(const Vm& connected)
      : vm(connected), structs(vm), threads(structs) {}

  const Vm vm;
  const VmStructs structs;
  VmThreads threads;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_JVM_H_
