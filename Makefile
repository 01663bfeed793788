PREFIX ?= /usr/local
# Loaders look here whatever the prefix is.
VENDORS ?= /etc/OpenCL/vendors
TARGET ?= $(or $(CARGO_TARGET_DIR),target)
CARGO = CARGO_TARGET_DIR="$(TARGET)" cargo
PYTHON ?= python3

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
RELEASE = $(TARGET)/release
STAGE = $(TARGET)/deb

.PHONY: all bench demo test test-apps lint cts install uninstall deb wheel clean

all:
	$(CARGO) build --release --locked --workspace

demo: all
	"$(RELEASE)/demo" "$(TARGET)/mandelbrot.png"

test:
	$(CARGO) test --locked --workspace --no-fail-fast
	JETCL_THREADS=64 $(CARGO) test --locked --workspace --test api

# APPS names some of the checks in conformance/apps, or `quick`. The default is all of them.
test-apps: all
	$(PYTHON) conformance/apps/run.py --jetcl "$(RELEASE)/jetcl" --work "$(TARGET)/apps" $(APPS)

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --locked --all-targets -- -D warnings
	ruff check .
	ruff format --check .
	mypy $$(git ls-files '*.py')

# CTS is the build directory of Khronos's suite. SUITES may name some of it.
cts: all
	"$(RELEASE)/cts" --cts "$(CTS)" --output "$(TARGET)/cts" $(SUITES)

# PEERS names other drivers' libraries, and CASES some of the kernels.
CASES ?= $(wildcard conformance/benchmarks/*/*.cl)
bench: all
	"$(RELEASE)/bench" $(addprefix --peer ,$(PEERS)) $(CASES)

# Builds nothing if `make` has been run, so that root needs no Rust.
install: | $(RELEASE)/jetcl
	install -D -s -m 644 "$(RELEASE)/libjetcl.so" "$(DESTDIR)$(PREFIX)/lib/libjetcl.so"
	install -D -s "$(RELEASE)/jetcl" "$(DESTDIR)$(PREFIX)/bin/jetcl"
	printf '%s\n' "$(PREFIX)/lib/libjetcl.so" | install -D -m 644 /dev/stdin "$(DESTDIR)$(VENDORS)/jetcl.icd"

$(RELEASE)/jetcl:
	$(MAKE) all

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/lib/libjetcl.so" "$(DESTDIR)$(PREFIX)/bin/jetcl" "$(DESTDIR)$(VENDORS)/jetcl.icd"

deb: all
	rm -rf "$(STAGE)"
	$(MAKE) install DESTDIR="$(STAGE)" PREFIX=/usr VENDORS=/etc/OpenCL/vendors
	install -D -m 644 -t "$(STAGE)/usr/share/doc/jetcl" CHANGELOG.md LICENSE-APACHE LICENSE-MIT
	install -D -m 644 vendors/debian-control "$(STAGE)/DEBIAN/control"
	printf 'Version: %s\nArchitecture: %s\nDepends: libc6 (>= %s), libgcc-s1\n' "$(VERSION)" \
		"$$(dpkg --print-architecture)" "$$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)" >>"$(STAGE)/DEBIAN/control"
	dpkg-deb --root-owner-group --build "$(STAGE)" "$(TARGET)"

wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir "$(TARGET)" .

clean:
	$(CARGO) clean
