#pragma once

#include <string>

namespace porcini::cuda {

/// A shared library, opened at run time. It is never closed: NVIDIA's keep threads of their own.
class Library {
 public:
  /// Raises if it does not load.
  explicit Library(std::string path);

  /// Raises if there is no such symbol.
  void* symbol(const char* name) const;

  /// The path of the file `name` in this library's folder.
  std::string beside(const std::string& name) const;

  /// Opens the file `name` in this library's folder, if it is there, so that the library finds it
  /// even where the system would not.
  void open_companion(const std::string& name) const;

 private:
  std::string path_;
  void* handle_;
};

template <class Signature>
struct Function;

/// A library's function, which knows its name for the sake of error messages.
template <class Result, class... Parameters>
struct Function<Result(Parameters...)> {
  Function(const Library& library, const char* symbol)
      : name(symbol),
        pointer(reinterpret_cast<Result (*)(Parameters...)>(library.symbol(symbol))) {}

  Result operator()(Parameters... parameters) const { return pointer(parameters...); }

  const char* name;
  Result (*pointer)(Parameters...);
};

/// Declares a member for an entry of the lists in api.h. The class must have a `library` before it.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PORCINI_FUNCTION_MEMBER(name, symbol, signature) Function<signature> name{library, #symbol};

/// A CUDA release.
struct Version {
  int major = 0;
  int minor = 0;

  std::string name() const { return std::to_string(major) + "." + std::to_string(minor); }
  bool is_before(Version other) const {
    return major != other.major ? major < other.major : minor < other.minor;
  }
};

}  // namespace porcini::cuda
