//! Register allocation, in one pass from the first instruction to the last.
//!
//! When registers run out, the value whose next use is furthest away goes to the frame (Belady's rule).

mod joins;

use asmkit::Label;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::deferring::Deferring;
use super::liveness::Liveness;
use super::{Emitter, FIRST_VECTOR, Place, Placed, Register, Registers, SAVE_AREA, members};
use crate::form::{Action, Instruction};
use crate::{Kernel, Op, Type, Value};

/// What the registers hold.
///
/// Invariant A1: a live value is in one register, or in its home in memory, or both.
#[derive(Clone)]
struct Assignment {
    values: [usize; Registers::BITS as usize],
    occupied: Registers,
    /// The registers whose values are also at home.
    saved: Registers,
}

impl Assignment {
    fn register_of(&self, value: usize) -> Option<Register> {
        members(self.occupied).find(|&register| self.values[usize::from(register)] == value)
    }

    fn set(&mut self, register: Register, value: usize, is_saved: bool) {
        self.values[usize::from(register)] = value;
        self.occupied |= 1 << register;
        self.saved = self.saved & !(1 << register) | Registers::from(is_saved) << register;
    }

    fn held(&self) -> impl Iterator<Item = (Register, usize)> + use<> {
        let values = self.values;
        members(self.occupied).map(move |register| (register, values[usize::from(register)]))
    }

    fn is_saved(&self, register: Register) -> bool {
        self.saved & 1 << register != 0
    }
}

/// A place that a jump goes to, and what the registers must hold there.
struct Join {
    label: Label,
    assignment: Assignment,
}

struct Allocator<'a, E> {
    kernel: &'a Kernel,
    liveness: &'a Liveness,
    emitter: Deferring<'a, E>,
    /// The position of the current instruction.
    at: usize,
    now: Assignment,
    /// The joins of the open branches and loops.
    joins: Vec<Join>,
    /// Where each value is kept when it has no register, once it has needed that.
    homes: Vec<Option<Place>>,
    /// The register that would save a move at the end of a loop.
    hints: FxHashMap<usize, Register>,
    /// The offsets of the homes in the frame that are free again, by their size.
    vacant: FxHashMap<usize, Vec<i32>>,
    frame_size: usize,
    pool: Vec<u8>,
    spare: Place,
    has_calls: bool,
}

/// Emits `kernel`. Returns the size of its frame, and its constant vectors.
pub(super) fn emit(kernel: &Kernel, emitter: &mut impl Emitter) -> (usize, Vec<u8>) {
    let spare = kernel.frame_size.next_multiple_of(64);
    let mut allocator = Allocator {
        kernel,
        liveness: &Liveness::of(kernel),
        emitter: Deferring::new(emitter),
        at: 0,
        now: Assignment { values: [0; _], occupied: 0, saved: 0 },
        joins: Vec::new(),
        homes: vec![None; kernel.values.len()],
        hints: FxHashMap::default(),
        vacant: FxHashMap::default(),
        frame_size: spare + 64,
        pool: Vec::new(),
        spare: Place::Frame(spare as i32),
        has_calls: false,
    };
    let constructs = kernel.constructs();
    while let Some(instruction) = kernel.instructions.get(allocator.at) {
        allocator.instruction(instruction, constructs[allocator.at].map(|part| part as usize));
        allocator.at += 1;
    }
    let save_area = allocator.frame_size.next_multiple_of(64);
    allocator.emitter.finish(save_area as i32);
    (save_area + if allocator.has_calls { SAVE_AREA } else { 0 }, allocator.pool)
}

