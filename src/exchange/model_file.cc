#include "exchange/model_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <set>

#include "core/overloaded.h"
#include "exchange/json.h"

namespace porcini {
namespace {

using json::each, json::Json, json::member;

/// Every release reads all the versions up to its own.
constexpr int64_t format_version = 1;
constexpr const char* model_key = "porcini.model";
constexpr const char* outline_key = "porcini.outline";
constexpr std::array<std::string_view, 3> role_names{"constant", "state", "trainable"};

constexpr int deepest_nesting = 2;
constexpr size_t highest_order = 8;

// Writing.

/// An object of one member.
Json tagged(const char* tag, Json content) {
  Json object;
  object[tag] = std::move(content);
  return object;
}

Json written(double real) {
  if (std::isfinite(real)) return real;
  return tagged("float", std::isnan(real) ? "nan" : (real > 0 ? "inf" : "-inf"));
}

Json written(const Scalar& number) {
  switch (number.dtype()) {
    case DType::boolean: return number.as<bool>();
    case DType::i64: return number.as<int64_t>();
    case DType::u64: return number.as<uint64_t>();
    case DType::f64: return written(number.as<double>());
    default: break;
  }
  const auto both = number.as<std::complex<double>>();
  return Json::array_t{written(both.real()), written(both.imag())};
}

Json written(const Argument& argument) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return Json(); },
          [](double real) { return written(real); },
          [](DType dtype) { return tagged("dtype", name_of(dtype)); },
          [](OperandRef ref) { return tagged("operand", ref.is_number ? "number" : "tensor"); },
          [](Ellipsis) { return tagged("ellipsis", {}); },
          [](const SliceIndex& slice) {
            Json::array_t parts;
            for (const auto& part : {slice.start, slice.stop, slice.step}) {
              parts.push_back(part ? Json(*part) : Json());
            }
            return tagged("slice", parts);
          },
          [](const Unsupported& value) -> Json {
            fail(ErrorKind::type, "an argument is of type ", value.type_name,
                 ", which a file cannot hold.");
          },
          [](const Sequence& items) {
            Json::array_t parts;
            for (const Argument& item : items) parts.push_back(written(item));
            return Json(std::move(parts));
          },
          [](const auto& plain) { return Json(plain); },
      },
      argument);
}

Json by_name(const std::vector<Parameter>& parameters, const Sequence& arguments) {
  Json named = Json::object();
  for (size_t i = 0; i < parameters.size(); ++i) {
    named[std::string(parameters[i].name)] = written(arguments[i]);
  }
  return named;
}

Json written(const Model::Step& step) {
  const Operator& definition = step.op.definition();
  Json entry;
  entry["operator"] = definition.name;
  entry["attributes"] = by_name(definition.attributes, step.op.attributes());
  entry["inputs"] = by_name(definition.inputs, step.arguments);
  entry["results"] = step.result_count;
  entry["operands"] = entry["gradients"] = Json::array();
  for (const auto& operand : step.operands) {
    const int* value = std::get_if<int>(&operand);
    entry["operands"].push_back(
        value != nullptr ? Json(*value) : tagged("number", written(std::get<Scalar>(operand))));
  }
  for (const OperatorInstance::Activity& activity : step.gradients) {
    Json& flags = entry["gradients"].emplace_back();
    flags["operands"] = activity.operands;
    flags["results"] = activity.results;
  }
  return entry;
}

// Reading.

/// The place of the string `given` among `names`.
int choice(const Json& given, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, json::string(given));
  if (found == names.end()) json::refuse(given, alternatives(names));
  return static_cast<int>(found - names.begin());
}

int below(const Json& given, int64_t end) {
  const int64_t number = json::integer(given);
  if (number < 0 || number >= std::min<int64_t>(end, std::numeric_limits<int>::max())) {
    json::refuse(given, text("0 or more, and under ", end));
  }
  return static_cast<int>(number);
}

DType dtype_from(const Json& given) {
  std::vector<std::string> names(dtype_count);
  for (int code = 0; code < dtype_count; ++code) names[code] = name_of(static_cast<DType>(code));
  return static_cast<DType>(choice(given, names));
}

double real_from(const Json& given) {
  if (given.is_number()) return given.get<double>();
  using Limits = std::numeric_limits<double>;
  constexpr std::array reals{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()};
  return member(given, "float", [&](const Json& x) {
    return reals[choice(x, {"nan", "inf", "-inf"})];
  });
}

