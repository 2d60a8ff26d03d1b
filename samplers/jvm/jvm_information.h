#ifndef JFRW_SAMPLERS_JVM_JVM_INFORMATION_H_
#define JFRW_SAMPLERS_JVM_JVM_INFORMATION_H_

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/jvm/hotspot/vm_structs.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Puts jdk.JVMInformation into every chunk.
absl::Status WriteJvmInformation(const Vm& vm, const VmStructs& structs,
                                 Recorder& recorder);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVM_INFORMATION_H_
