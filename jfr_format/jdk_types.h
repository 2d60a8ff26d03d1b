#ifndef JFRW_JFR_FORMAT_JDK_TYPES_H_
#define JFRW_JFR_FORMAT_JDK_TYPES_H_

#include <string_view>

namespace jfrw::format {

// The table of the types that the recorder and the samplers write.
std::string_view OwnJdkTypes();

// The table of all the others. A program that declares none of them can leave
// it out by linking //jfr_format:own_jdk_types_only.
std::string_view OtherJdkTypes();

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_JDK_TYPES_H_
