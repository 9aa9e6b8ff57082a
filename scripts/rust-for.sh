# shellcheck shell=bash
# Sourced from the repository's root.

# Set `cargo` to one that can build for these targets. Where rustup cannot add them, that is
# conda-forge's build of the lowest Rust that the project declares.
rust_for() {
    cargo=cargo
    local target missing=()
    for target; do [[ -d $(rustc --print target-libdir --target "$target") ]] || missing+=("$target"); done
    if ((${#missing[@]} == 0)) || rustup target add "${missing[@]}" 2>/dev/null; then return; fi
    if ! command -v micromamba >/dev/null; then
        echo "error: Rust for $* is needed, and neither rustup nor micromamba could install it" >&2
        return 1
    fi
    local version toolchain packages=() verb=create
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    toolchain=$PWD/target/rust-$version
    for target; do [[ -d $toolchain/lib/rustlib/$target ]] || packages+=("rust-std-$target=$version"); done
    [[ ! -x $toolchain/bin/cargo ]] || verb=install
    ((${#packages[@]} == 0)) ||
        micromamba $verb --quiet --yes --prefix "$toolchain" --channel conda-forge "rust=$version" "${packages[@]}"
    # Only these, since the environment has a C compiler of its own.
    export RUSTC=$toolchain/bin/rustc RUSTDOC=$toolchain/bin/rustdoc CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
    cargo=$toolchain/bin/cargo
}
