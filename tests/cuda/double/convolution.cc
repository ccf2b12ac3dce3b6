// cuDNN's convolution and its two gradients, by their formulas.

#include <array>

#include "descriptors.h"

namespace porcini::cuda::fake {
namespace {

enum Role { image, filter, output };

/// Its tensors are by role.
struct Convolution final : Operation {
  Role finds;
  Dims stride, dilation, before, after;
  Complex alpha, beta;

  explicit Convolution(const Descriptor& operation) {
#define READ(prefix, x, w, y)                                 \
  read(operation,                                             \
       {CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##x,      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##w,      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##y},     \
       CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC, \
       CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,     \
       CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA)
    if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR) {
      finds = output;
      READ(FORWARD, X, W, Y);
    } else if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR) {
      finds = image;
      READ(BWD_DATA, DX, W, DY);
    } else {
      finds = filter;
      READ(BWD_FILTER, X, DW, DY);
    }
#undef READ
    check_shapes();
  }

  void read(const Descriptor& operation, std::array<int, 3> tensor_names, int sliding_name,
            int alpha_name, int beta_name) {
    for (const Role role : {image, filter, output}) {
      tensors.emplace_back(operation.part(tensor_names[role]));
      require(tensors[role].element == tensors[image].element, "one data type");
    }
    const bool is_double = tensors[image].element == Element::f64;
    const auto scale = [&](int name) {
      const int64_t bits = operation.one(name, is_double ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT);
      return fake::read(is_double ? Element::f64 : Element::f32, &bits, 0);
    };
    alpha = scale(alpha_name);
    beta = scale(beta_name);

    const Descriptor& sliding = operation.part(sliding_name);
    require(sliding.one(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE) ==
                (is_double ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT),
            "sums in float32 at least");
    require(sliding.one(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE) ==
                CUDNN_CROSS_CORRELATION,
            "a filter that is not flipped");
    const auto per_axis = [&](int name) {
      require(std::ssize(sliding.all(name)) == sliding.one(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS),
              "an entry for each spatial dimension");
      return sliding.all(name);
    };
    stride = per_axis(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
    dilation = per_axis(CUDNN_ATTR_CONVOLUTION_DILATIONS);
    before = per_axis(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
    after = per_axis(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
  }

  void check_shapes() const {
    for (const Tensor& each : tensors) {
      require(each.extents.size() == stride.size() + 2, "two more dimensions than the window has");
    }
    const Dims& x = tensors[image].extents;
    const Dims& w = tensors[filter].extents;
    Dims y{x[0], w[0]};
    for (size_t i = 0; i < stride.size(); ++i) {
      y.push_back((x[2 + i] + before[i] + after[i] - (w[2 + i] - 1) * dilation[i] - 1) / stride[i] +
                  1);
    }
    require(y == tensors[output].extents && x[1] % w[1] == 0 && w[0] % (x[1] / w[1]) == 0,
            "shapes that fit together");
    require(before == after && std::ranges::min(before) >= 0, "even padding");
  }

  /// The row-major positions that meet, within one channel of each tensor.
  std::vector<std::array<int64_t, 3>> meetings() const {
    std::vector<std::array<int64_t, 3>> all{{0, 0, 0}};
    for (size_t i = 0; i < stride.size(); ++i) {
      const auto extent = [&](Role role) { return tensors[role].extents[2 + i]; };
      std::vector<std::array<int64_t, 3>> finer;
      for (const auto [x, w, y] : all) {
        for (int64_t place = 0; place < extent(output); ++place) {
          for (int64_t tap = 0; tap < extent(filter); ++tap) {
            const int64_t entry = place * stride[i] - before[i] + tap * dilation[i];
            if (entry < 0 || entry >= extent(image)) continue;
            finer.push_back(
                {x * extent(image) + entry, w * extent(filter) + tap, y * extent(output) + place});
          }
        }
      }
      all = std::move(finer);
    }
    return all;
  }

  void run(bool on_tensor_cores) const override {
    std::array<std::vector<Complex>, 3> values;
    std::array<int64_t, 3> areas{};
    for (const Role role : {image, filter, output}) {
      values[role] = tensors[role].load();
      if (on_tensor_cores && tensors[role].element == Element::f32) cut_to_tf32(values[role]);
      areas[role] = std::ssize(values[role]) / tensors[role].extents[0] / tensors[role].extents[1];
    }
    std::ranges::fill(values[finds], 0);
    const int64_t channels = tensors[image].extents[1];
    const int64_t filters = tensors[filter].extents[0];
    const int64_t in_group = tensors[filter].extents[1];
    const int a = (finds + 1) % 3;
    const int b = (finds + 2) % 3;
    const auto met = meetings();
    for (int64_t plane = 0; plane < tensors[output].extents[0] * filters; ++plane) {
      const int64_t group = plane % filters / (filters / (channels / in_group));
      for (int64_t c = 0; c < in_group; ++c) {
        const std::array first{
            &values[image][(plane / filters * channels + group * in_group + c) * areas[image]],
            &values[filter][(plane % filters * in_group + c) * areas[filter]],
            &values[output][plane * areas[output]]};
        for (const auto& at : met) {
          first[finds][at[finds]] += first[a][at[a]].real() * first[b][at[b]].real();
        }
      }
    }
    tensors[finds].blend(alpha, values[finds], beta);
  }
};

}  // namespace

std::shared_ptr<Operation> read_convolution(const Descriptor& operation) {
  return std::make_shared<Convolution>(operation);
}

}  // namespace porcini::cuda::fake
