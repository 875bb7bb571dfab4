//! polyad beside `ndarray`, and typed views beside slices.
//!
//! `cargo bench` runs every row, and `cargo bench -- sum` those whose name holds "sum".

mod everyday;
mod small_arrays;
mod timing;
mod typed_loops;

fn main() -> polyad::Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let table = timing::Table::new(filter.unwrap_or_default());
    println!("{}, {} threads", polyad::simd_level(), polyad::num_threads());
    small_arrays::compare(&table)?;
    for side in [8, 2000] {
        everyday::compare(&table, side)?;
    }
    for side in [64, 2000] {
        typed_loops::compare(&table, side)?;
    }
    Ok(())
}
