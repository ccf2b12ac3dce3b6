// Forward-backward algorithms. They sum in float64 logarithms, since the paths that reach the end
// may be far less likely than others that do not.

#include "primitives/alignments.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"
#include "core/error.h"

namespace porcini::cpu {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

/// log(exp(a) + exp(b) + exp(c)).
double log_sum(double a, double b, double c = never) {
  if (a < b) std::swap(a, b);
  if (a < c) std::swap(a, c);
  const auto ratio = [&](double x) { return x == never || x - a < -37 ? 0 : std::exp(x - a); };
  const double rest = ratio(b) + ratio(c);
  return rest == 0 ? a : a + std::log(1 + rest);
}

void check_range(std::string_view what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    fail(ErrorKind::value, what, " is ", value, "; expected one from ", least, " to ", most, '.');
  }
}

/// Each sequence's states: its labels, with a blank before, between and after them.
std::vector<Dims> find_states(Addresses data, const Shape& shape, int64_t label_count,
                              const Ctc::Options& options) {
  std::vector<Dims> states(shape[1], {options.blank});
  for (int64_t i = 0; i < label_count; ++i) {
    const int64_t owner = data.at<int64_t>(1)[i];
    const int64_t label = data.at<int64_t>(2)[i];
    if (owner < 0 || label == options.blank) continue;
    check_range("a label's sequence", owner, 0, shape[1] - 1);
    check_range("a label", label, 0, shape[2] - 1);
    Dims& own = states[owner];
    if (options.collapses_labels && own.size() > 1 && own.end()[-2] == label) continue;
    own.insert(own.end(), {label, options.blank});
  }
  for (int64_t n = 0; n < shape[1]; ++n) {
    const int64_t frames = data.at<int64_t>(3)[n];
    check_range("a sequence's length", frames, 0, shape[0]);
    if (options.too_long == Ctc::Options::TooLong::raises) {
      check_range("a sequence's count of labels", rank_of(states[n]) / 2, 0, frames);
    }
  }
  return states;
}

/// For each of `frames` and `states`, the log-probability of the paths that enter the state there.
/// One more frame is at the end. `emits(frame, state)` is the log-probability of the state's label.
template <class Emits>
std::vector<double> sweep(const Dims& states, int64_t frames, bool merges_frames,
                          const Emits& emits) {
  const int64_t count = rank_of(states);
  std::vector<double> enters((frames + 1) * count, never);
  std::fill_n(enters.begin(), std::min<int64_t>(count, 2), 0);
  for (int64_t t = 0; t < frames; ++t) {
    double previous = never;
    double before_that = never;
    for (int64_t s = 0; s < count; ++s) {
      const double here = enters[t * count + s] + emits(t, s);
      const bool is_label = s % 2 == 1;
      const bool stays = !is_label || merges_frames;
      const bool skips = is_label && s > 1 && (!merges_frames || states[s] != states[s - 2]);
      enters[(t + 1) * count + s] =
          // NOLINTNEXTLINE(bugprone-narrowing-conversions): it mistakes an infinity for one.
          log_sum(stays ? here : never, previous, skips ? before_that : never);
      before_that = std::exchange(previous, here);
    }
  }
  return enters;
}

