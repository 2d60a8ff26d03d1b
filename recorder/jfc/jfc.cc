#include "recorder/jfc/jfc.h"

#include <expat.h>

#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"

namespace jfrw {
namespace {

using absl::EqualsIgnoreCase;
using internal::Quote;

constexpr size_t kMaxSettings = 100'000;
constexpr size_t kMaxValueBytes = 64 << 10;

std::string_view AttributeOf(const char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (EqualsIgnoreCase(attributes[0], name)) return attributes[1];
  }
  return "";
}

class JfcReader {
 public:
  explicit JfcReader(const std::string& path) : name_(Quote(path)) {}

  absl::StatusOr<std::vector<Setting>> Read(std::string_view text) {
    if (parser_ == nullptr)
      return absl::ResourceExhaustedError("out of memory");
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), Handler<&JfcReader::Open>,
                          Handler<&JfcReader::Close>);
    XML_SetCharacterDataHandler(parser_.get(), Handler<&JfcReader::AddText>);
    if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()),
                  1) == XML_STATUS_OK)
      return std::move(settings_);
    if (!status_.ok()) return status_;
    return Mistake(absl::StrCat(
        "it is not XML: ", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }

 private:
  // No exception may unwind the parser, which is C.
  template <auto Method, typename... Arguments>
  static void Handler(void* context, Arguments... arguments) {
    auto& self = *static_cast<JfcReader*>(context);
    if (!self.status_.ok()) return;
    self.status_ =
        internal::NoThrow([&] { return (self.*Method)(arguments...); });
    if (!self.status_.ok()) XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  std::string Origin() const {
    return absl::StrCat(name_, ", line ",
                        XML_GetCurrentLineNumber(parser_.get()));
  }
  absl::Status Mistake(std::string_view what) const {
    return absl::InvalidArgumentError(absl::StrCat(Origin(), ": ", what));
  }

  absl::Status Open(const char* element, const char** attributes) {
    const auto is = [&](std::string_view name) {
      return EqualsIgnoreCase(element, name);
    };
    if (depth_++ == 0) {
      return is("configuration")
                 ? absl::OkStatus()
                 : Mistake("a .jfc file starts with <configuration>, not " +
                           Quote(element));
    }
    // The template manager's form, which only writes into the settings.
    if (control_depth_ != 0) return absl::OkStatus();
    const std::string_view name =
        absl::StripAsciiWhitespace(AttributeOf(attributes, "name"));
    if (is("control") && event_.empty()) {
      control_depth_ = depth_;
    } else if (is("event") && event_.empty()) {
      if (name.empty() || name.size() > kMaxNameBytes)
        return Mistake("an <event> needs a name, such as jdk.ThreadPark");
      event_ = name;
    } else if (is("setting") && !event_.empty() && !in_setting_) {
      if (name.empty()) return Mistake("a <setting> needs a name");
      if (settings_.size() == kMaxSettings)
        return Mistake(
            absl::StrCat("there are over ", kMaxSettings, " settings"));
      settings_.push_back({event_, std::string(name), "", Origin()});
      in_setting_ = true;
    } else if (!is("category") || !event_.empty()) {
      return Mistake(
          Quote(element) +
          " does not belong here; an <event> holds <setting> elements");
    }
    return absl::OkStatus();
  }

  absl::Status Close(const char* /*element*/) {
    if (control_depth_ == depth_--) control_depth_ = 0;
    if (!std::exchange(in_setting_, false)) event_.clear();
    return absl::OkStatus();
  }

  absl::Status AddText(const char* text, int size) {
    if (!in_setting_) return absl::OkStatus();
    if (settings_.back().value.append(text, size).size() <= kMaxValueBytes)
      return absl::OkStatus();
    return Mistake(absl::StrCat("a value has over ", kMaxValueBytes, " bytes"));
  }

  const std::string name_;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{
      XML_ParserCreate(nullptr), XML_ParserFree};
  absl::Status status_;
  std::vector<Setting> settings_;
  size_t depth_ = 0;
  size_t control_depth_ = 0;
  std::string event_;  // Empty outside one.
  bool in_setting_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Setting>> ReadJfc(const std::string& path) noexcept {
  return internal::NoThrow([&]() -> absl::StatusOr<std::vector<Setting>> {
    JFRW_ASSIGN_OR_RETURN(const std::string text,
                          internal::ReadFileStart(path, kMaxJfcBytes + 1));
    if (text.size() > kMaxJfcBytes)
      return absl::InvalidArgumentError(
          absl::StrCat(Quote(path), " is over ", kMaxJfcBytes >> 20,
                       " MiB, which no .jfc file is"));
    return JfcReader(path).Read(text);
  });
}

}  // namespace jfrw
