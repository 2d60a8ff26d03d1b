// The JDK's recordings with disk=false. While any recording is on disk, the JDK
// writes all events there, and leaves these empty.
#ifndef JFRW_SAMPLERS_JVM_JFR_MEMORY_RECORDINGS_H_
#define JFRW_SAMPLERS_JVM_JFR_MEMORY_RECORDINGS_H_

#include <jni.h>

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "samplers/jvm/jvmti/java_calls.h"

namespace jfrw::jvm {

// Fails, with its name, if one is running. `flight_recorder` is the
// jdk.jfr.FlightRecorder.
absl::Status CheckNoMemoryRecording(JavaCalls& java, jobject flight_recorder);

// If `recording` is one that has just started, makes it keep its events on disk
// for the rest of its life, and returns a warning that says so. Call it in the
// monitor of the JDK's recorder.
std::optional<std::string> MoveToDisk(JavaCalls& java, jobject recording);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_MEMORY_RECORDINGS_H_
