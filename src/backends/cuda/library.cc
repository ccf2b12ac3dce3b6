#include "backends/cuda/library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "core/error.h"

namespace porcini::cuda {

Library::Library(std::string path)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail(ErrorKind::runtime, dlerror());
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail(ErrorKind::runtime, path_, " has no function ", name);
  return address;
}

std::string Library::beside(const std::string& name) const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) return name;
  return std::filesystem::path(loaded->l_name).replace_filename(name);
}

void Library::open_companion(const std::string& name) const {
  dlopen(beside(name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace porcini::cuda
