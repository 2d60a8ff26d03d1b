#include "samplers/native/symbols/xz.h"

#include <lzma.h>

#include <cstdint>
#include <memory>

namespace jfrw::native {

std::string DecompressXz(std::string_view stream, size_t limit) {
  // `xz -9` needs 65 MiB, and touches no more of it than the output's size.
  constexpr uint64_t kMaxDecoderBytes = 128 << 20;
  lzma_stream state{};
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> end(&state,
                                                                 lzma_end);
  lzma_ret result = lzma_stream_decoder(&state, kMaxDecoderBytes, 0);
  state.next_in = reinterpret_cast<const uint8_t*>(stream.data());
  state.avail_in = stream.size();
  std::string text;
  while (result == LZMA_OK && text.size() <= limit) {
    uint8_t piece[8 << 10];
    state.next_out = piece;
    state.avail_out = sizeof piece;
    result = lzma_code(&state, LZMA_FINISH);
    text.append(piece, state.next_out);
  }
  if (result != LZMA_STREAM_END || text.size() > limit) return {};
  text.shrink_to_fit();
  return text;
}

}  // namespace jfrw::native
