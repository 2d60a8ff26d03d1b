#ifndef JFRW_JFR_FORMAT_READER_STABLE_NAME_H_
#define JFRW_JFR_FORMAT_READER_STABLE_NAME_H_

#include <string>
#include <string_view>

namespace jfrw::format {

// `name` without what differs from run to run in the name of a lambda's class
// or another hidden class: its address, hash and serial number. So
// "a.B$$Lambda$7+0x00007f0ac440d628.42938372" gives "a.B$$Lambda". A method may
// follow the class.
std::string StableName(std::string_view name);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_STABLE_NAME_H_
