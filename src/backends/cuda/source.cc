#include "backends/cuda/source.h"

#include <algorithm>
#include <array>

#include "backends/cuda/modules.h"
#include "core/text.h"
#include "primitives/patterns.h"

namespace porcini::cuda {
namespace {

/// The instruction's `op` of `args`.
std::string call(const Instruction& instruction, const std::string& args) {
  switch (instruction.op) {
#define PORCINI_CASE(name, ...) \
  case Op::name: return "porcini::scalar::" #name "(" + args + ")";
    PORCINI_SCALAR_OPS(PORCINI_CASE)
#undef PORCINI_CASE
    case Op::select: return text("porcini::scalar::select(", args, ")");
    case Op::cast:
      return text("porcini::scalar::cast<", type_name(instruction.dtype), ">(", args, ")");
    default:
      return text("overlap<", std::boolalpha, instruction.op == Op::overlap_over_union, ">(",
                  std::hexfloat, overlap_epsilon, "F, ", args, ")");
  }
}

const char* pattern_name(Pattern pattern) {
  if (pattern == Pattern::vector) return "Pattern::vector";
  return pattern == Pattern::uniform ? "Pattern::uniform" : "Pattern::strided";
}

/// Writes the `Program` that sweep.cuh describes. In it, `v3` is the value of instruction 3, `r3`
/// is its running reduction, and `t3` is the pack of transfer 3.
class Writer {
 public:
  Writer(const Kernel& kernel, const Structure& structure)
      : kernel_(kernel), structure_(structure) {
    for (int i = 0; i < std::ssize(structure.transfers); ++i) declare_transfer(i);
    for (int i = 0; i < std::ssize(kernel.instructions); ++i) translate(i);
  }

  std::string source() const {
    const size_t operands = structure_.transfers.size();
    const size_t rank = kernel_.domain.size();
    // clang-format off
    return text(
        "#include \"backends/cuda/device/sweep.cuh\"\n\n"
        "using namespace porcini::cuda;\n\n"
        "struct Program {\n"
        "  using Index = ", structure_.wide ? "i64" : "i32", ";\n"
        "  using Place = Point<Index, ", operands, ">;\n"
        "  static constexpr int fixed_rank = ", structure_.fixed_axes.size(), ";\n"
        "  static constexpr int swept_rank = ", structure_.swept_axes.size(), ";\n"
        "  static constexpr int unroll = ", structure_.unroll, ";\n\n"
        "  struct Apart {\n", apart_.packs, "  };\n\n"
        "  struct Inputs {\n", inputs_.packs, "  };\n\n"
        "  struct Totals {\n", totals_,
        "    void merge(const Totals& other) {\n",
               each_point(structure_.results_per_item(), merges_),
        "    }\n"
        "  };\n\n"
        "  static Apart fetch_apart(const Arguments& args, const Place& at) {\n"
        "    Apart in;\n", apart_.loads,
        "    return in;\n"
        "  }\n\n"
        "  static Inputs fetch(const Arguments& args, const Place& at) {\n"
        "    Inputs in;\n", inputs_.loads,
        "    return in;\n"
        "  }\n\n"
        "  static void compute(const Arguments& args, const Place& at, const Apart& apart,\n"
        "                      const Inputs& in, Totals& totals) {\n",
             compute_.source(structure_.width),
        "  }\n\n"
        "  static void finish(const Arguments& args, const Place& at, const Totals& totals) {\n",
             finish_.source(structure_.results_per_item()),
        "  }\n"
        "};\n\n"
        "extern \"C\" __global__ void __launch_bounds__(block_threads) ", entry_name, "(\n"
        "    const __grid_constant__ Launch launch,\n"
        "    const __grid_constant__ Pack<Operand, ", operands, "> operands,\n"
        "    const __grid_constant__ Pack<Number, ", numbers_ + 1, "> numbers,\n"
        "    const __grid_constant__ Pack<Axis, ", rank, "> axes,\n"
        "    const __grid_constant__ Pack<long, ", rank * operands, "> strides) {\n"
        "  ", runner(), "({launch, operands.at, numbers.at, axes.at, strides.at});\n"
        "}\n");
    // clang-format on
  }

 private:
  std::string runner() const {
    if (structure_.form == Form::tiles) return text("run_tiles<Program, ", structure_.edge, ">");
    return structure_.form == Form::reduction ? "run_reduction<Program>" : "run_map<Program>";
  }

  static std::string each_point(int count, const std::string& statements) {
    if (statements.empty()) return "";
    return text("#pragma unroll\n    for (int i = 0; i < ", count, "; ++i) {\n", statements,
                "    }\n");
  }

  /// A function that declares packs, fills them a point at a time, and stores them.
  struct Body {
    std::string packs;
    std::string loop;
    std::string stores;

    std::string source(int points) const { return packs + each_point(points, loop) + stores; }
  };

  /// A structure of packs, and the statements that load them.
  struct Fetch {
    std::string packs;
    std::string loads;
  };

  static std::string operand(int transfer) {
    return text("args.operands[", transfer, "], at.offsets[", transfer, "]");
  }

