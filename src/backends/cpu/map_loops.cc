// One loop for each function of scalar_math.h and each dtype that it takes. The compiler
// vectorises them for each of Highway's targets.

#include <array>
#include <utility>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/map_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// Reads the elements of an input, or its only one.
template <class T, bool IsSingle>
struct Reader {
  const T* elements;
  explicit Reader(const void* input) : elements(static_cast<const T*>(input)) {}
  T operator[](int64_t i) const { return elements[i]; }
};
template <class T>
struct Reader<T, true> {
  T element;
  explicit Reader(const void* input) : element(*static_cast<const T*>(input)) {}
  T operator[](int64_t /*i*/) const { return element; }
};

template <class Function, class... Readers>
HWY_INLINE void map_elements(void* result, int64_t count, Readers... in) {
  auto* const out = static_cast<decltype(Function::at(in[0]...))*>(result);
#pragma GCC ivdep
  for (int64_t i = 0; i < count; ++i) out[i] = Function::at(in[i]...);
}

template <class Function, unsigned Singles, class... In, size_t... Positions>
HWY_INLINE void map_inputs(void* out, const void* const* in, int64_t count,
                           std::index_sequence<Positions...> /*positions*/) {
  map_elements<Function>(out, count, Reader<In, (Singles >> Positions & 1) != 0>(in[Positions])...);
}

template <class Function, unsigned Singles, class... In>
HWY_FLATTEN void map(void* out, const void* const* in, int64_t count) {
  map_inputs<Function, Singles, In...>(out, in, count, std::index_sequence_for<In...>{});
}

#define PORCINI_FUNCTION(name, ...)                           \
  struct name##_function {                                    \
    template <class... In>                                    \
    static auto at(In... x) -> decltype(scalar::name(x...)) { \
      return scalar::name(x...);                              \
    }                                                         \
  };
PORCINI_SCALAR_OPS(PORCINI_FUNCTION)
PORCINI_FUNCTION(select)
#undef PORCINI_FUNCTION

template <class To>
struct CastFunction {
  template <class From>
  static To at(From x) {
    return scalar::cast<To>(x);
  }
};

template <class Function, int Arity>
MapLoop map_for(DType dtype, unsigned singles) {
  return with_element_type(dtype, [=]<class T>(T) -> MapLoop {
    if constexpr (Arity == 1 && requires(T x) { Function::at(x); }) return map<Function, 0, T>;
    if constexpr (Arity == 2 && requires(T x) { Function::at(x, x); }) {
      return std::array{map<Function, 0, T, T>, map<Function, 1, T, T>, map<Function, 2, T, T>}.at(
          singles);
    }
    return nullptr;
  });
}

MapLoop select_for(DType dtype, unsigned singles) {
  if (singles % 2 == 1) return nullptr;
  return with_element_size(dtype, [=]<class T>(T) {
    using Function = select_function;
    using scalar::boolean;
    return std::array{map<Function, 0, boolean, T, T>, map<Function, 2, boolean, T, T>,
                      map<Function, 4, boolean, T, T>, map<Function, 6, boolean, T, T>}
        .at(singles / 2);
  });
}

template <class From>
MapLoop cast_from(DType result) {
  return with_element_type(result, []<class To>(To) -> MapLoop {
    constexpr bool is_direct = (!is_half<From> || std::is_same_v<To, float>)&&(
        !is_half<To> || std::is_same_v<From, float>);
    if constexpr (is_direct) return map<CastFunction<To>, 0, From>;
    return nullptr;
  });
}

MapLoop find(Op op, DType operands, DType result, unsigned singles) {
  switch (op) {
#define PORCINI_CASE(name, arity, ...) \
  case Op::name: return map_for<name##_function, arity>(operands, singles);
    PORCINI_SCALAR_OPS(PORCINI_CASE)
#undef PORCINI_CASE
    case Op::select: return select_for(operands, singles);
    case Op::cast:
      return with_element_type(operands, [&]<class From>(From) { return cast_from<From>(result); });
    default: return nullptr;
  }
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
MapLoop find_map(Op op, DType operands, DType result, unsigned singles) {
  return HWY_DYNAMIC_DISPATCH(find)(op, operands, result, singles);
}

}  // namespace porcini::cpu
#endif
