# Each target installs what it needs: system packages with apt, and Python's into .venv.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PYTEST := $(BIN)/python -m pytest -q -n auto
DOUBLE := $(CURDIR)/build/dev/tests/cuda/double
ON_DOUBLE := LD_LIBRARY_PATH=$(DOUBLE) PORCINI_DOUBLE_RECORD=$(DOUBLE)/recorded \
  PORCINI_REQUIRE_GPU=1 PORCINI_CACHE_DIR=$(CURDIR)/build/kernel-cache
KIT := build/gpu-kit
CXX_FILES = $(shell find src tests -name '*.cc' -o -name '*.h' -o -name '*.cuh')

# So that other clones reuse the compiled objects, and the wheel, which names the same compiler.
export CCACHE_BASEDIR := $(CURDIR)

.PHONY: demo test test-cuda sanitize sanitize-operators check-caches lint format bench bench-operators \
  fuzz-readers test-exchange bench-ranks zoo detectors pretrained wheel gpu-kit gpu-check build module \
  configure clean sanitize-threads
.NOTPARALLEL:

demo: module
	$(BIN)/python examples/classifier.py
	$(BIN)/python examples/anchor_assignment.py

test: build .venv/has-test
	ctest --preset dev
	$(PYTEST)
	$(MAKE) test-cuda

# The back end's tests on the CUDA test double; the others marked `device`, with each value in an
# allocation whose bounds the double knows; and a sample of their kernels through the real NVRTC.
# EXHAUSTIVE=1 takes every test and every kernel.
test-cuda: build .venv/has-test
	rm -rf $(DOUBLE)/recorded build/kernel-cache
	$(ON_DOUBLE) $(PYTEST) tests/cuda
	$(ON_DOUBLE) PORCINI_CUDA_PLAIN=1 $(PYTEST) --ignore tests/cuda $(if $(EXHAUSTIVE),,-m device)
	$(BIN)/python tests/cuda/compile_all.py $(if $(EXHAUSTIVE),,--sample) $(DOUBLE)/recorded

# Every operator and full-size networks exported, 200 kills during saves, and 2^31 elements.
test-exchange: build .venv/has-test
	PORCINI_LONG_TESTS=1 $(BIN)/python -m pytest -qs \
	  $(addprefix tests/python/test_,table_exports.py exported_networks.py endurance.py)

sanitize: .venv/has-pip
	cmake --preset sanitize --log-level=WARNING
	cmake --build --preset sanitize
	ctest --preset sanitize

# LLVM's OpenMP loads its bridge to the sanitizer from its own folder.
sanitize-threads: .venv/has-develop
	tools/install_packages.sh libomp-dev
	cmake --preset $@ --log-level=WARNING
	cmake --build --preset $@
	LD_LIBRARY_PATH=$$(dirname $$(realpath $$($(CXX) -print-file-name=libomp.so.5))) ctest --preset $@

# Wrong calls of every operator, in a copy of the package whose module has the sanitizers.
sanitize-operators: .venv/has-develop .venv/has-test
	cmake --preset sanitize --log-level=WARNING -DPORCINI_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python
	cmake --build --preset sanitize --target _core
	tar -c --exclude='*.so' python | tar -x -C build/sanitize
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=16 PYTHONPATH=build/sanitize/python \
	  $(BIN)/python tests/python/wrong_calls.py $(ARGS)

check-caches: module
	$(BIN)/python tools/check_caches.py $(ARGS)

fuzz-readers: module
	$(BIN)/python tests/dataset/damage.py $(ARGS)

