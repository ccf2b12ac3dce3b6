#include "host_compiler.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>

#include "core/text.h"

namespace porcini::cuda::fake {
namespace {

namespace fs = std::filesystem;

/// Time to compile matters far more than time to run. Overflow is undefined in CUDA, so it traps.
constexpr const char* command = PORCINI_HOST_COMPILER
    " -std=c++20 -O0 -ffp-contract=off -fPIC -pipe -w -nostdinc -fvisibility=hidden"
    " -fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables"
    " -fsanitize=signed-integer-overflow -fsanitize-undefined-trap-on-error";

std::string name_for(const std::string& content) {
  return text(std::hex, std::hash<std::string>()(content));
}

std::string read(const fs::path& path) { return text(std::ifstream(path).rdbuf()); }

/// Unless `path` exists, has `make` write it under another name first, since other processes may be
/// looking. Returns whether it exists now.
bool ensure(const fs::path& path, const std::function<bool(const fs::path&)>& make) {
  if (fs::exists(path)) return true;
  fs::create_directories(path.parent_path());
  const fs::path draft = text(path.string(), '.', getpid());
  if (!make(draft)) return false;
  fs::rename(draft, path);
  return true;
}

void ensure_text(const fs::path& path, const std::string& content) {
  ensure(path, [&](const fs::path& draft) { return (std::ofstream(draft) << content).good(); });
}

/// Paths print in quotes.
template <class... Words>
bool ensure_compiled(const fs::path& path, const Words&... words) {
  return ensure(path, [&](const fs::path& draft) {
    return std::system(text(command, words..., " -o ", draft).c_str()) == 0;
  });
}

/// The folder in `root` for all the programs with these headers and `setting`. It holds the
/// headers.
fs::path folder_for(const fs::path& root, const Image& image, const std::string& setting) {
  const std::string name = name_for(Image{setting, "", image.headers}.pack());
  fs::path folder = root / name;
  for (const auto& [header, content] : image.headers) {
    ensure_text(folder / "include" / header, content);
  }
  return folder;
}

size_t thread_local_bytes(void* library) {
  struct Search {
    size_t id = 0;
    size_t bytes = 0;
  } search;
  dlinfo(library, RTLD_DI_TLS_MODID, &search.id);
  const auto visit = [](dl_phdr_info* loaded, size_t /*size*/, void* data) {
    auto& [id, bytes] = *static_cast<Search*>(data);
    for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (loaded->dlpi_tls_modid == id && segment.p_type == PT_TLS) bytes = segment.p_memsz;
    }
    return 0;
  };
  if (search.id != 0) dl_iterate_phdr(visit, &search);
  return search.bytes;
}

}  // namespace

void* LoadedKernel::shared_memory() const {
  void* address = nullptr;
  if (shared_bytes > 0) dlinfo(library, RTLD_DI_TLS_DATA, &address);
  return address;
}

void record(const Image& image) {
  const char* root = std::getenv("PORCINI_DOUBLE_RECORD");
  if (root == nullptr) return;
  const fs::path folder = folder_for(root, image, image.options);
  ensure_text(folder / "options.txt", image.options);
  ensure_text(folder / (name_for(image.source) + ".cu"), image.source);
}

LoadedKernel compile_for_host(const Image& image, const std::string& entry) {
  const fs::path shims = PORCINI_DOUBLE_SOURCES;
  const fs::path folder =
      folder_for(PORCINI_DOUBLE_FOLDER "/compiled", image,
                 command + read(shims / "builtins.cuh") + read(shims / "hardware.h"));
  const std::string includes = text(" -I ", shims, " -I ", folder / "include");

  const fs::path prelude = folder / "prelude.h";
  std::string lines = "#include \"builtins.cuh\"\n";
  for (const auto& [header, content] : image.headers) lines += text("#include \"", header, "\"\n");
  ensure_text(prelude, lines);
  if (!ensure_compiled(folder / "prelude.h.gch", includes, " -x c++-header ", prelude)) {
    return {};
  }

  const std::string source = text(image.source, "EXPORT_KERNEL(", entry, ")\n");
  const fs::path file = folder / (name_for(source) + ".cc");
  const fs::path library = fs::path(file).replace_extension(".so");
  ensure_text(file, source);
  // The C library's functions come from the process.
  if (!ensure_compiled(library, includes, " -include ", prelude, " -shared -nostdlib ", file)) {
    return {};
  }
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return {};
  return {static_cast<const HostKernel*>(dlsym(handle, "host_kernel")), handle,
          thread_local_bytes(handle)};
}

}  // namespace porcini::cuda::fake
