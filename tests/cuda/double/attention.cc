// cuDNN's scaled dot-product attention and its gradient, by their formulas.

#include <cmath>
#include <numeric>

#include "descriptors.h"

namespace porcini::cuda::fake {
namespace {

#define F(name) CUDNN_ATTR_OPERATION_SDPA_FWD_##name
#define B(name) CUDNN_ATTR_OPERATION_SDPA_BWD_##name

enum Role { q, k, v, o, stats, scale, d_o, d_q, d_k, d_v };

/// Its tensors are by role, and then comes any bias.
struct Attention final : Operation {
  bool is_forward;
  bool has_bias;

  explicit Attention(const Descriptor& operation)
      : is_forward(operation.kind == CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR),
        has_bias(operation.attributes.contains(is_forward ? F(SUBGRAPH) : B(SUBGRAPH))) {
    const std::vector forward{F(QDESC), F(KDESC), F(VDESC), F(ODESC), F(STATSDESC), F(SCALEDESC)};
    const std::vector backward{B(QDESC),     B(KDESC),   B(VDESC),  B(ODESC),  B(STATSDESC),
                               B(SCALEDESC), B(DODDESC), B(DQDESC), B(DKDESC), B(DVDESC)};
    for (const int name : is_forward ? forward : backward)
      tensors.emplace_back(operation.part(name));
    check_tensors();
    if (has_bias) read_bias(operation);
  }

  /// That of the queries, with another last extent.
  Dims shape(int64_t last) const {
    const Dims& x = tensors[q].extents;
    return {x.at(0), x.at(1), x.at(2), last};
  }

  void check_tensors() const {
    const int64_t width = tensors[q].extents.at(3);
    const Dims queries = shape(width);
    const Dims keys{queries[0], queries[1], tensors[k].extents.at(2), width};
    const std::vector shapes{queries,    keys,    keys,    queries, shape(1),
                             Dims(4, 1), queries, queries, keys,    keys};
    require(size_of(tensors[q].element) == 2 && width % 8 == 0 && width <= 128,
            "half precision, and a width of 8, 16, ... 128");
    for (size_t role = 0; role < tensors.size(); ++role) {
      const Operand& x = tensors[role];
      require(x.extents == shapes[role] && x.strides[3] == 1, "shapes that fit, and dense rows");
      require(x.element == (role == stats || role == scale ? Element::f32 : tensors[q].element),
              "the documented data types");
      require(x.alignment >= 16, "tensors that are aligned to 16 bytes");
    }
    require(tensors[stats].strides[2] == 1, "dense statistics");
  }

  void read_bias(const Descriptor& operation) {
    const Descriptor& add =
        operation.part(is_forward ? F(SUBGRAPH) : B(SUBGRAPH)).part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
    require(
        add.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR)
                .one(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE) == CUDNN_POINTWISE_ADD,
        "a subgraph that adds");
    const Dims scores = shape(tensors[k].extents[2]);
    const auto check_end = [&](int name, int id_name) {
      const Operand end(add.part(name));
      require(end.id == operation.one(id_name) && end.extents == scores &&
                  add.part(name).one(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN) == 1,
              "a subgraph from virtual scores to virtual scores");
    };
    check_end(CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
              is_forward ? F(SUBGRAPH_INPUT_UID) : B(SUBGRAPH_INPUT_UID));
    check_end(CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
              is_forward ? F(SUBGRAPH_OUTPUT_UID) : B(SUBGRAPH_OUTPUT_UID));
    Operand& bias = tensors.emplace_back(add.part(CUDNN_ATTR_OPERATION_POINTWISE_BDESC));
    for (const int axis : {0, 1}) {
      if (bias.extents.at(axis) != 1) continue;
      bias.extents[axis] = scores[axis];
      bias.strides[axis] = 0;
    }
    require(bias.extents == scores, "a bias for each score of a head");
  }

  bool writes(size_t role) const {
    return is_forward ? role == o || role == stats : role >= d_q && role <= d_v;
  }

  void run(bool /*on_tensor_cores*/) const override {
    std::vector<std::vector<Complex>> x;
    for (const Operand& each : tensors) {
      x.push_back(writes(x.size()) ? std::vector<Complex>(each.offsets().size()) : each.load());
    }
    for (size_t row = 0; row < x[stats].size(); ++row) run_row(x, static_cast<int64_t>(row));
    for (size_t role = 0; role < x.size(); ++role) {
      if (writes(role)) tensors[role].blend(1, x[role], 0);
    }
  }

  /// The gradient takes the output and the statistics as they are given.
  void run_row(std::vector<std::vector<Complex>>& x, int64_t row) const {
    const int64_t width = tensors[k].extents[3];
    const int64_t keys = tensors[k].extents[2];
    const int64_t first = row / tensors[q].extents[2] * keys;
    const auto dot = [&](Role a, int64_t i, Role b, int64_t j) {
      const Complex* left = &x[a][i * width];
      return std::inner_product(left, left + width, &x[b][j * width], Complex()).real();
    };
    const auto add = [&](Role to, int64_t i, double weight, Role from, int64_t j) {
      for (int64_t c = 0; c < width; ++c) x[to][i * width + c] += weight * x[from][j * width + c];
    };
    const double factor = x[scale][0].real();
    std::vector<double> scores(keys);
    for (int64_t j = 0; j < keys; ++j) {
      scores[j] =
          factor * dot(q, row, k, first + j) + (has_bias ? x.back()[row * keys + j].real() : 0);
    }
    if (is_forward) {
      const double most = std::ranges::max(scores);
      double sum = 0;
      for (const double score : scores) sum += std::exp(score - most);
      x[stats][row] = most + std::log(sum);
    }
    for (int64_t j = first; j < first + keys; ++j) {
      const double weight = std::exp(scores[j - first] - x[stats][row].real());
      if (is_forward) {
        add(o, row, weight, v, j);
        continue;
      }
      const double d_score = factor * weight * (dot(d_o, row, v, j) - dot(d_o, row, o, row));
      add(d_q, row, d_score, k, j);
      add(d_k, j, d_score, q, row);
      add(d_v, j, weight, d_o, row);
    }
  }
};

#undef F
#undef B

}  // namespace

std::shared_ptr<Operation> read_attention(const Descriptor& operation) {
  return std::make_shared<Attention>(operation);
}

}  // namespace porcini::cuda::fake
