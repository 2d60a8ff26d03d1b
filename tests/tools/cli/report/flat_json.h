#ifndef JFRW_TESTS_TOOLS_CLI_REPORT_FLAT_JSON_H_
#define JFRW_TESTS_TOOLS_CLI_REPORT_FLAT_JSON_H_

#include <cstddef>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace jfrw::test {

// A JSON document as its values by their paths, such as "/views/cpu/rows/0".
// Strings keep their escapes, and an array's own path has its length. It throws
// on bad syntax, on a raw control character and on a repeated key.
class FlatJson {
 public:
  explicit FlatJson(std::string_view text) : rest_(text) {
    Value("");
    SkipSpace();
    Require(rest_.empty());
  }

  bool Has(const std::string& path) const { return values_.contains(path); }
  std::string operator[](const std::string& path) const {
    if (!Has(path)) throw std::runtime_error("no " + path);
    return values_.at(path);
  }
  double Number(const std::string& path) const {
    return std::stod((*this)[path]);
  }

 private:
  void Require(bool is_valid) const {
    if (!is_valid)
      throw std::runtime_error("bad JSON at " +
                               std::string(rest_.substr(0, 40)));
  }

  std::string_view TakeAny(std::string_view characters) {
    const std::string_view taken =
        rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void SkipSpace() { TakeAny(" \n"); }

  bool Take(char mark) {
    SkipSpace();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // After its opening quote.
  std::string String() {
    size_t size = 0;
    for (; rest_.at(size) != '"'; ++size) {
      Require(static_cast<unsigned char>(rest_[size]) >= ' ');
      if (rest_[size] == '\\')
        Require(std::string_view("\"\\u").find(rest_.at(++size)) !=
                std::string_view::npos);
    }
    std::string text(rest_.substr(0, size));
    rest_.remove_prefix(size + 1);
    return text;
  }

  void Value(const std::string& path) {
    std::string value;
    if (Take('{')) {
      for (bool is_first = true; !Take('}'); is_first = false) {
        Require((is_first || Take(',')) && Take('"'));
        std::string member = path + "/";
        member += String();
        Require(Take(':'));
        Value(member);
      }
    } else if (Take('[')) {
      size_t size = 0;
      for (; !Take(']'); ++size) {
        Require(size == 0 || Take(','));
        Value(path + "/" + std::to_string(size));
      }
      value = std::to_string(size);
    } else if (Take('"')) {
      value = String();
    } else if (rest_.find_first_of("-0123456789") == 0) {
      value = TakeAny("+-.e0123456789");
    } else {
      value = TakeAny("aeflnrstu");
      Require(value == "true" || value == "false" || value == "null");
    }
    Require(values_.emplace(path, value).second);
  }

  std::string_view rest_;
  std::map<std::string, std::string> values_;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_REPORT_FLAT_JSON_H_
