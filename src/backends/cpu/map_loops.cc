// One loop for each function of scalar_math.h and each dtype that it takes. The compiler
// vectorises them for each of Highway's targets.

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/map_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

template <class Function, class Out, class... In>
HWY_INLINE void map_elements(Out* HWY_RESTRICT out, int64_t count, const In* HWY_RESTRICT... in) {
  for (int64_t i = 0; i < count; ++i) out[i] = Function::at(in[i]...);
}

template <class Function, class... In, size_t... Positions>
HWY_INLINE void map_inputs(void* out, const void* const* in, int64_t count,
                           std::index_sequence<Positions...> /*positions*/) {
  using Out = decltype(Function::at(In{}...));
  map_elements<Function>(static_cast<Out*>(out), count, static_cast<const In*>(in[Positions])...);
}

template <class Function, class... In>
HWY_FLATTEN void map(void* out, const void* const* in, int64_t count) {
  map_inputs<Function, In...>(out, in, count, std::index_sequence_for<In...>{});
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

template <class Function, class... In>
MapLoop map_if_defined() {
  if constexpr (requires(In... x) { Function::at(x...); }) return map<Function, In...>;
  return nullptr;
}

template <class Function, int Arity>
MapLoop map_for(DType dtype) {
  return with_element_type(dtype, []<class T>(T) {
    return Arity == 1 ? map_if_defined<Function, T>() : map_if_defined<Function, T, T>();
  });
}

template <class From>
MapLoop cast_from(DType result) {
  return with_element_type(result, []<class To>(To) -> MapLoop {
    constexpr bool is_direct =
        (!is_half<From> || std::is_same_v<To, float>)&&(!is_half<To> || std::is_same_v<From, float>);
    if constexpr (is_direct) return map<CastFunction<To>, From>;
    return nullptr;
  });
}

MapLoop find(Op op, DType operands, DType result) {
  switch (op) {
#define PORCINI_CASE(name, arity, ...) \
  case Op::name: return map_for<name##_function, arity>(operands);
    PORCINI_SCALAR_OPS(PORCINI_CASE)
#undef PORCINI_CASE
    case Op::select:
      return with_element_size(
          operands, []<class T>(T) -> MapLoop { return map<select_function, scalar::boolean, T, T>; });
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
MapLoop find_map(Op op, DType operands, DType result) {
  return HWY_DYNAMIC_DISPATCH(find)(op, operands, result);
}

}  // namespace porcini::cpu
#endif
