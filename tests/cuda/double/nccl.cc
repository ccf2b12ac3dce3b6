// A stand-in for libnccl.so.2, between processes that each have the driver's stand-in. A message is
// a file, in a folder that the group's id names. Nothing waits but a receive.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "exports.h"

namespace porcini::cuda {

struct ncclComm {  // NOLINT(readability-identifier-naming)
  std::filesystem::path folder;
  int rank;
  /// How many messages have gone to each rank, and come from it.
  std::vector<int> sent;
  std::vector<int> received;
};

namespace {

using Bytes = std::vector<char>;

constexpr ncclResult_t invalid_argument = 4;

/// On a real card, a send and a receive that are not in one batch may wait for each other.
thread_local bool is_in_batch = false;
thread_local bool has_failed = false;

ncclResult_t status() { return has_failed ? invalid_argument : ncclSuccess; }

size_t size_of(ncclDataType_t type) {
  if (type == ncclUint8) return 1;
  return type == ncclInt32 || type == ncclUint32 || type == ncclFloat32 ? 4 : 8;
}

std::filesystem::path file_of(ncclComm_t comm, int from, int to, int number) {
  return comm->folder /
         (std::to_string(from) + '-' + std::to_string(to) + '-' + std::to_string(number));
}

void send(ncclComm_t comm, int peer, const void* from, size_t size, CUstream stream) {
  Bytes bytes(size);
  has_failed |= fake::enqueue(stream, [&] {
                  if (const void* source = fake::reach(from, size, false))
                    std::memcpy(bytes.data(), source, size);
                }) != CUDA_SUCCESS;
  const auto draft = file_of(comm, comm->rank, peer, -1);
  std::ofstream(draft, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  std::filesystem::rename(draft, file_of(comm, comm->rank, peer, comm->sent.at(peer)++));
}

Bytes receive(ncclComm_t comm, int peer, size_t size) {
  const auto file = file_of(comm, peer, comm->rank, comm->received.at(peer)++);
  while (!std::filesystem::exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  has_failed |= std::filesystem::file_size(file) != size;
  Bytes bytes(size);
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

ncclResult_t store(void* to, const Bytes& bytes, CUstream stream) {
  has_failed |= fake::enqueue(stream, [&] {
                  if (void* target = fake::reach(to, bytes.size(), true))
                    std::memcpy(target, bytes.data(), bytes.size());
                }) != CUDA_SUCCESS;
  return status();
}

/// Sends rank i the `size` bytes at `i * stride`, and joins what comes.
Bytes collect(ncclComm_t comm, const void* from, size_t size, size_t stride, CUstream stream) {
  const int ranks = static_cast<int>(comm->sent.size());
  for (int peer = 0; peer < ranks; ++peer) {
    send(comm, peer, static_cast<const char*>(from) + peer * stride, size, stream);
  }
  Bytes all;
  for (int peer = 0; peer < ranks; ++peer) {
    std::ranges::copy(receive(comm, peer, size), std::back_inserter(all));
  }
  return all;
}

template <class T>
void fold(Bytes& parts, size_t count, ncclRedOp_t op) {
  T* values = reinterpret_cast<T*>(parts.data());
  for (size_t i = count; i < parts.size() / sizeof(T); ++i) {
    T& total = values[i % count];
    switch (op) {
      case ncclSum: total += values[i]; break;
      case ncclProd: total *= values[i]; break;
      case ncclMax: total = std::max(total, values[i]); break;
      default: total = std::min(total, values[i]);
    }
  }
  parts.resize(count * sizeof(T));
}

ncclResult_t reduce(const void* from, void* to, size_t count, size_t stride, ncclDataType_t type,
                    ncclRedOp_t op, ncclComm_t comm, CUstream stream) {
  Bytes parts = collect(comm, from, count * size_of(type), stride * size_of(type), stream);
  switch (type) {
    case ncclInt32: fold<int32_t>(parts, count, op); break;
    case ncclInt64: fold<int64_t>(parts, count, op); break;
    case ncclFloat32: fold<float>(parts, count, op); break;
    case ncclFloat64: fold<double>(parts, count, op); break;
    default: return invalid_argument;
  }
  return store(to, parts, stream);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

const char* ncclGetErrorString(ncclResult_t /*status*/) { return "invalid argument"; }

/// The folder is in the working one, which the ranks share and the test deletes.
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::ranges::copy("nccl-XXXXXX", id->bytes);
  return mkdtemp(reinterpret_cast<char*>(id->bytes)) != nullptr ? ncclSuccess : invalid_argument;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  const std::vector<int> none(ranks);
  *comm = new ncclComm{reinterpret_cast<const char*>(id.bytes), rank, none, none};
  return rank < ranks && std::filesystem::exists((*comm)->folder) ? ncclSuccess : invalid_argument;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, CUstream stream) {
  return reduce(from, to, count, 0, type, op, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, CUstream stream) {
  return reduce(from, to, count, count, type, op, comm, stream);
}

ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclComm_t comm, CUstream stream) {
  return store(to, collect(comm, from, count * size_of(type), 0, stream), stream);
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, CUstream stream) {
  has_failed |= !is_in_batch;
  send(comm, peer, from, count * size_of(type), stream);
  return status();
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      CUstream stream) {
  has_failed |= !is_in_batch;
  return store(to, receive(comm, peer, count * size_of(type)), stream);
}

ncclResult_t ncclGroupStart() {
  is_in_batch = true;
  return status();
}

ncclResult_t ncclGroupEnd() {
  is_in_batch = false;
  return status();
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
