# A thin front to CMake. Each target installs the Debian packages that it is missing.
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
CONFIGURE = cmake -S . -G Ninja --log-level=NOTICE $(CMAKE_FLAGS)
CTEST = ctest --output-on-failure --no-tests=error -j $(shell nproc)
# Their time goes to generated code and to NVRTC, which the sanitizers do not see.
UNSANITIZED = nvrtc|calibration|maths|arithmetic|distributions|worker/models
TEST_PACKAGES = build test avr fpga riscv
PYTEST = /usr/bin/python3 -m pytest -q -rs -p no:cacheprovider tests

.PHONY: all demo demo-zoo package riscv-core arduino test-build test-quick test test-sanitized test-long \
	test-threads fuzz lint bench gpu-bundle clean

all:
	@scripts/install-packages build
	@$(CONFIGURE) -B build
	@cmake --build build --target programs

demo: all
	build/bin/ulam run examples/asian-option.json

package: all
	@scripts/install-packages package
	cpack --config build/CPackConfig.cmake -B build/packages

riscv-core: all
	@scripts/install-packages riscv
	@cmake --build build --target riscv-core

arduino: all
	@scripts/install-packages avr
	@cmake --build build --target arduino

demo-zoo: test-build
	bench/zoo

test-build:
	@scripts/install-packages $(TEST_PACKAGES)
	@$(CONFIGURE) -B build -DULAM_TESTS=ON
	@cmake --build build

test-quick: test-build
	$(CTEST) --test-dir build

# Unpacked and not installed, since installing it would open a port on this machine.
build/tests/sshd: | test-build
	cd $(@D) && apt-get download -qq openssh-server && dpkg -x openssh-server_*.deb sshd

test: test-quick build/tests/sshd
	$(PYTEST) -n $$(($$(nproc) + 1))

test-sanitized: test-threads
	@scripts/install-packages $(TEST_PACKAGES)
	@$(CONFIGURE) -B build/sanitized -DULAM_TESTS=ON -DULAM_SANITIZE=address,undefined
	@cmake --build build/sanitized
	$(CTEST) --test-dir build/sanitized -E '$(UNSANITIZED)'

# The tests in which the most threads meet, with the real program.
test-threads:
	@scripts/install-packages $(TEST_PACKAGES)
	@$(CONFIGURE) -B build/threads -DULAM_MPI=OFF -DULAM_SANITIZE=thread
	@cmake --build build/threads --target ulam
	ULAM_BINARY=build/threads/bin/ulam $(PYTEST)/threads

fuzz:
	@scripts/install-packages $(TEST_PACKAGES) fuzz
	@CC=clang-22 CXX=clang++-22 $(CONFIGURE) -B build/fuzz -DULAM_TESTS=ON -DULAM_MPI=OFF \
		-DULAM_SANITIZE=fuzzer-no-link,address,undefined
	@cmake --build build/fuzz --target tests/fuzz/all
	tests/fuzz/run $(FUZZ_SECONDS)

test-long:
	@scripts/install-packages long
	ULAM_LONG_TESTS=1 $(MAKE) test
	$(MAKE) test-sanitized UNSANITIZED=none

dashboard/node_modules: dashboard/package-lock.json
	npm --prefix dashboard ci --no-audit --no-fund --ignore-scripts

lint: test-build dashboard/node_modules
	@scripts/install-packages lint
	scripts/lint

bench: all
	@scripts/install-packages test
	bench/peers/setup
	bench/compare
	bench/models
	bench/routes
	bench/scaling

# The old kind of run path also serves the libraries' own libraries.
gpu-bundle: all
	@scripts/install-packages test
	@$(CONFIGURE) -B build/portable -DULAM_LLVM=OFF -DULAM_MPI=OFF -DCMAKE_BUILD_RPATH='$$ORIGIN/../lib' \
		-DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags
	@cmake --build build/portable --target ulam
	rm -rf build/gpu-bundle
	gpu/make-bundle build/portable/bin/ulam build/bin/ulam build/gpu-bundle

clean:
	rm -rf build
