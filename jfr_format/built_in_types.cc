#include "jfr_format/built_in_types.h"

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "jfr_format/type_ids.h"

namespace jfrw::format {
namespace {

enum class Storage : uint8_t { kInline, kPooled, kArray };
using enum Storage;

// A field without its annotations.
struct BuiltInField {
  std::string_view name;
  TypeId type;
  Storage storage = kInline;
};

enum class Role : uint8_t { kValue, kSimple, kAnnotation, kContentAnnotation };
using enum Role;

struct BuiltInType {
  TypeId id;
  std::string_view name;
  Role role = kValue;
  std::initializer_list<BuiltInField> fields;
};

constexpr BuiltInField kSymbolName = {"name", kSymbolType, kPooled};
constexpr BuiltInField kLoader = {"classLoader", kClassLoaderType, kPooled};
constexpr BuiltInField kModifiers = {"modifiers", kIntType};
constexpr BuiltInField kHidden = {"hidden", kBooleanType};
constexpr BuiltInField kTextValue = {"value", kStringType};

// Checkpoint writes constants in the order of these fields.
const BuiltInType kBuiltInTypes[] = {
    {kBooleanType, "boolean"},
    {kShortType, "short"},  // Unused, but Pyroscope's parser requires it.
    {kIntType, "int"},
    {kLongType, "long"},
    {kFloatType, "float"},
    {kDoubleType, "double"},
    {kStringType, "java.lang.String"},
    {kThreadType,
     "java.lang.Thread",
     kValue,
     {{"osName", kStringType},
      {"osThreadId", kLongType},
      {"javaName", kStringType},
      {"javaThreadId", kLongType},
      {"group", kThreadGroupType, kPooled},
      {"virtual", kBooleanType}}},
    {kThreadGroupType,
     "jdk.types.ThreadGroup",
     kValue,
     {{"parent", kThreadGroupType, kPooled}, {"name", kStringType}}},
    {kClassLoaderType,
     "jdk.types.ClassLoader",
     kValue,
     {{"type", kClassType, kPooled}, kSymbolName}},
    {kClassType,
     "java.lang.Class",
     kValue,
     {kLoader,
      kSymbolName,
      {"package", kPackageType, kPooled},
      kModifiers,
      kHidden}},
    {kPackageType,
     "jdk.types.Package",
     kValue,
     {kSymbolName,
      {"module", kModuleType, kPooled},
      {"exported", kBooleanType}}},
    {kModuleType,
     "jdk.types.Module",
     kValue,
     {kSymbolName,
      {"version", kSymbolType, kPooled},
      {"location", kSymbolType, kPooled},
      kLoader}},
    {kMethodType,
     "jdk.types.Method",
     kValue,
     {{"type", kClassType, kPooled},
      kSymbolName,
      {"descriptor", kSymbolType, kPooled},
      kModifiers,
      kHidden}},
    {kStackTraceType,
     "jdk.types.StackTrace",
     kValue,
     {{"truncated", kBooleanType}, {"frames", kStackFrameType, kArray}}},
    {kStackFrameType,
     "jdk.types.StackFrame",
     kValue,
     {{"method", kMethodType, kPooled},
      {"lineNumber", kIntType},
      {"bytecodeIndex", kIntType},
      {"type", kFrameTypeType, kPooled}}},
    {kSymbolType, "jdk.types.Symbol", kSimple, {{"string", kStringType}}},
    {kFrameTypeType,
     "jdk.types.FrameType",
     kSimple,
     {{"description", kStringType}}},
    {kThreadStateType,
     "jdk.types.ThreadState",
     kSimple,
     {{"name", kStringType}}},
    {kLabelAnnotation, "jdk.jfr.Label", kAnnotation, {kTextValue}},
    {kDescriptionAnnotation, "jdk.jfr.Description", kAnnotation, {kTextValue}},
    {kCategoryAnnotation,
     "jdk.jfr.Category",
     kAnnotation,
     {{"value", kStringType, kArray}}},
    {kContentTypeAnnotation, "jdk.jfr.ContentType", kAnnotation},
    {kUnsignedAnnotation, "jdk.jfr.Unsigned", kContentAnnotation},
    {kTimestampAnnotation,
     "jdk.jfr.Timestamp",
     kContentAnnotation,
     {kTextValue}},
    {kTimespanAnnotation, "jdk.jfr.Timespan", kContentAnnotation, {kTextValue}},
    {kDataAmountAnnotation,
     "jdk.jfr.DataAmount",
     kContentAnnotation,
     {kTextValue}},
    {kFrequencyAnnotation, "jdk.jfr.Frequency", kContentAnnotation},
    {kMemoryAddressAnnotation, "jdk.jfr.MemoryAddress", kContentAnnotation},
    {kPercentageAnnotation, "jdk.jfr.Percentage", kContentAnnotation},
};

}  // namespace

TypeSet BuiltInTypes() {
  TypeSet types;
  for (const BuiltInType& given : kBuiltInTypes) {
    Type& type = types.WithId(given.id);
    type.name = given.name;
    type.simple = given.role == kSimple;
    if (given.role >= kAnnotation) type.super_type = kAnnotationSuperType;
    if (given.role == kContentAnnotation)
      type.annotations.push_back({&types.WithId(kContentTypeAnnotation)});
    for (const BuiltInField& field : given.fields) {
      type.fields.push_back({field.name, &types.WithId(field.type),
                             field.storage == kPooled,
                             field.storage == kArray});
    }
  }
  return types;
}

TypeSet MinimalTypes() {
  TypeSet types;
  for (const BuiltInType& given : kBuiltInTypes) {
    if (given.role < kAnnotation) types.WithId(given.id).name = given.name;
  }
  return types;
}

}  // namespace jfrw::format
