#ifndef JFRW_RECORDER_SETTING_H_
#define JFRW_RECORDER_SETTING_H_

#include <string>

namespace jfrw {

// One line of a .jfc file. Letter case and the spaces around a value are
// ignored.
//
//   enabled, stackTrace   true or false
//   threshold             A time, such as "20 ms", in ns, us, ms, s, m, h or d
//   period                A time, beginChunk, endChunk or everyChunk
//   throttle              A rate such as "150/s", the time between events, or
//   off
struct Setting {
  std::string event;  // The type's name.
  std::string name;
  std::string value;
  // Where it was written, for messages.
  std::string origin = {};  // NOLINT: lets an initializer leave it out.
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_SETTING_H_
