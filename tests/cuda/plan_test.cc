// How kernels are laid over a card. The answers cannot show these choices; only the speed would.

#include <gtest/gtest.h>

#include <random>

#include "backends/cuda/schedule.h"
#include "backends/cuda/source.h"
#include "programs.h"

namespace porcini::cuda {
namespace {

Structure structure_of(const Kernel& kernel) { return choose_structure(kernel, Alignment::vector); }
Schedule schedule_of(const Kernel& kernel) { return make_schedule(kernel, structure_of(kernel)); }
std::string source_of(const Kernel& kernel) {
  return generate_source(kernel, structure_of(kernel));
}

TEST(CudaPlan, AlignedCopiesMoveWholeVectors) {
  for (const DType dtype : {DType::u8, DType::f16, DType::f32, DType::f64}) {
    const Structure structure = structure_of(copying(dtype, {1 << 20}, {1}, {1}));
    EXPECT_EQ(structure.width * size_of(dtype), vector_bytes);
    for (const Transfer& each : structure.transfers) EXPECT_EQ(each.pattern, Pattern::vector);
  }
}

TEST(CudaPlan, OddSizesAndOffsetsKeepSeveralLoadsInFlight) {
  const Kernel aligned = copying(DType::f32, {1 << 20}, {1}, {1});
  for (const Structure& structure : {structure_of(copying(DType::f32, {100001}, {1}, {1})),
                                     structure_of(copying(DType::f32, {1 << 20}, {1}, {1}, 3)),
                                     choose_structure(aligned, Alignment::element)}) {
    EXPECT_EQ(structure.width, 1);
    EXPECT_EQ(structure.unroll, 8);
  }
}

TEST(CudaPlan, InterleavedColumnsAreOneTransferOnlyIfAllAreRead) {
  Kernel unstack{{1 << 20}};
  for (const int column : {2, 0, 3, 1}) {
    for (const Transfer& each : structure_of(unstack).transfers) EXPECT_EQ(each.siblings, 1);
    const int value = unstack.add(load(DType::f32, {0, column, {4}}));
    unstack.add(store(DType::f32, value, {1 + column, 0, {1}}));
  }
  const Transfer boxes = structure_of(unstack).transfers[0];
  EXPECT_EQ(boxes.siblings, 4);
  EXPECT_EQ(boxes.pattern, Pattern::vector);
}

TEST(CudaPlan, ATransposeGoesThroughTilesUnlessASideIsShort) {
  const auto transposing = [](DType dtype, int64_t rows, int64_t columns) {
    return structure_of(copying(dtype, {rows, columns}, {1, rows}, {columns, 1}));
  };
  EXPECT_EQ(transposing(DType::f32, 1000, 999).edge, 64);
  EXPECT_EQ(transposing(DType::f32, 1000, 20).edge, 32);
  EXPECT_EQ(transposing(DType::c128, 1000, 999).edge, 32);
  EXPECT_EQ(transposing(DType::f32, 100000, 3).form, Form::map);
}

TEST(CudaPlan, ARowThatEveryStepReadsIsLoadedOnceAndMayBeWider) {
  const Kernel scaling{{1 << 20, 64},
                       {load(DType::f16, {0, 0, {64, 1}}),
                        load(DType::f32, {1, 0, {0, 1}}),
                        {Opcode::apply, DType::f32, Op::cast, {0}},
                        {Opcode::apply, DType::f32, Op::multiply, {2, 1}},
                        {Opcode::apply, DType::f16, Op::cast, {3}},
                        store(DType::f16, 4, {2, 0, {64, 1}})}};
  const Structure structure = structure_of(scaling);
  EXPECT_TRUE(structure.transfers[1].is_apart);
  EXPECT_EQ(structure.width, 8);
}

TEST(CudaPlan, ALongScatterAddsAtomically) {
  const auto pass = [](DType dtype, int64_t count) {
    return schedule_of(adding_rows(dtype, count, 768, 30000)).grids[0].launch.pass;
  };
  EXPECT_EQ(pass(DType::f32, 4096), Pass::atomic);
  EXPECT_EQ(pass(DType::f32, 8), Pass::only);
  EXPECT_EQ(pass(DType::i16, 4096), Pass::only);
}

TEST(CudaPlan, SizesStridesAndOffsetsAreNotInTheSource) {
  EXPECT_EQ(source_of(copying(DType::f32, {50, 400}, {800, 1}, {400, 1}, 8)),
            source_of(copying(DType::f32, {7000, 64}, {-128, 1}, {64, 1}, 1 << 20)));
  EXPECT_EQ(source_of(arg_max(DType::f32, {100000, 4}, {4, 1}, {1, 0})),
            source_of(arg_max(DType::f32, {2, 1 << 20}, {1 << 20, 1}, {1, 0})));
}

TEST(CudaPlan, OnlyReductionsWithFewResultsAreSplit) {
  EXPECT_EQ(schedule_of(arg_max(DType::f32, {1 << 24}, {1}, {0})).grids.size(), 2);
  EXPECT_EQ(schedule_of(arg_max(DType::f32, {1 << 20, 8}, {8, 1}, {0, 1})).grids.size(), 2);
  EXPECT_EQ(schedule_of(arg_max(DType::f32, {1 << 15, 512}, {512, 1}, {1, 0})).grids.size(), 1);
}

TEST(CudaPlan, ARowGetsNoMoreLanesThanItFills) {
  for (const auto& [length, lanes] : {std::pair{4, 1}, {128, 8}, {512, warp_threads}}) {
    const Schedule rows = schedule_of(arg_max(DType::f32, {1 << 20, length}, {length, 1}, {1, 0}));
    EXPECT_EQ(1 << rows.grids[0].launch.lane_bits, lanes);
  }
}

TEST(CudaPlan, HugeDomainsGetWideIndicesAndALegalGrid) {
  const Kernel huge = copying(DType::u8, {int64_t{1} << 36}, {1}, {1});
  EXPECT_TRUE(structure_of(huge).wide);
  EXPECT_LE(schedule_of(huge).grids[0].parts, 65535);
  EXPECT_EQ(schedule_of(huge).grids[0].launch.steps, int64_t{1} << 32);
  EXPECT_FALSE(structure_of(copying(DType::u8, {1 << 30}, {1}, {1})).wide);
}

TEST(CudaPlan, AnAxisDividesEveryNarrowIndexExactly) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const uint64_t extent = 2 + random() % (uint64_t{1} << (1 + trial % 30));
    const Axis axis =
        schedule_of(copying(DType::c128, {static_cast<int64_t>(extent)}, {1}, {1})).axes[0];
    const uint64_t last = (uint64_t{1} << 31) - 1;
    for (const uint64_t n :
         {last, last / extent * extent, last / extent * extent - 1, extent - 1}) {
      ASSERT_EQ(((n * axis.multiplier >> 32) + n) >> axis.shift, n / extent) << n << '/' << extent;
    }
  }
}

}  // namespace
}  // namespace porcini::cuda
