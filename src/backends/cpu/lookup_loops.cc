// Loops that gather and scatter.

#include <algorithm>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/lookup_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// How many rows ahead their entries are fetched.
constexpr int64_t rows_ahead = 8;

// What becomes of one of the kernel's values and of the table's entry for it.

struct Take {
  template <class T>
  static void meet(T& value, T& entry) {
    value = entry;
  }
};

template <Op Fold>
struct Put {
  template <class T>
  static void meet(T& value, T& entry) {
    if constexpr (Fold == Op::cast) entry = value;
    if constexpr (Fold == Op::add) entry = scalar::add(entry, value);
    if constexpr (Fold == Op::multiply) entry = scalar::multiply(entry, value);
    if constexpr (Fold == Op::maximum) entry = scalar::maximum(entry, value);
    if constexpr (Fold == Op::minimum) entry = scalar::minimum(entry, value);
  }
};

template <class Way, class T>
HWY_INLINE void meet_row(T* HWY_RESTRICT values, T* HWY_RESTRICT entries, int64_t count) {
  for (int64_t i = 0; i < count; ++i) Way::meet(values[i], entries[i]);
}

/// Where each row of the block has one index.
template <class Way, class T>
void look_up_rows(T* values, const Lookup lookup, Block block) {
  const auto entries_of = [&](int64_t row) -> T* {
    const int64_t index = lookup.indices[row * lookup.index_pitch.row];
    if (!lookup.range.has(index)) return nullptr;
    return reinterpret_cast<T*>(lookup.table) + row * lookup.pitch.row + index * lookup.stride;
  };
  for (int64_t row = 0; row < block.rows; ++row, values += block.columns) {
    if (row + rows_ahead < block.rows) __builtin_prefetch(entries_of(row + rows_ahead));
    if (T* const entries = entries_of(row)) {
      meet_row<Way>(values, entries, block.columns);
    } else if (std::is_same_v<Way, Take>) {
      std::fill_n(values, block.columns, T{});
    }
  }
}

/// The fewer instructions an element takes, the more of them wait for memory at once.
template <class Way, class T>
HWY_INLINE void look_up_each(T* HWY_RESTRICT values, T* HWY_RESTRICT entries,
                             const int64_t* indices, int64_t count, int64_t index_step,
                             int64_t entry_step, int64_t stride, IndexRange range) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = indices[i * index_step];
    if (HWY_LIKELY(range.has(index))) {
      Way::meet(values[i], entries[i * entry_step + index * stride]);
    } else if (std::is_same_v<Way, Take>) {
      values[i] = T{};
    }
  }
}

template <class Way, class T>
void look_up(void* all_values, const Lookup& lookup, Block block) {
  const auto [table, pitch, stride, all_indices, index_pitch, range] = lookup;
  T* values = static_cast<T*>(all_values);
  if (index_pitch.column == 0 && pitch.column == 1) return look_up_rows<Way>(values, lookup, block);
  const bool is_plain =
      index_pitch.column == 1 && pitch.column == 0 && stride == 1 && range.begin == 0;
  for (int64_t row = 0; row < block.rows; ++row, values += block.columns) {
    T* const entries = reinterpret_cast<T*>(table) + row * pitch.row;
    const int64_t* const indices = all_indices + row * index_pitch.row;
    if (is_plain) {
      look_up_each<Way>(values, entries, indices, block.columns, 1, 0, 1, {0, range.end});
    } else {
      look_up_each<Way>(values, entries, indices, block.columns, index_pitch.column, pitch.column,
                        stride, range);
    }
  }
}

template <class Way>
LookupLoop mover(DType dtype) {
  return with_element_size(dtype, []<class T>(T) -> LookupLoop { return look_up<Way, T>; });
}

LookupLoop gather_for(DType dtype) { return mover<Take>(dtype); }

LookupLoop scatter_for(DType dtype, Op op) {
  if (op == Op::cast) return mover<Put<Op::cast>>(dtype);
  return with_element_type(dtype, [op]<class T>(T) -> LookupLoop {
    if constexpr (std::is_arithmetic_v<T>) {
      if (op == Op::maximum) return look_up<Put<Op::maximum>, T>;
      if (op == Op::minimum) return look_up<Put<Op::minimum>, T>;
    }
    if constexpr (!is_half<T>) {
      if (op == Op::add) return look_up<Put<Op::add>, T>;
      if (op == Op::multiply) return look_up<Put<Op::multiply>, T>;
    }
    return nullptr;
  });
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(gather_for);
LookupLoop find_gather(DType dtype) { return HWY_DYNAMIC_DISPATCH(gather_for)(dtype); }

HWY_EXPORT(scatter_for);
LookupLoop find_scatter(DType dtype, Op op) { return HWY_DYNAMIC_DISPATCH(scatter_for)(dtype, op); }

}  // namespace porcini::cpu
#endif