impl<E: Emitter> Allocator<'_, E> {
    fn instruction(&mut self, instruction: &Instruction, [first, middle, last]: [usize; 3]) {
        let (operands, results) = (&instruction.operands[..], &instruction.results[..]);
        match instruction.action {
            Action::Compute(op) => {
                let placed = self.place_operands(Some(op), operands);
                let result = self.place_result(results[0], &placed);
                self.emitter.compute(op, result, &placed);
            }
            Action::Choose(condition) => {
                let placed = self.place_question(condition, operands);
                let result = self.place_result(results[0], &placed);
                self.emitter.choose(condition, result, &placed);
            }
            Action::Load(access) => {
                let placed = self.place_operands(None, operands);
                let result = self.place_result(results[0], &placed);
                self.emitter.load(access, result, &placed);
            }
            Action::Store(access) => {
                let placed = self.place_operands(None, operands);
                self.emitter.store(access, placed[0], &placed[1..]);
            }
            Action::Prefetch(access) => {
                let placed = self.place_operands(None, operands);
                self.emitter.prefetch(access, &placed);
            }
            Action::Call(function) => {
                let widest = self.now.held().map(|(_, value)| self.ty(value).size()).max();
                self.emitter.call(function, self.now.occupied, widest.unwrap_or(0));
                self.has_calls = true;
            }
            Action::If(condition) => self.leave_unless(condition, operands),
            Action::Else { .. } => {
                if !self.join_directly(operands, last) {
                    self.end_first_arm(operands, last, self.is_deferred(middle));
                }
            }
            Action::End => {
                let Join { label, assignment } = self.joins.pop().expect("a branch is open");
                self.move_to(&assignment, results, operands, self.at);
                if self.is_deferred(middle) {
                    self.emitter.jump(label);
                    self.emitter.resume();
                } else {
                    self.emitter.bind(label);
                }
            }
            Action::Loop => self.begin_loop(operands, results, last),
            Action::While(condition) => {
                if !self.repeat_directly(condition, operands, first) {
                    self.leave_unless(condition, operands);
                }
            }
            Action::Repeat => {
                let [exit, start] = [(); 2].map(|()| self.joins.pop().expect("a loop is open"));
                self.move_to(
                    &start.assignment,
                    &self.kernel.instructions[first].results,
                    operands,
                    first,
                );
                self.emitter.jump(start.label);
                self.emitter.bind(exit.label);
                self.now = exit.assignment;
            }
        }
        self.release(operands);
        if !matches!(
            instruction.action,
            Action::Compute(_) | Action::Choose(_) | Action::Load(_) | Action::Store(_)
        ) {
            // A `While` or an `Else` may have done the work of the instruction after it.
            self.release(&self.kernel.instructions[self.at].operands);
            self.release(self.liveness.invariants(self.at));
            self.now.occupied &= !self.dead(&self.now, self.at);
        }
    }

    fn ty(&self, value: usize) -> Type {
        self.kernel.values[value].ty
    }

    fn class(&self, ty: Type) -> Registers {
        let words = (1 << FIRST_VECTOR) - 1;
        self.emitter.registers() & if ty.is_word() { words } else { !words }
    }

    /// The registers of an `assignment` whose values nothing after `position` uses.
    fn dead(&self, assignment: &Assignment, position: usize) -> Registers {
        let dead =
            assignment.held().filter(|&(_, value)| !self.liveness.is_used_after(value, position));
        dead.fold(0, |all, (register, _)| all | 1 << register)
    }

    /// Frees the registers and the homes of the `values` that are not used again.
    fn release(&mut self, values: &[Value]) {
        for value in values.iter().map(|value| value.index()) {
            if self.liveness.is_used_after(value, self.at) {
                continue;
            }
            if let Some(register) = self.now.register_of(value) {
                self.now.occupied &= !(1 << register);
            }
            // A carried value keeps its home, because the end of its loop writes there.
            if let Some(Place::Frame(offset)) =
                self.homes[value].filter(|_| !self.liveness.is_carried(value))
            {
                self.homes[value] = None;
                self.vacant.entry(self.ty(value).size().max(16)).or_default().push(offset);
            }
        }
    }

    fn home(&mut self, value: usize) -> Place {
        if let Some(home) = self.homes[value] {
            return home;
        }
        let (origin, size) = (self.kernel.values[value], self.ty(value).size().max(16));
        let home = match origin.constant {
            Some(bits) if origin.ty.is_word() => Place::Immediate(bits as i64),
            Some(bits) => {
                let offset = self.pool.len().next_multiple_of(size);
                self.pool.resize(offset, 0);
                self.pool.extend(
                    bits.to_le_bytes()[..origin.ty.element.size()].iter().cycle().take(size),
                );
                Place::Pool(offset as i32)
            }
            None => {
                Place::Frame(self.vacant.get_mut(&size).and_then(Vec::pop).unwrap_or_else(|| {
                    self.frame_size = self.frame_size.next_multiple_of(size) + size;
                    (self.frame_size - size) as i32
                }))
            }
        };
        *self.homes[value].insert(home)
    }

    fn place_in(&mut self, register: Option<Register>, value: usize) -> Place {
        match register {
            _ if value == Value::FRAME.index() => Place::Register(E::FRAME),
            Some(register) => Place::Register(register),
            None => self.home(value),
        }
    }

    fn place_of(&mut self, value: usize) -> Place {
        self.place_in(self.now.register_of(value), value)
    }

    fn evict(&mut self, register: Register) {
        let value = self.now.values[usize::from(register)];
        if !self.now.is_saved(register) {
            let home = self.home(value);
            self.emitter.transfer(self.ty(value), home, Place::Register(register));
        }
        self.now.occupied &= !(1 << register);
    }

    /// A free register for `ty`. If it must evict a value, that is not one of the `pinned`.
    fn vacate(&mut self, ty: Type, pinned: Registers) -> Register {
        let class = self.class(ty);
        if let Some(free) = members(class & !self.now.occupied).next() {
            return free;
        }
        let urgency = |&register: &Register| {
            let value = self.now.values[usize::from(register)];
            (
                self.kernel.values[value].constant.is_some(),
                self.liveness.next_use(value, self.at).unwrap_or(usize::MAX),
            )
        };
        let victim = members(class & !pinned)
            .max_by_key(urgency)
            .expect("there are more registers than operands");
        self.evict(victim);
        victim
    }

    fn fetch(&mut self, value: usize, pinned: Registers) -> Register {
        let (ty, home) = (self.ty(value), self.home(value));
        let register = self.vacate(ty, pinned);
        self.emitter.transfer(ty, Place::Register(register), home);
        self.now.set(register, value, true);
        register
    }

    /// Puts the `operands` where an instruction for `op` can read them.
    fn place_operands(&mut self, op: Option<Op>, operands: &[Value]) -> SmallVec<[Placed; 3]> {
        let mut placed: SmallVec<[_; 3]> =
            operands.iter().map(|x| Placed { ty: x.ty, place: self.place_of(x.index()) }).collect();
        let bit = |operand: &Placed| {
            if let Place::Register(register) = operand.place { 1 << register } else { 0 }
        };
        let mut pinned = placed.iter().fold(0, |all, operand| all | bit(operand));
        let is_shift = matches!(op, Some(Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned));
        let mut stays = None;
        for position in (0..operands.len()).rev() {
            let (value, operand) = (operands[position].index(), &mut placed[position]);
            if let Some(bits) =
                self.kernel.values[value].constant.filter(|_| is_shift && position == 1)
            {
                operand.place = Place::Immediate(bits as i64);
            } else if bit(operand) == 0
                && stays.is_none()
                && op.is_some_and(|op| self.emitter.takes(op, position, *operand))
            {
                stays = Some(position);
            } else if bit(operand) == 0 {
                let register =
                    self.now.register_of(value).unwrap_or_else(|| self.fetch(value, pinned));
                operand.place = Place::Register(register);
                pinned |= 1 << register;
            }
        }
        placed
    }

    fn place_result(&mut self, result: Value, operands: &[Placed]) -> Placed {
        let register_of = |operand: &Placed| {
            if let Place::Register(register) = operand.place { Some(register) } else { None }
        };
        let pinned =
            operands.iter().filter_map(register_of).fold(0, |all, register| all | 1 << register)
                & self.now.occupied;
        let is_dying = |&register: &Register| {
            !self.liveness.is_used_after(self.now.values[usize::from(register)], self.at)
        };
        let dying = members(pinned).filter(is_dying).fold(0, |all, register| all | 1 << register);
        self.now.occupied &= !dying;
        let hint = self
            .hints
            .get(&result.index())
            .copied()
            .filter(|&hint| self.now.occupied & 1 << hint == 0);
        let register = hint.or(members(dying & self.class(result.ty)).next());
        let register = register.unwrap_or_else(|| self.vacate(result.ty, pinned));
        self.now.set(register, result.index(), false);
        Placed { ty: result.ty, place: Place::Register(register) }
    }
}
