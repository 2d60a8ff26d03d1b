#include "recorder/subscription.h"

#include <utility>

#include "recorder/hooks.h"

namespace jfrw {

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  const Subscription replaced(std::move(*this));
  hooks_ = std::move(other.hooks_);
  id_ = other.id_;
  return *this;
}

Subscription::~Subscription() {
  if (hooks_ != nullptr) hooks_->Remove(id_);
}

}  // namespace jfrw
