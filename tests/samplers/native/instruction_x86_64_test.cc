#include "samplers/native/instruction_x86_64.h"

#include <cstdint>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"

namespace jfrw::native {
namespace {

std::string Bytes(const char* hex) {
  return absl::HexStringToBytes(absl::StrReplaceAll(hex, {{" ", ""}}));
}

Instruction Decode(const char* hex) {
  const std::string code = Bytes(hex) + std::string(16, '\x90');
  return Instruction::Decode(reinterpret_cast<const uint8_t*>(code.data()));
}

TEST_CASE("instructions of every form have their size") {
  for (const char* hex : {
           "55",                             // push rbp
           "41 5d",                          // pop r13
           "c2 08 00",                       // ret 8
           "48 81 ec 00 01 00 00",           // sub rsp, 256
           "89 84 24 00 c0 fe ff",           // mov [rsp-0x14000], eax
           "49 ba 01 02 03 04 05 06 07 08",  // mov r10, imm64
           "b8 01 02 03 04",                 // mov eax, imm32
           "66 b8 01 02",                    // mov ax, imm16
           "66 c7 00 01 02",                 // mov word [rax], imm16
           "48 a1 01 02 03 04 05 06 07 08",  // mov rax, [address]
           "85 05 01 02 03 04",              // test [rip+d], eax
           "f6 c1 01",                       // test cl, 1
           "f7 c1 01 02 03 04",              // test ecx, imm32
           "f7 d9",                          // neg ecx
           "6b c0 1f",                       // imul eax, eax, 31
           "f0 83 44 24 c0 00",              // lock add dword [rsp-64], 0
           "f0 48 0f b1 0b",                 // lock cmpxchg [rbx], rcx
           "f3 48 ab",                       // rep stosq
           "0f 87 01 02 03 04",              // ja
           "66 0f 1f 84 00 00 00 00 00",     // nop
           "66 0f 70 c1 1b",                 // pshufd
           "f2 0f 38 f1 c1",                 // crc32
           "66 0f 3a 44 c1 11",              // pclmulqdq
           "c5 f8 77",                       // vzeroupper
           "c5 fe 6f 44 24 20",              // vmovdqu ymm0, [rsp+32]
           "c4 e2 79 58 c0",                 // vpbroadcastd
           "c4 e3 7d 39 c1 01",              // vextracti128
           "62 f1 fe 48 6f 44 24 01",        // vmovdqu64 zmm0, [rsp+64]
           "62 f3 7d 48 25 c1 96",           // vpternlogd
       }) {
    CAPTURE(hex);
    CHECK(Decode(hex).size == Bytes(hex).size());
  }
}

TEST_CASE("operands that move the stack are decoded") {
  const Instruction add = Decode("48 83 c4 f0");  // add rsp, -16
  CHECK((add.opcode == 0x83 && add.wide && !add.in_memory));
  CHECK((add.reg == 0 && add.base == 4 && add.immediate == -16));

  const Instruction load = Decode("4c 8b 6d f8");  // mov r13, [rbp-8]
  CHECK((load.opcode == 0x8B && load.in_memory));
  CHECK((load.reg == 13 && load.base == 5 && load.displacement == -8));

  CHECK(Decode("41 5d").base == 13);        // pop r13
  CHECK(Decode("49 8b 04 24").base == 12);  // mov rax, [r12]
  CHECK(Decode("e9 fb ff ff ff").immediate == -5);
  CHECK(Decode("0f 84 00 00 00 00").opcode == Instruction::kTwoByte + 0x84);
  // [rsp+rcx*8], [rsp+r12] and [rip+0]
  for (const char* hex : {"48 8d 24 cc", "4a 8d 04 24", "48 8b 05 00000000"})
    CHECK(Decode(hex).base == Instruction::kNoRegister);
  // A vector opcode is not taken for the `push` with the same byte.
  CHECK(Decode("c5 f8 57 c0").opcode == Instruction::kOther);
}

TEST_CASE("bytes that no JVM generates are refused") {
  for (const char* hex : {"06", "60", "48 48 90", "62 f4 7c 18 01 c0",
                          "66666666 66666666 66666666 66666666"}) {
    CAPTURE(hex);
    CHECK(Decode(hex).size == 0);
  }
}

}  // namespace
}  // namespace jfrw::native
