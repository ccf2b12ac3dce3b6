#pragma once

// Every access to global memory, each as an instruction of a known width.

#include "backends/common/scalar_math.h"
#include "backends/cuda/device/arguments.h"

namespace porcini::cuda {

using namespace scalar;

template <class T, int Count>
struct Pack {
  T at[Count];
};

// clang-format off
template <int Bytes> struct Word;
template <> struct Word<1> { using Type = u8; };
template <> struct Word<2> { using Type = u16; };
template <> struct Word<4> { using Type = u32; };
template <> struct Word<8> { using Type = uint2; };
template <> struct Word<16> { using Type = uint4; };
// clang-format on

/// Memory that this launch does not write goes through the read-only cache.
template <class T, bool IsWritten = false, int Alignment = word_bytes(sizeof(T))>
T read(const void* address) {
  using Type = typename Word<Alignment>::Type;
  Type words[sizeof(T) / Alignment];
#pragma unroll
  for (int i = 0; i < sizeof(T) / Alignment; ++i) {
    const Type* const word = static_cast<const Type*>(address) + i;
    words[i] = IsWritten ? __ldca(word) : __ldg(word);
  }
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T, int Alignment = word_bytes(sizeof(T))>
void write(void* address, const T& value) {
  using Type = typename Word<Alignment>::Type;
  Type words[sizeof(T) / Alignment];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int i = 0; i < sizeof(T) / Alignment; ++i) __stwb(static_cast<Type*>(address) + i, words[i]);
}

/// Reads `Siblings` adjacent elements for each of `Width` points.
template <class T, Pattern How, int Width, int Siblings, bool IsWritten = false>
Pack<T, Width * Siblings> load(const Operand& operand, long offset) {
  const T* first = static_cast<const T*>(operand.address) + offset;
  if constexpr (How == Pattern::vector) {
    return read<Pack<T, Width * Siblings>, IsWritten>(first);
  } else {
    Pack<T, Width * Siblings> pack;
#pragma unroll
    for (int i = 0; i < Width * Siblings; ++i) {
      pack.at[i] = How == Pattern::uniform && i > 0
                       ? pack.at[0]
                       : read<T, IsWritten>(first + i / Siblings * operand.stride + i % Siblings);
    }
    return pack;
  }
}

template <class T, Pattern How, int Width, int Siblings>
void store(const Operand& operand, long offset, const Pack<T, Width * Siblings>& pack) {
  T* first = static_cast<T*>(operand.address) + offset;
  if constexpr (How == Pattern::vector) {
    write(first, pack);
  } else {
#pragma unroll
    for (int i = 0; i < Width * Siblings; ++i) {
      write(first + i / Siblings * operand.stride + i % Siblings, pack.at[i]);
    }
  }
}

inline bool in_range(const Operand& operand, i64 index) {
  return u64(index) < u64(operand.indexed_extent);
}

/// For the point at `place` in its pack.
template <class T>
T gather(const Operand& operand, long offset, int place, i64 index) {
  if (!in_range(operand, index)) return T{};
  return read<T>(static_cast<const T*>(operand.address) + offset + place * operand.stride +
                 index * operand.indexed_stride);
}

/// Does this pass's share of a scatter, and says whether `step` is to write now.
inline bool has_turn(const Launch& launch, long target, u32 step) {
  if (launch.pass == Pass::only) return true;  // One thread takes all the steps, in order.
  u32* last = static_cast<u32*>(launch.scratch) + target;
  if (launch.pass == Pass::clear) write(last, 0U);
  if (launch.pass == Pass::claim) atomicMax(last, step);
  return launch.pass == Pass::write && read<u32>(last) == step;
}

/// A `fold`, if there is one, joins the value with what the target holds.
template <class T, class... Fold>
void scatter(const Launch& launch, const Operand& operand, long offset, long item, u32 step,
             T value, i64 index, Fold... fold) {
  if (in_range(operand, index) && has_turn(launch, item * operand.indexed_extent + index, step)) {
    T* const target = static_cast<T*>(operand.address) + offset + index * operand.indexed_stride;
    ((value = fold(read<T, true>(target), value)), ...);
    write(target, value);
  }
}

/// For types of four or eight bytes.
template <class T>
void add_atomically(T* target, T value) {
  if constexpr (Float<T>) {
    atomicAdd(target, value);
  } else if constexpr (sizeof(T) == sizeof(u32)) {
    atomicAdd(reinterpret_cast<u32*>(target), u32(value));
  } else {
    atomicAdd(reinterpret_cast<unsigned long long*>(target),
              static_cast<unsigned long long>(value));
  }
}

template <class T>
void scatter_add(const Launch& launch, const Operand& operand, long offset, T value, i64 index) {
  if (!in_range(operand, index)) return;
  T* const target = static_cast<T*>(operand.address) + offset + index * operand.indexed_stride;
  if (launch.pass == Pass::atomic) {
    add_atomically(target, value);
  } else {
    write(target, add(read<T, true>(target), value));
  }
}

}  // namespace porcini::cuda
