#include "samplers/native/instruction_x86_64.h"

#include <cstring>

namespace jfrw::native {
namespace {

// What follows each opcode, 16 to a row:
//   . nothing    m ModRM    b, w, z a byte, word or 16/32-bit immediate
//   B, Z ModRM and b or z    v as z, or 64 bits    o an address
//   t, T as B and Z for `test`, else as m          p it is a prefix
//   x nothing that a compiler generates
constexpr char kOneByte[] =
    "mmmmbzxxmmmmbzx."
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "oooo....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xx.bxx"
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbzzxb...."
    "p.pp..tT......mm";
constexpr char kTwoBytes[] =
    "mmmmx.....x.xmxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

int64_t TakeSigned(const uint8_t*& at, int bytes) {
  if (bytes == 0) return 0;
  uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= uint64_t{*at++} << 8 * i;
  const int unused = 64 - 8 * bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

// Returns the opcode's letter in the tables.
char TakeOpcode(const uint8_t*& at, Instruction& out) {
  const uint8_t first = *at++;
  int map = 0;
  if (first == 0xC5 || first == 0xC4 || first == 0x62) {  // VEX and EVEX.
    map = first == 0xC5 ? 1 : *at & 7;
    at += first == 0xC5 ? 1 : first == 0xC4 ? 2 : 3;
  } else if (first != 0x0F) {
    out.opcode = first;
    return kOneByte[first];
  } else if (*at == 0x38 || *at == 0x3A) {
    map = *at++ == 0x38 ? 2 : 3;
  } else {
    out.opcode = Instruction::kTwoByte + *at;
    map = 1;
  }
  const uint8_t last = *at++;
  return map == 1 ? kTwoBytes[last] : map == 3 ? 'B' : map == 4 ? 'x' : 'm';
}

void TakeOperands(const uint8_t*& at, uint8_t rex, Instruction& out) {
  const uint8_t modrm = *at++;
  const int mode = modrm >> 6;
  int base = modrm & 7;
  bool indexed = false;
  out.reg = (modrm >> 3 & 7) | (rex & 4) << 1;
  out.in_memory = mode != 3;
  if (out.in_memory && base == 4) {
    const uint8_t sib = *at++;
    base = sib & 7;
    indexed = (sib >> 3 & 7) != 4 || (rex & 2) != 0;
  }
  const bool no_base = mode == 0 && base == 5;
  out.base =
      indexed || no_base ? Instruction::kNoRegister : base | (rex & 1) << 3;
  out.displacement =
      static_cast<int32_t>(TakeSigned(at, mode == 1              ? 1
                                          : mode == 2 || no_base ? 4
                                                                 : 0));
}

}  // namespace

Instruction Instruction::Decode(const uint8_t* code) noexcept {
  Instruction out;
  const uint8_t* at = code;
  int full_size = 4;
  for (; kOneByte[*at] == 'p' && at - code < 14; ++at) {
    if (*at == 0x66) full_size = 2;
  }
  const uint8_t rex = (*at & 0xF0) == 0x40 ? *at++ : 0;
  out.wide = (rex & 8) != 0;
  if (out.wide) full_size = 4;
  const char form = TakeOpcode(at, out);
  out.base = (out.opcode & 7) | (rex & 1) << 3;
  if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T') {
    TakeOperands(at, rex, out);
  }
  const bool is_test = (out.reg & 7) < 2;
  int immediate_size = 0;
  if (form == 'b' || form == 'B' || (form == 't' && is_test))
    immediate_size = 1;
  if (form == 'z' || form == 'Z' || (form == 'T' && is_test))
    immediate_size = full_size;
  if (form == 'w') immediate_size = 2;
  if (form == 'v') immediate_size = out.wide ? 8 : full_size;
  if (form == 'o') immediate_size = 8;
  out.immediate = TakeSigned(at, immediate_size);
  out.size = form == 'x' || form == 'p' ? 0 : static_cast<uint8_t>(at - code);
  return out;
}

}  // namespace jfrw::native
