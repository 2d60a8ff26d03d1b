#include "samplers/jvm/hotspot/name_ring.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace jfrw::jvm {

NameRing::Id NameRing::Add(
    std::initializer_list<std::string_view> parts) noexcept {
  Header header{};
  size_t size = sizeof header;
  for (const std::string_view part : parts) {
    size += header.sizes[header.count++] =
        std::min({part.size(), bytes() / 16, size_t{UINT16_MAX}});
  }
  const size_t length = (size + 7) / 8;
  do {  // An entry does not wrap around.
    header.id = next_.fetch_add(length);
  } while ((header.id & (words() - 1)) + length > words());
  char* out = At(header.id);
  std::memcpy(out, &header, sizeof header);
  out += sizeof header;
  for (size_t i = 0; i < header.count; ++i)
    out += parts.begin()[i].copy(out, header.sizes[i]);
  return header.id;
}

std::string_view NameRing::PeekFirst(Id id) const noexcept {
  Header header{};
  std::memcpy(&header, At(id), sizeof header);
  if (header.id != id) return {};
  return {At(id) + sizeof header, header.sizes[0]};
}

bool NameRing::Read(Id id, std::string& storage,
                    std::vector<std::string_view>& parts) const {
  const size_t room = bytes() - (At(id) - At(0));
  Header header{};
  if (room < sizeof header) return false;
  std::memcpy(&header, At(id), sizeof header);
  if (header.id != id || header.count > std::size(header.sizes)) return false;
  size_t size = 0;
  for (const size_t part : std::span(header.sizes, header.count)) size += part;
  if (size > room - sizeof header) return false;
  storage.assign(At(id) + sizeof header, size);
  parts.clear();
  std::string_view rest = storage;
  for (const size_t part : std::span(header.sizes, header.count)) {
    parts.push_back(rest.substr(0, part));
    rest.remove_prefix(part);
  }
  // Whoever overwrote what we copied had moved this on first.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return next_.load() - id <= words();
}

}  // namespace jfrw::jvm
