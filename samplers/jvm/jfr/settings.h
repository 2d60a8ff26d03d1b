// What a recording of the JDK is told to record.
#ifndef JFRW_SAMPLERS_JVM_JFR_SETTINGS_H_
#define JFRW_SAMPLERS_JVM_JFR_SETTINGS_H_

#include <jni.h>

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::jvm {

// Such as "jdk.ThreadPark#threshold" and "20 ms".
using JfrSettings = std::map<std::string, std::string>;

// The settings that `config` stands for: the name of one of the JDK's
// configurations, the path of a .jfc file, or "+event+event". A mistake in it
// is InvalidArgument.
absl::StatusOr<JfrSettings> LoadJfrSettings(JNIEnv* jni,
                                            std::string_view config);

bool IsEnabled(const JfrSettings& settings, std::string_view event);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_SETTINGS_H_