Scalar number_from(const Json& given) {
  if (given.is_boolean()) return given.get<bool>();
  if (json::is_int64(given)) return given.get<int64_t>();
  if (given.is_number_unsigned()) return given.get<uint64_t>();
  if (!given.is_array()) return real_from(given);
  if (given.size() != 2) json::refuse(given, "a real and an imaginary part");
  return std::complex(real_from(given[0]), real_from(given[1]));
}

SliceIndex slice_from(const Json& given) {
  if (json::array(given).size() != 3) json::refuse(given, "a start, a stop and a step");
  const auto part = [&](size_t i) {
    return given[i].is_null() ? std::nullopt : std::optional(json::integer(given[i]));
  };
  return {part(0), part(1), part(2)};
}

/// For each operand so far, whether it is a number.
using Kinds = std::vector<bool>;

Argument argument_from(const Json& given, Kinds& kinds, int depth = 0) {
  if (given.is_null()) return {};
  if (given.is_boolean()) return given.get<bool>();
  if (given.is_number_integer()) return json::integer(given);
  if (given.is_string()) return json::string(given);
  if (given.is_array()) {
    if (depth == deepest_nesting) json::refuse(given, "no deeper nesting");
    Sequence items;
    for (const Json& item : given) items.push_back(argument_from(item, kinds, depth + 1));
    return items;
  }
  if (given.contains("dtype")) return member(given, "dtype", dtype_from);
  if (given.contains("slice")) return member(given, "slice", slice_from);
  if (given.contains("ellipsis")) return Ellipsis{};
  if (!given.contains("operand")) return real_from(given);
  kinds.push_back(choice(given["operand"], {"tensor", "number"}) == 1);
  return OperandRef{static_cast<int>(kinds.size()) - 1, kinds.back()};
}

/// A parameter that is newer than the file takes its default.
Sequence arguments_from(const Json& given, const std::vector<Parameter>& parameters, Kinds& kinds) {
  for (const auto& named : json::object(given)) {
    if (std::ranges::count(parameters, named.first, &Parameter::name) == 0) {
      fail(ErrorKind::value, '\'', named.first, "' is unknown to this release.");
    }
  }
  Sequence arguments;
  for (const Parameter& parameter : parameters) {
    const std::string name(parameter.name);
    const auto read = [&](const Json& argument) { return argument_from(argument, kinds); };
    arguments.push_back(parameter.fallback && !given.contains(name) ? *parameter.fallback
                                                                    : member(given, name, read));
  }
  return arguments;
}

/// It turns the `kinds` of a call's operands into those of its gradient's.
OperatorInstance::Activity activity_from(const Json& given, Kinds& kinds) {
  OperatorInstance::Activity activity{member(given, "operands", each(json::boolean)),
                                      member(given, "results", each(json::boolean))};
  const int64_t seeds = std::ranges::count(activity.results, true);
  const auto is_possible = [](bool is_active, bool is_number) { return !(is_active && is_number); };
  if (seeds == 0 || std::ranges::count(activity.operands, true) == 0 ||
      !std::ranges::equal(activity.operands, kinds, is_possible)) {
    json::refuse(given, "a flag for each operand, and an operand and a result that have gradients");
  }
  kinds.insert(kinds.begin(), seeds, false);
  kinds.insert(kinds.end(), activity.results.size(), false);
  return activity;
}

Model::Step step_from(const Json& given, int64_t value_count) {
  const Operator& definition = find_operator(member(given, "operator", json::string));
  Kinds kinds;
  const auto read = [&](const char* name, const std::vector<Parameter>& parameters) {
    return member(given, name, [&](const Json& x) { return arguments_from(x, parameters, kinds); });
  };
  Sequence attributes = read("attributes", definition.attributes);
  if (!kinds.empty()) fail(ErrorKind::value, "an attribute is an operand; expected a constant.");
  const auto read_gradients = [&](const Json& x) {
    if (x.size() > highest_order) json::refuse(x, text(highest_order, " at most"));
    return each([&](const Json& flags) { return activity_from(flags, kinds); })(x);
  };
  const auto read_operand = [&](const Json& x) -> std::variant<int, Scalar> {
    if (x.is_object()) return member(x, "number", number_from);
    return below(x, value_count);
  };
  Model::Step step{{definition, std::move(attributes)},
                   read("inputs", definition.inputs),
                   member(given, "gradients", read_gradients),
                   member(given, "operands", each(read_operand)),
                   member(given, "results", [](const Json& x) { return below(x, 1 << 24); })};
  const auto is_number = [](const auto& operand) { return operand.index() == 1; };
  if (!std::ranges::equal(step.operands, kinds, {}, is_number)) {
    fail(ErrorKind::value, "the operands are not those that its inputs name; expected ",
         kinds.size(), ", of their kinds.");
  }
  return step;
}

