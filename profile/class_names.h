#ifndef JFRW_PROFILE_CLASS_NAMES_H_
#define JFRW_PROFILE_CLASS_NAMES_H_

#include <string>
#include <string_view>

namespace jfrw::profile {

// "java.util.List" for "java/util/List", and the same in every run.
std::string DottedClassName(std::string_view name);

// The same, with an array as Java's source has it: "byte[]" for "[B". A name
// that cannot be a JVM's, such as a script's, stays as it is.
std::string SourceClassName(std::string_view name);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_CLASS_NAMES_H_
