#include "samplers/alloc/live_objects.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/thread.h"
#include "samplers/alloc/intervals.h"
#include "samplers/alloc/thinning.h"
#include "samplers/core/pacing.h"

namespace jfrw::internal {
namespace {

using std::memory_order_relaxed;

// So few objects are never thinned for the sake of their stacks.
constexpr size_t kLeastObjects = 16;

size_t BytesOf(const LiveObject& object) {
  constexpr size_t kTablesAndHeaders = 80;
  const Thread& thread = object.thread.get();
  return sizeof object + kTablesAndHeaders + object.class_name.size() +
         thread.name.size() + thread.group.size();
}

OwnedThread IdentityOf(const Thread* given) {
  if (given != nullptr) return OwnedThread(*given);
  KernelThreadName name;
  given = CurrentThread();
  if (given == nullptr) name.ReadCurrent();
  Thread thread = given != nullptr ? *given : Thread{.name = name.view()};
  if (thread.os_id == 0 && !thread.is_virtual) thread.os_id = CurrentThreadId();
  return OwnedThread(thread);
}

}  // namespace

// Is not held if this thread holds the mutex already, which happens when the
// runtime's allocator is the malloc that the table uses; nor if a thread of the
// parent held it at a fork.
class LiveObjects::Lock {
 public:
  explicit Lock(LiveObjects& table) : table_(table) {
    if (table.holder_.load(memory_order_relaxed) == pthread_self()) return;
    if (!table.mutex_.try_lock()) {
      if (!table.process_.IsCurrent()) return;
      table.mutex_.lock();
    }
    table.holder_.store(pthread_self(), memory_order_relaxed);
    is_held_ = true;
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (!is_held_) return;
    table_.holder_.store(0, memory_order_relaxed);
    table_.mutex_.unlock();
  }

  bool IsHeldAndOpen() const { return is_held_ && !table_.is_closed_; }

