#include "samplers/native/symbols/rust_v0.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "samplers/native/symbols/utf8.h"

namespace jfrw::native {
namespace {

constexpr int kMaxDepth = 100;
constexpr size_t kMaxNameBytes = 2048;
constexpr int kMaxSteps = 20'000;

// RFC 3492, with '_' as the delimiter.
std::optional<std::string> DecodePunycode(std::string_view text) {
  const size_t split = text.rfind('_') + 1;
  std::vector<uint64_t> codes(text.begin(),
                              text.begin() + (split == 0 ? 0 : split - 1));
  uint64_t code = 128;
  uint64_t place = 0;
  int64_t bias = 72;
  for (size_t at = split, damping = 700; at < text.size(); damping = 2) {
    uint64_t delta = 0;
    uint64_t weight = 1;
    for (int64_t k = 36;; k += 36) {
      if (at == text.size() || weight > UINT32_MAX) return std::nullopt;
      const size_t digit =
          std::string_view("abcdefghijklmnopqrstuvwxyz0123456789")
              .find(text[at++]);
      if (digit == std::string_view::npos) return std::nullopt;
      delta += digit * weight;
      const uint64_t threshold = std::clamp<int64_t>(k - bias, 1, 26);
      if (digit < threshold) break;
      weight *= 36 - threshold;
    }
    const size_t count = codes.size() + 1;
    code += (place + delta) / count;
    place = (place + delta) % count;
    codes.insert(codes.begin() + static_cast<ptrdiff_t>(place++), code);
    delta /= damping;
    delta += delta / count;
    for (bias = 0; delta > 455; delta /= 35) bias += 36;
    bias += static_cast<int64_t>(36 * delta / (delta + 38));
  }
  std::string decoded;
  for (const uint64_t each : codes) {
    if (!AppendUtf8(each, decoded)) return std::nullopt;
  }
  return decoded;
}

std::string_view BasicType(char tag) {
  constexpr std::string_view kByLetter[26] = {
      "i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
      "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
      "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!"};
  return absl::ascii_islower(tag) ? kByLetter[tag - 'a'] : "";
}

// Follows the grammar in the rustc book, "v0 Symbol Format". Lifetimes and
// crates' hashes are left out.
// NOLINTBEGIN(misc-no-recursion): Nested() bounds the depth.
class Decoder {
 public:
  explicit Decoder(std::string_view text) : text_(text) {}

  std::optional<std::string> Run() {
    Nested(&Decoder::ValuePath);
    if (cut_) return out_ + "...";
    return ok_ ? std::optional(out_) : std::nullopt;
  }

 private:
  using Rule = void (Decoder::*)();

  char Peek() const { return ok_ && at_ < text_.size() ? text_[at_] : '\0'; }
  char Next() {
    const char c = Peek();
    if (c == '\0') ok_ = false;
    if (ok_) ++at_;
    return c;
  }
  bool Eat(char c) { return Peek() == c && Next() == c; }

  void Print(std::string_view text) {
    if (!ok_ || silent_) return;
    cut_ = out_.size() + text.size() > kMaxNameBytes;
    ok_ = !cut_;
    if (ok_) out_ += text;
  }

  uint64_t Base62() {
    if (Eat('_')) return 0;
    uint64_t value = 0;
    while (ok_ && !Eat('_')) {
      const char c = Next();
      if (!absl::ascii_isalnum(c)) ok_ = false;
      value = value * 62 + (c >= 'a'   ? c - 'a' + 10
                            : c >= 'A' ? c - 'A' + 36
                                       : c - '0');
    }
    return value + 1;
  }
  uint64_t Tagged(char tag) { return Eat(tag) ? Base62() + 1 : 0; }

  std::string Identifier() {
    const bool is_punycode = Eat('u');
    if (!absl::ascii_isdigit(Peek())) ok_ = false;
    size_t size = 0;
    if (!Eat('0')) {
      while (absl::ascii_isdigit(Peek()) && size <= text_.size())
        size = size * 10 + (Next() - '0');
    }
    Eat('_');
    if (size > text_.size() - at_) ok_ = false;
    if (!ok_) return {};
    const std::string_view bytes = text_.substr(at_, size);
    at_ += size;
    if (!is_punycode) return std::string(bytes);
    const std::optional<std::string> decoded = DecodePunycode(bytes);
    ok_ = decoded.has_value();
    return decoded.value_or("");
  }

  // Applies a rule here, or where a back reference points.
  void Nested(Rule rule) {
    if (++depth_ > kMaxDepth || ++steps_ > kMaxSteps) ok_ = false;
    if (const size_t here = at_; Eat('B')) {
      const uint64_t target = Base62();
      if (target >= here) ok_ = false;
      if (ok_ && !silent_) {
        const size_t resume = std::exchange(at_, target);
        Nested(rule);
        at_ = resume;
      }
    } else if (ok_) {
      (this->*rule)();
    }
    --depth_;
  }

  size_t List(Rule rule, std::string_view separator) {
    size_t count = 0;
    while (ok_ && !Eat('E')) {
      if (count++ > 0) Print(separator);
      Nested(rule);
    }
    return count;
  }

