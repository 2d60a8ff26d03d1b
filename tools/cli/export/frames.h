// A profile's frames as both formats show them.
#ifndef JFRW_TOOLS_CLI_EXPORT_FRAMES_H_
#define JFRW_TOOLS_CLI_EXPORT_FRAMES_H_

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace jfrw::cli {

// Rewrites the stacks. Frames that differ only in how they were compiled become
// one, and a stack without its root gets "[truncated]" or "[no stack]" there.
// With `class_is_frame`, a stack's `leaf_class` becomes its first frame.
void PrepareStacks(profile::Profile& profile, bool class_is_frame);

// A script's path. A recording names no Java file, so for a class this is the
// usual one, as "java/util/HashMap.java". Empty for native code.
std::string SourceFileOf(const profile::Profile& profile,
                         const profile::Profile::Method& method);

// The value of OpenTelemetry's profile.frame.type. Empty if it is not known.
std::string_view FrameTypeOf(const profile::Profile& profile,
                             const profile::Profile::Frame& frame);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_FRAMES_H_