std::vector<Model::Held> held_from(const Json& given, const Named<Tensor>& tensors) {
  std::map<std::string, Tensor> unclaimed(tensors.begin(), tensors.end());
  return each([&](const Json& entry) -> Model::Held {
    const auto found = unclaimed.extract(member(entry, "name", json::string));
    if (found.empty()) json::refuse(entry["name"], "the name of another of the file's tensors");
    const int role = member(entry, "role", [](const Json& x) {
      return choice(x, {role_names.begin(), role_names.end()});
    });
    return {found.key(), static_cast<Model::Held::Role>(role), found.mapped()};
  })(given);
}

Model model_from(const Json& given, const Named<Tensor>& tensors) {
  const int64_t version = member(given, "version", json::integer);
  if (version < 1 || version > format_version) {
    fail(ErrorKind::value, "its format has version ", version, "; expected ", format_version,
         " at most. A later release of Porcini may read it.");
  }
  Model model;
  model.inputs =
      member(given, "inputs", each([](const Json& x) { return json::tensor_type(x, dtype_from); }));
  model.held = member(given, "held", [&](const Json& x) { return held_from(x, tensors); });
  int64_t values = std::ssize(model.inputs) + std::ssize(model.held);
  model.steps = member(given, "steps", each([&](const Json& x) {
                         Model::Step step = step_from(x, values);
                         values += step.result_count;
                         return step;
                       }));
  const auto read_value = [&](const Json& x) { return below(x, values); };
  model.outputs = member(given, "outputs", each(read_value));
  std::set<int> updated;
  const auto read_target = [&](const Json& x) {
    const int position = below(x, std::ssize(model.held));
    if (model.held[position].role == Model::Held::Role::constant ||
        !updated.insert(position).second) {
      json::refuse(x, "a parameter that has no other update");
    }
    return position;
  };
  model.updates =
      member(given, "updates", each([&](const Json& x) {
               return std::pair(member(x, "held", read_target), member(x, "value", read_value));
             }));
  return model;
}

/// Theirs is a protobuf message whose first two fields are a version and the producer's name.
bool is_from_mindspore(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string head(32, '\0');
  if (is_regular_file(path, ignored)) std::ifstream(path).read(head.data(), std::ssize(head));
  return head[0] == '\n' && head.find("\x12\tMindSpore") != std::string::npos;
}

}  // namespace

Archive to_archive(const Model& model) {
  Archive archive;
  Json root;
  root["version"] = format_version;
  root["outputs"] = model.outputs;
  root["inputs"] = root["held"] = root["steps"] = root["updates"] = Json::array();
  for (const TensorType& type : model.inputs) {
    Json& entry = root["inputs"].emplace_back(tagged("dtype", name_of(type.dtype)));
    entry["shape"] = type.shape;
  }
  for (const Model::Held& held : model.held) {
    Json& entry = root["held"].emplace_back(tagged("name", held.name));
    entry["role"] = role_names[static_cast<size_t>(held.role)];
    archive.tensors.emplace_back(held.name, held.tensor);
  }
  for (const Model::Step& step : model.steps) {
    if (step.gradients.size() > highest_order) {
      fail(ErrorKind::not_implemented, step.location, ": a gradient has order ",
           step.gradients.size(), "; expected ", highest_order, " at most.");
    }
    root["steps"].push_back(written(step));
  }
  for (const auto& [position, value] : model.updates) {
    root["updates"].emplace_back(tagged("held", position))["value"] = value;
  }
  archive.metadata = {{model_key, root.dump()}, {outline_key, model.outline}};
  return archive;
}

Model from_archive(const Archive& archive) {
  if (!archive.metadata.contains(model_key) || !archive.metadata.contains(outline_key)) {
    fail(ErrorKind::value, "it has tensors but no model; expected a file that export wrote.");
  }
  try {
    Model model = blaming("the model", [&] {
      return model_from(json::parsed(archive.metadata.at(model_key)), archive.tensors);
    });
    model.outline = archive.metadata.at(outline_key);
    model.graph();
    return model;
  } catch (const std::bad_variant_access&) {
    fail(ErrorKind::value, "a step has a malformed subscript; expected one that export wrote.");
  }
}

Model read_model(const std::filesystem::path& path) {
  if (is_from_mindspore(path)) {
    fail(ErrorKind::not_implemented,
         "MindSpore itself wrote this file, and Porcini reads only its own; expected one that "
         "Porcini exported. Load the network's checkpoint, and export it again.");
  }
  return from_archive(read_safetensors(path));
}

}  // namespace porcini
