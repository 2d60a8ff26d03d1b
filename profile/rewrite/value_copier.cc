#include "profile/rewrite/value_copier.h"

#include <bit>

#include "profile/rewrite/read_input.h"
#include "profile/rewrite/thread_directory.h"

namespace jfrw::rewrite {

namespace {

using format::ByteBuffer;
using format::ByteReader;
using format::Member;
using format::Type;
using Form = Type::Form;
using Op = TypePlan::Step::Op;

constexpr int kMaxDepth = 16;

size_t FixedSize(Form form) {
  return form == Form::kByte ? 1 : form == Form::kFloat ? 4 : 8;
}

TypePlan::Identity IdentityOf(std::string_view type) {
  using enum TypePlan::Identity;
  if (type == "jdk.types.ClassLoader") return kValueAndId;
  if (type == "jdk.types.StackTrace") return kUnique;
  if (type == kThreadTypeName) return kThread;
  return type == kFrameTypeName ? kFrameType : kValue;
}

// Empty unless `steps` are a row.
std::vector<TypePlan::Step> AsRow(const std::vector<TypePlan::Step>& steps) {
  std::vector<TypePlan::Step> row;
  for (const TypePlan::Step& step : steps) {
    if (step.array || (step.op != Op::kVarint && step.op != Op::kReference &&
                       step.op != Op::kInteger)) {
      return {};
    }
    if (step.op == Op::kVarint && !row.empty() && row.back().op == step.op) {
      ++row.back().run;
    } else {
      row.push_back(step);
    }
  }
  return row;
}

template <typename Float, typename Bits>
void ScaleFloat(double factor, ByteReader& in, ByteBuffer& out) {
  const auto value =
      std::bit_cast<Float>(static_cast<Bits>(in.BigEndian(sizeof(Bits))));
  out.Advance(format::PutBigEndian(
      out.Reserve(sizeof(Bits)),
      std::bit_cast<Bits>(value * static_cast<Float>(factor))));
}

}  // namespace

format::ConstantId ValueCopier::NullId(const Type& type) {
  return type.name == kFrameTypeName ? kNullFrameType : 0;
}

void ValueCopier::CheckSize(size_t bytes) const {
  if (bytes > max_bytes_) {
    throw LimitExceeded{
        "a chunk would grow to over 64 MiB and 16 times its size, or to over "
        "1 GiB"};
  }
}

TypePlan& ValueCopier::UnpreparedPlanOf(const Type& type) {
  TypePlan& plan = plans_[&type];
  if (plan.from != nullptr) return plan;
  plan.from = &type;
  plan.constants = &chunk_.ConstantsOf(type);
  plan.slots.resize(plan.constants->positions());
  return plan;
}

void ValueCopier::MakeSteps(TypePlan& plan) {
  const TypeUnion::Match match = types_.Find(*plan.from);
  if (match.type == nullptr)
    throw LimitExceeded{"its types changed while it was being read"};
  plan.to = match.type;
  plan.identity = IdentityOf(plan.to->name);
  int next_source = 0;
  for (size_t target = 0; target < match.sources.size(); ++target) {
    if (const int source = match.sources[target]; source >= 0) {
      plan.in_order &= source == next_source++;
      plan.steps.push_back(MakeStep(plan, source, target));
      continue;
    }
    ByteBuffer absent;
    AddAbsent(*plan.to, target, 0, absent);
    if (plan.steps.empty() || plan.steps.back().op != Op::kAbsent)
      plan.steps.emplace_back();
    plan.steps.back().absent.append(absent.view());
  }
  if (plan.in_order) plan.row = AsRow(plan.steps);
}

TypePlan::Step ValueCopier::MakeStep(const TypePlan& plan, size_t source,
                                     size_t target) {
  const Member& from = plan.from->fields[source];
  Step step{.array = from.array,
            .source = static_cast<int>(source),
            .type = &UnpreparedPlanOf(*from.type)};
  const TimeUnit unit = TimeUnit::Of(*plan.from, source);
  step.is_timestamp = unit.kind == TimeUnit::Kind::kTickTime;
  if (unit.kind == TimeUnit::Kind::kSpan) {
    const int64_t to = TimeUnit::Of(*plan.to, target).per_second;
    step.from_rate = unit.per_second == TimeUnit::kTicks ? clock_.from_rate()
                                                         : unit.per_second;
    step.to_rate = to == TimeUnit::kTicks ? clock_.to_rate() : to;
  }
  const bool converts = step.is_timestamp || step.from_rate != step.to_rate;
  const std::string_view name = from.type->name;
  if (from.pooled) {
    step.op = Op::kReference;
  } else if (from.type->form != Form::kVarint) {
    step.op = converts ? Op::kFloatSpan : Op::kInline;
  } else if (converts || name != plan.to->fields[target].type->name) {
    step.op = Op::kInteger;
    step.bits = name == "long" ? 64 : name == "int" ? 32 : 16;
    step.is_signed =
        name != "char" &&
        FindAnnotation(from.annotations, "jdk.jfr.Unsigned") == nullptr;
  } else {
    step.op = Op::kVarint;
  }
  return step;
}

// Null, empty, zero, or for a time "N/A".
void ValueCopier::AddAbsent(const Type& type, size_t index, int depth,
                            ByteBuffer& out) {
  CheckSize(absent_work_ += 16);
  if (depth > kMaxDepth)
    throw LimitExceeded{"together, the inputs' types contain themselves"};
  const Member& field = type.fields[index];
  if (field.array || field.pooled) {
    out.AddVarint(field.array ? 0 : NullId(*field.type));
  } else if (field.type->form == Form::kVarint) {
    const bool is_time =
        TimeUnit::Of(type, index).kind != TimeUnit::Kind::kNone ||
        FindAnnotation(field.annotations, "jdk.jfr.Timestamp") != nullptr;
    const bool is_duration = type.is_event() && field.name == "duration";
    out.AddVarint(
        is_time && !is_duration && field.type->name == "long" ? INT64_MIN : 0);
  } else if (field.type->form == Form::kString) {
    out.AddNullString();
  } else if (field.type->form == Form::kStruct) {
    for (size_t i = 0; i < field.type->fields.size(); ++i)
      AddAbsent(*field.type, i, depth + 1, out);
  } else {
    out.AddBytes(std::string(FixedSize(field.type->form), '\0'));
  }
}

[[gnu::always_inline]] inline format::ConstantId ValueCopier::IdOf(
    TypePlan& type, uint64_t id) {
  const size_t position = type.constants->PositionOf(id);
  const TypePlan::Slot slot = type.slots[position];
  if (!slot.has_id) [[unlikely]]
    unmapped_.push_back({&type, position});
  return slot.id;
}

int64_t ValueCopier::ConvertInteger(const Step& step, uint64_t bits) const {
  const int unused = 64 - step.bits;
  bits <<= unused;
  const int64_t value = step.is_signed ? static_cast<int64_t>(bits) >> unused
                                       : static_cast<int64_t>(bits >> unused);
  return step.is_timestamp ? clock_(value)
                           : ConvertSpan(value, step.from_rate, step.to_rate);
}

[[gnu::flatten]] void ValueCopier::CopyRows(const TypePlan& type, size_t count,
                                            ByteReader& in, ByteBuffer& out) {
  // Locals stay in registers, though the stores could alias anything else.
  ByteReader reader = in;
  const std::span<const Step> row = type.row;
  const size_t max_row_bytes = type.steps.size() * format::kMaxVarintSize;
  for (; count > 0; --count) {
    char* end = out.Reserve(max_row_bytes);
    for (const Step& step : row) {
      if (step.op == Op::kReference) {
        end = format::PutVarint(end, IdOf(*step.type, reader.Varint()));
      } else if (step.op == Op::kVarint) {
        end = reader.CopyVarints(step.run, end);
      } else {
        end = format::PutVarint(end, ConvertInteger(step, reader.Varint()));
      }
    }
    out.Advance(end);
  }
  in = reader;
}

// Text keeps its encoding: async-profiler's converter takes only one for
// symbols, even empty ones.
void ValueCopier::CopyString(TypePlan& type, ByteReader& in, ByteBuffer& out) {
  const char* const start = in.position();
  if (in.rest().starts_with(static_cast<char>(format::StringTag::kPooled))) {
    in.Byte();
    out.AddPooledString(IdOf(type, in.Varint()));
    return;
  }
  Skip(in, *type.from);
  out.AddBytes({start, in.position()});
}

[[gnu::always_inline]] inline void ValueCopier::CopyElement(const Step& step,
                                                            ByteReader& in,
                                                            ByteBuffer& out,
                                                            int depth) {
  if (step.op == Op::kVarint) {
    out.AddVarint(in.Varint());
  } else if (step.op == Op::kReference) {
    out.AddVarint(IdOf(*step.type, in.Varint()));
  } else if (step.op == Op::kInteger) {
    out.AddVarint(ConvertInteger(step, in.Varint()));
  } else if (step.op == Op::kInline) {
    CopyValue(*step.type, in, out, depth + 1);
  } else if (step.op == Op::kAbsent) {
    out.AddBytes(step.absent);
    CheckSize(out.size());
  } else {
    const double factor =
        static_cast<double>(step.to_rate) / static_cast<double>(step.from_rate);
    if (step.type->from->form == Form::kFloat) {
      ScaleFloat<float, uint32_t>(factor, in, out);
    } else {
      ScaleFloat<double, uint64_t>(factor, in, out);
    }
  }
}

[[gnu::always_inline]] inline void ValueCopier::CopyField(const Step& step,
                                                          ByteReader& in,
                                                          ByteBuffer& out,
                                                          int depth) {
  size_t count = 1;
  if (step.array) {
    out.AddVarint(count = in.Count());
    if (step.op == Op::kInline && !Prepared(*step.type).row.empty())
      return CopyRows(*step.type, count, in, out);
  }
  for (; count > 0; --count) CopyElement(step, in, out, depth);
}

void ValueCopier::CopyStruct(const TypePlan& type, ByteReader& in,
                             std::span<const Replacement> replacements,
                             ByteBuffer& out, int depth) {
  if (depth > kMaxDepth || (depth > 0 && type.from->fields.empty()))
    in.Fail("a type contains itself, or nothing");
  if (type.in_order && replacements.empty()) {
    if (!type.row.empty()) return CopyRows(type, 1, in, out);
    for (const Step& step : type.steps) CopyField(step, in, out, depth);
    return;
  }
  struct Source {
    ByteReader in;
    const std::string* replacement = nullptr;
  };
  std::vector<Source> sources;
  for (const Member& field : type.from->fields) {
    sources.push_back({in});
    Skip(in, field, depth);
  }
  for (const Replacement& replacement : replacements) {
    if (replacement.field >= 0)
      sources[replacement.field].replacement = &replacement.bytes;
  }
  for (const Step& step : type.steps) {
    Source source = step.source < 0 ? Source{in} : sources[step.source];
    if (source.replacement != nullptr) {
      out.AddBytes(*source.replacement);
    } else {
      CopyField(step, source.in, out, depth);
    }
  }
}

void ValueCopier::CopyValue(TypePlan& type, ByteReader& in, ByteBuffer& out,
                            int depth) {
  const Form form = type.from->form;
  if (form == Form::kStruct) {
    CopyStruct(Prepared(type), in, {}, out, depth);
  } else if (form == Form::kString) {
    CopyString(type, in, out);
  } else if (form == Form::kVarint) {
    out.AddVarint(in.Varint());
  } else {
    out.AddBytes(in.Take(FixedSize(form)));
  }
}

void ValueCopier::Copy(TypePlan& type, std::string_view bytes,
                       std::span<const Replacement> replacements,
                       ByteBuffer& out) {
  ByteReader in(bytes);
  if (type.from->form == Form::kStruct) {
    CopyStruct(Prepared(type), in, replacements, out, 0);
  } else {
    CopyValue(type, in, out, 0);
  }
}

}  // namespace jfrw::rewrite
