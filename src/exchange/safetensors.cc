#include "exchange/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

#include "exchange/json.h"

namespace porcini {
namespace {

using json::Json;

static_assert(std::endian::native == std::endian::little);

constexpr const char* metadata_key = "__metadata__";
constexpr int64_t length_bytes = 8;
constexpr int64_t largest_header = 100'000'000;

/// In the order of `DType`. The last is Porcini's own.
constexpr std::array<std::string_view, dtype_count> dtype_names{
    "BOOL", "I8",  "U8",   "I16", "U16", "I32", "U32", "I64",
    "U64",  "F16", "BF16", "F32", "F64", "C64", "C128"};

DType dtype_from(const Json& given) {
  const auto* found = std::ranges::find(dtype_names, json::string(given));
  if (found == dtype_names.end()) {
    json::refuse(given, alternatives({dtype_names.begin(), dtype_names.end()}));
  }
  return static_cast<DType>(found - dtype_names.begin());
}

struct Entry {
  int64_t begin;
  int64_t end;
  std::string name;
  const Json* description;
};

/// In the order of their bytes, which must be all `size` that follow the header.
std::vector<Entry> entries_of(const Json& header, int64_t size) {
  std::vector<Entry> entries;
  for (const auto& named : json::object(header)) {
    if (named.first == metadata_key) continue;
    blaming(text('\'', named.first, '\''), [&] {
      const Dims ends = json::member(named.second, "data_offsets", json::each(json::integer));
      if (ends.size() != 2 || ends[0] > ends[1]) {
        fail(ErrorKind::value, "its offsets are no range; expected a beginning and an end.");
      }
      entries.push_back({ends[0], ends[1], named.first, &named.second});
    });
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& x) { return std::pair(x.begin, x.end); });
  int64_t next = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != next) {
      fail(ErrorKind::value, '\'', entry.name, "' begins at ", entry.begin, "; expected ", next,
           ", with no gap and no overlap.");
    }
    next = entry.end;
  }
  if (next != size) {
    fail(ErrorKind::value, size, " bytes follow the header; expected ", next,
         ". The file is truncated or damaged.");
  }
  return entries;
}

Metadata metadata_from(const Json& given) {
  Metadata metadata;
  if (given.is_null()) return metadata;
  for (const auto& [name, value] : json::object(given)) metadata[name] = json::string(value);
  return metadata;
}

void read_bytes(std::ifstream& file, int64_t start, void* to, int64_t count) {
  if (!file.seekg(start).read(static_cast<char*>(to), count)) {
    fail(ErrorKind::value, "the ", count, " bytes from byte ", start,
         " cannot be read; expected a whole safetensors file.");
  }
}

Tensor read_tensor(std::ifstream& file, int64_t start, const Entry& entry) {
  const TensorType type = json::tensor_type(*entry.description, dtype_from);
  if (type.bytes() != entry.end - entry.begin) {
    fail(ErrorKind::value, "it has ", entry.end - entry.begin, " bytes; expected ", type.bytes(),
         " for ", type, '.');
  }
  Array array = allocate_array(backend_of(Device::cpu), type);
  read_bytes(file, start + entry.begin, array.data(), type.bytes());
  return Tensor(std::move(array));
}

}  // namespace

Archive read_safetensors(const std::filesystem::path& path,
                         const std::function<bool(const std::string&)>& is_wanted) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) fail(ErrorKind::value, "there is no such file.");
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) fail(ErrorKind::value, "it cannot be opened: ", std::strerror(errno), '.');
  const int64_t size = file.tellg();

  uint64_t length = 0;
  read_bytes(file, 0, &length, length_bytes);
  const int64_t room = std::min(size - length_bytes, largest_header);
  if (std::cmp_greater(length, room)) {
    fail(ErrorKind::value, "the header claims ", length, " bytes; expected ", room,
         " at most. The file is truncated, or is of another format.");
  }
  std::string source(length, '\0');
  read_bytes(file, length_bytes, source.data(), std::ssize(source));
  const int64_t start = length_bytes + std::ssize(source);
  const Json header = blaming("the header", [&] { return json::parsed(source); });

  Archive archive;
  for (const Entry& entry : entries_of(header, size - start)) {
    if (is_wanted && !is_wanted(entry.name)) continue;
    archive.tensors.emplace_back(entry.name, blaming(text('\'', entry.name, '\''), [&] {
                                   return read_tensor(file, start, entry);
                                 }));
  }
  if (header.contains(metadata_key)) {
    archive.metadata = json::member(header, metadata_key, metadata_from);
  }
  return archive;
}

std::string safetensors_header(const Named<TensorType>& types, const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  int64_t next = 0;
  for (const auto& [name, type] : types) {
    if (name == metadata_key) {
      fail(ErrorKind::value, "a tensor is named '", name, "'; expected any other name.");
    }
    Json& entry = header[name];
    entry["dtype"] = dtype_names[static_cast<size_t>(type.dtype)];
    entry["shape"] = type.shape;
    entry["data_offsets"] = Dims{next, next + type.bytes()};
    next += type.bytes();
  }
  std::string source = header.dump();
  const int64_t length = ceil_div(std::ssize(source), length_bytes) * length_bytes;
  if (length > largest_header) {
    fail(ErrorKind::value, "the header needs ", length, " bytes; expected ", largest_header,
         " at most.");
  }
  source.resize(length, ' ');
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + source;
}

}  // namespace porcini
