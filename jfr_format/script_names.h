// The JDK and JMC show each slash in a class's name as a dot, and leave a
// method's name alone. So a script's path goes there.
#ifndef JFRW_JFR_FORMAT_SCRIPT_NAMES_H_
#define JFRW_JFR_FORMAT_SCRIPT_NAMES_H_

#include <optional>
#include <string>
#include <string_view>

namespace jfrw::format {

// Whether a frame's class is a path, such as "app/lib/work.lua", rather than a
// Java class, such as "java/util/List".
bool IsScriptPath(std::string_view name);

// "work.lua" and "parse (app/lib/work.lua)".
struct ScriptFrame {
  std::string_view class_name;
  std::string method;
};
ScriptFrame ToScriptFrame(std::string_view path, std::string_view function);

// The reverse, if the frame has that form.
struct ScriptFunction {
  std::string_view path;
  std::string_view function;
};
std::optional<ScriptFunction> FromScriptFrame(std::string_view class_name,
                                              std::string_view method);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_SCRIPT_NAMES_H_
