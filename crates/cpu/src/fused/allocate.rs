//! Register allocation: gives each register an offset in scratch, and reuses offsets so that few
//! cache lines serve many values.

use std::collections::{HashMap, HashSet};

use super::code::{Code, Instruction};
use super::register::{Location, Span, VirtualRegister};
use crate::block::Extent;

/// `code`, with a location for each of its `registers`. F1 holds.
pub(super) fn allocate(mut code: Code, registers: &[VirtualRegister], tile: Extent) -> Code {
    // The extra line keeps neighbours from falling into the same cache sets.
    let bytes = |register: &VirtualRegister| {
        let len = match register.span {
            Span::One => 1,
            Span::Rows => tile.rows,
            Span::Tile => tile.size(),
        };
        (len * register.dtype.itemsize() + 1).next_multiple_of(64)
    };
    let lasting: HashSet<_> =
        code.setup.iter().chain(&code.each_strip).flat_map(Instruction::registers).collect();
    let used = Vec::from_iter(code.each_tile.iter().map(Instruction::registers));
    let last_use: HashMap<_, _> =
        used.iter().enumerate().flat_map(|(at, used)| used.iter().map(move |&r| (r, at))).collect();

    let mut locations = Vec::from_iter(registers.iter().map(|register| register.location));
    let (mut idle, mut end) = (HashMap::<usize, Vec<usize>>::new(), 0);
    let mut fresh = |bytes: usize| {
        end += bytes;
        end - bytes
    };
    for register in (0..registers.len()).filter(|register| lasting.contains(register)) {
        locations[register]
            .get_or_insert_with(|| Location::Scratch(fresh(bytes(&registers[register]))));
    }
    for (at, mut used) in used.into_iter().enumerate() {
        used.retain(|register| {
            registers[*register].location.is_none() && !lasting.contains(register)
        });
        used.sort_unstable();
        used.dedup();
        for &register in &used {
            let bytes = bytes(&registers[register]);
            locations[register].get_or_insert_with(|| {
                Location::Scratch(
                    idle.entry(bytes).or_default().pop().unwrap_or_else(|| fresh(bytes)),
                )
            });
        }
        for register in used.into_iter().filter(|register| last_use[register] == at) {
            if let Some(Location::Scratch(offset)) = locations[register] {
                idle.entry(bytes(&registers[register])).or_default().push(offset);
            }
        }
    }
    // The others never leave the CPU's own registers.
    code.locations =
        locations.into_iter().map(|location| location.unwrap_or(Location::Scratch(0))).collect();
    let access = |(register, location): (usize, &Location)| {
        if let Location::Access(at) = *location { Some((register, at)) } else { None }
    };
    code.moving = code.locations.iter().enumerate().filter_map(access).collect();
    Code { scratch: end, ..code }
}
