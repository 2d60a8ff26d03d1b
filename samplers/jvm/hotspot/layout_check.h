#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_CHECK_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_CHECK_H_

#include <jni.h>

#include "absl/status/status.h"
#include "samplers/jvm/hotspot/layout.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/native/unwinder.h"

namespace jfrw::jvm {

// Tests what `layout` assumes beyond VMStructs. It walks a known stack, and
// decodes the PcDescs and ScopeDescs of nmethods that exist already. Fails with
// the part that came out wrong. A part that cannot be tried, as in a JVM whose
// heap is full, passes.
//
// Once in a process, on an attached thread of a live JVM, after
// VmThreads::FindTlsKey().
absl::Status CheckLayout(const Layout& layout, const VmThreads& threads,
                         native::Unwinder& unwinder, JNIEnv* jni);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_CHECK_H_
