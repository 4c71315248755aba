//! Templates and dialect files are embedded, so a new or changed one needs a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=dialects");
}
