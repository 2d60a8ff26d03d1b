#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_STUB_NAMES_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_STUB_NAMES_H_

#include <cstdint>
#include <string>

#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Most intrinsics share a few large blobs, and only JVMTI tells them apart.

// Starts collecting their names, and never stops. On an attached thread.
void CollectStubNames(const Vm& vm);

// At launch: has `call` called once the interpreter is generated. It shares the
// environment of the above, since each costs the JVM memory for every thread.
void OnInterpreterGenerated(const Vm& vm, void (*call)());

// The stub that holds `pc`, or nothing. Any thread.
std::string StubNameAt(uintptr_t pc);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_STUB_NAMES_H_
