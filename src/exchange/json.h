#pragma once

#include <limits>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/shape.h"

// Reading JSON that nobody vouches for. The library parses and destroys a value without recursion,
// but not so when it copies, compares or prints one: so nothing here does.

namespace porcini::json {

using Json = nlohmann::json;

[[noreturn]] inline void refuse(const Json& given, std::string_view expected) {
  constexpr size_t longest = 60;
  const bool is_short = !given.is_structured() && given.dump().size() <= longest;
  fail(ErrorKind::value, "got ", is_short ? given.dump() : text("a JSON ", given.type_name()),
       "; expected ", expected, '.');
}

inline Json parsed(const std::string& source) {
  Json value = Json::parse(source, nullptr, false);
  if (value.is_discarded()) fail(ErrorKind::value, "it is malformed; expected JSON.");
  return value;
}

inline const Json::object_t& object(const Json& given) {
  if (!given.is_object()) refuse(given, "an object");
  return given.get_ref<const Json::object_t&>();
}

inline const Json::array_t& array(const Json& given) {
  if (!given.is_array()) refuse(given, "an array");
  return given.get_ref<const Json::array_t&>();
}

inline const std::string& string(const Json& given) {
  if (!given.is_string()) refuse(given, "a string");
  return given.get_ref<const std::string&>();
}

inline bool boolean(const Json& given) {
  if (!given.is_boolean()) refuse(given, "true or false");
  return given.get<bool>();
}

inline bool is_int64(const Json& given) {
  constexpr uint64_t most = std::numeric_limits<int64_t>::max();
  return given.is_number_unsigned() ? given.get<uint64_t>() <= most : given.is_number_integer();
}

inline int64_t integer(const Json& given) {
  if (!is_int64(given)) refuse(given, "an integer under 2^63");
  return given.get<int64_t>();
}

/// What `read` makes of the member `name`, which an error then names.
template <class Read>
auto member(const Json& parent, const std::string& name, const Read& read) {
  const auto found = object(parent).find(name);
  if (found == object(parent).end()) fail(ErrorKind::value, '\'', name, "' is missing.");
  return blaming(name, [&] { return read(found->second); });
}

/// A reader of arrays, from that of their items.
template <class Read>
auto each(Read read) {
  return [read](const Json& given) {
    std::vector<std::decay_t<decltype(read(given))>> items;
    for (const Json& item : array(given)) {
      items.push_back(blaming(items.size(), [&] { return read(item); }));
    }
    return items;
  };
}

/// From the members `dtype` and `shape`.
inline TensorType tensor_type(const Json& given, DType (*read_dtype)(const Json&)) {
  constexpr size_t largest_rank = 64;
  TensorType type{member(given, "dtype", read_dtype), member(given, "shape", each(integer))};
  if (type.shape.size() > largest_rank) {
    fail(ErrorKind::value, "the rank is ", type.shape.size(), "; expected ", largest_rank,
         " at most.");
  }
  check_size(type);
  return type;
}

}  // namespace porcini::json
