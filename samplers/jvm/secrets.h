// Keeps passwords and tokens out of a recording, which people share.
#ifndef JFRW_SAMPLERS_JVM_SECRETS_H_
#define JFRW_SAMPLERS_JVM_SECRETS_H_

#include <string>
#include <string_view>

namespace jfrw::jvm {

// One argument, with "***" in place of what looks secret: all that follows a
// name such as "db.password=", the credentials in a URL, and tokens of a
// well-known shape.
std::string MaskArgument(std::string_view argument);

// The same for arguments that have been joined with spaces. The words after a
// secret's name, as in "--password a b", are masked up to the next flag.
std::string MaskCommandLine(std::string_view line);

// The value of a variable, property or flag called `name`, which may be empty.
// It is masked whole if the name looks secret. It may be one value or a command
// line, so otherwise all that follows its first secret value is masked.
std::string MaskValue(std::string_view name, std::string_view value);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_SECRETS_H_
