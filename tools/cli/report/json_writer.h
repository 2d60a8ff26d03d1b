#ifndef JFRW_TOOLS_CLI_REPORT_JSON_WRITER_H_
#define JFRW_TOOLS_CLI_REPORT_JSON_WRITER_H_

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

namespace jfrw::cli::report {

// Writes indented JSON. A value goes into the open array, or follows Key() in
// the open object. The result is valid whatever bytes the strings have.
class JsonWriter {
 public:
  JsonWriter& Key(std::string_view key);

  void String(std::string_view text);
  template <std::integral T>
  void Integer(T value) {
    Raw(std::to_string(value));
  }
  // To six digits. What is not finite becomes null.
  void Real(double value);
  void Bool(bool value) { Raw(value ? "true" : "false"); }
  void Null() { Raw("null"); }

  // `write` writes the members.
  template <typename Write>
  void Object(const Write& write) {
    Open('{');
    write();
    Close('}');
  }
  // `write` writes the value for each of `items`.
  template <typename Items, typename Write>
  void Array(const Items& items, const Write& write) {
    Open('[');
    for (const auto& item : items) write(item);
    Close(']');
  }
  // An array with an object for each item, whose members `write` writes.
  template <typename Items, typename Write>
  void Objects(const Items& items, const Write& write) {
    Array(items, [&](const auto& item) { Object([&] { write(item); }); });
  }
  template <typename Items>
  void Strings(const Items& items) {
    Array(items, [&](std::string_view item) { String(item); });
  }

  const std::string& text() const { return text_; }

 private:
  void Raw(std::string_view value);
  void Open(char bracket);
  void Close(char bracket);
  void NewLine();

  std::string text_;
  size_t depth_ = 0;
  bool is_first_ = true;  // In the open array or object.
  bool has_key_ = false;
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_JSON_WRITER_H_
