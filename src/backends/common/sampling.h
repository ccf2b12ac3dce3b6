#pragma once

// Where ROIAlign samples a region. Every back end compiles this one text.

#include "backends/common/scalar_math.h"

namespace porcini {

/// As in `Bins`.
struct SamplingRule {
  double scale;
  long samples;
  bool includes_end;
};

/// Of a region (image, x0, y0, x1, y1), or -1 if there is no such image. One whose x0 and x1 are 0
/// has none either, since that is how detectors pad their lists.
template <class T>
long image_of(const T* region, long images) {
  const bool is_padding =
      scalar::absolute(region[1]) < T(0.001) && scalar::absolute(region[3]) < T(0.001);
  return region[0] >= 0 && region[0] < T(images) && !is_padding ? long(region[0]) : -1;
}

/// Along one axis, of `extent` pixels.
template <class T>
struct Sampling {
  /// A sample touches no pixel that is further off, even with rounding.
  static constexpr T reach = 1.5;

  long extent;
  T start;
  T length;
  T bin;
  T samples;
  T step;

  Sampling(T low, T high, long bins, long extent, const SamplingRule& rule)
      : extent(extent),
        start(low * T(rule.scale)),
        length(rule.includes_end ? (high + 1) * T(rule.scale) - start
                                 : scalar::maximum(high * T(rule.scale) - start, T(1))),
        bin(length / T(bins)),
        samples(rule.samples > 0 ? T(rule.samples) : scalar::maximum(scalar::floor(bin), T(1))),
        step(bin / samples) {}

  /// False only if no bin has a share of the pixel.
  bool is_near(long pixel) const {
    return scalar::absolute(T(pixel) - (start + length / 2)) <=
           scalar::absolute(length) / 2 + reach;
  }

  /// Calls `visit(pixel, weight)` for the one or two pixels around each of a bin's samples.
  template <class Visit>
  void each_tap(long which, Visit visit) const {
    if (extent == 0 || scalar::is_nan(length * 0)) return;
    const T edge = start + T(which) * bin;
    // Samples a pixel or more apart may be any number, but few of them are near the image.
    const T visits = step >= 1 ? scalar::minimum(samples, T(extent + 3)) : samples;
    const T skipped = step >= 1 ? scalar::maximum(scalar::floor((-1 - edge) / step - 1), T(0)) : 0;
    for (long i = 0; i < long(visits); ++i) {
      const T sample = skipped + T(i);
      const T place = edge + (sample + T(0.5)) * step;
      if (!(sample < samples && place >= -1 && place <= T(extent))) continue;
      const T inside = scalar::maximum(place, T(0));
      const long before = scalar::minimum(long(inside), extent - 1);
      const T share = before == extent - 1 ? 0 : inside - T(before);
      visit(before, (1 - share) / samples);
      if (share != 0) visit(before + 1, share / samples);
    }
  }
};

}  // namespace porcini
