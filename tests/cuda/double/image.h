#pragma once

#include <map>
#include <sstream>
#include <string>

namespace porcini::cuda::fake {

/// What the stand-in NVRTC gives in place of a cubin: all that it was given.
struct Image {
  static constexpr std::string_view magic = "porcini test double";

  /// One on each line.
  std::string options;
  std::string source;
  std::map<std::string, std::string> headers;

  /// Strings that each end in a zero byte, up to an empty one.
  std::string pack() const {
    std::ostringstream out;
    out << magic << '\0' << options << '\0' << source << '\0';
    for (const auto& [name, text] : headers) out << name << '\0' << text << '\0';
    out << '\0';
    return out.str();
  }

  static Image unpack(const char* bytes) {
    const auto next = [&] {
      std::string field = bytes;
      bytes += field.size() + 1;
      return field;
    };
    next();
    Image image{next(), next(), {}};
    for (std::string name = next(); !name.empty(); name = next()) image.headers[name] = next();
    return image;
  }
};

}  // namespace porcini::cuda::fake