template <class T>
void ctc(Addresses data, const Shape& shape, int64_t label_count, const Ctc::Options& options) {
  const std::vector<Dims> all_states = find_states(data, shape, label_count, options);
  T* const slopes = data.at<T>(5);
  std::fill_n(slopes, element_count(shape), 0);
  std::fill_n(data.at<T>(6), shape[1] * shape[0] * options.states, never);

  const auto align = [&](int64_t n) {
    const Dims& states = all_states[n];
    const int64_t count = rank_of(states);
    const int64_t frames = data.at<int64_t>(3)[n];
    if (options.too_long == Ctc::Options::TooLong::zero && count / 2 > frames) return 0.0;
    const auto at = [&](int64_t t, int64_t s) { return (t * shape[1] + n) * shape[2] + states[s]; };
    const auto emits = [&](int64_t t, int64_t s) { return data.at<T>(0)[at(t, s)]; };
    // The paths that leave a state are those that enter it when time runs backward.
    const auto enters = sweep(states, frames, options.merges_frames, emits);
    const auto leaves =
        sweep({states.rbegin(), states.rend()}, frames, options.merges_frames,
              [&](int64_t t, int64_t s) { return emits(frames - 1 - t, count - 1 - s); });
    const double whole = enters.back();
    for (int64_t t = 0; t < frames; ++t) {
      for (int64_t s = 0; s < count; ++s) {
        const double alpha = enters[t * count + s] + emits(t, s);
        if (s < options.states) data.at<T>(6)[(n * shape[0] + t) * options.states + s] = alpha;
        const double through = alpha + leaves[(frames - t) * count - 1 - s];
        if (through != never) slopes[at(t, s)] -= std::exp(static_cast<T>(through - whole));
      }
    }
    return -whole;
  };
  parallel_for(shape[1], shape[1], [&](int64_t begin, int64_t end) {
    for (int64_t n = begin; n < end; ++n) data.at<T>(4)[n] = static_cast<T>(align(n));
  });
}

/// One sequence's loss. From the point (t, u), the blank leads to (t + 1, u), and the next label to
/// (t, u + 1). `width` is the number of points that a frame has room for.
template <class T>
double transduce(const T* moves, T* slopes, int64_t width, int64_t frames, int64_t points) {
  const auto at = [&](int64_t t, int64_t u) { return 2 * (t * width + u); };
  std::vector<double> to_end((frames + 1) * (points + 1), never);
  const auto rest = [&](int64_t t, int64_t u) -> double& { return to_end[t * (points + 1) + u]; };
  rest(frames, points - 1) = 0;
  for (int64_t t = frames - 1; t >= 0; --t) {
    for (int64_t u = points - 1; u >= 0; --u) {
      rest(t, u) = log_sum(moves[at(t, u)] + rest(t + 1, u), moves[at(t, u) + 1] + rest(t, u + 1));
    }
  }
  // The share of the paths that pass each point flows on from the start.
  std::vector<double> share(points + 1);
  share[0] = 1;
  for (int64_t t = 0; t < frames; ++t) {
    for (int64_t u = 0; u < points; ++u) {
      if (rest(t, u) == never) continue;
      const double by_label =
          share[u] * std::exp(moves[at(t, u) + 1] + rest(t, u + 1) - rest(t, u));
      share[u] -= by_label;
      share[u + 1] += by_label;
      slopes[at(t, u)] = static_cast<T>(-share[u]);
      slopes[at(t, u) + 1] = static_cast<T>(-by_label);
    }
  }
  return -rest(0, 0);
}

template <class T>
void transducer(Addresses data, const Shape& shape) {
  const int64_t* const frames = data.at<int64_t>(1);
  const int64_t* const labels = data.at<int64_t>(2);
  for (int64_t n = 0; n < shape[0]; ++n) {
    check_range("a sequence's length", frames[n], 0, shape[1]);
    check_range("a sequence's count of labels", labels[n], 0, shape[2] - 1);
  }
  std::fill_n(data.at<T>(4), element_count(shape), 0);
  const int64_t size = shape[1] * shape[2] * 2;
  parallel_for(shape[0], shape[0], [&](int64_t begin, int64_t end) {
    for (int64_t n = begin; n < end; ++n) {
      data.at<T>(3)[n] = static_cast<T>(transduce(
          data.at<T>(0) + n * size, data.at<T>(4) + n * size, shape[2], frames[n], labels[n] + 1));
    }
  });
}

}  // namespace

Runner alignments_runner(const RoutineCall& call) {
  const auto is_float32 = [&] { return call.inputs[0].type.dtype == DType::f32; };
  if (const auto* routine = call.as<Ctc>()) {
    return [run = is_float32() ? ctc<float> : ctc<double>, shape = call.inputs[0].type.shape,
            label_count = call.inputs[1].type.shape[0],
            options = routine->options](Addresses data) { run(data, shape, label_count, options); };
  }
  if (call.as<Transducer>() == nullptr) return {};
  return [run = is_float32() ? transducer<float> : transducer<double>,
          shape = call.inputs[0].type.shape](Addresses data) { run(data, shape); };
}

}  // namespace porcini::cpu
