#ifndef JFRW_SAMPLERS_JVM_JFR_EVENT_SECRETS_H_
#define JFRW_SAMPLERS_JVM_JFR_EVENT_SECRETS_H_

#include <string_view>

namespace jfrw::jvm {

// A string field of one of the JDK's events that can hold a secret.
struct SecretField {
  std::string_view type;
  std::string_view field;
  // The field that has the name of the value, for MaskValue(). May be empty.
  std::string_view name_field;
};

// Null if the field needs no masking.
const SecretField* FindSecretField(std::string_view type,
                                   std::string_view field);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_EVENT_SECRETS_H_