# The folder `official` of MindSpore's model zoo, at its branch r1.7.
ZOO ?= $(error Set ZOO to the zoo's folder `official`)

zoo: module .venv/has-zoo
	$(BIN)/python tools/zoo/run.py $(ZOO) $(ARGS)

detectors: module .venv/has-mmcv
	$(BIN)/python tools/detectors.py $(ZOO) $(ARGS)

pretrained: module .venv/has-pretrained
	$(BIN)/python tools/pretrained.py $(ZOO)

lint: module .venv/has-lint
	tools/install_packages.sh clang-format clang-tidy libomp-dev
	clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python tools/check_layers.py
	$(BIN)/python tools/write_reference.py --check
	$(BIN)/python tools/tidy.py build/dev

format: module .venv/has-lint
	$(BIN)/python tools/write_reference.py
	clang-format -i $(CXX_FILES)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

bench: module .venv/has-bench
	$(BIN)/python benchmarks/run.py $(ROWS)
	$(BIN)/python benchmarks/models.py $(ROWS)
	$(BIN)/python benchmarks/images.py $(ROWS)

bench-operators: module .venv/has-bench
	$(BIN)/python benchmarks/operators.py $(ARGS)

bench-ranks: module .venv/has-bench
	$(BIN)/python benchmarks/ranks.py $(ARGS)

# For the Python that made .venv, with Highway and OpenMP bundled.
wheel: .venv/has-wheel
	rm -rf dist build/wheel
	CXX=$${CXX:-c++} $(BIN)/pip wheel -q --no-deps --no-build-isolation -C build-dir=build/wheel-cmake -w build/wheel .
	PATH=$(BIN):$$PATH auditwheel repair -w dist build/wheel/*.whl

# What gpu-check needs, beyond PyTorch and the packages that usually come with it, to run under a
# Python of the version of $(PYTHON) with no network and no compiler. With the sources it must fit
# in 64 MiB.
gpu-kit: build .venv/has-wheel
	rm -rf $(KIT)
	$(PYTHON) -m venv build/kit-venv
	$(BIN)/pip --python build/kit-venv/bin/python install -q 'pip>=25.1' --group wheel
	$(MAKE) wheel BIN=$(CURDIR)/build/kit-venv/bin
	build/kit-venv/bin/pip download -q -d $(KIT) --group runner
	build/kit-venv/bin/pip download -q -d $(KIT) --no-deps google-crc32c highspy ml_dtypes msgpack
	cp dist/*.whl build/dev/tests/cuda/cuda_tests $(KIT)
	ldd $(KIT)/cuda_tests | awk '/libhwy|libgomp/ { print $$3 }' | xargs cp -t $(KIT)
	du -cm --apparent-size $(KIT) $$(git ls-files) | awk 'END { print $$1, "MiB"; exit $$1 >= 64 }'

gpu-check:
	@nvidia-smi -L || { echo "gpu-check needs an NVIDIA GPU and its driver, and found none." >&2; exit 1; }
	test -d $(KIT) || $(MAKE) gpu-kit
	$(PYTHON) tools/gpu_check.py $(if $(REPORT),--report $(REPORT)) $(PARTS)

build: configure
	cmake --build --preset dev

module: configure
	cmake --build --preset dev --target _core

configure: .venv/has-develop
	cmake --preset dev --log-level=WARNING

clean:
	rm -rf build dist python/porcini/_core.*

.venv/has-pip:
	tools/install_packages.sh g++ cmake ninja-build ccache git python3-dev python3-venv \
	  libeigen3-dev libhwy-dev nlohmann-json3-dev libgtest-dev libboost-context-dev iproute2
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --upgrade 'pip>=25.3'
	echo $(CURDIR)/python > $$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/porcini.pth
	touch $@

# The zoo's Faster R-CNN imports it. Its build needs an old setuptools, and it asks for a second OpenCV.
.venv/has-mmcv: .venv/has-detectors
	echo 'setuptools<80' > .venv/for-mmcv.txt
	$(BIN)/pip install -q --no-deps --build-constraint .venv/for-mmcv.txt 'mmcv<2'
	touch $@

# A dependency group of pyproject.toml.
.venv/has-%: .venv/has-pip pyproject.toml
	$(BIN)/pip install -q --group $*
	touch $@
