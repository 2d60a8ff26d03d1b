#ifndef JFRW_SAMPLERS_JVM_JVM_HOST_H_
#define JFRW_SAMPLERS_JVM_JVM_HOST_H_

#include "samplers/jvm/hotspot/vm_structs.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/vm.h"

namespace jfrw::jvm {

// What we know of the JVM. It is shared by all recordings and never destroyed.
struct JvmHost {
  explicit JvmHost(const Vm& connected)
      : vm(connected), structs(vm), threads(structs) {}

  const Vm vm;
  const VmStructs structs;
  VmThreads threads;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVM_HOST_H_
