//! Remembering what memory holds, so that an element is not loaded again.

use super::Builder;
use crate::forward::Forwarded;
use crate::{Address, Stored, Type, Value};

/// Memory that no other region overlaps.
#[derive(Clone, Copy, PartialEq)]
pub struct Region {
    /// What tells it from the others.
    pub number: usize,
    /// Whether the kernel leaves it as it is.
    pub is_constant: bool,
}

/// An element, and the value that it holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cell {
    region: Region,
    stored: Stored,
    address: Address,
    value: Value,
    is_written: bool,
}

/// What is known of memory at some point of a kernel.
#[derive(Clone, Default)]
pub struct Memory {
    /// The oldest comes first.
    cells: Vec<Cell>,
    /// The regions that this iteration of the innermost loop has written, unless that may be any.
    written: Option<Vec<Region>>,
}

impl Memory {
    /// More values than this would not stay in registers.
    const MOST: usize = 24;

    fn note(&mut self, cell: Cell) {
        self.cells.drain(..(self.cells.len() + 1).saturating_sub(Self::MOST));
        self.cells.push(cell);
    }

    /// For when anything may have been written.
    pub(super) fn forget(&mut self) {
        self.cells.retain(|cell| cell.region.is_constant);
        self.written = None;
    }

    pub(super) fn begin_iteration(&mut self) {
        self.forget();
        self.written = Some(Vec::new());
    }

    /// What is known where this path meets an `other`. A cell that both have comes from before they parted.
    pub(super) fn meet(&mut self, other: Self) {
        self.cells.retain(|cell| other.cells.contains(cell));
        self.written = self.written.take().zip(other.written).map(|(mut own, others)| {
            own.retain(|region| !others.contains(region));
            [own, others].concat()
        });
    }
}

impl Builder {
    /// As [`load`](Self::load), but it takes no instruction if the element's value is at hand.
    pub fn load_from(
        &mut self,
        region: Region,
        ty: Type,
        stored: Stored,
        address: Address,
    ) -> Value {
        let is_it = |cell: &&Cell| {
            (cell.region, cell.stored, cell.address, cell.value.ty) == (region, stored, address, ty)
        };
        if let Some(cell) = self.memory.cells.iter().find(is_it) {
            return cell.value;
        }
        let cell = Cell {
            region,
            stored,
            address,
            value: self.load(ty, stored, address),
            is_written: false,
        };
        if self.memory.written.as_ref().is_some_and(|written| !written.contains(&region)) {
            self.early_reads.last_mut().into_iter().for_each(|reads| reads.push(cell));
        }
        self.memory.note(cell);
        cell.value
    }

    /// As [`store`](Self::store), for one element of a region whose elements all have one size.
    pub fn store_to(&mut self, region: Region, value: Value, stored: Stored, address: Address) {
        let mut memory = std::mem::take(&mut self.memory);
        self.store(value, stored, address);
        let is_apart = |own: Address| {
            (own.base, own.index) == (address.base, address.index) && own.offset != address.offset
        };
        memory.cells.retain(|cell| cell.region != region || is_apart(cell.address));
        memory
            .written
            .iter_mut()
            .filter(|written| !written.contains(&region))
            .for_each(|written| written.push(region));
        if stored == Stored::Whole {
            memory.note(Cell { region, stored, address, value, is_written: true });
        }
        self.memory = memory;
    }

    /// What is known of memory here.
    pub fn memory(&self) -> Memory {
        self.memory.clone()
    }

    /// Takes it for granted that no region has changed since this was known.
    pub fn assume_memory(&mut self, memory: Memory) {
        self.memory = memory;
    }

    /// Finds the loads of the innermost loop that read what its last iteration stored. Each of its `counters`
    /// has a first, a present and a next value.
    pub(super) fn note_forwarding(&mut self, counters: impl Iterator<Item = [Value; 3]>) {
        let reads = self.early_reads.last().cloned().expect("a loop is open");
        for [first, counter, next] in counters.filter(|_| !reads.is_empty()) {
            let (base, step) = self.split(next);
            for read in reads
                .iter()
                .filter(|read| base == counter && step != 0 && read.address.index == Some(counter))
            {
                let ahead = read
                    .address
                    .plus((step as isize).wrapping_mul(read.stored.size(read.value.ty) as isize));
                let is_it = |cell: &&Cell| {
                    **cell == Cell { address: ahead, value: cell.value, is_written: true, ..*read }
                        && cell.value.ty == read.value.ty
                };
                if let Some(cell) =
                    self.memory.cells.iter().find(is_it).filter(|_| !self.varies(ahead.base))
                {
                    self.forwarded.push(Forwarded {
                        loaded: read.value,
                        stored: cell.value,
                        counter,
                        first,
                    });
                }
            }
        }
    }
}