  void ValuePath() { Path(&Decoder::ValuePath, "::<"); }
  void TypePath() { Path(&Decoder::TypePath, "<"); }

  void Path(Rule parent, std::string_view open_arguments) {
    const char tag = Next();
    if (tag == 'C') {
      Tagged('s');
      Print(Identifier());
    } else if (tag == 'N') {
      const char space = Next();
      Nested(parent);
      Member(space);
    } else if (tag == 'I') {
      Nested(parent);
      Print(open_arguments);
      List(&Decoder::Argument, ", ");
      Print(">");
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
      if (tag != 'Y') SkipImplPath();
      Print("<");
      Nested(&Decoder::Type);
      if (tag != 'M') {
        Print(" as ");
        Nested(&Decoder::TypePath);
      }
      Print(">");
    } else {
      ok_ = false;
    }
  }

  void SkipImplPath() {
    Tagged('s');
    const bool was_silent = std::exchange(silent_, true);
    Nested(&Decoder::TypePath);
    silent_ = was_silent;
  }

  void Member(char space) {
    const uint64_t number = Tagged('s');
    const std::string name = Identifier();
    if (absl::ascii_isupper(space)) {
      const std::string kind = space == 'C'   ? "closure"
                               : space == 'S' ? "shim"
                                              : std::string(1, space);
      Print(absl::StrCat("::{", kind, name.empty() ? "" : ":", name, "#",
                         number, "}"));
    } else if (!name.empty()) {
      Print("::" + name);
    }
  }

  void Argument() {
    if (Tagged('L') != 0) return Print("'_");
    Nested(Eat('K') ? &Decoder::Constant : &Decoder::Type);
  }

  void Type() {
    if (!BasicType(Peek()).empty()) return Print(BasicType(Next()));
    if (std::string_view("CNIMXY").find(Peek()) != std::string_view::npos)
      return TypePath();
    switch (const char tag = Next()) {
      case 'R':
      case 'Q':
        Tagged('L');
        Print(tag == 'R' ? "&" : "&mut ");
        return Nested(&Decoder::Type);
      case 'P':
      case 'O':
        Print(tag == 'P' ? "*const " : "*mut ");
        return Nested(&Decoder::Type);
      case 'A':
      case 'S':
        Print("[");
        Nested(&Decoder::Type);
        if (tag == 'A') {
          Print("; ");
          Nested(&Decoder::Constant);
        }
        return Print("]");
      case 'T':
        Print("(");
        return Print(List(&Decoder::Type, ", ") == 1 ? ",)" : ")");
      case 'F':
        return Signature();
      case 'D':
        Tagged('G');
        Print("dyn ");
        while (ok_ && !Eat('E')) Trait();
        Tagged('L');
        return;
      default:
        ok_ = false;
    }
  }

  void Signature() {
    Tagged('G');
    if (Eat('U')) Print("unsafe ");
    if (Eat('K')) {
      std::string abi = Eat('C') ? "C" : Identifier();
      std::ranges::replace(abi, '_', '-');
      Print(absl::StrCat("extern \"", abi, "\" "));
    }
    Print("fn(");
    List(&Decoder::Type, ", ");
    Print(")");
    if (Eat('u')) return;
    Print(" -> ");
    Nested(&Decoder::Type);
  }

  void Trait() {
    Nested(&Decoder::TypePath);
    while (Eat('p')) {
      // An associated type joins the list of arguments.
      const bool has_list = !silent_ && out_.ends_with('>');
      if (has_list) out_.pop_back();
      Print(has_list ? ", " : "<");
      Print(Identifier() + " = ");
      Nested(&Decoder::Type);
      Print(">");
    }
    if (Peek() != 'E') Print(" + ");
  }

  // Integers, booleans and characters, which are all that stable Rust allows.
  void Constant() {
    const char type = Next();
    if (type == 'p') return Print("_");
    if (BasicType(type).empty()) ok_ = false;
    if (Eat('n')) Print("-");
    const size_t start = at_;
    uint64_t value = 0;
    while (absl::ascii_isxdigit(Peek())) {
      const char c = Next();
      value = value << 4 | ((c & 0xF) + (c > '9' ? 9 : 0));
    }
    const std::string_view digits = text_.substr(start, at_ - start);
    if (!Eat('_')) ok_ = false;
    if (type == 'b') return Print(value != 0 ? "true" : "false");
    if (std::string quoted = "'";
        type == 'c' && value >= ' ' && AppendUtf8(value, quoted)) {
      return Print(quoted + "'");
    }
    Print(digits.size() > 16 ? "0x" + std::string(digits)
                             : std::to_string(value));
  }

  const std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
  int steps_ = 0;
  bool ok_ = true;
  bool cut_ = false;
  bool silent_ = false;
  std::string out_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<std::string> DemangleRustV0(std::string_view symbol) {
  if (!symbol.starts_with("_R")) return std::nullopt;
  return Decoder(symbol.substr(2)).Run();
}

}  // namespace jfrw::native