  void declare_transfer(int index) {
    const Transfer& transfer = structure_.transfers[index];
    if (!transfer.has_pack()) return;
    const bool is_result = transfer.opcode >= Opcode::reduce;
    const int width = is_result ? structure_.results_per_item() : structure_.width;
    const char* type = type_name(transfer.dtype);
    const std::string pack =
        text("    Pack<", type, ", ", width * transfer.siblings, "> t", index, ";\n");
    const std::string how =
        text("<", type, ", ", pattern_name(transfer.pattern), ", ", width, ", ", transfer.siblings);
    if (transfer.opcode == Opcode::load) {
      const bool may_be_written =
          std::ranges::any_of(kernel_.instructions, &Instruction::is_in_place);
      Fetch& fetch = transfer.is_apart ? apart_ : inputs_;
      fetch.packs += pack;
      fetch.loads += text("    in.t", index, " = load", how, may_be_written ? ", true>(" : ">(",
                          operand(index), ");\n");
    } else {
      Body& body = is_result ? finish_ : compute_;
      body.packs += pack;
      body.stores += text("    store", how, ">(", operand(index), ", t", index, ");\n");
    }
  }

  /// The element of the current point, in the pack of the instruction at `position`.
  std::string element(int position) const {
    const auto [transfer, sibling] = structure_.routes[position];
    return text("t", transfer, ".at[i * ", structure_.transfers[transfer].siblings, " + ", sibling,
                "]");
  }

  std::string statement(int position) {
    const Instruction& instruction = kernel_.instructions[position];
    const int transfer = structure_.routes[position].transfer;
    const char* type = type_name(instruction.dtype);
    const std::string yield = text("const ", type, " v", position, " = ");
    std::string args;
    for (const int arg : instruction.args) args += text(args.empty() ? "v" : ", v", arg);

    switch (instruction.opcode) {
      case Opcode::load:
        return text(yield, structure_.transfers[transfer].is_apart ? "apart." : "in.",
                    element(position));
      case Opcode::position:
        return text(yield, "at.offsets[", transfer, "] + i * args.operands[", transfer, "].stride");
      case Opcode::number:
        return text(yield, "same_bits<", type, ">(args.numbers[", numbers_++, "])");
      case Opcode::apply: return yield + call(instruction, args);
      case Opcode::gather:
        return text(yield, "gather<", type, ">(", operand(transfer), ", i, ", args, ")");
      case Opcode::store: return text(element(position), " = ", args);
      case Opcode::scatter:
        if (can_add_atomically(instruction)) {
          return text("scatter_add(args.launch, ", operand(transfer), ", ", args, ")");
        }
        return text("scatter(args.launch, ", operand(transfer), ", at.item, at.step, ", args,
                    instruction.op == Op::cast ? ""
                                               : text(", [](auto held, auto given) { return ",
                                                      call(instruction, "held, given"), "; }"),
                    ")");
      default:
        return structure_.sweeps_innermost
                   ? text("totals.r", position, "[0].take(", args, ", at.step * ", structure_.width,
                          " + i)")
                   : text("totals.r", position, "[i].take(", args, ", at.step)");
    }
  }

  void translate(int position) {
    compute_.loop += text("      ", statement(position), ";\n");
    const Instruction& instruction = kernel_.instructions[position];
    if (!instruction.reduces()) return;
    const std::string fold = text("r", position);
    const int transfer = structure_.routes[position].transfer;
    totals_ +=
        text("    ", fold_name(instruction), " ", fold, "[", structure_.results_per_item(), "];\n");
    merges_ += text("      ", fold, "[i].merge(other.", fold, "[i]);\n");
    finish_.loop += text("      t", transfer, ".at[i] = totals.", fold, "[i].value;\n");
    if (instruction.opcode == Opcode::arg_reduce) {
      finish_.loop += text("      t", transfer + 1, ".at[i] = totals.", fold, "[i].position;\n");
    }
  }

  const Kernel& kernel_;
  const Structure& structure_;
  int numbers_ = 0;
  Fetch apart_;
  Fetch inputs_;
  std::string totals_;
  std::string merges_;
  Body compute_;
  Body finish_;
};

}  // namespace

const char* type_name(DType dtype) {
  static constexpr std::array<const char*, dtype_count> names{"u8",   "i8",  "u8",  "i16", "u16",
                                                              "i32",  "u32", "i64", "u64", "f16",
                                                              "bf16", "f32", "f64", "c64", "c128"};
  return names[static_cast<size_t>(dtype)];
}

std::string fold_name(const Instruction& instruction) {
  const char* type = type_name(instruction.dtype);
  if (instruction.op == Op::add) return text("Sum<", type, ">");
  if (instruction.op == Op::multiply) return text("Product<", type, ">");
  return text(instruction.opcode == Opcode::arg_reduce ? "Best<" : "Extreme<",
              instruction.op == Op::maximum ? "true, " : "false, ", type, ">");
}

std::string generate_source(const Kernel& kernel, const Structure& structure) {
  return Writer(kernel, structure).source();
}

}  // namespace porcini::cuda
