// The Java syntax that readers expect of names.
#ifndef JFRW_JFR_FORMAT_JAVA_NAMES_H_
#define JFRW_JFR_FORMAT_JAVA_NAMES_H_

#include <string_view>

namespace jfrw::format {

// ASCII letters, digits, '_' and '$', not starting with a digit.
bool IsIdentifier(std::string_view text);

// Identifiers joined by dots.
bool IsQualifiedName(std::string_view text);

// The first of the parts between its dots that Java reserves, or empty.
std::string_view KeywordIn(std::string_view name);

// Such as "(I[Ljava/lang/String;)V".
bool IsMethodDescriptor(std::string_view text);

// "java/util" for "java/util/List"; empty for an array or if there is none.
std::string_view PackageOf(std::string_view class_name);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_JAVA_NAMES_H_
