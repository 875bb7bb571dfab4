//! polyad beside ndarray and faer, and typed views beside slices.
//!
//! `cargo bench` runs every row, and `cargo bench -- sum` those whose name or heading holds "sum".

mod everyday;
mod matrices;
mod small_arrays;
mod timing;
mod typed_loops;

fn main() -> polyad::Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let table = timing::Table::new(filter.unwrap_or_default());
    println!("{}, {} threads", polyad::simd_level(), polyad::num_threads());
    for (title, sides) in [("below 64", &[4, 16][..]), ("from 64 up", &[64, 128, 256, 512, 1024])] {
        sides.iter().try_for_each(|&side| matrices::compare(&table, side))?;
        table.summarise(&format!("matrices {title}"));
    }
    small_arrays::compare(&table)?;
    for side in [8, 2000] {
        everyday::compare(&table, side)?;
    }
    for side in [64, 2000] {
        typed_loops::compare(&table, side)?;
    }
    Ok(())
}
