//! The memory of a kernel's arrays.
//!
//! A *slot* is a place in the frame that owns a block of the host's memory. It keeps that from one
//! iteration to the next, and asks for another only when it is too small.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use polyad_core::{DType, Dense, Layout, Order, Result};
use polyad_kernel::{Address, Op, Region, Stored, Type, Value};

use super::LoopBuilder;

/// What the frame holds for a slot.
///
/// Invariant S1: `data` is valid for `capacity` bytes while `owner` lives.
#[repr(C)]
pub(super) struct Block {
    data: usize,
    capacity: usize,
    pub owner: Option<Dense>,
}

impl Block {
    pub(super) const EMPTY: Self = Self { data: 0, capacity: 0, owner: None };

    pub(super) fn of(owner: Dense) -> Self {
        let buffer = owner.buffer();
        Self {
            data: buffer.data().expose_provenance(),
            capacity: buffer.nbytes(),
            owner: Some(owner),
        }
    }

    /// Takes a larger block, which starts with `kept` of the bytes that this one has.
    fn grow(&mut self, bytes: usize, kept: usize) -> Result<()> {
        // Doubling makes a series of growing arrays take linear time.
        let layout = Layout::contiguous(&[bytes.max(2 * self.capacity)], Order::C)?;
        let old = std::mem::replace(self, Self::EMPTY).owner.filter(|_| kept > 0);
        let new = Dense::initialised(DType::U8, layout, false)?;
        if let Some(old) = old {
            // SAFETY: both have that many bytes, and nothing else has the new ones.
            unsafe { new.buffer().data().copy_from_nonoverlapping(old.buffer().data(), kept) };
        }
        *self = Self::of(new);
        Ok(())
    }
}

/// The address of a [`Block`] in the frame.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slot(pub Address);

impl Slot {
    pub(super) fn in_frame(self, frame: *mut u8) -> *mut Block {
        frame.wrapping_offset(self.0.offset).cast()
    }
}

/// Where a [`Buffer`] is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    /// So many bytes of the frame.
    Frame(Address, usize),
    /// A slot, and the word that holds the address of its block.
    Slot(Slot, Value),
    /// The slot of an array that must stay where it is.
    Pinned(Slot),
}

/// Some memory. Its references are counted while the kernel is built, as those of an array are while a
/// program runs: a write goes in place if there is only one, and the last frees it.
pub(super) struct Buffer {
    pub number: usize,
    pub is_writable: bool,
    pub home: Home,
    /// The list that the home goes back to, unless it is borrowed.
    vacancies: Cell<Option<Rc<Vacancies>>>,
}

/// The homes that held arrays and are free again.
pub(super) type Vacancies = RefCell<Vec<Home>>;

impl Drop for Buffer {
    fn drop(&mut self) {
        self.vacancies.take().into_iter().for_each(|vacant| vacant.borrow_mut().push(self.home));
    }
}

impl Buffer {
    pub(super) fn slot(&self) -> Option<Slot> {
        if let Home::Slot(slot, _) | Home::Pinned(slot) = self.home { Some(slot) } else { None }
    }

    pub(super) fn region(&self) -> Region {
        Region { number: self.number, is_constant: !self.is_writable }
    }

    /// The same memory, which is free again only when `self` is. Unless it `may_move`, it stays in its slot.
    pub(super) fn lend(&self, may_move: bool) -> Rc<Self> {
        let home = self.slot().filter(|_| !may_move).map_or(self.home, Home::Pinned);
        Rc::new(Self {
            number: self.number,
            is_writable: self.is_writable,
            home,
            vacancies: Cell::new(None),
        })
    }

    /// Keeps its home from being freed with it.
    pub(super) fn keep_home(&self) {
        self.vacancies.take();
    }

    /// The buffer that takes this one's place when its slot may have a new block.
    pub(super) fn succeeded_by(&self, home: Home) -> Rc<Self> {
        Rc::new(Self {
            number: self.number,
            is_writable: true,
            home,
            vacancies: self.vacancies.take().into(),
        })
    }
}

impl LoopBuilder {
    pub(super) fn buffer(&mut self, home: Home, is_writable: bool) -> Rc<Buffer> {
        self.buffers += 1;
        let vacancies = (!matches!(home, Home::Pinned(_))).then(|| self.vacant.clone()).into();
        Rc::new(Buffer { number: self.buffers, is_writable, home, vacancies })
    }

    fn take_vacancy(&mut self, fits: impl Fn(&Home) -> bool) -> Option<Home> {
        let mut vacant = self.vacant.borrow_mut();
        vacant.iter().rposition(fits).map(|at| vacant.remove(at))
    }

    /// Room in the frame.
    pub(super) fn frame_room(&mut self, bytes: usize) -> (Address, Rc<Buffer>) {
        let size = bytes.next_multiple_of(64);
        let address =
            match self.take_vacancy(|home| matches!(*home, Home::Frame(_, own) if own == size)) {
                Some(Home::Frame(address, _)) => address,
                _ => self.unit.builder.reserve(size),
            };
        (address, self.buffer(Home::Frame(address, size), true))
    }

    pub(super) fn new_slot(&mut self) -> Slot {
        let slot = Slot(self.unit.builder.reserve(size_of::<Block>()));
        self.slots.push(slot);
        slot
    }

    /// A slot that holds no array at this point.
    pub(super) fn free_slot(&mut self) -> Slot {
        match self.take_vacancy(|home| matches!(home, Home::Slot(..))) {
            Some(Home::Slot(slot, _)) => slot,
            _ => self.new_slot(),
        }
    }

    /// The address of the block that a slot has now.
    pub(super) fn data_of(&mut self, slot: Slot) -> Value {
        self.unit.builder.load(Type::WORD, Stored::Whole, slot.0)
    }

    /// The block that a slot has now, as a buffer that frees the slot.
    pub(super) fn occupy(&mut self, slot: Slot) -> (Address, Rc<Buffer>) {
        let data = self.data_of(slot);
        (Address::at(data), self.buffer(Home::Slot(slot, data), true))
    }

    /// Sees that a slot's block has so many `bytes`, and keeps the first `kept` of those that it has.
    pub(super) fn make_room(&mut self, slot: Slot, bytes: Value, kept: Value) {
        let capacity = self.unit.builder.load(Type::WORD, Stored::Whole, slot.0.plus(8));
        let is_short = self.unit.builder.binary(Op::Below, capacity, bytes);
        // SAFETY: the frame has a block there, which only this thread uses.
        let grow = |words: &[*mut u8]| unsafe {
            (*words[0].cast::<Block>()).grow(words[1].addr(), words[2].addr())
        };
        self.unit.rarely(is_short, |unit| {
            unit.call("allocate", &[slot.0, Address::at(bytes), Address::at(kept)], grow)
        });
    }

    pub(super) fn swap_blocks(&mut self, a: Slot, b: Slot) {
        for at in (0..size_of::<Block>() as isize).step_by(8).filter(|_| a != b) {
            let builder = &mut self.unit.builder;
            let [of_a, of_b] =
                [a, b].map(|slot| builder.load(Type::WORD, Stored::Whole, slot.0.plus(at)));
            builder.store(of_b, Stored::Whole, a.0.plus(at));
            builder.store(of_a, Stored::Whole, b.0.plus(at));
        }
    }
}