 private:
  LiveObjects& table_;
  bool is_held_ = false;
};

LiveObjects::LiveObjects(Recorder& recorder, AddressFilter& filter,
                         std::function<void(uint64_t)> release)
    : recorder_(recorder),
      filter_(filter),
      release_(release ? std::move(release) : [](uint64_t) {}),
      stack_limit_(recorder.memory_limit() / 16),
      account_(recorder.memory(), "live objects",
               PlannedMemory(recorder.memory_limit()) / 4,
               PlannedMemory(recorder.memory_limit())),
      random_(RandomSeed()) {}

void LiveObjects::Add(uint64_t weight, const Allocation& allocation) {
  const Lock lock(*this);
  if (!lock.IsHeldAndOpen() || weight == 0 ||
      !TryAdd(static_cast<double>(weight), allocation))
    release_(allocation.id);
}

bool LiveObjects::TryAdd(double weight, const Allocation& allocation) {
  // The runtime has not said that this one was freed, but it has been.
  if (const auto old = objects_.find(allocation.id); old != objects_.end())
    Erase(old);
  // A table that is filling again would soon thin away most objects under its
  // mean weight. Doing that now saves retaining their stacks.
  const double mean = weight_.load() / static_cast<double>(capacity_);
  if (objects_.size() > capacity_ / 2 && weight < mean) {
    if (NextUniform(random_) * mean >= weight) return false;
    weight = mean;
  }
  const size_t depth =
      std::min(allocation.stack.size(), recorder_.max_stack_depth());
  std::unique_ptr<LiveObject> object(new LiveObject{
      .id = allocation.id,
      .size = allocation.size,
      .weight = weight,
      .allocated_at = recorder_.clock().Now(),
      .array_length = allocation.array_length,
      .stack_bytes = static_cast<uint32_t>((depth + 16) * sizeof(Frame)),
      .class_name{allocation.class_name.substr(0, kMaxSymbolBytes + 4)},
      .thread = IdentityOf(allocation.thread),
      .stack = recorder_.RetainStack(allocation.stack, allocation.truncated)});
  const bool lacks_stack = !object->stack && !allocation.stack.empty();
  // Other samplers may have left less than our share of the stacks.
  if (stack_bytes_ > (lacks_stack ? stack_limit_ / 2 : stack_limit_) &&
      objects_.size() > kLeastObjects)
    ThinByAQuarter();
  while (!account_.TryReserve(BytesOf(*object))) {
    if (objects_.size() < 4) return false;
    ThinByAQuarter();
  }
  Insert(std::move(object));
  return true;
}

void LiveObjects::Insert(std::unique_ptr<LiveObject> object) {
  // What can throw comes first.
  uint32_t& users = stack_users_[object->stack.handle().value];
  const uint64_t id = object->id;
  const LiveObject& added = *(objects_[id] = std::move(object));
  if (users++ == 0 && added.stack) stack_bytes_ += added.stack_bytes;
  filter_.Add(id);
  weight_.store(weight_.load() + added.weight);
  count_.store(objects_.size());
  capacity_ = std::max(capacity_, objects_.size());
}

void LiveObjects::Erase(Table::iterator position) noexcept {
  const LiveObject& object = *position->second;
  const auto users = stack_users_.find(object.stack.handle().value);
  if (--users->second == 0) {
    stack_users_.erase(users);
    if (object.stack) stack_bytes_ -= object.stack_bytes;
  }
  filter_.Remove(position->first);
  account_.Release(BytesOf(object));
  weight_.store(
      objects_.size() == 1 ? 0 : std::max(weight_.load() - object.weight, 0.0));
  objects_.erase(position);
  count_.store(objects_.size());
}

void LiveObjects::Remove(uint64_t id) noexcept {
  const Lock lock(*this);
  if (!lock.IsHeldAndOpen()) return;
  if (const auto found = objects_.find(id); found != objects_.end())
    Erase(found);
}

void LiveObjects::ThinByAQuarter() {
  capacity_ = objects_.size();
  // The objects of a site are neighbours, so its total hardly changes. So are
  // its old ones, which are the likeliest to stay.
  std::vector<LiveObject*> objects;
  objects.reserve(objects_.size());
  for (const auto& entry : objects_) objects.push_back(entry.second.get());
  std::ranges::sort(objects, {}, [](const LiveObject* object) {
    return std::pair(object->stack.handle().value, object->allocated_at);
  });
  std::vector<double> weights(objects.size());
  std::ranges::transform(objects, weights.begin(), &LiveObject::weight);
  Thin(weights, objects.size() * 3 / 4, NextUniform(random_));
  for (size_t i = 0; i < objects.size(); ++i) {
    weight_.store(weight_.load() + weights[i] - objects[i]->weight);
    objects[i]->weight = weights[i];
    if (weights[i] != 0) continue;
    const uint64_t id = objects[i]->id;
    Erase(objects_.find(id));
    release_(id);
  }
}

void LiveObjects::Sweep(absl::FunctionRef<uint64_t(uint64_t)> update,
                        int64_t collected_at) {
  const Lock lock(*this);
  if (!lock.IsHeldAndOpen()) return;
  collected_at_ = collected_at == kNow ? recorder_.clock().Now() : collected_at;
  // An object may move to where another still is, so all leave first.
  std::vector<Table::node_type> moved;
  for (auto next = objects_.begin(); next != objects_.end();) {
    const auto position = next++;
    const uint64_t id = update(position->first);
    if (id == 0) {
      Erase(position);
    } else if (id != position->first) {
      moved.emplace_back();
      filter_.Remove(position->first);
      position->second->id = id;
      moved.back() = objects_.extract(position);
    }
  }
  for (Table::node_type& node : moved) {
    const uint64_t id = node.mapped()->id;
    if (const auto old = objects_.find(id); old != objects_.end()) Erase(old);
    objects_[id] = std::move(node.mapped());
    filter_.Add(id);
  }
  count_.store(objects_.size());
  double total = 0;
  for (const auto& entry : objects_) total += entry.second->weight;
  weight_.store(total);
}

void LiveObjects::Write(const Table& objects,
                        absl::FunctionRef<void()> pause) const {
  const auto is_known_alive = [&](const LiveObject& object) {
    return object.allocated_at <= collected_at_;
  };
  double total = 0;
  for (const auto& entry : objects)
    total += is_known_alive(*entry.second) ? entry.second->weight : 0;
  const int64_t now = recorder_.clock().Now();
  for (const auto& entry : objects) {
    if (!is_known_alive(*entry.second)) continue;
    events_.Write(*entry.second, now,
                  static_cast<uint64_t>(std::min(total, 0x1p62)));
    pause();
  }
}

void LiveObjects::WriteForDump() {
  const Lock lock(*this);
  if (lock.IsHeldAndOpen()) Write(objects_, [] {});
}

void LiveObjects::WriteAndClose() {
  Table objects;
  {
    const Lock lock(*this);
    if (!lock.IsHeldAndOpen()) return;
    is_closed_ = true;
    objects.swap(objects_);
  }
  size_t written = 0;
  Write(objects, [&] { LetWriterDrain(written += 2); });
  for (const auto& entry : objects) {
    filter_.Remove(entry.first);
    account_.Release(BytesOf(*entry.second));
    release_(entry.first);
  }
}

}  // namespace jfrw::internal
