#ifndef JFRW_TOOLS_CLI_FLAME_FRAME_STYLES_H_
#define JFRW_TOOLS_CLI_FLAME_FRAME_STYLES_H_

#include <cstdint>
#include <string_view>

namespace jfrw::cli {

// What a frame's colour says. Saturation and lightness are percentages, for a
// light background.
struct FrameStyle {
  std::string_view name;
  int hue = 0;
  int saturation = 0;
  int lightness = 0;
};

// By Profile::FrameKind, and then for the frames that we add.
inline constexpr FrameStyle kFrameStyles[] = {
    {"Interpreted", 218, 85, 82}, {"Compiled", 115, 48, 68},
    {"Inlined", 180, 50, 68},     {"Native method", 4, 85, 78},
    {"Native code", 48, 86, 68},  {"Kernel", 26, 92, 66},
    {"Class", 270, 65, 84},       {"Reason", 270, 65, 84},
    {"Other", 215, 14, 82}};

inline constexpr uint8_t kClassStyle = 6;
inline constexpr uint8_t kReasonStyle = 7;
inline constexpr uint8_t kOtherStyle = 8;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_FRAME_STYLES_H_
