// Each element becomes an entry: an unsigned key, with its position below it. No two entries are
// equal, so any sort of them is stable.

#include "primitives/ordering.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "backends/cpu/allocator.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

/// A selection passes over this many elements at once if none of them beats those that it has.
constexpr int64_t chunk = 16;
/// Fewer entries do not repay the start of a vector sort.
constexpr int64_t short_row = 24;
constexpr int64_t elements_per_thread = 1 << 13;

/// Sorts rows of elements of the size of `Bits`.
template <class Bits, bool IsFloat>
class RowSorter {
 public:
  RowSorter(const ArgSort& sort, const TensorType& type)
      : length_(type.shape.back()),
        rows_(element_count(type.shape) / length_),
        count_(sort.count),
        room_(count_ <= short_row ? count_ : std::min(length_, 2 * count_)),
        flip_((dtypes::signed_integers.has(type.dtype) ? sign : 0) ^
              (sort.order == Order::descending ? all : 0)),
        infinity_(infinity_of(type.dtype)) {}

  void operator()(Addresses addresses) const {
    const int64_t workers =
        std::min({rows_, ceil_div(rows_ * length_, elements_per_thread), int64_t{thread_count()}});
    const int64_t pitch = room_ + 2 * chunk;
    const auto memory = allocate(workers * pitch * int64_t{sizeof(Entry)});
    parallel_for(workers, workers, [&](int64_t begin, int64_t end) {
      Entry* const entries = reinterpret_cast<Entry*>(memory->data()) + begin * pitch;
      for (int64_t row = rows_ * begin / workers; row < rows_ * end / workers; ++row) {
        select(addresses.at<const Bits>(0) + row * length_, entries);
        std::transform(entries, entries + count_, addresses.at<int32_t>(1) + row * count_,
                       position_in);
      }
    });
  }

 private:
  static constexpr bool is_wide = sizeof(Bits) == sizeof(uint64_t);
  using Entry = std::conditional_t<is_wide, hwy::uint128_t, uint64_t>;

  static constexpr Bits all = std::numeric_limits<Bits>::max();
  static constexpr Bits sign = all ^ (all >> 1);

  static Bits infinity_of(DType dtype) {
    if (dtype == DType::f16) return static_cast<Bits>(0x7c00);
    const int exponent_bits = is_wide ? 11 : 8;
    return (sign - 1) ^ ((sign - 1) >> exponent_bits);
  }

  Bits key_of(Bits bits) const {
    if constexpr (IsFloat) {
      const Bits size = bits & (sign - 1);
      const Bits key = bits == size ? sign + size : sign - size;  // The two zeros are equal.
      bits = size > infinity_ ? all : key;
    }
    return bits ^ flip_;
  }

  static Entry entry_of(Bits key, uint64_t position) {
    if constexpr (is_wide) {
      return {.lo = position, .hi = key};
    } else {
      return uint64_t{key} << 32 | position;
    }
  }

  static Bits key_in(Entry entry) {
    if constexpr (is_wide) {
      return entry.hi;
    } else {
      return static_cast<Bits>(entry >> 32);
    }
  }

  static int32_t position_in(Entry entry) {
    if constexpr (is_wide) {
      return static_cast<int32_t>(entry.lo);
    } else {
      return static_cast<int32_t>(entry);
    }
  }

  /// A few entries each count those below them, which takes no branches.
  static void sort(Entry* entries, int64_t count) {
    thread_local const hwy::Sorter sorter;
    if (count > short_row) return sorter(entries, count, hwy::SortAscending());
    std::array<Entry, short_row> given;
    std::copy_n(entries, count, given.begin());
    for (int64_t i = 0; i < count; ++i) {
      int64_t below = 0;
      for (int64_t j = 0; j < count; ++j) below += given[j] < given[i] ? 1 : 0;
      entries[below] = given[i];
    }
  }

  /// Leaves the least `count_` entries in order. Each that beats the worst of them so far takes its
  /// place at once if they are few, and otherwise waits until the room is full.
  void select(const Bits* row, Entry* entries) const {
    for (int64_t i = 0; i < room_; ++i) entries[i] = entry_of(key_of(row[i]), i);
    sort(entries, room_);
    Entry* const worst = entries + count_ - 1;
    int64_t held = count_;
    for (int64_t next = room_; next < length_; next += chunk) {
      const int64_t end = std::min(next + chunk, length_);
      if (end == next + chunk && !any_beats(row + next, key_in(*worst))) continue;
      for (int64_t i = next; i < end; ++i) {
        const Entry entry = entry_of(key_of(row[i]), i);
        if (room_ > count_) {
          entries[held] = entry;
          held += entry < *worst ? 1 : 0;
        } else if (entry < *worst) {
          Entry* place = worst;
          for (; place > entries && entry < place[-1]; --place) *place = place[-1];
          *place = entry;
        }
      }
      if (held > room_) sort(entries, std::exchange(held, count_));
    }
    if (held > count_) sort(entries, held);
  }

  bool any_beats(const Bits* elements, Bits bar) const {
    Bits least = all;
#pragma omp simd reduction(min : least)
    for (int64_t i = 0; i < chunk; ++i) {
      const Bits key = key_of(elements[i]);
      least = key < least ? key : least;
    }
    return least < bar;
  }

  int64_t length_;
  int64_t rows_;
  int64_t count_;
  int64_t room_;
  /// The bits to invert in each key.
  Bits flip_;
  Bits infinity_;
};

}  // namespace

Runner ordering_runner(const RoutineCall& call) {
  const auto* sort = call.as<ArgSort>();
  if (sort == nullptr) return {};
  const TensorType& type = call.inputs[0].type;
  if (dtypes::halves.has(type.dtype)) return RowSorter<uint16_t, true>(*sort, type);
  if (type.dtype == DType::f32) return RowSorter<uint32_t, true>(*sort, type);
  if (type.dtype == DType::f64) return RowSorter<uint64_t, true>(*sort, type);
  switch (size_of(type.dtype)) {
    case 1: return RowSorter<uint8_t, false>(*sort, type);
    case 2: return RowSorter<uint16_t, false>(*sort, type);
    case 4: return RowSorter<uint32_t, false>(*sort, type);
    default: return RowSorter<uint64_t, false>(*sort, type);
  }
}

}  // namespace porcini::cpu
