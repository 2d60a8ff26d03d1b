// The encodings, against decoders that share no code with the library.
#include "jfr_format/encoding.h"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <string>
#include <vector>

#include "jfr_format/chunk.h"
#include "jfr_format/utf8.h"

namespace jfrw::format {
namespace {

using namespace std::string_literals;

uint64_t TakeVarint(std::string_view& in) {
  uint64_t value = 0;
  for (int i = 0;; ++i) {
    const uint64_t byte = static_cast<uint8_t>(in.at(0));
    in.remove_prefix(1);
    if (i == 8) return value | byte << 56;
    value |= byte % 128 << (7 * i);
    if (byte < 128) return value;
  }
}

// Both sides of every power of two, then random numbers of every width.
std::vector<uint64_t> Numbers() {
  std::vector<uint64_t> numbers = {UINT64_MAX};
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t power = uint64_t{1} << bit;
    numbers.insert(numbers.end(), {power - 1, power, power + 1});
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) numbers.push_back(random() >> (i % 64));
  return numbers;
}

// Surrogates are encoded like any other code point.
std::string Utf8(char32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes;
  for (int i = 0; i < trailing; ++i, code /= 64) {
    bytes.insert(bytes.begin(), static_cast<char>(0x80 + code % 64));
  }
  return static_cast<char>("\xC0\xE0\xF0"[trailing - 1] + code) + bytes;
}

std::string ModifiedUtf8(char32_t code) {
  if (code == 0) return "\xC0\x80";
  if (code < 0x10000) return Utf8(code);
  return Utf8(0xD800 + (code - 0x10000) / 1024) + Utf8(0xDC00 + code % 1024);
}

// The Unicode standard's table of well-formed byte sequences.
bool IsWellFormed(std::string_view text) {
  constexpr struct {
    int first_lead, last_lead, low, high;
    size_t size;
  } kRows[] = {{0x00, 0x7F, 0, 0, 1},       {0xC2, 0xDF, 0x80, 0xBF, 2},
               {0xE0, 0xE0, 0xA0, 0xBF, 3}, {0xE1, 0xEC, 0x80, 0xBF, 3},
               {0xED, 0xED, 0x80, 0x9F, 3}, {0xEE, 0xEF, 0x80, 0xBF, 3},
               {0xF0, 0xF0, 0x90, 0xBF, 4}, {0xF1, 0xF3, 0x80, 0xBF, 4},
               {0xF4, 0xF4, 0x80, 0x8F, 4}};
  const auto within = [&](size_t i, int low, int high) {
    return i < text.size() && (text[i] & 0xFF) >= low &&
           (text[i] & 0xFF) <= high;
  };
  while (!text.empty()) {
    size_t size = 0;
    for (const auto& row : kRows) {
      if (within(0, row.first_lead, row.last_lead) &&
          (row.size < 2 || within(1, row.low, row.high)) &&
          (row.size < 3 || within(2, 0x80, 0xBF)) &&
          (row.size < 4 || within(3, 0x80, 0xBF))) {
        size = row.size;
      }
    }
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

char32_t RandomCharacter(std::mt19937& random) {
  constexpr char32_t kEnds[] = {2, 0x80, 0x800, 0x10000, 0x110000};
  const char32_t end = kEnds[random() % 5];
  const char32_t code = random() % end;
  return code >= 0xD800 && code <= 0xDFFF ? 0x10FFFF : code;
}

std::string Repaired(std::string_view text) {
  std::string storage;
  return std::string(ToValidUtf8(text, storage));
}

TEST_CASE("varints round-trip in the fewest bytes") {
  for (const uint64_t number : Numbers()) {
    CAPTURE(number);
    size_t fewest = 1;
    while (fewest < 9 && number >> (7 * fewest) != 0) ++fewest;
    ByteBuffer buffer;
    buffer.AddVarint(number);
    std::string_view in = buffer.view();
    REQUIRE(in.size() == fewest);
    REQUIRE(VarintSize(number) == fewest);
    REQUIRE(TakeVarint(in) == number);
    REQUIRE(in.empty());
  }
}

TEST_CASE("padded varints round-trip at every width that fits") {
  for (const uint64_t number : Numbers()) {
    for (size_t width = VarintSize(number); width <= 9; ++width) {
      char bytes[9];
      std::string_view in(bytes, PutPaddedVarint(bytes, number, width));
      REQUIRE((in.size() == width && TakeVarint(in) == number && in.empty()));
    }
  }
}

TEST_CASE("an int is its 32-bit pattern, never sign-extended") {
  for (const uint64_t number : Numbers()) {
    ByteBuffer buffer;
    buffer.AddInt(static_cast<int32_t>(number));
    std::string_view in = buffer.view();
    REQUIRE(TakeVarint(in) == (number & 0xFFFFFFFF));
    REQUIRE(in.empty());
  }
}

TEST_CASE("a record's size counts its own bytes, whatever their number") {
  std::mt19937 random(2);
  ByteBuffer buffer;
  std::vector<std::string> payloads;
  for (const size_t boundary : {8, 1 << 7, 1 << 14, 1 << 21}) {
    for (size_t size = boundary - 8; size <= boundary; ++size) {
      std::string& payload = payloads.emplace_back(size, '.');
      for (size_t i = 0; i < size; i += 1 + i / 8) {
        payload[i] = static_cast<char>(random());
      }
      const size_t start = buffer.BeginRecord(300);
      buffer.AddBytes(payload);
      buffer.EndRecord(start);
    }
  }
  std::string_view in = buffer.view();
  for (const std::string& payload : payloads) {
    CAPTURE(payload.size());
    const size_t before = in.size();
    const size_t size = TakeVarint(in);
    REQUIRE(TakeVarint(in) == 300);
    REQUIRE(in.starts_with(payload));
    in.remove_prefix(payload.size());
    REQUIRE(before - in.size() == size);
  }
  CHECK(in.empty());
}

TEST_CASE("null, empty, pooled and inline strings have their own tags") {
  ByteBuffer buffer;
  buffer.AddNullString();
  buffer.AddString("");
  buffer.AddPooledString(129);
  buffer.AddString("hi");
  CHECK(buffer.view() == "\0\1\2\x81\1\3\2hi"s);
}

TEST_CASE("standard and modified UTF-8 are both written as standard") {
  std::mt19937 random(3);
  for (int i = 0; i < 1000; ++i) {
    std::string standard, modified;
    for (int length = 0; length <= i % 70; ++length) {
      const char32_t code = RandomCharacter(random);
      standard += Utf8(code);
      modified += ModifiedUtf8(code);
    }
    for (const std::string& text : {standard, modified}) {
      ByteBuffer buffer;
      buffer.AddString(text);
      std::string_view in = buffer.view();
      REQUIRE(TakeVarint(in) == 3);
      REQUIRE(TakeVarint(in) == standard.size());
      REQUIRE(in == standard);
    }
  }
}

TEST_CASE("any bytes become well-formed, and their neighbours survive") {
  constexpr std::string_view kEdges =
      "a\x7F\x80\x8F\x90\x9F\xA0\xAF\xB0\xBF\xC0\xC1\xC2\xDF\xE0\xED\xEF\xF0"
      "\xF4\xF5\xF8\xFF";
  std::mt19937 random(4);
  for (int i = 0; i < 20'000; ++i) {
    std::string text = "é";
    for (int n = 0; n <= i % 7; ++n) text += kEdges[random() % kEdges.size()];
    if (i % 2 == 0) text += "€";
    const std::string repaired = Repaired(text);
    CAPTURE(i);
    REQUIRE((IsWellFormed(repaired) && repaired.starts_with("é") &&
             (i % 2 != 0 || repaired.ends_with("€"))));
    REQUIRE((repaired == text) == IsWellFormed(text));
  }
  CHECK(Repaired(Utf8(0xD800) + "x") == "\uFFFDx");
  CHECK(Repaired(Utf8(0xDC00) + Utf8(0xD800)) == "\uFFFD\uFFFD");
  CHECK(Repaired("x\xF0\x9F\x98") == "x\uFFFD");
}

TEST_CASE("a cut keeps every whole character that fits") {
  std::mt19937 random(5);
  std::string text;
  std::vector<size_t> whole_at_limit;
  for (int i = 0; i < 500; ++i) {
    const std::string character = Utf8(RandomCharacter(random));
    whole_at_limit.insert(whole_at_limit.end(), character.size(), text.size());
    text += character;
  }
  whole_at_limit.push_back(text.size());
  for (size_t limit = 0; limit <= text.size(); ++limit) {
    REQUIRE(CutUtf8(text, limit).size() == whole_at_limit[limit]);
  }
}

TEST_CASE("a filler's start fits its bound with the widest values") {
  const ChunkHeader previous{.metadata_id = UINT64_MAX,
                             .time = {.start_ticks = -1}};
  CHECK(FillerStart(previous, 4096).size() <= kMaxFillerStartSize);
}

}  // namespace
}  // namespace jfrw::format
