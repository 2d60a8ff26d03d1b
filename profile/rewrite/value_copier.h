#ifndef JFRW_PROFILE_REWRITE_VALUE_COPIER_H_
#define JFRW_PROFILE_REWRITE_VALUE_COPIER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "jfr_format/checkpoint.h"
#include "jfr_format/encoding.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/time_map.h"
#include "profile/rewrite/type_union.h"

namespace jfrw::rewrite {

// How the values of one of a chunk's types become values of the output's type.
struct TypePlan {
  // Writes one field of the output's type.
  struct Step {
    enum class Op : uint8_t {
      kVarint,
      kReference,
      kInteger,  // To a long, perhaps in another unit.
      kFloatSpan,
      kInline,  // Any other value of `type`.
      kAbsent,
    };

    Op op = Op::kAbsent;
    bool array = false;
    int source = -1;  // The index of the input's field.
    int run = 1;
    TypePlan* type = nullptr;
    // For kInteger and kFloatSpan.
    bool is_timestamp = false;
    bool is_signed = false;
    uint8_t bits = 64;
    int64_t from_rate = 1;
    int64_t to_rate = 1;
    std::string absent;  // The bytes for kAbsent.
  };

  // The output's id for a constant of this type. See ConstantMapper.
  struct Slot {
    format::ConstantId id = 0;
    bool has_id = false;
    bool is_seen = false;  // Without an id, it waits for other constants.
  };

  // How a constant of this type gets its id in the output.
  enum class Identity : uint8_t {
    kValue,
    kValueAndId,  // Two class loaders may differ in nothing but their ids.
    kUnique,      // Stacks are too many to remember, and no reader needs that.
    kThread,
    kFrameType,
  };

  const format::Type* from = nullptr;
  const format::ConstantTable* constants = nullptr;
  std::vector<Slot> slots;  // By position in `constants`.

  // The rest is set by ValueCopier::Prepared().
  const format::Type* to = nullptr;
  Identity identity = Identity::kValue;
  std::vector<Step> steps;
  bool in_order = true;  // The steps read the input's fields in turn.
  // If the steps are in order and each copies one varint, the same with every
  // run of kVarint as one step. Frames and most events are such rows.
  std::vector<Step> row;
};

// Encoded bytes that take the place of one of the input's fields.
struct Replacement {
  int field = -1;
  std::string bytes;
};

// Copies values from one input chunk into the output's types and clock. It
// follows no reference, so its depth is that of inline structs. Throws
// format::ParseError and LimitExceeded.
class ValueCopier {
 public:
  struct Reference {
    TypePlan* type;
    size_t position;  // In its `constants` and `slots`.
  };

  // No buffer that it writes to may grow past `max_bytes`.
  ValueCopier(const format::Chunk& chunk, const TypeUnion& types, TickMap clock,
              size_t max_bytes)
      : chunk_(chunk), types_(types), clock_(clock), max_bytes_(max_bytes) {}

  // With its steps. It lives as long as the copier.
  TypePlan& PlanOf(const format::Type& type) {
    return Prepared(UnpreparedPlanOf(type));
  }
  TypePlan& Prepared(TypePlan& plan) {
    if (plan.to == nullptr) MakeSteps(plan);
    return plan;
  }

  // Copies the value that `bytes` start with. A constant whose slot has no id
  // is added to unmapped(): map it, then copy again.
  void Copy(TypePlan& type, std::string_view bytes,
            std::span<const Replacement> replacements, format::ByteBuffer& out);

  std::vector<Reference>& unmapped() { return unmapped_; }

  void CheckSize(size_t bytes) const;

  // The id that stands for no constant of `type`.
  static format::ConstantId NullId(const format::Type& type);

 private:
  using Step = TypePlan::Step;

  TypePlan& UnpreparedPlanOf(const format::Type& type);
  void MakeSteps(TypePlan& plan);
  Step MakeStep(const TypePlan& plan, size_t source, size_t target);
  void AddAbsent(const format::Type& type, size_t field, int depth,
                 format::ByteBuffer& out);

  void CopyValue(TypePlan& type, format::ByteReader& in,
                 format::ByteBuffer& out, int depth);
  void CopyStruct(const TypePlan& type, format::ByteReader& in,
                  std::span<const Replacement> replacements,
                  format::ByteBuffer& out, int depth);
  void CopyRows(const TypePlan& type, size_t count, format::ByteReader& in,
                format::ByteBuffer& out);
  void CopyField(const Step& step, format::ByteReader& in,
                 format::ByteBuffer& out, int depth);
  void CopyElement(const Step& step, format::ByteReader& in,
                   format::ByteBuffer& out, int depth);
  void CopyString(TypePlan& type, format::ByteReader& in,
                  format::ByteBuffer& out);
  int64_t ConvertInteger(const Step& step, uint64_t bits) const;
  format::ConstantId IdOf(TypePlan& type, uint64_t id);

  const format::Chunk& chunk_;
  const TypeUnion& types_;
  const TickMap clock_;
  const size_t max_bytes_;
  size_t absent_work_ = 0;
  std::unordered_map<const format::Type*, TypePlan> plans_;
  std::vector<Reference> unmapped_;
};

// No frame type has this id. 0 is "Interpreted".
inline constexpr format::ConstantId kNullFrameType = 7;

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_VALUE_COPIER_H_
