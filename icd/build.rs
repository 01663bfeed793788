//! Sets how the library is linked.

fn main() {
    // Otherwise the dispatch table would resolve to the loader's functions of the same names, which call it back.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Workers, signal handlers and fork handlers outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
